//! Records as released versions wrote them. Add a folder for a new format, and never edit an old one.

use rig::{assert_has, sandbox};

use crate::{PLAN, ending, iterations, tick};

#[test]
fn a_version_1_record_can_be_read_and_continued() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    // A refusal makes the project's folder of records.
    session.enter("/shipkit:plan-loop").answered();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/plan/record-v1");
    sandbox.sh(&format!("cp -R '{sample}' \"$(echo $SHIPKIT_HOME/projects/*/loops)/sample\""));
    let story = sandbox.sh("shipkit history sample");
    for part in ["done       1.1 first", "skipped    1.2 second", "open       1.3 third", "Review 2 of step 1.1"] {
        assert_has(&story, part);
    }

    sandbox.write(PLAN, "- [x] 1.1 first\n- [-] 1.2 second\n- [ ] 1.3 third\n");
    let resumed = session.enter("/shipkit:plan-loop --continue");
    for part in ["Retry step 1.3: third", "<promise>SHIPPED</promise>"] {
        assert_has(resumed.feedback(), part);
    }
    assert_has(crate::fail(&session, "1.3").notice(), "Recovery Level 2");
    tick(&session, "1.3");
    assert_has(session.stop("<review>pass</review>").allowed(), "skipped 1.2 second");
    assert_eq!(sandbox.last_ending(), ending("failed", 13));
    assert!(iterations(&sandbox).starts_with("success 0, success 0, partial 0, no_progress 0, success 0, failure 1"));
}
