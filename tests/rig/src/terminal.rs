//! A program in a real terminal, under a tmux server of its own.

use std::thread::sleep;
use std::time::Duration;

use crate::{Sandbox, eventually, tool};

pub struct Terminal<'a> {
    sandbox: &'a Sandbox,
}

impl<'a> Terminal<'a> {
    pub fn running(sandbox: &'a Sandbox, command: &[&str]) -> Self {
        sandbox.link("tmux", tool("tmux"));
        let terminal = Self { sandbox };
        terminal.tmux(&[&["new-session", "-d", "-x", "120", "-y", "60"], command].concat());
        terminal
    }

    /// An interactive Claude Code session that is ready for a prompt.
    pub fn claude(sandbox: &'a Sandbox, arguments: &[&str]) -> Self {
        let terminal = Self::running(sandbox, &[&["claude", "--permission-mode", "acceptEdits"], arguments].concat());
        terminal.wait_for("❯");
        sleep(Duration::from_secs(1));
        terminal
    }

    /// The screen and what has scrolled off it, without blank lines.
    pub fn screen(&self) -> String {
        let screen = self.tmux(&["capture-pane", "-p", "-S", "-500"]);
        screen.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// Types a line and presses Enter.
    pub fn enter(&self, text: &str) {
        self.tmux(&["send-keys", "-l", text]);
        // Keys that arrive together are taken for a paste, in which Enter does not submit.
        sleep(Duration::from_millis(700));
        self.press("Enter");
    }

    pub fn press(&self, key: &str) {
        self.tmux(&["send-keys", key]);
    }

    /// Waits for `text` on the screen, however it is wrapped.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        let unwrapped = |text: &str| text.split_whitespace().collect::<String>();
        self.wait_until(|| unwrapped(&self.screen()).contains(&unwrapped(text)));
    }

    #[track_caller]
    pub fn wait_until(&self, condition: impl FnMut() -> bool) {
        assert!(eventually(condition), "gave up waiting; the screen was:\n{}", self.screen());
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let socket = self.sandbox.root.join("tmux");
        self.sandbox
            .run("tmux", &[&["-u", "-f", "/dev/null", "-S", socket.to_str().unwrap()], arguments].concat())
            .stdout
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
        sleep(Duration::from_millis(300));
    }
}
