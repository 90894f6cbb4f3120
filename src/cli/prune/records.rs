//! Deleting old records. A loop that has not ended is never touched.

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};
use fs_err as fs;

use crate::journal::home::{LATEST_BY_SESSION, Project};
use crate::session::pointer::{self, Pointer};
use crate::session::scan::{self, Found, LoopStatus};
use crate::sys::files::{if_present, names_in};

/// Deletes the journal, logs and inbox of each loop that ended before `cutoff`, and says how many there were.
pub fn ended_loops(project: &Project, cutoff: DateTime<Utc>, dry_run: bool) -> Result<usize> {
    if !project.folder().exists() {
        return Ok(0);
    }
    let _lock = project.lock()?;
    // A project that is out of reach, as on a disk that is not mounted, only seems to have lost its state files.
    let has_ended = |found: &Found| match found {
        Found::Recorded(session_loop) if project.root.is_dir() => {
            matches!(scan::status_of_loop(session_loop, false), LoopStatus::Ended(_))
        }
        _ => found.record().is_some_and(|record| record.state.ending().is_some()),
    };
    let loops = scan::everything(project)?;
    let old: Vec<_> = loops
        .iter()
        .filter(|found| has_ended(found))
        .filter_map(Found::record)
        .filter(|record| record.updated_at < cutoff)
        .collect();
    if dry_run {
        return Ok(old.len());
    }
    for record in &old {
        project.mark_ended(&record.id)?;
        fs::remove_dir_all(record.folder())?;
    }
    let sessions = project.folder().join(LATEST_BY_SESSION);
    for session in &names_in(&sessions)? {
        if project.latest_id(Some(session))?.is_none_or(|id| !project.loop_folder(&id).exists()) {
            fs::remove_file(sessions.join(session))?;
        }
    }
    Ok(old.len())
}

/// Deletes the pointers of sessions whose loops are all gone.
pub fn idle_sessions() -> Result<()> {
    let folder = pointer::folder()?;
    for session in names_in(&folder)? {
        let has_record = |(id, root): &(_, std::ffi::OsString)| {
            Project::known(Path::new(root)).is_ok_and(|project| project.loop_folder(id).exists())
        };
        if !Pointer::load(&session).loops.iter().any(has_record) {
            if_present(fs::remove_file(folder.join(session)))?;
        }
    }
    Ok(())
}
