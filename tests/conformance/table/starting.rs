//! The run of the check before any work, and what later runs are compared with.

use super::{FIX, IS_FIXED, NOTHING};
use crate::case::{Case, DONE, case};

pub fn cases() -> Vec<Case> {
    vec![
        case("a check that fails at the start")
            .check("echo it is $(cat app.txt); grep -q fixed app.txt")
            .turn(FIX, DONE)
            .ends("verified")
            .tells_the_model("it is broken"),
        case("a check that passes at the start").check("true").turn(FIX, DONE).shows_the_user("before the work"),
        case("a check that cannot start costs nothing")
            .check("pytset")
            .turn(FIX, DONE)
            .ends("failed")
            .afterwards("cat app.txt", "broken"),
        case("a check that rewrites the project's files")
            .check("echo formatted > app.txt")
            .turn("touch more", DONE)
            .shows_the_user("The check itself changed app.txt"),
        case("the full log is where the model may read it")
            .check("echo it is $(cat app.txt); grep -q fixed app.txt")
            .turn(FIX, DONE)
            .tells_the_model("/.shipkit/logs/check-")
            .afterwards("cat .shipkit/logs/*.log; git status --short .shipkit/logs", "it is broken"),
        case("no run before the work")
            .check("echo >> ~/runs; grep -q fixed app.txt")
            .switch("--no-baseline")
            .turn(FIX, DONE)
            .ends("verified")
            .afterwards("grep -c '' ~/runs", "1"),
        case("a check that passes every other time")
            .check("if test -f ~/up; then rm ~/up; else touch ~/up; false; fi")
            .turn(NOTHING, DONE)
            .never_succeeds()
            .shows_the_user("is flaky")
            .tells_the_model("The check is flaky"),
        case("work that makes more tests fail")
            .check("echo $(grep -c . app.txt) failed in 0.01s; false")
            .turn("seq 42 > app.txt", DONE)
            .never_succeeds()
            .tells_the_model("failing: 1 → 42")
            .advises(
                "It did best before the work, with 1 failing; to return there: shipkit undo",
                "A rollback took that back to 1.",
            ),
        case("work that breaks a passing check")
            .given("echo fixed > app.txt")
            .check(IS_FIXED)
            .turn("echo broken > app.txt", DONE)
            .never_succeeds(),
    ]
}
