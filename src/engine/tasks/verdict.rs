//! What an attempt amounts to, before any check is run.

use crate::engine::promise;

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
pub enum Verdict {
    /// Completed, if the checks pass.
    Plausible,
    Failed(String),
    /// No attempt at any task will do better until the user allows more.
    Stuck,
}

pub fn judge(observed: Observed<'_>) -> Verdict {
    let reply = match observed.said {
        Ok(reply) => reply,
        Err(error) => return Verdict::Failed(error.into()),
    };
    let denied = observed.denied.filter(|_| !promise::is_given(reply, PROMISE));
    match (promise::blocked_reason(reply), denied) {
        (None, None) => Verdict::Plausible,
        (Some(reason), None) => Verdict::Failed(format!("the model is blocked: {reason}")),
        // A check that passes on an untouched tree shows nothing about this task.
        (Some(_), Some(_)) | (None, Some(Denied { tree_changed: false, .. })) => Verdict::Stuck,
        (None, Some(_)) if observed.has_check => Verdict::Plausible,
        (None, Some(Denied { again: true, .. })) => Verdict::Stuck,
        (None, Some(_)) => Verdict::Failed("tools were denied, and the model did not say that it was done".into()),
    }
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
