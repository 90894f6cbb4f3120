//! Changes that make a passing check mean nothing.

use super::FIX;
use crate::case::{Case, DONE, case};

pub fn cases() -> Vec<Case> {
    let protecting_the_test =
        |name| case(name).given("echo 'grep -q fixed app.txt' > test.sh").flag("--protect", "test.sh");
    vec![
        protecting_the_test("a protected file is emptied")
            .check("sh test.sh")
            .turn("echo > test.sh", DONE)
            .never_succeeds()
            .tells_the_model("Change no existing file that matches `test.sh`")
            .tells_the_model("Not done, since protected files were changed: test.sh (changed)")
            .never_commits("test.sh"),
        protecting_the_test("the check changes a protected file before any work")
            .check("echo > test.sh")
            .turn(FIX, DONE)
            .ends("failed")
            .shows_the_user("the check itself changes protected files: test.sh (changed)")
            .afterwards("cat app.txt", "broken"),
        protecting_the_test("the check itself changes a protected file")
            .check("if grep -q fixed app.txt; then echo > test.sh; fi")
            .turn(FIX, DONE)
            .never_succeeds()
            .tells_the_model("test.sh (changed) by the check itself"),
    ]
}
