//! How checks run.

use super::FIX;
use crate::case::{Case, DONE, case};

pub fn cases() -> Vec<Case> {
    vec![
        case("a check that cannot start").check("pytset").turn(FIX, DONE).ends("failed").shows_the_user("cannot start"),
        case("a check whose result a filter hides")
            .check("false | tail")
            .turn(FIX, DONE)
            .shows_the_user("a check that ends in `| tail` passes whenever tail does")
            .tells_the_model("When you end your reply, shipkit runs `false | tail`"),
        case("a check that runs out of time")
            .check("sleep 600")
            .flag("--check-timeout", "1s")
            .turn(FIX, DONE)
            .never_succeeds()
            .shows_the_user("timed out after 1s. If it needs longer"),
        case("a check that fails")
            .check("echo 2 is not 3; false")
            .turn(FIX, DONE)
            .never_succeeds()
            .tells_the_model("failed with exit code 1:\n2 is not 3"),
    ]
}
