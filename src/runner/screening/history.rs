//! Screens commits that the agent made itself. A later commit that takes a secret out leaves it in the history.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Leak, Scan, Screening};
use crate::runner::git::Tree;
use crate::sys::git::{git, nul_separated};
use crate::sys::platform::path_from_bytes;

impl Screening {
    /// What is wrong with any commit that HEAD has and the commits `known` lack.
    pub fn commits(&self, tree: &Tree, known: &[&str]) -> Result<BTreeSet<Leak>> {
        let log = || git(&tree.root).args(["log", "--no-show-signature", "HEAD", "--not"]).args(known);
        let mut scan = Scan::new(self, tree, known);
        let messages = log().args(["--format=%B", "--"]).bytes()?;
        if messages.is_empty() {
            return Ok(scan.leaks);
        }
        if let Some(hit) = self.secrets.find(&messages).into_iter().next() {
            scan.leaks.insert(Leak { path: "a commit message".into(), what: hit.what });
        }
        let raw = log().args(["--format=", "--raw", "-c", "-z", "--no-renames", "--no-abbrev", "--"]).bytes()?;
        let mut fields = nul_separated(&raw);
        let mut blobs = Vec::new();
        while let (Some(about), Some(path)) = (fields.next(), fields.next()) {
            // The new content's id comes just before the status, however many parents there are.
            let id = String::from_utf8_lossy(about.rsplit(|&byte| byte == b' ').nth(1).unwrap_or_default());
            blobs.push((id.into_owned(), path_from_bytes(path)));
        }
        let ids: Vec<_> = blobs.iter().map(|(id, _)| id.as_str()).collect();
        let sizes = git(&tree.root)
            .args(["cat-file", "--batch-check=%(objecttype) %(objectsize)"])
            .input(ids.join("\n"))
            .text()?;
        for ((id, path), about) in blobs.iter().zip(sizes.lines()) {
            // A deleted file and a submodule have no blob.
            if let Some(size) = about.strip_prefix("blob ") {
                scan.file(path, size.parse()?, || git(&tree.root).args(["cat-file", "blob", id]).bytes())?;
            }
        }
        Ok(scan.leaks)
    }
}
