//! A long list on a bad night.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{SystemTime, UNIX_EPOCH};

use rig::model::{Reply, bash, fail, say};
use rig::{Model, Request, assert_has};
use serde_json::json;

use crate::support::{ALLOW, TASKS, add_stop_hook, in_background, newest_loop, real};

const COUNT: usize = 50;
const SEED: u64 = 7;
const QUESTION: &str = "Anything else?";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    UsageLimit,
    Outage,
    Job,
    Server,
}

/// Each kind strikes three tasks, chosen by the seed.
fn troubles() -> HashMap<usize, Trouble> {
    let mut tasks: Vec<_> = (0..COUNT).collect();
    fastrand::Rng::with_seed(SEED).shuffle(&mut tasks);
    tasks.into_iter().zip([Trouble::UsageLimit, Trouble::Outage, Trouble::Job, Trouble::Server].repeat(3)).collect()
}

/// The replies to one task, the last first.
fn replies(task: usize, trouble: Option<Trouble>) -> Vec<Reply> {
    let work = format!("echo {task} > done-{task}");
    let reset = (SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 1).to_string();
    let limit = [
        ("anthropic-ratelimit-unified-status", "rejected"),
        ("anthropic-ratelimit-unified-reset", &reset),
        ("anthropic-ratelimit-unified-representative-claim", "five_hour"),
    ];
    let mut replies = match trouble {
        None => vec![bash(&work)],
        Some(Trouble::UsageLimit) => vec![bash(&work), fail(429, "rate_limit_error", &limit)],
        Some(Trouble::Outage) => vec![fail(503, "api_error", &[]), bash(&work)],
        Some(Trouble::Job) => {
            vec![in_background(&format!("sleep 2; {work}")), say("Waiting.")]
        }
        Some(Trouble::Server) => vec![in_background("tail -f /dev/null"), bash(&work)],
    };
    replies.push(say("<promise>DONE</promise>"));
    replies.reverse();
    replies
}

fn task_in(request: &Request) -> usize {
    request.conversation().rsplit("TASK-").next().unwrap()[..2].parse().unwrap()
}

#[test]
#[ignore = "needs claude"]
fn fifty_tasks_end_verified_through_limits_outages_a_stop_hook_and_background_jobs() {
    let (troubles, scripts) = (troubles(), Mutex::new(HashMap::new()));
    let model = Model::answering(move |request| {
        if !request.is_turn() || request.newest_input().contains(QUESTION) {
            return say("Nothing else.");
        }
        let task = task_in(request);
        let mut scripts = scripts.lock().unwrap();
        let script = scripts.entry(task).or_insert_with(|| replies(task, troubles.get(&task).copied()));
        script.pop().unwrap_or_else(|| say("<blocked>the task was asked for again</blocked>"))
    });
    let mut sandbox = real(&model);
    // Only a subscription has usage limits.
    sandbox.set("ANTHROPIC_API_KEY", "");
    sandbox.set("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-made-up-for-tests");
    add_stop_hook(&sandbox, &json!({"decision": "block", "reason": QUESTION}));
    let item =
        |task| format!("{}- TASK-{task:02}", if task % 5 == 0 { format!("## Part {task}\n") } else { String::new() });
    sandbox.write("tasks.md", (0..COUNT).map(item).collect::<Vec<_>>().join("\n"));
    sandbox.commit_all();

    let ran = sandbox.run("sh", &["-c", &format!("{TASKS} --max-duration 20m --check 'ls done-*' {ALLOW}")]).exits(0);
    assert_has(&ran.stdout, "tasks ended verified after 50 iterations: 50 of 50 completed");
    assert_has(&ran.stdout, "Changed: 50 files");
    assert_eq!(ran.stderr.matches("the usage limit is reached; waiting").count(), 3, "{}", ran.stderr);
    assert_eq!(ran.stderr.matches("the API is unavailable").count(), 3, "{}", ran.stderr);
    assert!(model.prompts().iter().filter(|prompt| prompt.contains(QUESTION)).count() >= COUNT);
    assert_eq!(newest_loop(&sandbox)["outcome"], "verified");
}
