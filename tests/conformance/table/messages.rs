//! Messages from `shipkit send`.

use crate::case::{Case, DONE, case};

pub fn cases() -> Vec<Case> {
    vec![
        case("a message during the last iteration")
            .turn("echo fixed > app.txt; shipkit send 'and the docs'", DONE)
            .ends("claimed")
            .shows_the_user("Not delivered: 1 message. You sent: \"and the docs\""),
    ]
}
