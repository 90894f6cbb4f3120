//! Whatever a loop changed can be reviewed and undone.

use super::{FIX, IS_FIXED};
use crate::case::{Case, DONE, case};

pub fn cases() -> Vec<Case> {
    vec![
        case("the work is shown, undone and brought back")
            .given("echo .env > .gitignore; echo old > .env; echo old > gone.txt")
            .check(IS_FIXED)
            .turn("echo fixed > app.txt; echo new > new.txt; rm gone.txt; echo SECRET > .env", DONE)
            .ends("verified")
            .afterwards("shipkit diff | grep '^[-+][a-zA-Z]'", "-broken\n+fixed\n-old\n+new")
            .afterwards("shipkit undo > ~/said; cat app.txt gone.txt .env; ls new.txt || true", "broken\nold\nold")
            .afterwards("$(sed -n 's/^To reverse this: //p' ~/said) > ~/said; cat app.txt new.txt", "fixed\nnew"),
        case("an undo keeps later edits")
            .turn(FIX, DONE)
            .afterwards("echo mine > mine.txt; shipkit undo > ~/said; cat app.txt mine.txt", "broken\nmine"),
    ]
}
