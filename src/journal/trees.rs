//! One folder of records for each work tree, kept only while it is in use.
//!
//! ```text
//! trees/.lock                     held while a folder is entered or deleted
//!       DIGEST/lock               held by the runner that works there
//!              unfinished.json
//!              check-output.json
//!              ended
//! ```

use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

use super::home::home;
use crate::sys::files::{self, Lock};
use crate::text::digest::Digest;

const LOCK: &str = "lock";
/// Written when the last run ended, however it did.
pub const ENDED: &str = "ended";
pub const CHECK_OUTPUT: &str = "check-output.json";

pub fn records_of(folder: &Path) -> Result<PathBuf> {
    Ok(trees()?.join(Digest::of_path(folder).to_string()))
}

/// `None` if another run holds the lock of `folder`.
pub fn try_lock(folder: &Path) -> Result<Option<Lock>> {
    let (_entrance, records) = (entrance()?, records_of(folder)?);
    files::create_private_folder(&records)?;
    Lock::attempt(&records.join(LOCK))
}

/// Deletes each folder of records that no run holds and that is not `needed`.
pub fn sweep(needed: impl Fn(&Path) -> bool) -> Result<()> {
    let (_entrance, trees) = (entrance()?, trees()?);
    for records in files::names_in(&trees)?.iter().map(|name| trees.join(name)) {
        if !needed(&records) && Lock::attempt(&records.join(LOCK))?.is_some() {
            fs::remove_dir_all(records)?;
        }
    }
    Ok(())
}

fn trees() -> Result<PathBuf> {
    Ok(home()?.join("trees"))
}

/// Without it, one run could lock a file that another has just deleted.
fn entrance() -> Result<Lock> {
    let trees = trees()?;
    files::create_private_folder(&trees)?;
    Lock::wait(&trees.join(".lock"))
}
