//! `git status --porcelain=v2`, asked for and read in one place.

use anyhow::Result;

use crate::sys::process::Process;

/// Paths are relative to the top of the work tree, in git's own bytes.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// `None` before the first commit.
    pub commit: Option<String>,
    /// `None` if HEAD is detached.
    pub branch: Option<String>,
    pub entries: Vec<(FileState, Vec<u8>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileState {
    /// The index differs from HEAD, and the file agrees with the index.
    Staged,
    /// The file differs from the index, or is in conflict.
    Edited,
    Deleted,
    /// A folder is listed, with a final `/`, only if it is a repository of its own.
    Untracked,
    Ignored,
}

impl Status {
    /// `options` say what to do about ignored files and submodules.
    pub fn ask<'a>(git: Process, options: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let status = git.args(["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]);
        Ok(Self::parse(&status.arg("--untracked-files=all").args(options).bytes()?))
    }

    fn parse(output: &[u8]) -> Self {
        let mut status = Self::default();
        for entry in super::nul_separated(output) {
            let after = |fields: usize| entry.splitn(fields + 1, |&byte| byte == b' ').last().unwrap_or_default();
            let word_unless = |none| Some(String::from_utf8_lossy(after(2)).into_owned()).filter(|word| word != none);
            let mut add = |state, fields| status.entries.push((state, after(fields).to_vec()));
            match entry {
                [b'1', _, _, b'.', ..] => add(FileState::Staged, 8),
                [b'1', _, _, b'D', ..] => add(FileState::Deleted, 8),
                [b'1', ..] => add(FileState::Edited, 8),
                [b'u', ..] => add(FileState::Edited, 10),
                [b'?', ..] => add(FileState::Untracked, 1),
                [b'!', ..] => add(FileState::Ignored, 1),
                _ if entry.starts_with(b"# branch.oid ") => status.commit = word_unless("(initial)"),
                _ if entry.starts_with(b"# branch.head ") => status.branch = word_unless("(detached)"),
                _ => {}
            }
        }
        status
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_entry_keeps_its_whole_path() {
        let cases = [
            ("1 A. N... 000000 100644 100644 0 1", FileState::Staged),
            ("1 MD N... 100644 100644 000000 1 2", FileState::Deleted),
            ("1 .M N... 100644 100644 100644 1 1", FileState::Edited),
            ("u UU N... 100644 100644 100644 100644 1 2 3", FileState::Edited),
            ("?", FileState::Untracked),
            ("!", FileState::Ignored),
        ];
        for (fields, state) in cases {
            let status = Status::parse(format!("{fields} a b\n c\0").as_bytes());
            assert_eq!(status.entries, [(state, b"a b\n c".to_vec())]);
        }
    }

    #[test]
    fn head_may_lack_a_commit_or_a_branch() {
        let unborn = Status::parse(b"# branch.oid (initial)\0# branch.head main\0");
        assert_eq!((unborn.commit, unborn.branch), (None, Some("main".into())));
        let detached = Status::parse(b"# branch.oid abc\0# branch.head (detached)\0");
        assert_eq!((detached.commit, detached.branch), (Some("abc".into()), None));
    }
}
