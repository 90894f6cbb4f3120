//! Ends a child's descendants, and the child when shipkit dies, on systems such as macOS whose kernel does not help.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{ChildStdin, Command, Stdio};

use super::Awaited;
use crate::sys::platform::{self, Force};

/// The process groups of a child and its descendants.
pub struct Family {
    leader: u32,
    groups: BTreeSet<u32>,
}

impl Family {
    pub fn of(leader: u32) -> Self {
        Self { leader, groups: BTreeSet::from([leader]) }
    }

    /// claude gives each command a group of its own. Only a living parent links it to the child, so look first.
    pub fn find_other_groups(&mut self) {
        self.groups = groups_below(self.leader, &all_processes());
    }

    pub fn end(&self, force: Force) {
        for &group in &self.groups {
            platform::end_tree(group, force);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Member {
    pub id: u32,
    pub parent: u32,
    pub group: u32,
}

/// From `/proc` where there is one, since a container may have no `ps`.
pub fn all_processes() -> Vec<Member> {
    if let Ok(folders) = std::fs::read_dir("/proc") {
        let stats = folders.flatten().filter_map(|folder| std::fs::read(folder.path().join("stat")).ok());
        return stats.filter_map(|stat| from_stat(&String::from_utf8_lossy(&stat))).collect();
    }
    let _awaited = Awaited::new();
    let ps = Command::new("/bin/ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="]).output();
    ps.map(|ps| from_listing(&String::from_utf8_lossy(&ps.stdout))).unwrap_or_default()
}

/// `ID (NAME) STATE PARENT GROUP …`, where the name may hold anything.
fn from_stat(stat: &str) -> Option<Member> {
    let id = stat.split(' ').next()?.parse().ok()?;
    let mut numbers = stat.rsplit_once(')')?.1.split_whitespace().skip(1).map(str::parse);
    Some(Member { id, parent: numbers.next()?.ok()?, group: numbers.next()?.ok()? })
}

/// Each line has a process, its parent and its group.
fn from_listing(listing: &str) -> Vec<Member> {
    let numbers = |line: &str| line.split_whitespace().flat_map(str::parse).collect::<Vec<u32>>().try_into().ok();
    listing.lines().filter_map(numbers).map(|[id, parent, group]: [u32; 3]| Member { id, parent, group }).collect()
}

/// The leader has a session of its own, so none of its descendants can be in a stranger's group.
pub fn groups_below(leader: u32, processes: &[Member]) -> BTreeSet<u32> {
    let mut members = BTreeSet::from([leader]);
    let mut groups = members.clone();
    loop {
        let known = members.len();
        for &Member { id, parent, group } in processes {
            if members.contains(&parent) || groups.contains(&group) {
                members.insert(id);
                groups.insert(group);
            }
        }
        if members.len() == known {
            return groups;
        }
    }
}

/// A shell that waits on a pipe from shipkit, and ends a group if the pipe closes without a word, as at `kill -9`.
pub struct Watchdog(Option<ChildStdin>);

impl Watchdog {
    pub fn over(leader: u32) -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("read -r word || kill -s TERM -- -{leader}")]);
        platform::detach(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()));
        // It is reaped with the orphans.
        Some(Self(shell.spawn().ok()?.stdin))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some(pipe) = &mut self.0 {
            let _ = pipe.write_all(b"done\n");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descendants_are_followed_through_parents_and_groups() {
        let listing = "1 0 1\n 30  20 30\n5 1 5\n10 5 10\n20 10 20\n21 1 20\n40 21 40\n50 5 5\nnonsense";
        assert_eq!(groups_below(10, &from_listing(listing)), BTreeSet::from([10, 20, 30, 40]));
    }

    #[cfg(unix)]
    mod real {
        use std::io::{BufRead, BufReader, Read};
        use std::process::Child;

        use super::*;

        /// It has printed its first line, and its output ends once every process in it has.
        fn started(script: &str) -> (Child, impl Read) {
            let mut shell = Command::new("bash");
            platform::detach(shell.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()));
            let mut child = shell.spawn().unwrap();
            let mut output = BufReader::new(child.stdout.take().unwrap());
            output.read_line(&mut String::new()).unwrap();
            (child, output)
        }

        fn rest(mut child: Child, output: impl Read) -> String {
            let rest = std::io::read_to_string(output).unwrap();
            child.wait().unwrap();
            rest
        }

        #[test]
        fn a_descendant_in_another_group_is_ended() {
            let _awaited = Awaited::new();
            let (child, output) = started("set -m; (echo ready; sleep 30; echo survived) & wait");
            let mut family = Family::of(child.id());
            family.find_other_groups();
            family.end(Force::Kill);
            assert_eq!(rest(child, output), "");
        }

        #[test]
        fn the_watchdog_ends_the_child_only_if_its_pipe_closes_without_a_word() {
            let _awaited = Awaited::new();
            let (child, output) = started("echo ready; sleep 30; echo survived");
            drop(Watchdog::over(child.id()).unwrap().0.take());
            assert_eq!(rest(child, output), "");

            let (child, output) = started("echo ready; sleep 1; echo survived");
            drop(Watchdog::over(child.id()).unwrap());
            assert_eq!(rest(child, output), "survived\n");
        }
    }
}
