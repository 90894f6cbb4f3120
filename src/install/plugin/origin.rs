//! Where the plugin's copy of the program came from, and whether that has changed since.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::sys::process::{self, Process, version};
use crate::sys::{files, platform};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const LARGEST_MEGABYTES: u64 = 256;

#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    pub version: String,
    /// The link on PATH if there is one, since that outlives an upgrade.
    path: String,
    size: u64,
    mtime: i64,
}

impl Origin {
    pub fn of(program: &Path) -> Result<Self> {
        let real = program.canonicalize().ok();
        let link = process::find("shipkit").filter(|link| link.is_absolute() && link.canonicalize().ok() == real);
        let stat = platform::stat(&fs_err::metadata(program)?);
        let path = link.as_deref().unwrap_or(program).to_string_lossy().into();
        Ok(Self { version: VERSION.into(), path, size: stat.size, mtime: stat.mtime })
    }

    /// The program that the user has now, if it is not the one at `copy`. Mostly costs one `stat`.
    pub fn successor(&self, copy: &Path) -> Option<PathBuf> {
        let path = Path::new(&self.path);
        let Ok(metadata) = path.metadata() else { return self.other_version_on_path() };
        let stat = platform::stat(&metadata);
        // Nix gives every file the same time, which is the first second of 1970.
        let is_untouched = stat.size == self.size && stat.mtime == self.mtime && stat.mtime > 1_000_000_000;
        if is_untouched || are_same(path, copy) { None } else { Some(path.into()) }
    }

    /// It may be a package manager's launcher, so its bytes say nothing.
    fn other_version_on_path(&self) -> Option<PathBuf> {
        let program = process::find("shipkit").filter(|program| program.is_absolute())?;
        let said = Process::new(&program, Path::new(".")).arg("--version").text().ok()?;
        (version::parse(&said) != version::parse(&self.version)).then_some(program)
    }
}

pub fn read_program(path: &Path) -> Result<Vec<u8>> {
    files::read_limited(path, LARGEST_MEGABYTES)?.with_context(|| format!("{} is gone", path.display()))
}

pub fn are_same(program: &Path, copy: &Path) -> bool {
    read_program(copy).is_ok_and(|copy| read_program(program).is_ok_and(|program| program == copy))
}
