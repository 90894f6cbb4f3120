//! Shows other processes that a loop's check is running. It is a lock, so a crash cannot leave it behind.

use std::path::Path;

use crate::sys::files::Lock;

const FILE_NAME: &str = "check.lock";

/// To be held while the check runs. Without it, `status` only says less.
pub(super) fn announce(record_folder: &Path) -> Option<Lock> {
    Lock::wait(&record_folder.join(FILE_NAME)).ok()
}

pub fn is_running(record_folder: &Path) -> bool {
    let file = record_folder.join(FILE_NAME);
    file.exists() && Lock::attempt(&file).is_ok_and(|lock| lock.is_none())
}
