//! Shell commands against the process floor, and how soon a standby wakes.

use rig::bench::{compare, figure, is_selected, time};
use rig::hook::Answer;
use rig::sandbox;
use serde_json::json;

use crate::{Floor, RUNS, end_loops, finish};

pub fn run(floor: &Floor) {
    if is_selected("status history pause resume prune, 1,000 past loops") {
        let sandbox = sandbox!();
        end_loops(&sandbox, 1_000);
        sandbox.session("s").enter("/review --loop 3");
        let run = |arguments: &[&str]| finish(sandbox.command(sandbox.bin.join("shipkit")).args(arguments)).0;
        let cases: [(&[&str], _); 6] = [
            (&["status"], Some(5.0)),
            (&["status", "--line"], Some(5.0)),
            (&["status", "--session", "s"], Some(5.0)),
            (&["history"], None),
            (&["history", "review"], None),
            (&["prune"], None),
        ];
        for (arguments, target) in cases {
            compare(
                &format!("{}, 1,000 past loops", arguments.join(" ")),
                target,
                RUNS / 4,
                || floor.run(),
                || run(arguments),
            );
        }
        compare("pause, 1,000 past loops", None, RUNS / 4, || floor.run(), || (run(&["pause"]), run(&["resume"])).0);
        compare("resume, 1,000 past loops", None, RUNS / 4, || floor.run(), || (run(&["pause"]), run(&["resume"])).1);
    }
    if is_selected("standby") {
        standby();
    }
}

fn standby() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:standby");
    let mut random = fastrand::Rng::with_seed(7);
    let wake = |_| {
        let hook = session.start("Stop", &json!({}));
        std::thread::sleep(std::time::Duration::from_millis(random.u64(100..200)));
        time(|| {
            sandbox.shipkit(&["send", "go"]).exits(0);
            assert!(Answer::wait_for(hook).blocks());
        })
    };
    let slowest = (0..30).map(wake).max().unwrap();
    figure("standby: from `send` to the hook's reply, slowest of 30", slowest.as_secs_f64() * 1e3, "ms", Some(200.0));
}
