//! A throwaway home and project, and commands that see nothing else of the environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Model;

const MADE_UP_KEY: &str = "sk-ant-made-up-for-tests-0000000000000000000000";

pub struct Sandbox {
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    /// First on PATH.
    pub bin: PathBuf,
    pub env: BTreeMap<String, OsString>,
    _folder: TempDir,
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn wait_for(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.all());
        self
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.all()))
    }
}

impl Sandbox {
    pub fn new(shipkit: impl AsRef<Path>) -> Self {
        let folder = tempfile::Builder::new().prefix("sk").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let [home, project, bin, temp] = ["home", "project", "bin", "tmp"].map(|name| root.join(name));
        for folder in [&home, &project, &bin, &temp] {
            fs::create_dir(folder).unwrap();
        }
        let identity = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";
        fs::write(home.join(".gitconfig"), identity).unwrap();
        let env = [
            ("HOME", home.clone().into()),
            ("SHIPKIT_HOME", root.join("state").into()),
            ("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", bin.display()).into()),
            ("LANG", "C.UTF-8".into()),
            ("SHELL", "/bin/bash".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("TMPDIR", temp.clone().into()),
            ("XDG_RUNTIME_DIR", temp.clone().into()),
            ("CLAUDE_CODE_TMPDIR", temp.into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let sandbox = Self { root, home, project, bin, env, _folder: folder };
        sandbox.link("shipkit", shipkit);
        // These hide any real ones further along PATH, until a test asks for the pinned ones.
        for name in ["claude", "gh"] {
            sandbox.script(name, &format!("echo '{name} is not set up in this test' >&2; exit 127"));
        }
        // No test may ask the real system to stay awake.
        for name in ["caffeinate", "systemd-inhibit"] {
            sandbox.link(name, "/usr/bin/true");
        }
        sandbox
    }

    /// Puts the pinned Claude Code on PATH, talking to `model` with a made-up key.
    /// `SHIPKIT_TEST_CLAUDE=claude-oldest` chooses the oldest supported build instead.
    pub fn with_claude(mut self, model: &Model) -> Self {
        let build = std::env::var("SHIPKIT_TEST_CLAUDE").unwrap_or_else(|_| "claude".into());
        self.link("claude", crate::tool(&build));
        let first_run_done = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [&MADE_UP_KEY[MADE_UP_KEY.len() - 20..]], "rejected": []},
            "projects": {self.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        fs::write(self.home.join(".claude.json"), first_run_done.to_string()).unwrap();
        self.set("ANTHROPIC_BASE_URL", model.url());
        self.set("ANTHROPIC_API_KEY", MADE_UP_KEY);
        self.set("CLAUDE_CODE_MAX_RETRIES", "0");
        self.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        self.set("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1");
        self.set("DISABLE_AUTOUPDATER", "1");
        self
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.into(), value.into());
    }

    /// Puts `target` on PATH as `name`.
    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        let _ = fs::remove_file(self.bin.join(name));
        symlink(target, self.bin.join(name)).unwrap();
    }

    /// Puts a shell script on PATH as `name`.
    pub fn script(&self, name: &str, body: &str) {
        let path = self.bin.join(name);
        let _ = fs::remove_file(&path);
        // Written by a child: a file that this process had open could be "busy" for another thread's fork.
        let mut write = Command::new("/bin/sh");
        write.args(["-c", "cat > \"$0\""]).arg(&path).stdin(Stdio::piped());
        feed(write, format!("#!/bin/sh\n{body}\n")).exits(0);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A command in the project folder, with no stdin and its output captured.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.project);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `command`, unable to write a byte to any file, as on a full disk.
    pub fn with_full_disk(&self, command: &Command) -> Command {
        self.wrapped(command, "trap '' XFSZ; ulimit -f 0; exec \"$@\"")
    }

    /// `command`, unable to change `folder`. Root gives up the capability that would let it anyway.
    pub fn with_read_only(&self, command: &Command, folder: &Path) -> Command {
        let humble = "[ $(id -u) != 0 ] || set -- setpriv --bounding-set=-dac_override --inh-caps=-dac_override \"$@\"";
        let mut wrapped = self.wrapped(command, &format!("chmod a-w \"$READ_ONLY\"; {humble}; exec \"$@\""));
        wrapped.env("READ_ONLY", folder);
        wrapped
    }

    fn wrapped(&self, command: &Command, script: &str) -> Command {
        let mut wrapped = self.command("sh");
        wrapped.args(["-c", script, "sh"]).arg(command.get_program()).args(command.get_args());
        wrapped.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        wrapped
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> Ran {
        Ran::wait_for(self.command(program).args(arguments).spawn().unwrap())
    }

    pub fn shipkit(&self, arguments: &[&str]) -> Ran {
        self.run("shipkit", arguments)
    }

    /// Runs a shell line that must succeed, and gives its trimmed output.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        self.run("sh", &["-ec", line]).exits(0).stdout.trim_end().into()
    }

    /// Makes the project a git repository, and commits all that is in it.
    pub fn commit_all(&self) {
        self.sh("git init -q; git add -A; git commit -q --allow-empty -m work");
    }

    /// Commits `count` small files, a second after writing them: git reads again, at every status, any file that is as
    /// new as its index, which no real repository's files are.
    pub fn commit_many(&self, count: usize) {
        for file in 0..count {
            self.write(format!("src/{}/{file}.py", file % 100), format!("# file {file}\n").repeat(100));
        }
        std::thread::sleep(std::time::Duration::from_secs(1));
        self.sh("git config --global gc.auto 0");
        self.commit_all();
    }

    /// Writes a file below the project, making its folders.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.project.join(path);
        let bytes = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.project.join(path).exists()
    }
}

/// Starts `command` with `input` on its stdin.
pub fn start_with(mut command: Command, input: impl AsRef<[u8]>) -> Child {
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // A child may rightly exit before it has read everything.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    child
}

/// Runs `command` to its end with `input` on its stdin.
pub fn feed(command: Command, input: impl AsRef<[u8]>) -> Ran {
    Ran::wait_for(start_with(command, input))
}
