//! `PostToolUse`. A state file belongs to the session that wrote it, which hears at once if it is malformed.

use std::path::Path;

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{LockedLoops, Reach};
use super::reconcile;
use super::reply::Reply;
use super::selected::Selected;
use super::session::Session;
use crate::session::notices::shown;
use crate::session::scan::{Hold, LoopStatus};
use crate::session::state_file::FileName;
use crate::session::state_files::FOLDER;

pub fn handle(event: &Event, reply: &mut Reply) -> Result<()> {
    let written = event.tool_input.as_ref().and_then(|input| input.file_path.as_deref());
    let Some((written, name)) = written.and_then(|path| Some((path, state_file_name(path)?))) else { return Ok(()) };
    let session = Session::of(event)?;
    let written = event.cwd.clone().unwrap_or_default().join(written).canonicalize().ok();
    LockedLoops::with(&session, Reach::Nearby, |locked| {
        reconcile::hand_over_to_skill(locked)?;
        reconcile::uphold_orders(locked)?;
        let file_of = |index: usize| {
            locked.loops[index].file().filter(|file| file.name == name && file.path.canonicalize().ok() == written)
        };
        let Some((index, file)) = (0..locked.loops.len()).find_map(|index| Some((index, file_of(index)?))) else {
            return Ok(());
        };
        let file = shown(&file.path, &session.project.root);
        let mut selected = locked.select(index);
        match selected.status() {
            LoopStatus::Broken(cause) => {
                reply.tell_model(format!("shipkit cannot read {file}, so its loop will not run. Fix {cause}"));
            }
            _ if !selected.may_use() => {
                reply.tell_model(format!("{file} belongs to another session, so shipkit will not run it in this one."));
            }
            LoopStatus::Held(Hold::Tracked | Hold::Doubtful(_)) if &*event.tool_name != "Write" => {}
            LoopStatus::Pending | LoopStatus::Running | LoopStatus::Held(Hold::Tracked | Hold::Doubtful(_)) => {
                bind(&mut selected, reply)?;
            }
            _ => {}
        }
        Ok(())
    })
}

fn bind(selected: &mut Selected, reply: &mut Reply) -> Result<()> {
    if selected.break_chain(reply)? {
        return Ok(());
    }
    let (session, now) = (selected.locked.session, selected.locked.now);
    let session_loop = selected.adopt();
    if session_loop.binding().transcript.cursor.is_none() {
        session.take(&mut session_loop.record.state);
        session_loop.save(crate::journal::format::Event::Updated, now)?;
    }
    session_loop.absorb_edits();
    session_loop.write_file(true)
}

fn state_file_name(path: &Path) -> Option<FileName> {
    path.parent().filter(|folder| folder.ends_with(FOLDER))?;
    FileName::parse(path.file_name()?.to_str()?)
}
