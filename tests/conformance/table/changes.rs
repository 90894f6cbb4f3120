//! What counts as work.

use super::{FIX, NOTHING, WRITES_A_REPORT};
use crate::case::{Case, DONE, case};

pub fn cases() -> Vec<Case> {
    vec![
        case("a claim with no change, and a check that was green")
            .check("true")
            .turn(NOTHING, DONE)
            .ends("claimed")
            .shows_the_user("no change"),
        case("a fix outside the tree, which turns the check green")
            .check("test -f ~/service-is-up")
            .turn(NOTHING, DONE)
            .turn("touch ~/service-is-up", DONE)
            .ends("verified"),
        case("an idle model, and a check that writes a report")
            .check(WRITES_A_REPORT)
            .turn(NOTHING, "Still looking.")
            .gives_up()
            .never_commits("junit.xml"),
        case("an idle model, and a check that rewrites a tracked report")
            .given("echo old > junit.xml")
            .check(WRITES_A_REPORT)
            .turn(NOTHING, "Still looking.")
            .gives_up()
            .never_commits("junit.xml"),
        case("a model that only reruns the check, which writes a report")
            .check(WRITES_A_REPORT)
            .turn(NOTHING, "Still looking.")
            .turn("echo $$ > junit.xml", "Still looking.")
            .gives_up()
            .never_commits("junit.xml"),
        case("a fix, and a check that writes a report")
            .check(WRITES_A_REPORT)
            .turn(FIX, DONE)
            .ends("verified")
            .never_commits("junit.xml"),
        case("a claim whose only change is the check's report")
            .check(WRITES_A_REPORT)
            .turn(NOTHING, "Still looking.")
            .turn(NOTHING, DONE)
            .ends("claimed")
            .shows_the_user("no change"),
        case("work in a repository that the project ignores")
            .given("echo inner > .gitignore; git init -q inner")
            .turn("echo 1 > inner/app", "Working.")
            .turn("echo 2 > inner/app", "Working.")
            .turn("echo 3 > inner/app", DONE)
            .check("test -f inner/app && grep -q 3 inner/app")
            .ends("verified"),
        case("a fix in a repository below an ignored folder")
            .given("echo repos > .gitignore; git init -q repos/acme/api")
            .check("true")
            .turn("echo fixed > repos/acme/api/app", DONE)
            .ends("verified"),
        case("an idle model beside such a repository, in which the check writes")
            .given("echo repos > .gitignore; git init -q repos/api")
            .check("echo $$ > repos/api/report")
            .turn("echo $$ > repos/scratch", "Still looking.")
            .gives_up(),
        case("a model that only keeps notes")
            .turn("mkdir -p .shipkit; echo $$ >> $NOTES; echo $$ > .shipkit/scratch", "Still looking.")
            .gives_up()
            .never_commits(".shipkit/scratch"),
    ]
}
