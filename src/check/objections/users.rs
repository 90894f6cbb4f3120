//! Finds the code that uses a file, by a word that names it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::check::guard::is_code;
use crate::check::swap::Content;
use crate::check::tree;
use crate::sys::files::slashed;

/// Each code file that holds `word`, with its text.
pub fn files_that_mention(word: &str, root: &Path) -> Result<Vec<(PathBuf, String)>> {
    let mut found = Vec::new();
    for path in tree::sources(root)?.into_iter().filter(|path| is_code(&slashed(path))) {
        let content = Content::read(&root.join(&path)).unwrap_or(Content::Missing);
        if memchr::memmem::find(content.bytes(), word.as_bytes()).is_some() {
            found.push((path, String::from_utf8_lossy(content.bytes()).into_owned()));
        }
    }
    Ok(found)
}
