//! Keeps the machine awake, and makes Ctrl-Z suspend the children too. Both hold for the whole process, however many
//! children it has.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::OnceLock;

use super::Awaited;
use super::family::{self, Member};
use crate::sys::clock;
use crate::sys::platform::{self, overnight};

/// A tree that starts new groups faster than they can be stopped must not keep the terminal waiting.
const MOST_LOOKS: usize = 8;

/// Keeps the machine from idle sleep until this process ends, if the system has a tool for that.
///
/// Call it first from the main thread: on Linux the tool ends with the thread that started it.
pub fn keep_awake() {
    static HOLDER: OnceLock<Option<ChildStdin>> = OnceLock::new();
    HOLDER.get_or_init(|| {
        let (tool, arguments) = overnight::KEEP_AWAKE.split_first()?;
        start_helper(Command::new(tool).args(arguments), Stdio::null())?.stdin
    });
}

/// From now on Ctrl-Z also suspends every descendant, which the terminal cannot reach, and the clock.
pub fn suspend_with_children() {
    static STARTED: OnceLock<()> = OnceLock::new();
    STARTED.get_or_init(|| overnight::on_suspend_request(|| clock::stand_still(suspend)));
}

fn suspend() {
    let mut stopped = BTreeSet::new();
    for _ in 0..MOST_LOOKS {
        let groups = groups_of_descendants(std::process::id(), &family::all_processes());
        if groups.is_subset(&stopped) {
            break;
        }
        for &group in &groups {
            overnight::stop_group(group);
        }
        stopped.extend(groups);
    }
    let waker = start_waker(&stopped);
    overnight::stop_self();
    for &group in &stopped {
        overnight::continue_group(group);
    }
    if let Some(mut waker) = waker {
        let _ = waker.write_all(b"done\n");
    }
}

/// A shell that continues `groups` if we are killed, since a stopped process cannot act on the signal that ends it.
fn start_waker(groups: &BTreeSet<u32>) -> Option<ChildStdin> {
    const SCRIPT: &str = r#"trap '' TERM; echo; read -r word || for group; do kill -s CONT -- "-$group"; done"#;
    let mut shell = Command::new(platform::SHELL[0]);
    shell.args([platform::SHELL[1], SCRIPT, "sh"]).args(groups.iter().map(u32::to_string));
    let waker = start_helper(&mut shell, Stdio::piped())?;
    // It is safe from our death once it has spoken.
    waker.stdout?.read_exact(&mut [0]).ok()?;
    waker.stdin
}

/// A helper lives until its input closes, as it does when this process ends in any way. It is reaped with the orphans.
fn start_helper(command: &mut Command, output: Stdio) -> Option<Child> {
    platform::detach(command.current_dir("/").stdin(Stdio::piped()).stdout(output).stderr(Stdio::null()));
    let _awaited = Awaited::new();
    command.spawn().ok()
}

/// Without our own group, which may hold the rest of a pipeline and which the terminal has signalled.
fn groups_of_descendants(own_id: u32, processes: &[Member]) -> BTreeSet<u32> {
    let own_group = processes.iter().find(|process| process.id == own_id).map(|process| process.group);
    let leaders = processes.iter().filter(|process| process.parent == own_id && Some(process.group) != own_group);
    leaders.flat_map(|child| family::groups_below(child.group, processes)).collect()
}
