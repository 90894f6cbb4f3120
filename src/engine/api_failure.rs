//! What a session does after the API has failed.

use std::time::Duration;

/// Claude Code honours only eight wakes in a row without a tool call. These span about six hours, as the runners' do.
const PAUSES: [Duration; 8] = [
    Duration::from_secs(2),
    Duration::from_secs(30),
    Duration::from_mins(2),
    Duration::from_mins(10),
    Duration::from_mins(30),
    Duration::from_hours(1),
    Duration::from_hours(2),
    Duration::from_hours(2),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    WakeAfter(Duration),
    /// A subscription's usage limit, after which Claude Code continues by itself.
    AwaitReset,
    AskPerson,
}

/// `kind` and `message` are Claude Code's. `earlier` counts the failures in a row before this one.
pub fn remedy(kind: &str, message: &str, earlier: u32) -> Remedy {
    match kind {
        "rate_limit" if !message.starts_with("API Error") => Remedy::AwaitReset,
        "rate_limit" | "server_error" | "overloaded" | "max_output_tokens" | "unknown" => {
            let pause = usize::try_from(earlier).ok().and_then(|index| PAUSES.get(index));
            pause.copied().map_or(Remedy::AskPerson, Remedy::WakeAfter)
        }
        _ => Remedy::AskPerson,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_passes_with_time_is_tried_again_and_not_for_ever() {
        let cases = [
            ("server_error", "API Error: 529", 0, Remedy::WakeAfter(Duration::from_secs(2))),
            ("rate_limit", "API Error: Request rejected (429)", 7, Remedy::WakeAfter(Duration::from_hours(2))),
            ("server_error", "API Error: 529", 8, Remedy::AskPerson),
            ("rate_limit", "You've hit your session limit · resets 3am", 0, Remedy::AwaitReset),
            ("authentication_failed", "API Error: 401", 0, Remedy::AskPerson),
            ("billing_error", "Credit balance is too low", 0, Remedy::AskPerson),
        ];
        for (kind, message, earlier, expected) in cases {
            assert_eq!(remedy(kind, message, earlier), expected, "{kind} after {earlier}");
        }
    }
}
