//! The scripts that hooks write to `CLAUDE_ENV_FILE` (direnv, nvm, nix). Claude's Bash runs under them; hooks do not.
//!
//! A loop uses copies made when it starts, so that the model cannot change how its check runs.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::sys::files::{self, Survive};
use crate::text::safe_name;

const FOLDER: &str = "session-env";
const MAX_MEGABYTES: u64 = 16;
/// In the order in which Claude Code runs their scripts.
const EVENTS: [&str; 4] = ["setup", "sessionstart", "cwdchanged", "filechanged"];

/// Copies the session's scripts into a loop's record. They may hold secrets, so only the user can read the copies.
pub fn copy(claude_folder: &Path, session_id: &str, record_folder: &Path) -> Result<()> {
    let copies = record_folder.join(FOLDER);
    files::if_present(fs_err::remove_dir_all(&copies))?;
    for script in in_order(&claude_folder.join(FOLDER).join(safe_name(session_id)))? {
        let bytes = files::read_limited(&script, MAX_MEGABYTES)?.unwrap_or_default();
        if let Some(name) = script.file_name()
            && !bytes.trim_ascii().is_empty()
        {
            files::create_private_folder(&copies)?;
            files::replace(&copies.join(name), &bytes, Survive::Crash)?;
        }
    }
    Ok(())
}

/// The copies in a loop's record, in the order to run them.
pub fn scripts(record_folder: &Path) -> Vec<PathBuf> {
    in_order(&record_folder.join(FOLDER)).unwrap_or_default()
}

fn in_order(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut names = files::names_in(folder)?;
    names.retain(|name| position(name).is_some());
    names.sort_by_key(|name| position(name));
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// Of a name such as `sessionstart-hook-0.sh`.
fn position(name: &str) -> Option<(usize, u32)> {
    let (event, number) = name.strip_suffix(".sh")?.split_once("-hook-")?;
    Some((EVENTS.iter().position(|known| *known == event)?, number.parse().ok()?))
}

/// The program and arguments that source `scripts` and then become whatever program is put after them.
///
/// The scripts are written for bash or zsh, so `sh` reads them only where there is no bash. The command keeps a shell
/// of its own, in the check's folder, which no `set -e` or `cd` in a script can change. What they print is dropped.
pub(super) fn launcher(scripts: &[PathBuf]) -> Vec<std::ffi::OsString> {
    const SOURCE: &str = r#"shipkit_folder=$PWD
shipkit_source() { . "$shipkit_script"; }
trap 'echo "a script from CLAUDE_ENV_FILE ended the shell: $shipkit_script" >&3; exit 1' EXIT
exec 3>&2
while [ "$1" != -- ]; do shipkit_script=$1; shift; shipkit_source >/dev/null 2>&1; set +eu; done
shift; cd "$shipkit_folder" && exec "$@" 3>&-"#;
    if scripts.is_empty() {
        return Vec::new();
    }
    let shell = if crate::sys::process::is_installed("bash") { "bash" } else { "sh" };
    let mut words: Vec<_> = [shell, "-c", SOURCE, "shipkit-env"].map(Into::into).into();
    words.extend(scripts.iter().map(Into::into));
    words.push("--".into());
    words
}
