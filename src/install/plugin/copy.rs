//! Writes and removes the installed copy. A receipt lists the files that are ours, and no other is ever touched.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fs_err as fs;
use serde::{Deserialize, Serialize};

use super::contents;
use super::origin::{self, Origin};
use crate::sys::claude_settings::claude_folder;
use crate::sys::files::{self, Survive};
use crate::sys::platform;
use crate::text::digest::Digest;

const RECEIPT: &str = ".shipkit-install.json";
const RECEIPT_VERSION: u32 = 1;
/// The hooks run this copy, which no package manager cleans away. Claude Code would put a `bin/` on Claude's PATH.
const PROGRAM: &str = if cfg!(windows) { "libexec/shipkit.exe" } else { "libexec/shipkit" };
const LARGEST_MEGABYTES: u64 = 16;

#[derive(Serialize, Deserialize)]
struct Receipt {
    version: u32,
    /// What each file may hold without having been edited: two digests while an install is under way.
    files: BTreeMap<String, Vec<Digest>>,
    /// Missing after an install by 0.1.0, which may still have left a later version's [`PROGRAM`] in place.
    #[serde(default)]
    program: Option<Origin>,
}

pub struct Installation {
    pub folder: PathBuf,
    receipt: Option<Receipt>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Missing,
    /// From another build of the program, or edited since.
    Stale,
    Current,
}

impl Installation {
    pub fn open() -> Result<Self> {
        let folder = claude_folder()?.join("skills").join("shipkit");
        let unreadable =
            || format!("cannot tell which files in {} are shipkit's; move that folder away", folder.display());
        let bytes = files::read_limited(&folder.join(RECEIPT), LARGEST_MEGABYTES)?;
        let receipt =
            bytes.map(|bytes| serde_json::from_slice::<Receipt>(&bytes)).transpose().with_context(unreadable)?;
        if let Some(receipt) = &receipt {
            let is_inside =
                |name: &String| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(receipt.version == RECEIPT_VERSION && receipt.files.keys().all(is_inside), unreadable());
        }
        Ok(Self { folder, receipt })
    }

    pub fn exists(&self) -> bool {
        self.receipt.is_some()
    }

    pub fn program(&self) -> PathBuf {
        self.folder.join(PROGRAM)
    }

    /// The version of the program that the hooks run.
    pub fn version(&self) -> Option<&str> {
        Some(&self.origin()?.version)
    }

    /// The program that has taken the place of the one that was copied.
    pub fn successor(&self) -> Option<PathBuf> {
        self.origin()?.successor(&self.program())
    }

    fn origin(&self) -> Option<&Origin> {
        self.receipt.as_ref()?.program.as_ref()
    }

    pub fn condition(&self, program: &Path) -> Result<Condition> {
        let Some(receipt) = &self.receipt else { return Ok(Condition::Missing) };
        let wanted = contents::files(&self.program())?;
        let is_right = |(name, bytes): (&String, &Vec<u8>)| self.digest(name).ok() == Some(Some(Digest::of(bytes)));
        let is_current = receipt.files.keys().eq(wanted.keys())
            && wanted.iter().all(is_right)
            && origin::are_same(program, &self.program());
        Ok(if is_current { Condition::Current } else { Condition::Stale })
    }

    /// Installs or refreshes the copy, and gives the places where edited files were set aside.
    pub fn write(&self, program: &Path) -> Result<Vec<PathBuf>> {
        let wanted = contents::files(&self.program())?;
        let mut listed = self.receipt.as_ref().map(|receipt| receipt.files.clone()).unwrap_or_default();
        // A SKILL.md at the top makes the folder someone else's skill.
        let foreign = if self.exists() { &[][..] } else { &["SKILL.md", PROGRAM] };
        let names = wanted.keys().map(String::as_str).chain(foreign.iter().copied());
        for path in names.filter(|&name| !listed.contains_key(name)).map(|name| self.folder.join(name)) {
            if path.symlink_metadata().is_ok() {
                bail!("{} is not shipkit's, so nothing was installed; move it away and try again", path.display());
            }
        }
        // Listed before they are written, so that an install that is cut short can be finished or undone.
        for (name, bytes) in &wanted {
            listed.entry(name.clone()).or_default().push(Digest::of(bytes));
        }
        let origin = match self.origin() {
            Some(origin) if program.canonicalize().ok() == self.program().canonicalize().ok() => origin.clone(),
            _ => Origin::of(program)?,
        };
        // Until the new program is in place, the old one must still be known as stale.
        self.save_receipt(listed.clone(), self.origin().unwrap_or(&origin))?;
        self.put_program(program)?;
        let set_aside = self.set_edited_aside(&listed)?;
        for (name, bytes) in &wanted {
            self.put(name, bytes)?;
        }
        for name in listed.keys().filter(|&name| !wanted.contains_key(name)) {
            self.delete(name)?;
        }
        let written = wanted.iter().map(|(name, bytes)| (name.clone(), vec![Digest::of(bytes)]));
        self.save_receipt(written.collect(), &origin)?;
        Ok(set_aside)
    }

    /// Removes the copy, and gives the places where edited files were set aside.
    pub fn remove(&self) -> Result<Vec<PathBuf>> {
        let Some(receipt) = &self.receipt else { return Ok(Vec::new()) };
        let set_aside = self.set_edited_aside(&receipt.files)?;
        platform::move_running_program_aside(&self.program());
        for name in receipt.files.keys().map(String::as_str).chain([PROGRAM, RECEIPT]) {
            self.delete(name)?;
        }
        Ok(set_aside)
    }

    fn set_edited_aside(&self, listed: &BTreeMap<String, Vec<Digest>>) -> Result<Vec<PathBuf>> {
        let mut places = Vec::new();
        for (name, unedited) in listed {
            if self.digest(name)?.is_some_and(|digest| !unedited.contains(&digest)) {
                let mut numbered = (1..u32::MAX).map(|number| self.folder.join(format!("{name}.edited-{number}")));
                let place = numbered.find(|place| !place.exists()).context("too many edited copies")?;
                fs::rename(self.folder.join(name), &place)?;
                places.push(place);
            }
        }
        Ok(places)
    }

    fn digest(&self, name: &str) -> Result<Option<Digest>> {
        Ok(files::read_limited(&self.folder.join(name), LARGEST_MEGABYTES)?.map(Digest::of))
    }

    fn save_receipt(&self, files: BTreeMap<String, Vec<Digest>>, origin: &Origin) -> Result<()> {
        let receipt = Receipt { version: RECEIPT_VERSION, files, program: Some(origin.clone()) };
        self.put(RECEIPT, &serde_json::to_vec(&receipt)?)
    }

    fn put_program(&self, program: &Path) -> Result<()> {
        let copy = self.program();
        if !origin::are_same(program, &copy) {
            let bytes = origin::read_program(program)?;
            fs::create_dir_all(copy.parent().unwrap_or(&self.folder))?;
            platform::move_running_program_aside(&copy);
            files::replace(&copy, &bytes, Survive::PowerLoss)?;
        }
        Ok(platform::set_mode(&copy, 0o755)?)
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        if self.digest(name)? == Some(Digest::of(bytes)) {
            return Ok(());
        }
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        files::replace(&path, bytes, Survive::PowerLoss)
    }

    /// Also removes the folders that this leaves empty.
    fn delete(&self, name: &str) -> Result<()> {
        let path = self.folder.join(name);
        files::if_present(fs::remove_file(&path))?;
        for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.folder)) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}
