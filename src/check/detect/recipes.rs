//! Reads Makefiles and justfiles, closely enough to tell which recipes there are and what they run.

use std::collections::{BTreeMap, BTreeSet};

use super::table::Tool;
use super::{Listing, beside, folder_of};
use crate::check::guard::Pattern;

pub fn defines(line: &str, name: &str, tool: Tool) -> bool {
    let line = line.strip_prefix("alias ").map_or(line.into(), |alias| alias.replace(":=", ":"));
    let Some((head, rest)) = line.split_once(':') else { return false };
    if line.starts_with(['\t', '#']) || rest.trim_start_matches(':').starts_with('=') {
        return false;
    }
    let mut words = head.split_whitespace();
    if tool == Tool::Make {
        return !head.contains('=') && words.any(|target| target == name);
    }
    let is_optional = |parameter: &str| parameter.starts_with('*') || parameter.contains(['=', '"', '\'']);
    !line.starts_with(' ')
        && words.next().is_some_and(|own| own.trim_start_matches('@') == name)
        && words.all(is_optional)
}

/// `file` and the source files that it includes, however deeply.
pub fn with_included<'a>(file: &'a str, listing: &'a Listing) -> Vec<&'a str> {
    let mut files = vec![file];
    let mut next = 0;
    while let Some(text) = files.get(next).map(|file| unfolded(listing.text(file))) {
        let names = text.lines().filter(|line| !line.starts_with('\t')).flat_map(|line| {
            let mut words = without_comment(line).split_whitespace();
            let includes = matches!(words.next(), Some("include" | "-include" | "sinclude" | "import" | "import?"));
            words.filter(move |_| includes)
        });
        // Of `$(wildcard mk/*.mk)` and `$(TOP)/rules.mk`, the plain end is the path.
        let names = names
            .filter_map(|name| name.trim_end_matches(')').rsplit(')').next())
            .map(|name| name.trim_matches(['\'', '"', '/']));
        let paths = names.filter(|name| !name.is_empty()).filter_map(|name| beside(folder_of(file), name));
        for pattern in paths.filter_map(|path| Pattern::parse(&format!("/{path}")).ok()) {
            let new: Vec<_> = listing.paths().filter(|path| pattern.matches(path) && !files.contains(path)).collect();
            files.extend(new);
        }
        next += 1;
    }
    files
}

/// Whether make could take a target for a file that is up to date, and so pass without running anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shadow {
    Never,
    /// Only if somebody adds a file or folder of its name.
    IfAdded,
    /// There is one, or the recipe could make one.
    Likely,
}

pub fn shadow(makefile: &str, target: &str, listing: &Listing) -> Shadow {
    let files = with_included(makefile, listing);
    let is_phony = |file: &&str| {
        let text = unfolded(listing.text(file));
        let mut lists = text.lines().filter_map(|line| without_comment(line).strip_prefix(".PHONY"));
        lists.any(|list| list.split([':', ' ', '\t']).any(|name| name == target))
    };
    if files.iter().any(is_phony) {
        return Shadow::Never;
    }
    let exists = listing.names.iter().any(|name| name.eq_ignore_ascii_case(target));
    // Many tools write to `build` without being told to.
    if exists
        || target == "build"
        || reached(&files, Some(target), listing).iter().any(|block| block.could_make(target))
    {
        Shadow::Likely
    } else {
        Shadow::IfAdded
    }
}

/// A rule with its recipe, or the setting of a variable.
pub struct Block<'a> {
    pub file: &'a str,
    pub text: String,
}

impl Block<'_> {
    fn names(&self) -> impl Iterator<Item = &str> {
        let head = self.text.lines().next().and_then(|line| line.split([':', '=']).next());
        words(head.unwrap_or_default())
    }

    fn could_make(&self, path: &str) -> bool {
        let writes = |line: &str| {
            let words: Vec<_> = line.split([' ', '\t', '"', '\'', ';', '@']).collect();
            let has_writer = line.contains(['=', '>'])
                || words.iter().any(|word| matches!(*word, "mkdir" | "touch" | "cp" | "mv" | "ln" | "-o" | "-B"));
            let mut paths =
                words.iter().flat_map(|word| word.split(['=', '>'])).map(|word| word.trim_start_matches("./"));
            has_writer && paths.any(|word| word.split('/').next() == Some(path))
        };
        self.text.lines().any(writes) || (self.text.contains("$@") && self.names().any(|name| name == path))
    }
}

/// The blocks that `target` leads to by naming them, or all of them for the default target.
pub fn reached<'a>(files: &[&'a str], target: Option<&str>, listing: &Listing) -> Vec<Block<'a>> {
    let all: Vec<_> = files.iter().flat_map(|file| blocks(file, listing.text(file))).collect();
    let Some(target) = target else { return all };
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (index, block) in all.iter().enumerate() {
        // A pattern rule may serve any target.
        block
            .names()
            .for_each(|name| by_name.entry(if name.contains('%') { target } else { name }).or_default().push(index));
    }
    let mut found = BTreeSet::new();
    let mut open = vec![target];
    while let Some(name) = open.pop() {
        for index in by_name.remove(name).unwrap_or_default() {
            if found.insert(index) {
                open.extend(words(&all[index].text));
            }
        }
    }
    all.into_iter().enumerate().filter(|(index, _)| found.contains(index)).map(|(_, block)| block).collect()
}

fn blocks<'a>(file: &'a str, text: &str) -> Vec<Block<'a>> {
    let mut blocks = Vec::<Block<'_>>::new();
    for line in unfolded(text).lines().filter(|line| !line.trim_start().starts_with('#')) {
        let starts = !line.starts_with([' ', '\t']) && (line.contains([':', '=']) || line.starts_with("define "));
        match blocks.last_mut() {
            Some(block) if !starts => block.text.extend(["\n", line]),
            _ => blocks.push(Block { file, text: line.into() }),
        }
    }
    blocks
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-./%".contains(c)).filter(|word| !word.is_empty())
}

fn unfolded(text: &str) -> String {
    text.replace("\\\r\n", " ").replace("\\\n", " ")
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or(line)
}
