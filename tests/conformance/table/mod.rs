//! The cases. Each project starts with a committed `app.txt` that says "broken".

mod changes;
mod checkpoints;
mod checks;
mod claims;
mod guards;
mod messages;
mod originals;
mod other_people;
mod starting;

use crate::case::Case;

const FIX: &str = "echo fixed > app.txt";
const IS_FIXED: &str = "grep -q fixed app.txt";
const NOTHING: &str = "true";
/// Passes, and writes a report that differs each time.
const WRITES_A_REPORT: &str = "echo $$ > junit.xml";

pub fn cases() -> Vec<Case> {
    [
        claims::cases(),
        changes::cases(),
        checks::cases(),
        guards::cases(),
        originals::cases(),
        starting::cases(),
        messages::cases(),
        checkpoints::cases(),
        other_people::cases(),
    ]
    .into_iter()
    .flatten()
    .collect()
}
