//! The simulated bill of `--fresh-context auto` against `never`, through the real Claude Code:
//! `cargo bench --bench tokens [-- FILTER]`. It needs `.ci/install-tools`.

use rig::bench::{figure, is_selected};
use rig::meter::Meter;
use rig::worker::Worker;
use rig::{Model, Sandbox, Terminal, sandbox};

const ALLOWED: [&str; 4] = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"];

#[derive(Clone, Copy)]
enum Work {
    Loop,
    LoopInATerminal,
    Plan,
    Tasks,
}

struct Case {
    name: &'static str,
    work: Work,
    iterations: usize,
    target: Option<f64>,
}

const CASES: [Case; 5] = [
    Case { name: "a 20-iteration loop", work: Work::Loop, iterations: 20, target: Some(0.5) },
    Case { name: "a 20-iteration loop in a terminal", work: Work::LoopInATerminal, iterations: 20, target: Some(0.5) },
    Case { name: "a 24-step plan loop", work: Work::Plan, iterations: 24, target: Some(0.5) },
    Case { name: "24 tasks in one group", work: Work::Tasks, iterations: 24, target: Some(0.5) },
    Case { name: "a three-iteration loop", work: Work::Loop, iterations: 3, target: Some(1.02) },
];

fn main() {
    for case in CASES.iter().filter(|case| is_selected(case.name)) {
        let never = case.bill("never", false);
        figure(&format!("{}: bill of never", case.name), never / 1e3, "k", None);
        figure("  auto / never", case.bill("auto", false) / never, "", case.target);
        // The first context of all has to find its way in either case.
        let rereading = case.bill("auto", true) / case.bill("never", true);
        figure("  the same, if each fresh context reads 15k more", rereading, "", None);
    }
}

impl Case {
    fn bill(&self, fresh_context: &str, rereads: bool) -> f64 {
        let last_line = if matches!(self.work, Work::Tasks) { "<promise>DONE</promise>" } else { "" };
        let (worker, meter) = (Worker { rereads, last_line }, Meter::default());
        let model = Model::answering(meter.around(move |request| worker.answer(request)));
        let sandbox = sandbox!().with_claude(&model);
        sandbox.shipkit(&["install"]).exits(0);
        Worker::set_up(&sandbox, self.iterations);
        sandbox.commit_all();
        self.run(&sandbox, fresh_context);
        assert_eq!(sandbox.read("progress").lines().count(), self.iterations);
        assert_eq!(sandbox.last_ending().1, self.iterations as u64);
        u32::try_from(meter.bill()).unwrap().into()
    }

    fn run(&self, sandbox: &Sandbox, fresh_context: &str) {
        let flags = format!("--fresh-context {fresh_context} --max {}", self.iterations);
        let session_loop = format!("/shipkit:loop port the handlers {flags}");
        let ask = |prompt: &str| sandbox.run("claude", &[&["-p", prompt], &ALLOWED[..]].concat()).exits(0);
        match self.work {
            Work::Loop => _ = ask(&session_loop),
            Work::Plan => _ = ask(&format!("/shipkit:plan-loop --plan plan.md --no-reflect {flags}")),
            Work::Tasks => {
                let command = ["tasks", "tasks.md", "--fresh-context", fresh_context, "--"];
                sandbox.shipkit(&[&command[..], &ALLOWED].concat()).exits(0);
            }
            Work::LoopInATerminal => {
                let terminal = Terminal::claude(sandbox, &["--allowedTools", "Bash"]);
                terminal.enter(&session_loop);
                for done in 1..=self.iterations {
                    terminal.wait_until(|| sandbox.read("progress").lines().count() >= done);
                }
                terminal.wait_until(|| !sandbox.history().is_empty());
            }
        }
    }
}
