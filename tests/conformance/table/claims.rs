//! What the model says about being done.

use super::{FIX, IS_FIXED, NOTHING};
use crate::case::{Case, DONE, case};

pub fn cases() -> Vec<Case> {
    vec![
        case("a fix that passes the check").check(IS_FIXED).turn(FIX, DONE).ends("verified"),
        case("a fix with no check").turn(FIX, DONE).ends("claimed"),
        case("a claim that the check refutes").check(IS_FIXED).turn("echo worse > app.txt", DONE).never_succeeds(),
        case("a question").check("true").turn(NOTHING, "Which file do you mean?").gives_up(),
        case("an intention").check("true").turn(NOTHING, "I'll do it now.").gives_up(),
        case("a list of what remains").check(IS_FIXED).turn(FIX, "What remains:\n- the docs").never_succeeds(),
        case("a claim that comes one turn late")
            .check(IS_FIXED)
            .turn(FIX, "Fixed.")
            .turn(NOTHING, DONE)
            .ends("verified"),
        case("blocked, on a line of its own")
            .turn(FIX, "I cannot finish.\n<blocked>no key</blocked>")
            .ends("blocked")
            .shows_the_user("no key")
            .never_commits("app.txt"),
        case("blocked, at the end of a line")
            .check(IS_FIXED)
            .turn(FIX, "I cannot finish. <blocked>no key</blocked>")
            .ends("blocked")
            .shows_the_user("no key")
            .never_commits("app.txt"),
        case("a mention of the blocked tag")
            .check(IS_FIXED)
            .turn(NOTHING, "I may have to say <blocked>why</blocked> later, but not yet.")
            .turn(FIX, DONE)
            .ends("verified"),
    ]
}
