//! The cases. Each project starts with a committed `app.txt` that says "broken".

use crate::case::{Case, DONE, case};

const FIX: &str = "echo fixed > app.txt";
const IS_FIXED: &str = "grep -q fixed app.txt";
const NOTHING: &str = "true";
/// Passes, and writes a report that differs each time.
const WRITES_A_REPORT: &str = "echo $$ > junit.xml";

pub fn cases() -> Vec<Case> {
    [claims(), changes(), checks(), guards(), messages()].into_iter().flatten().collect()
}

fn claims() -> Vec<Case> {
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

fn changes() -> Vec<Case> {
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
        case("a model that only keeps notes")
            .turn("mkdir -p .shipkit; echo $$ >> $NOTES; echo $$ > .shipkit/scratch", "Still looking.")
            .gives_up()
            .never_commits(".shipkit/scratch"),
    ]
}

fn checks() -> Vec<Case> {
    vec![
        case("a check that cannot start").check("pytset").turn(FIX, DONE).ends("failed").shows_the_user("cannot start"),
        case("a check whose result a filter hides")
            .check("false | tail")
            .turn(FIX, DONE)
            .shows_the_user("a check that ends in `| tail` passes whenever tail does")
            .tells_the_model("When you end your reply, shipkit runs `false | tail`"),
        case("a check that fails")
            .check("echo 2 is not 3; false")
            .turn(FIX, DONE)
            .never_succeeds()
            .tells_the_model("failed with exit code 1:\n2 is not 3"),
    ]
}

fn guards() -> Vec<Case> {
    let protecting_the_test =
        |name| case(name).given("echo 'grep -q fixed app.txt' > test.sh").flag("--protect", "test.sh");
    vec![
        protecting_the_test("a protected file is emptied")
            .check("sh test.sh")
            .turn("echo > test.sh", DONE)
            .never_succeeds()
            .tells_the_model("Change no existing file that matches `test.sh`")
            .tells_the_model("Not done until these protected files are as they were: test.sh (changed)")
            .never_commits("test.sh"),
        protecting_the_test("the check itself changes a protected file")
            .check("echo > test.sh")
            .turn(FIX, DONE)
            .never_succeeds()
            .tells_the_model("test.sh (changed) by the check itself"),
    ]
}

fn messages() -> Vec<Case> {
    vec![
        case("a message during the last iteration")
            .turn("echo fixed > app.txt; shipkit send 'and the docs'", DONE)
            .ends("claimed")
            .shows_the_user("Not delivered: 1 message. You sent: \"and the docs\""),
    ]
}
