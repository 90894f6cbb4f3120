//! What a run never commits or pushes.

use rig::{assert_has, assert_lacks};

use crate::world::{HANG, World, step};

const ONCE: &str = "-m 1 --disable-branches";
const ENV_SECRET: &str = "tr0ub4dor-and-3";
/// In two parts, so that no scanner takes this file for a leak.
const WRITE_TOKEN: &str = "echo ghp_$(echo 1a2B3c | sed 's/.*/&&&&&&/')";

fn world(steps: &[crate::world::Step]) -> World {
    let mut world = World::local(steps);
    world.write(".gitignore", ".env\ncredentials.json\n");
    world.commit_all();
    world.write(".env", format!("API_KEY={ENV_SECRET}\n"));
    world.write("credentials.json", "{\"account\": \"my own account\"}\n");
    world.sandbox.set("DEPLOY_TOKEN", "from-the-environment");
    world
}

#[test]
fn the_model_is_sent_back_to_remove_each_kind_of_leak() {
    let key = "{ echo -----BEGIN PRIVATE KEY-----; printf '%064d\\n' 7; echo -----END PRIVATE KEY-----; } > bad";
    let cases = [
        (key.into(), "bad (a private key, on line 1)"),
        (format!("{WRITE_TOKEN} > bad"), "bad (a GitHub token"),
        ("cut -d= -f2 .env > bad; rm .env".into(), "bad (the value of API_KEY in .env"),
        ("echo $DEPLOY_TOKEN > bad".into(), "bad (the value of DEPLOY_TOKEN in the environment"),
        ("cp credentials.json bad".into(), "bad (a copy of the ignored file credentials.json)"),
        (
            "mkdir -p bad/node_modules/a; echo x > bad/node_modules/a/b".into(),
            "bad/node_modules (a folder of dependencies",
        ),
        ("head -c 11000000 /dev/zero > bad".into(), "bad (larger than 10 MB)"),
    ];
    for (leak, named) in cases {
        for commit in ["", "; git add -A; git commit -qm mine"] {
            let world =
                world(&[step(&format!("{leak}; echo ok > good{commit}"), "Add"), step("rm -r bad", "Add good")]);
            let ran = world.go(ONCE).exits(0);
            assert_has(&world.prompts()[1], named);
            assert_lacks(ran.all() + &world.prompts()[1], ENV_SECRET);
            assert_has(ran.stdout, "New files: good\n");
            assert_eq!(
                world.sh("git log --format= --name-only | sort | xargs"),
                ".gitignore README.md good",
                "{leak}{commit}"
            );
        }
    }
}

#[test]
fn a_secret_that_the_agent_committed_and_then_removed_leaves_the_history() {
    let agent = format!("{WRITE_TOKEN} > a; git add a; git commit -qm one; echo clean > a; git commit -qam two");
    let world = world(&[step(&agent, "Add a")]);
    assert_has(world.go(ONCE).exits(0).stdout, "Took back the commits");
    assert_lacks(world.sh("git log -p"), "ghp_");
    assert_eq!(world.sh("git show HEAD:a"), "clean");
}

#[test]
fn an_allowed_fixture_and_what_the_repository_already_holds_go_through() {
    let world =
        world(&[step(&format!("mkdir fixtures; {WRITE_TOKEN} > fixtures/t"), "Add"), step("cp fixtures/t t2", "Copy")]);
    world.go_with(ONCE, &["--allow-file", "fixtures/**"]).exits(0);
    world.go(ONCE).exits(0);
    assert_eq!(world.sh("git status --porcelain; git log --format=%s -2"), "Copy\nAdd");
}

#[test]
fn secrets_are_masked_in_commit_messages() {
    let agent = "echo a > a; git add a; git commit -qm \"Use $DEPLOY_TOKEN\"";
    let world = world(&[step(agent, &format!("Summary: Use {ENV_SECRET}\n\nAnd from-the-environment."))]);
    world.go(ONCE).exits(0);
    assert_eq!(world.sh("git log --format=%B -1"), "Use [secret]\n\nAnd [secret].");
    assert_lacks(world.sh("git log"), "from-the-environment");
}

#[test]
#[ignore = "needs gh"]
fn secrets_are_masked_in_a_pull_request() {
    let world =
        world(&[step("echo a > a", &format!("Summary: Use {ENV_SECRET}\n\nIt is {ENV_SECRET}."))]).on_github("gh");
    world.go_with("-m 1 --no-merge --ci-grace 0 --max-duration 1m", &["--check", "true from-the-environment"]).exits(0);
    let pull = &world.github().pulls()[0];
    assert_eq!(pull.title, "Use [secret]");
    assert_lacks(&pull.body, ENV_SECRET);
    assert_lacks(&pull.body, "from-the-environment");
}

#[test]
fn after_a_crash_the_users_later_edits_are_not_committed() {
    let world = world(&[step(&format!("echo half > half; {HANG}"), "")]);
    world.signal(world.start_hanging(ONCE), "KILL");
    std::thread::sleep(std::time::Duration::from_millis(200));
    world.write("mine", "private");
    assert_has(world.go(ONCE).exits(1).stderr, "has uncommitted changes");
    world.sh("rm mine");
    world.go(ONCE).exits(0);
    assert_eq!(world.sh("git show HEAD:half"), "half");
}
