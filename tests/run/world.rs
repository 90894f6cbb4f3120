//! A project, an agent that follows a script, and GitHub where a test needs it.

use std::fs;
use std::ops::Deref;
use std::process::Child;

use rig::github::GitHub;
use rig::{Model, Ran, Sandbox, eventually, model};
use serde_json::{Value, json};

pub const SIGNAL: &str = "CONTINUOUS_CLAUDE_PROJECT_COMPLETE";
pub const GOAL: &str = "make it better";
/// A step's command that says it has begun, and then never ends.
pub const HANG: &str = "touch \"$HOME/hanging\"; exec sleep 600";

/// One call of claude: a shell line that it runs, and what it then says.
#[derive(Clone)]
pub struct Step {
    command: String,
    reply: String,
    /// Fields of the stand-in's result event.
    result: Value,
}

pub fn step(command: &str, reply: &str) -> Step {
    Step { command: command.into(), reply: reply.into(), result: json!({}) }
}

pub fn says(reply: &str) -> Step {
    step("true", reply)
}

pub fn adds(file: &str) -> Step {
    step(&format!("echo {file} > {file}"), &format!("Summary: Add {file}\n\nIt was missing."))
}

pub fn fails() -> Step {
    says("").with(json!({"is_error": true, "subtype": "error_during_execution", "errors": ["it broke"]}))
}

impl Step {
    pub fn with(self, result: Value) -> Self {
        Self { result, ..self }
    }

    /// Each call costs 25 cents.
    fn events(&self) -> String {
        let mut result = json!({"type": "result", "subtype": "success", "result": self.reply, "total_cost_usd": 0.25});
        result.as_object_mut().unwrap().extend(self.result.as_object().unwrap().clone());
        let init = json!({"type": "system", "subtype": "init", "session_id": "s1"});
        let message = json!({"type": "assistant", "message": {"content": [{"type": "text", "text": self.reply}]}});
        format!("{init}\n{message}\n{result}\n")
    }
}

pub struct World {
    pub sandbox: Sandbox,
    github: Option<GitHub>,
    model: Option<Model>,
}

impl Deref for World {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl World {
    /// A committed project, and a shell script for claude. After the `steps`, each call adds a new file.
    pub fn local(steps: &[Step]) -> Self {
        let sandbox = rig::sandbox!();
        let calls = sandbox.root.join("calls");
        fs::create_dir(&calls).unwrap();
        let later = step("echo $$ > extra-$$", "Add more");
        let numbered = steps.iter().zip(1..).map(|(step, number)| (step, number.to_string()));
        for (step, name) in numbered.chain([(&later, "later".into())]) {
            fs::write(calls.join(format!("{name}.sh")), &step.command).unwrap();
            fs::write(calls.join(format!("{name}.events")), step.events()).unwrap();
        }
        let script = r#"calls=$HOME/../calls; n=1
            until mkdir "$calls/$n" 2>/dev/null; do n=$((n + 1)); done
            cat > "$calls/$n/prompt"; printf '%s|' "$@" > "$calls/$n/arguments"
            [ -f "$calls/$n.sh" ] || n=later
            sh "$calls/$n.sh" 3>&1 >&2; cat "$calls/$n.events""#;
        sandbox.script("claude", script);
        sandbox.write("README.md", "An app\n");
        sandbox.commit_all();
        Self { sandbox, github: None, model: None }
    }

    /// The pinned Claude Code and the current gh.
    pub fn hosted(steps: &[Step]) -> Self {
        Self::local(&[]).with_real_claude(steps).on_github("gh")
    }

    pub fn with_real_claude(self, steps: &[Step]) -> Self {
        self.with_model(Model::scripted(
            steps.iter().flat_map(|step| [model::bash(&step.command), model::say(&step.reply)]),
        ))
    }

    pub fn with_model(self, model: Model) -> Self {
        Self { sandbox: self.sandbox.with_claude(&model), model: Some(model), ..self }
    }

    pub fn on_github(mut self, gh: &str) -> Self {
        let github = GitHub::serving(&mut self.sandbox, gh);
        github.host(&self.sandbox);
        Self { github: Some(github), ..self }
    }

    pub fn github(&self) -> &GitHub {
        self.github.as_ref().unwrap()
    }

    /// `shipkit run` on the usual goal. `flags` are split at spaces; `more` are not.
    pub fn start(&self, flags: &str, more: &[&str]) -> Child {
        let mut command = self.command("shipkit");
        command.args(["run", "-p", GOAL]);
        if self.github.is_some() {
            command.args(["--ci-settle", "0"]);
        }
        if self.model.is_some() {
            command.args(["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]);
        }
        command.args(flags.split_whitespace()).args(more).spawn().unwrap()
    }

    pub fn go(&self, flags: &str) -> Ran {
        self.go_with(flags, &[])
    }

    pub fn go_with(&self, flags: &str, more: &[&str]) -> Ran {
        Ran::wait_for(self.start(flags, more))
    }

    pub fn start_hanging(&self, flags: &str) -> Child {
        let child = self.start(flags, &[]);
        assert!(eventually(|| fs::remove_file(self.home.join("hanging")).is_ok()));
        child
    }

    pub fn signal(&self, child: Child, name: &str) -> Ran {
        self.sh(&format!("kill -{name} {}", child.id()));
        Ran::wait_for(child)
    }

    /// The prompt of each call.
    pub fn prompts(&self) -> Vec<String> {
        match &self.model {
            Some(model) => model.prompts().into_iter().filter(|prompt| prompt.contains("# Goal")).collect(),
            None => self.of_each_call("prompt"),
        }
    }

    /// The arguments of each call of the script, each followed by `|`.
    pub fn arguments(&self) -> Vec<String> {
        self.of_each_call("arguments")
    }

    fn of_each_call(&self, file: &str) -> Vec<String> {
        (1..10_000).map_while(|call| fs::read_to_string(self.root.join(format!("calls/{call}/{file}"))).ok()).collect()
    }

    pub fn subjects(&self) -> String {
        self.sh("git log --format=%s").replace('\n', "|")
    }

    pub fn branches(&self) -> Vec<String> {
        self.sh("git for-each-ref --format='%(refname:short)' refs/heads").lines().map(String::from).collect()
    }

    /// The files on GitHub's `main`.
    pub fn merged_files(&self) -> String {
        self.github().git(&["ls-tree", "-r", "--name-only", "main"]).replace('\n', " ")
    }

    pub fn hook(&self, name: &str, body: &str) {
        self.script(name, body);
        self.sh(&format!("mkdir -p .git/hooks; ln -s '{}' .git/hooks/", self.bin.join(name).display()));
    }

    /// Asserts that the run ended needing `what`, with its one pull request open and its branch on both sides.
    #[track_caller]
    pub fn assert_left_open(&self, ran: Ran, what: &str) {
        let ran = ran.exits(1);
        rig::assert_has(&ran.stdout, what);
        assert_eq!(self.github().states(), ["OPEN"]);
        let branch = &self.github().pulls()[0].head;
        assert!(self.branches().contains(branch));
        self.github().git(&["rev-parse", "--verify", branch]);
        assert_eq!(self.sh("git branch --show-current; git status --porcelain"), "main");
    }
}
