//! A whole night in a real terminal: fifty iterations, with seeded mishaps and nobody at the keyboard.

use std::sync::Mutex;

use rig::model::{bash, fail, say};
use rig::{Model, Reply, Terminal, eventually};

use crate::real_cli::installed;
use crate::real_night::{add_foreign_hook, in_background};
use crate::{DONE, ending};

const ITERATIONS: usize = 50;
/// Stands for a usage limit in the script, since the time of its reset is not known beforehand.
const USAGE_LIMIT: &str = "usage limit";

#[derive(Clone, Copy)]
enum Mishap {
    /// Claude Code waits a minute after the reset, so there is only one.
    UsageLimit,
    RateLimit,
    Outage,
    BackgroundJob,
}

/// The model's replies in order. Each iteration adds one line to `work`.
fn script() -> Vec<Reply> {
    let mut mishaps =
        [Mishap::RateLimit, Mishap::Outage, Mishap::BackgroundJob].repeat(2).into_iter().map(Some).collect::<Vec<_>>();
    mishaps.push(Some(Mishap::UsageLimit));
    mishaps.resize(ITERATIONS, None);
    fastrand::Rng::with_seed(13).shuffle(&mut mishaps);
    let mut replies = vec![in_background("until [ -e ../quit ]; do sleep 1; done # npm run dev")];
    for mishap in mishaps {
        replies.push(bash("echo line >> work"));
        match mishap {
            Some(Mishap::UsageLimit) => replies.push(fail(429, USAGE_LIMIT, &[])),
            Some(Mishap::RateLimit) => replies.push(fail(429, "rate_limit_error", &[("retry-after", "3600")])),
            Some(Mishap::Outage) => replies.push(fail(529, "overloaded_error", &[])),
            Some(Mishap::BackgroundJob) => {
                // The job ends only once the loop has been seen to wait for it.
                let job = "until shipkit status | grep -q ' waiting '; do sleep 0.2; done";
                replies.pop();
                replies.extend([in_background(job), say("I am waiting for the job."), bash("echo line >> work")]);
            }
            None => {}
        }
        replies.push(say("One more line."));
    }
    replies.pop();
    replies.extend([say(DONE), bash("touch tidied"), say("Answered.")]);
    replies
}

fn usage_limit() -> Reply {
    let reset = (chrono::Utc::now().timestamp() + 3).to_string();
    let headers = [
        ("anthropic-ratelimit-unified-status", "rejected"),
        ("anthropic-ratelimit-unified-reset", &reset),
        ("anthropic-ratelimit-unified-representative-claim", "five_hour"),
    ];
    fail(429, "rate_limit_error", &headers)
}

#[test]
#[ignore = "needs the claude CLI and tmux"]
fn fifty_iterations_end_verified_with_no_human_action() {
    let replies = script();
    let turns = replies.len();
    let replies = Mutex::new(replies.into_iter());
    let model =
        Model::answering(move |request| match request.is_turn().then(|| replies.lock().unwrap().next()).flatten() {
            Some(Reply::Error { kind, .. }) if kind == USAGE_LIMIT => usage_limit(),
            reply => reply.unwrap_or_else(|| say("ok")),
        });
    let mut sandbox = installed(&model);
    // Only a subscription has usage limits.
    sandbox.env.remove("ANTHROPIC_API_KEY");
    sandbox.set("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-made-up-for-tests");
    sandbox.write("work", "");
    // It asks after every fifth line, and so also after the last.
    add_foreign_hook(
        &sandbox,
        "n=$(wc -l < work); [ $((n % 5)) = 0 ] && ! ls ../asked-$n > /dev/null 2>&1 && touch ../asked-$n",
    );
    let terminal = Terminal::claude(&sandbox, &["--allowedTools", "Bash"]);
    terminal.enter(&format!("/shipkit:loop add lines --max 60 --check \"test $(wc -l < work) = {ITERATIONS}\""));
    // Ten turns have three minutes, enough for the usage limit, so that a slow machine is not taken for a stuck loop.
    for turn in (0..turns).step_by(10) {
        let has_come = (0..3).any(|_| eventually(|| model.turns().len() > turn));
        assert!(has_come, "stuck before turn {turn}:\n{}", terminal.screen());
    }
    terminal.wait_for("it was checked again after later edits");
    sandbox.write("../quit", "");
    assert_eq!(sandbox.last_ending(), ending("verified", ITERATIONS as u64));
}
