//! When shipkit last looked for a newer release.

use std::time::Duration;

use fs_err as fs;

use crate::journal::home;
use crate::sys::files;

const BETWEEN_LOOKS: Duration = Duration::from_hours(24);

/// True at most once a day, and never if that cannot be remembered.
pub fn is_time_to_look() -> bool {
    let Ok(home) = home::home() else { return false };
    let stamp = home.join("looked-for-updates");
    let age = fs::metadata(&stamp).and_then(|stamp| stamp.modified()).ok().and_then(|time| time.elapsed().ok());
    age.is_none_or(|age| age >= BETWEEN_LOOKS)
        && files::create_private_folder(&home).is_ok()
        && fs::write(stamp, "\n").is_ok()
}
