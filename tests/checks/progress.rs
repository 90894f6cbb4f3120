use rig::sandbox;

/// The outcome of six iterations in which the model does `work`, the same with git and without.
#[track_caller]
fn assert_ends(outcome: &str, check: &str, work: &str) {
    for with_git in [true, false] {
        let sandbox = sandbox!();
        sandbox.write("check.sh", format!("{check}; exit 1"));
        sandbox.write("code", "");
        if with_git {
            sandbox.commit_all();
        }
        let mut session = sandbox.session("one");
        session.enter("/shipkit:build --check \"sh check.sh\" --max 6");
        loop {
            sandbox.sh(work);
            if !session.stop("working").blocks() {
                break;
            }
        }
        assert_eq!(sandbox.last_ending().0, outcome, "with git: {with_git}");
    }
}

#[test]
fn chance_in_the_output_and_rewritten_build_output_are_no_progress() {
    let check = r#"echo "failed in 0.$$s at $(mktemp) (pid $$)""#;
    assert_ends("stalled", check, "mkdir -p target; echo $$ >> target/built; : > code");
}

#[test]
fn each_further_edit_to_one_file_is_progress() {
    assert_ends("max_iterations_reached", "echo same", "echo more >> code");
}

#[test]
fn a_different_failure_is_progress_though_the_tree_is_the_same() {
    assert_ends("max_iterations_reached", "echo left: $(wc -l < ../outside)", "echo more >> ../outside");
}
