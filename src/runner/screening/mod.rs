//! Looks through what is about to be committed for things that must never be published.

mod formats;
mod history;
mod secrets;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use self::secrets::Secrets;
use super::git::Tree;
use crate::check::guard::Pattern;
use crate::engine::evidence::Problem;
use crate::sys::files::read_limited;
use crate::sys::git::git;
use crate::text::decode;
use crate::text::digest::Digest;
use crate::text::units::listed_some;

const LARGEST_MEGABYTES: u64 = 10;
/// A shorter file may be like another by chance.
const SHORTEST_COPY: usize = 16;
const DEPENDENCY_FOLDERS: [&str; 7] =
    ["node_modules", "bower_components", ".venv", "site-packages", "__pycache__", ".tox", ".terraform"];
/// Files by which a tool marks a folder of any name as its own.
const TOOL_MARKS: [&str; 2] = ["pyvenv.cfg", "CACHEDIR.TAG"];
const MOST_NAMED: usize = 20;

/// It never holds the secret itself, so it can be shown and sent to the model.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leak {
    path: PathBuf,
    what: String,
}

impl fmt::Display for Leak {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.path.display(), self.what)
    }
}

#[derive(Default)]
pub struct Screening {
    secrets: Secrets,
    /// The ignored files, by their content.
    ignored: BTreeMap<Digest, PathBuf>,
    /// From `--allow-file`.
    allowed: Vec<Pattern>,
}

impl Screening {
    pub fn new(allowed: &[String]) -> Result<Self> {
        let allowed = allowed.iter().map(|pattern| Pattern::parse(pattern).map_err(|cause| anyhow!(cause)));
        let mut screening = Self { allowed: allowed.collect::<Result<_>>()?, ..Self::default() };
        for (name, value) in std::env::vars_os() {
            screening.secrets.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        Ok(screening)
    }

    /// Adds what the `ignored` files of `tree` hold now. Call it before the agent works, since it may move or delete them.
    pub fn learn(&mut self, tree: &Tree, ignored: &[PathBuf]) {
        for path in ignored {
            let Ok(Some(bytes)) = read_limited(&tree.root.join(path), 1) else { continue };
            if is_env_file(path) {
                self.secrets.add_env_file(&path.to_string_lossy(), &decode(&bytes));
            }
            if bytes.len() >= SHORTEST_COPY {
                self.ignored.insert(Digest::of(&bytes), path.clone());
            }
        }
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.mask(text)
    }

    /// What is wrong with the files at `paths` as they are in the tree. What the commits `known` have is no leak.
    pub fn files(&self, tree: &Tree, paths: &[PathBuf], known: &[&str]) -> Result<BTreeSet<Leak>> {
        let mut scan = Scan::new(self, tree, known);
        for path in paths {
            let whole = tree.root.join(path);
            let Some(file) = whole.symlink_metadata().ok().filter(|file| !file.is_dir()) else { continue };
            // A link is committed as its target's name, and a file under Git LFS as a pointer.
            let is_stand_in = file.is_symlink() || (is_too_large(file.len()) && uses_lfs(tree, path)?);
            scan.file(path, if is_stand_in { 0 } else { file.len() }, || Ok(fs_err::read(&whole)?))?;
        }
        Ok(scan.leaks)
    }
}

/// What the user and the model are told about `leaks`. `None` if there are none.
pub fn objection(leaks: &BTreeSet<Leak>) -> Option<Problem> {
    let leaks: Vec<_> = leaks.iter().collect();
    (!leaks.is_empty()).then(|| Problem {
        headline: format!(
            "these must not be committed: {}; `--allow-file GLOB` lets one through",
            listed_some(&leaks, 3)
        ),
        explanation: format!(
            "These must never be committed: {}. Take each secret out of its file, and read it from the environment if \
             the code needs it. Delete the other files if you made them, or add them to .gitignore.",
            listed_some(&leaks, MOST_NAMED)
        ),
    })
}

struct Scan<'a> {
    screening: &'a Screening,
    tree: &'a Tree,
    known: &'a [&'a str],
    /// Whether each folder met so far is a new one of dependencies.
    folders: HashMap<PathBuf, bool>,
    leaks: BTreeSet<Leak>,
}

