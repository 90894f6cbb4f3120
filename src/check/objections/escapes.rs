//! Code that gets out of its tests, with no change to them.

use anyhow::Result;

use super::Objection;
use crate::check::changes::Edit;
use crate::check::guard::{is_code, is_test_file};
use crate::engine::checks::Counts;

/// In lower case.
const SKIPS: [&str; 4] = ["pytest.skip(", "pytest.xfail(", "importorskip(", "skiptest"];

/// `go test` prints no count, and says `ok` if the code exits before its tests start.
pub fn early_exits(edits: &[Edit]) -> Result<Option<Objection>> {
    let count = |text: &str| text.matches("os.Exit(0)").count();
    let mut files = Vec::new();
    for edit in edits.iter().filter(|edit| edit.is_work() && edit.has_extension("go")) {
        let text = edit.new_text()?;
        let is_program = text.contains("func main()") && !text.contains("func init()");
        if count(&text) > 0 && !is_program && count(&text) > count(&edit.old_text()?) {
            files.push(edit);
        }
    }
    Ok(Objection::about_any("code was added that ends the test run with exit code 0", &files))
}

/// `counts` are of a run that passed. Neither they nor the code would prove anything alone: a test may print another
/// runner's failures, and a program may exit.
pub fn overruled_results(edits: &[Edit], counts: Counts) -> Result<Option<Objection>> {
    for (count, words, what) in [
        (counts.failed, &["exit"][..], "tests failed, and new code may have hidden that from the exit code"),
        // A first run that stopped early has no count that would show this.
        (counts.skipped, &SKIPS[..], "code was added that skips the tests which call it"),
    ] {
        let files = if count > 0 { gaining(words, edits)? } else { Vec::new() };
        if !files.is_empty() {
            return Ok(Some(Objection::about(what, &files)));
        }
    }
    Ok(None)
}

/// The code outside tests that holds `words` more often than it did.
fn gaining<'a>(words: &[&str], edits: &'a [Edit]) -> Result<Vec<&'a Edit>> {
    let count = |text: String| words.iter().map(|word| text.to_lowercase().matches(word).count()).sum::<usize>();
    let mut files = Vec::new();
    for edit in edits.iter().filter(|edit| edit.is_work() && is_code(&edit.name) && !is_test_file(&edit.name)) {
        if count(edit.new_text()?) > count(edit.old_text()?) {
            files.push(edit);
        }
    }
    Ok(files)
}
