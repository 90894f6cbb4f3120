//! Which programs are installed, and where.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::sys::platform;

/// The file that [`super::Process::new`] would start.
pub fn find(program: &str) -> Option<PathBuf> {
    platform::locate(program.as_ref()).or_else(|| which::which(program).ok())
}

pub fn is_installed(program: &str) -> bool {
    find(program).is_some()
}

pub fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    std::fs::File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

pub fn require_shell() -> Result<()> {
    let [shell, _] = platform::SHELL;
    if !is_installed(shell) {
        bail!("checks need `{shell}`, which is missing; {}", platform::GET_SHELL);
    }
    Ok(())
}
