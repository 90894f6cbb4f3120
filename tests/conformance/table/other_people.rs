//! What other programs write while the model works is not the model's work.

use super::FIX;
use crate::case::{Case, DONE, case};

const HOOK: &str = "mkdir -p .sometool; echo $$ > .sometool/state.json";

pub fn cases() -> Vec<Case> {
    vec![
        case("an idle model, and a hook that rewrites its own state").turn(HOOK, "Still looking.").gives_up(),
        case("a claim whose only change is a hook's state")
            .check("true")
            .turn(HOOK, DONE)
            .ends("claimed")
            .shows_the_user("no change"),
        case("a hook's state is neither shown nor undone")
            .turn("mkdir -p .sometool; echo hook > .sometool/state.json; echo fixed > app.txt", DONE)
            .afterwards("shipkit diff | grep '^[-+][a-z]'", "-broken\n+fixed")
            .afterwards("shipkit undo > ~/said; cat app.txt .sometool/state.json", "broken\nhook"),
        case("settings in a hidden folder are work")
            .check("true")
            .turn("mkdir -p .github/workflows; echo on > .github/workflows/cache.yml", DONE)
            .turn(FIX, "Still looking.")
            .ends("verified"),
    ]
}