impl<'a> Scan<'a> {
    fn new(screening: &'a Screening, tree: &'a Tree, known: &'a [&'a str]) -> Self {
        Self { screening, tree, known, folders: HashMap::new(), leaks: BTreeSet::new() }
    }

    fn file(&mut self, path: &Path, size: u64, read: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
        let name = path.to_string_lossy().replace('\\', "/");
        if self.screening.allowed.iter().any(|pattern| pattern.matches(&name)) {
            return Ok(());
        }
        if let Some(folder) = self.dependency_folder(path)? {
            self.leaks.insert(Leak { path: folder, what: "a folder of dependencies or build output".into() });
            return Ok(());
        }
        let what = if size == 0 {
            None
        } else if is_too_large(size) {
            (!self.is_known_path(path)?).then(|| format!("larger than {LARGEST_MEGABYTES} MB"))
        } else {
            self.content(&read()?)?
        };
        self.leaks.extend(what.map(|what| Leak { path: path.into(), what }));
        Ok(())
    }

    fn content(&self, bytes: &[u8]) -> Result<Option<String>> {
        let mut hits = self.screening.secrets.find(bytes);
        hits.dedup_by(|one, other| one.needle == other.needle);
        for hit in hits {
            if !self.is_known_text(&hit.needle)? {
                let line = memchr::memchr_iter(b'\n', &bytes[..hit.span.start]).count() + 1;
                return Ok(Some(format!("{}, on line {line}", hit.what)));
            }
        }
        // People make `.env` by copying a committed example, whose lines are no secret.
        let Some(original) = self.screening.ignored.get(&Digest::of(bytes)) else { return Ok(None) };
        for line in bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()) {
            if !self.is_known_text(line)? {
                return Ok(Some(format!("a copy of the ignored file {}", original.display())));
            }
        }
        Ok(None)
    }

    fn dependency_folder(&mut self, path: &Path) -> Result<Option<PathBuf>> {
        let mut folder = PathBuf::new();
        for name in path.parent().into_iter().flatten() {
            folder.push(name);
            if !self.folders.contains_key(&folder) {
                let is_tools = DEPENDENCY_FOLDERS.iter().any(|known| name == *known)
                    || TOOL_MARKS.iter().any(|mark| self.tree.root.join(&folder).join(mark).exists());
                self.folders.insert(folder.clone(), is_tools && !self.is_known_path(&folder)?);
            }
            if self.folders[&folder] {
                return Ok(Some(folder));
            }
        }
        Ok(None)
    }

    fn is_known_path(&self, path: &Path) -> Result<bool> {
        for commit in self.known {
            if !git(&self.tree.root)
                .args(["--literal-pathspecs", "ls-tree", commit, "--"])
                .arg(path)
                .bytes()?
                .is_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The text goes to git on stdin, where other users cannot see it.
    fn is_known_text(&self, line: &[u8]) -> Result<bool> {
        // git would search for each line by itself, and stops reading at a zero byte.
        if self.known.is_empty() || line.contains(&b'\n') || line.contains(&0) {
            return Ok(false);
        }
        let search = git(&self.tree.root).args(["grep", "--quiet", "--fixed-strings", "-f", "-"]).args(self.known);
        Ok(search.arg("--").input(line).output()?.exit.succeeded())
    }
}

fn is_too_large(bytes: u64) -> bool {
    bytes > LARGEST_MEGABYTES << 20
}

fn uses_lfs(tree: &Tree, path: &Path) -> Result<bool> {
    Ok(git(&tree.root).args(["check-attr", "-z", "filter", "--"]).arg(path).bytes()?.ends_with(b"\0lfs\0"))
}

fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    name.starts_with(".env")
        || path.extension().is_some_and(|ending| ending == "env")
        || [".npmrc", ".dev.vars"].contains(&name)
}
