//! What an attempt amounts to, before any check is run.

use crate::engine::claim;

pub const MOST_ATTEMPTS: u32 = 5;
pub const PROMISE: &str = "DONE";

#[derive(Clone, Copy)]
pub struct Observed<'a> {
    /// The model's last message, or claude's error.
    pub said: Result<&'a str, &'a str>,
    /// `None` if no tool was denied.
    pub denied: Option<Denied>,
    pub has_check: bool,
}

#[derive(Clone, Copy)]
pub struct Denied {
    pub tree_changed: bool,
    /// Tools were denied in this task's previous attempt too.
    pub again: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum AttemptResult {
    /// Completed, if the checks pass.
    Plausible,
    Failed(String),
    /// No attempt at any task will do better until the user allows more.
    Stuck,
}

pub fn judge(observed: Observed<'_>) -> AttemptResult {
    let reply = match observed.said {
        Ok(reply) => reply,
        Err(error) => return AttemptResult::Failed(error.into()),
    };
    let promised = claim::is_given(reply, PROMISE);
    match (obstacle(reply).filter(|_| !promised), observed.denied.filter(|_| !promised)) {
        (None, None) => AttemptResult::Plausible,
        (Some(reason), None) => AttemptResult::Failed(format!("the model is blocked: {reason}")),
        // A check that passes on an untouched tree shows nothing about this task.
        (Some(_), Some(_)) | (None, Some(Denied { tree_changed: false, .. })) => AttemptResult::Stuck,
        (None, Some(_)) if observed.has_check => AttemptResult::Plausible,
        (None, Some(Denied { again: true, .. })) => AttemptResult::Stuck,
        (None, Some(_)) => {
            AttemptResult::Failed("tools were denied, and the model did not say that it was done".into())
        }
    }
}

/// The last `<blocked>`, wherever it stands: a model that words it loosely has still not done the task.
fn obstacle(reply: &str) -> Option<&str> {
    const OPENING: &str = "<blocked>";
    claim::blocked_reason(reply).or_else(|| {
        let lowered = reply.to_ascii_lowercase();
        let start = lowered.rfind(OPENING)? + OPENING.len();
        let end = lowered[start..].find("</blocked>").map_or(reply.len(), |length| start + length);
        Some(reply[start..end].trim())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn denials_make_the_promise_necessary() {
        let denied = |tree_changed, again| Some(Denied { tree_changed, again });
        let (promised, blocked) = (Ok("<promise>DONE</promise>"), Ok("<blocked>why</blocked>"));
        let cases = [
            (Ok("ok"), None, false, 'P'),
            (Err("timed out"), denied(false, true), true, 'F'),
            (blocked, None, true, 'F'),
            (Ok("I cannot. <blocked>no key</blocked>"), None, false, 'F'),
            (Ok("<Blocked>no key</Blocked>\nTell me when there is one."), None, true, 'F'),
            (Ok("It now parses <blocked>.\n<promise>DONE</promise>"), None, false, 'P'),
            (blocked, denied(true, false), true, 'S'),
            (promised, denied(true, true), false, 'P'),
            (Ok("ok"), denied(false, false), true, 'S'),
            (Ok("ok"), denied(true, true), true, 'P'),
            (Ok("ok"), denied(true, false), false, 'F'),
            (Ok("ok"), denied(true, true), false, 'S'),
        ];
        for (row, (said, denied, has_check, expected)) in cases.into_iter().enumerate() {
            let verdict = judge(Observed { said, denied, has_check });
            assert!(format!("{verdict:?}").starts_with(expected), "row {row}: {verdict:?}");
        }
    }
}
