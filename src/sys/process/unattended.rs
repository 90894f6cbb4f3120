//! What a process that runs for hours owes the machine and the terminal: it keeps one awake, and obeys the other's
//! Ctrl-Z. Both hold for the whole process, however many children it has.

use std::collections::BTreeSet;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::OnceLock;

use super::Awaited;
use super::family::{self, Member};
use crate::sys::clock;
use crate::sys::platform::{self, overnight};

/// A tree that starts new groups faster than they can be stopped must not keep the terminal waiting.
const MOST_LOOKS: usize = 8;

/// Keeps the machine from idle sleep until this process ends, if the system has a tool for that.
pub fn keep_awake() {
    static HOLDER: OnceLock<Option<ChildStdin>> = OnceLock::new();
    HOLDER.get_or_init(|| {
        let (tool, arguments) = overnight::KEEP_AWAKE.split_first()?;
        start_holder(Command::new(tool).args(arguments))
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
        groups.iter().for_each(|&group| overnight::stop_group(group));
        stopped.extend(groups);
    }
    // After `kill -9` they must wake too, since a stopped process cannot act on the signal that ends it.
    let mut waker = Command::new(platform::SHELL[0]);
    waker.args([
        platform::SHELL[1],
        "trap '' TERM; read -r word || for group; do kill -s CONT -- \"-$group\"; done",
        "sh",
    ]);
    let waker = start_holder(waker.args(stopped.iter().map(u32::to_string)));
    overnight::stop_self();
    stopped.iter().for_each(|&group| overnight::continue_group(group));
    if let Some(mut waker) = waker {
        let _ = std::io::Write::write_all(&mut waker, b"done\n");
    }
}

/// Starts a helper that lives until its input closes, as it does when this process ends in any way.
fn start_holder(command: &mut Command) -> Option<ChildStdin> {
    platform::detach(command.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()));
    let _awaited = Awaited::new();
    // It is reaped with the orphans.
    command.spawn().ok()?.stdin
}

/// Without our own group, which may hold the rest of a pipeline and which the terminal has signalled.
fn groups_of_descendants(own_id: u32, processes: &[Member]) -> BTreeSet<u32> {
    let own_group = processes.iter().find(|process| process.id == own_id).map(|process| process.group);
    let leaders = processes.iter().filter(|process| process.parent == own_id && Some(process.group) != own_group);
    leaders.flat_map(|child| family::groups_below(child.group, processes)).collect()
}
