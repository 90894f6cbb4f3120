//! `PostToolUse`. A state file belongs to the session that wrote it, which hears at once if it is malformed.

use std::path::Path;

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{Desk, Reach};
use super::reconcile;
use super::reply::Reply;
use super::session::Session;
use crate::session::notices::shown;
use crate::session::scan::{Hold, State};
use crate::session::state_file::FileName;
use crate::session::state_files::FOLDER;

pub fn handle(event: &Event, reply: &mut Reply) -> Result<()> {
    let written = event.tool_input.as_ref().and_then(|input| input.file_path.as_deref());
    let Some((written, name)) = written.and_then(|path| Some((path, state_file_name(path)?))) else { return Ok(()) };
    let session = Session::of(event)?;
    let written = event.cwd.clone().unwrap_or_default().join(written).canonicalize().ok();
    Desk::with(&session, Reach::Nearby, |desk| {
        reconcile::hand_over_to_skill(desk)?;
        reconcile::uphold_orders(desk)?;
        let file_of = |index: usize| {
            desk.loops[index].file().filter(|file| file.name == name && file.path.canonicalize().ok() == written)
        };
        let Some((index, file)) = (0..desk.loops.len()).find_map(|index| Some((index, file_of(index)?))) else {
            return Ok(());
        };
        let file = shown(&file.path, &session.project.root);
        match desk.state(index) {
            State::Broken(cause) => {
                reply.tell_model(format!("shipkit cannot read {file}, so its loop will not run. Fix {cause}"));
            }
            _ if !desk.may_use(index) => {
                reply.tell_model(format!("{file} belongs to another session, so shipkit will not run it in this one."));
            }
            State::Held(Hold::Tracked | Hold::Doubtful(_)) if &*event.tool_name != "Write" => {}
            State::Pending | State::Running | State::Held(Hold::Tracked | Hold::Doubtful(_)) => {
                bind(desk, index, reply)?;
            }
            _ => {}
        }
        Ok(())
    })
}

fn bind(desk: &mut Desk, index: usize, reply: &mut Reply) -> Result<()> {
    if desk.break_chain(index, reply)? {
        return Ok(());
    }
    let (session, now) = (desk.session, desk.now);
    let each = desk.claim(index);
    if each.seat().cursor.is_none() {
        session.take(&mut each.record.standing);
        each.save(crate::journal::format::Event::Updated, now)?;
    }
    each.absorb_edits();
    each.write_file(true)
}

fn state_file_name(path: &Path) -> Option<FileName> {
    path.parent().filter(|folder| folder.ends_with(FOLDER))?;
    FileName::parse(path.file_name()?.to_str()?)
}
