//! Which files of a new store are tracked, and which need no copy because a commit has their very bytes.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::content_id::ContentId;
use super::name::Name;
use super::objects::Objects;
use super::repository::users_git;
use crate::sys::git::{common_folder, git_folder, nul_separated};
use crate::sys::platform::{self, Stat};

/// With one of these attributes, a file can differ from its blob and yet have the same size.
const CONVERTED: &str = ":(exclude,attr:!filter !ident !working-tree-encoding)";

/// A committed blob that a file may equal.
#[derive(Clone, Copy)]
pub struct Loan {
    pub content: ContentId,
    /// A change of line ends always changes the size.
    pub size: u64,
    /// The ctime and mtime at which git saw that the two agree, if its word can be taken.
    times: Option<[i64; 2]>,
}

impl Loan {
    /// Goes by the index's own stat, which assume-unchanged and skip-worktree do not affect.
    pub fn is_proven(&self, stat: &Stat) -> bool {
        self.size == stat.size && self.times == Some([stat.ctime, stat.mtime])
    }
}

/// The tracked files of every repository met so far, sorted.
#[derive(Default)]
pub struct Tracked {
    files: Vec<(Name, Option<Loan>)>,
    pub lenders: Vec<Name>,
}

impl Tracked {
    pub fn find(&self, name: &Name) -> Option<&(Name, Option<Loan>)> {
        self.files.binary_search_by(|(other, _)| other.cmp(name)).ok().map(|index| &self.files[index])
    }

    pub fn has_prefix(&self, prefix: &Name) -> bool {
        let first = self.files.partition_point(|(name, _)| name < prefix);
        self.files.get(first).is_some_and(|(name, _)| name.starts_with(prefix))
    }

    /// Adds the repository at `folder`. One that git will not open tracks nothing, so its files are copied.
    pub fn add(&mut self, root: &Path, folder: &Name, objects: &Objects) -> Result<()> {
        let top = root.join(folder.path());
        let written = git_folder(&top).join("index").metadata().map_or(0, |index| platform::stat(&index).mtime);
        let listing = users_git(&top).args(["ls-files", "-z", "--stage", "--debug"]).bytes().unwrap_or_default();
        let indexed = parse_index(&listing);
        let mut loans = vec![None; indexed.len()];
        // A nested repository's objects would be deleted along with its files.
        let lasts = |common: &Path| !common.starts_with(root) || common.starts_with(root.join(".git"));
        let lender = common_folder(&top).filter(|common| lasts(common));
        let staged = users_git(&top).args(["diff-index", "--cached", "--name-only", "-z", "HEAD", "--"]).bytes();
        if let (Some(lender), Ok(staged)) = (lender, staged) {
            let lender = Name::whole(&lender.join("objects"));
            let staged: HashSet<_> = nul_separated(&staged).collect();
            let converted = users_git(&top).args(["ls-files", "-z", "--", ".", CONVERTED]).bytes().ok();
            let converted: Option<HashSet<_>> = converted.as_deref().map(|names| nul_separated(names).collect());
            let ids: Vec<_> = indexed.iter().map(|file| file.content).collect();
            let sizes = Objects { folder: objects.folder.clone(), lenders: vec![lender.clone()] }.sizes(&ids)?;
            for ((loan, file), size) in loans.iter_mut().zip(&indexed).zip(sizes) {
                let Some(size) = size else { continue };
                if staged.contains(file.name) {
                    continue;
                }
                let is_plain = converted.as_ref().is_some_and(|converted| !converted.contains(file.name));
                // A file written in the same instant as the index may have been written again after git read it.
                let is_older = file.times.is_some_and(|times| times.iter().all(|&time| time < written));
                let times = if is_plain && is_older && file.size == Some(size) { file.times } else { None };
                *loan = Some(Loan { content: file.content, size, times });
            }
            self.lenders.push(lender);
        }
        self.files.extend(indexed.iter().map(|file| folder.join(file.name)).zip(loans));
        self.files.sort_by(|(one, _), (other, _)| one.cmp(other));
        Ok(())
    }
}

struct Indexed<'a> {
    name: &'a [u8],
    content: ContentId,
    times: Option<[i64; 2]>,
    size: Option<u64>,
}

/// Each file is `MODE ID STAGE\tNAME\0` and then indented lines. git does not promise their form, so a file whose lines
/// are not understood just goes without proof, and is read.
fn parse_index(mut listing: &[u8]) -> Vec<Indexed<'_>> {
    let mut files = Vec::new();
    while let Some(end) = memchr::memchr(0, listing) {
        let header = &listing[..end];
        listing = &listing[end + 1..];
        let [mut ctime, mut mtime] = [None; 2];
        let mut size = None;
        while let (Some(b' '), Some(end)) = (listing.first(), memchr::memchr(b'\n', listing)) {
            let line = &listing[..end];
            if let Some(time) = line.strip_prefix(b"  ctime: ") {
                ctime = parse_time(time);
            } else if let Some(time) = line.strip_prefix(b"  mtime: ") {
                mtime = parse_time(time);
            } else if let Some(rest) = line.strip_prefix(b"  size: ") {
                size = str::from_utf8(rest).ok().and_then(|rest| rest.split('\t').next()?.parse().ok());
            }
            listing = &listing[end + 1..];
        }
        let content = header.split(|&byte| byte == b' ').nth(1).and_then(ContentId::from_hex);
        if let (Some(tab), Some(content)) = (memchr::memchr(b'\t', header), content) {
            files.push(Indexed { name: &header[tab + 1..], content, times: ctime.zip(mtime).map(Into::into), size });
        }
    }
    files
}

fn parse_time(text: &[u8]) -> Option<i64> {
    let (seconds, nanoseconds) = str::from_utf8(text).ok()?.split_once(':')?;
    seconds.parse::<i64>().ok()?.checked_mul(1_000_000_000)?.checked_add(nanoseconds.parse().ok()?)
}
