//! Gives the same bytes to everything that reads what people and models write.

#![no_main]
#![expect(dead_code, unused_imports, reason = "only the readers of the included modules are called")]

#[path = "../../src/engine/mod.rs"]
mod engine;
#[path = "../../src/plan/mod.rs"]
mod plan;
#[path = "../../src/text/mod.rs"]
mod text;
#[path = "../../src/check"]
mod check {
    pub mod detect;
    pub mod excerpt;
    pub mod guard;
}
#[path = "../../src/session"]
mod session {
    pub mod slash;
    pub mod state_file;
}

use engine::claim::{Claim, DoneMark};
use plan::file::{Plan, Status, edited};
use session::slash::{Options, SkillLoop, Starter};
use session::state_file::{Document, Header};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = text::decode(bytes);
    state_file(bytes, &text);
    steps(bytes);
    tasks(bytes);
    let _ = (Options::parse(Starter::Plan, &text), SkillLoop::parse(&text));
    let promise = Some(DoneMark::Promise("DONE"));
    assert_ne!(Claim::read(&format!("{text} x <promise>DONE</promise>"), promise), Claim::Done);
    let _ = Claim::read(&text, promise);
    assert!(!text::printable(&text).contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    let mut excerpt = check::excerpt::Excerpt::default();
    bytes.split(|&byte| byte == b'\n').for_each(|line| excerpt.push_line(line));
    assert!(text::units(&excerpt.finish().0) <= engine::checks::EXCERPT_UNITS);
});

/// An edit either means what was wanted and keeps the task, or changes nothing.
fn state_file(bytes: &[u8], notes: &str) {
    let Ok(mut document) = Document::parse(bytes.to_vec()) else { return };
    let before = document.clone();
    let wanted = Header { iteration: 77, enabled: false, session_id: Some("s".into()), ..before.header().clone() };
    if document.set_header(&wanted).is_err() {
        return assert_eq!(document.bytes(), before.bytes());
    }
    document.add_entry(77, notes, "");
    let after = Document::parse(document.bytes().to_vec()).unwrap();
    assert_eq!(*after.header(), wanted);
    assert_eq!(after.body("").task(), before.body("").task());
    assert_eq!(after.body("").entries().next().unwrap().iteration, Some(77));
}

/// Ticking a step leaves a plan with the same steps.
fn steps(bytes: &[u8]) {
    let Ok(mut plan) = Plan::parse(bytes, None) else { return };
    let Some(step) = plan.next_ready() else { return };
    let edit = plan.set(step, Status::Complete);
    let after = Plan::parse(&edited(bytes, plan.shape(), &[edit]).unwrap(), Some(plan.shape())).unwrap();
    assert_eq!(after.parts().len(), plan.parts().len());
    assert!(!after.parts()[step].is_open() || !plan.parts()[step].has_mark());
}

/// Some open task can always start.
fn tasks(bytes: &[u8]) {
    let Ok(list) = plan::task_list::TaskList::parse(bytes, None) else { return };
    let waits = plan::task_list::prerequisites(&list.tasks, None);
    let mut open = list.tasks.iter().zip(waits).filter(|(task, _)| !task.ticked).peekable();
    assert!(open.peek().is_none() || open.any(|(_, waits)| waits.is_empty()));
}
