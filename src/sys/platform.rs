//! Everything that differs between operating systems.

pub mod overnight;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Whether this is a command that Claude runs in Claude Code's sandbox. Only hooks are told the project's folder.
pub fn in_claude_sandbox() -> bool {
    std::env::var_os("SANDBOX_RUNTIME").is_some() && std::env::var_os("CLAUDE_PROJECT_DIR").is_none()
}

/// `text` with its Windows paths as people write them, without the prefix that `canonicalize` adds.
pub fn with_plain_paths(text: &str) -> String {
    if cfg!(windows) { text.replace(r"\\?\UNC\", r"\\").replace(r"\\?\", "") } else { text.into() }
}

/// How firmly to end a process tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Force {
    /// As Ctrl-C would: claude answers this with a last result that holds its cost.
    Interrupt,
    Terminate,
    Kill,
}

/// What `lstat` tells of a file. Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Stat {
    pub size: u64,
    pub mtime: i64,
    /// When the content, name or mode last changed. No program can set it.
    pub ctime: i64,
    pub inode: u64,
    /// The permission bits alone.
    pub mode: u32,
}

#[cfg(unix)]
mod unix {
    use std::ffi::{OsStr, OsString};
    use std::fs::{File, Metadata, Permissions};
    use std::io;
    use std::os::unix::ffi::OsStringExt;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    use std::path::{Path, PathBuf};
    use std::process::Command;

    use rustix::process::{self, Pid, Signal};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    use super::{Force, Stat};

    pub const ENDING_SIGNALS: &[i32] = &[SIGINT, SIGTERM, SIGHUP];
    pub const SHELL: [&str; 2] = ["sh", "-c"];
    pub const GET_SHELL: &str = "put /bin on PATH";
    /// Whether the system itself hands us a child's orphans, and ends the child when we die.
    pub const KERNEL_TRACKS_CHILDREN: bool = cfg!(target_os = "linux");

    /// The file to start for `program`, where the system's own search would miss it.
    pub fn locate(_program: &OsStr) -> Option<PathBuf> {
        None
    }

    /// A running program can be replaced by a rename as it is.
    pub fn move_running_program_aside(_program: &Path) {}

    pub fn user_state_folder() -> Option<PathBuf> {
        let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let usual = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
        chosen.or_else(|| Some(std::env::home_dir()?.join(usual)))
    }

    pub fn private_folder_builder() -> std::fs::DirBuilder {
        let mut builder = std::fs::DirBuilder::new();
        builder.recursive(true).mode(0o700);
        builder
    }

    pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
        OsString::from_vec(bytes.to_vec()).into()
    }

    pub fn stat(metadata: &Metadata) -> Stat {
        let nanoseconds = |seconds: i64, rest: i64| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
        Stat {
            size: metadata.len(),
            mtime: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            ctime: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
            mode: metadata.mode() & 0o7777,
        }
    }

    /// A new file that only the user can read.
    pub fn create_private_file(path: &Path) -> io::Result<File> {
        File::options().write(true).create_new(true).mode(0o600).open(path)
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        std::fs::set_permissions(path, Permissions::from_mode(mode))
    }

    pub fn create_link(target: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, link)
    }

    /// Every file that a process we may look at has open for writing. `None` where there is no `/proc` to tell.
    pub fn files_being_written() -> Option<Vec<PathBuf>> {
        std::fs::metadata("/proc/self/fd").ok()?;
        let processes = std::fs::read_dir("/proc").ok()?.flatten();
        let descriptors = processes.filter_map(|process| process.path().join("fd").read_dir().ok()).flatten().flatten();
        // The link's own mode shows how the file was opened.
        let writers = descriptors.filter(|link| link.metadata().is_ok_and(|link| link.mode() & 0o200 != 0));
        Some(writers.filter_map(|link| link.path().read_link().ok()).collect())
    }

    pub(super) fn pid(id: u32) -> Option<Pid> {
        Pid::from_raw(id.try_into().ok()?)
    }

    pub fn is_alive(id: u32) -> bool {
        // On Linux the sandbox has process ids of its own, and what cannot be seen must not be taken for dead.
        let is_blind = cfg!(target_os = "linux") && super::in_claude_sandbox();
        is_blind || pid(id).is_some_and(|pid| process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
    }

    /// Gives the child a session of its own: no terminal to read, and one group to signal.
    #[expect(unsafe_code, reason = "std has no safe way to call setsid in the child")]
    pub fn detach(command: &mut Command) {
        // Orphans then become our children, where `kill_orphans` finds them.
        #[cfg(target_os = "linux")]
        let _ = process::set_child_subreaper(Some(process::getpid()));
        // SAFETY: the closure makes only system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(|| {
                process::setsid()?;
                // After `kill -9` of shipkit, no agent may go on editing unwatched.
                #[cfg(target_os = "linux")]
                process::set_parent_process_death_signal(Some(Signal::TERM))?;
                Ok(())
            });
        }
    }

    /// Signals the group that `leader` leads.
    pub fn end_tree(leader: u32, force: Force) {
        let signal = match force {
            Force::Interrupt => Signal::INT,
            Force::Terminate => Signal::TERM,
            Force::Kill => Signal::KILL,
        };
        // It may be gone already, which is all that is wanted.
        let _ = pid(leader).map(|group| process::kill_process_group(group, signal));
    }

    /// Our children at this moment, adopted orphans included. Empty where there is no `/proc`.
    pub fn children() -> Vec<u32> {
        let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let lists = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok());
        lists.flat_map(|list| list.split_whitespace().filter_map(|id| id.parse().ok()).collect::<Vec<_>>()).collect()
    }

    /// Takes the exit status of every child that has ended, which is all that is left of it.
    pub fn reap_children() {
        while let Ok(Some(_)) = process::wait(process::WaitOptions::NOHANG) {}
    }

    /// Kills every adopted orphan but those `excluded`. Each death hands us the next generation.
    pub fn kill_orphans(excluded: &[u32]) {
        const GENERATIONS: usize = 64;
        for _ in 0..GENERATIONS {
            let orphans = children().into_iter().filter(|id| !excluded.contains(id)).filter_map(pid);
            let killed: Vec<_> =
                orphans.filter(|&orphan| process::kill_process(orphan, Signal::KILL).is_ok()).collect();
            if killed.is_empty() {
                return;
            }
            for orphan in killed {
                let _ = process::waitpid(Some(orphan), process::WaitOptions::empty());
            }
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::ffi::OsStr;
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::windows::fs::MetadataExt;
    use std::os::windows::process::CommandExt;
    use std::path::{Path, PathBuf};
    use std::process::Command;

    use signal_hook::consts::{SIGINT, SIGTERM};

    use super::{Force, Stat};

    pub const ENDING_SIGNALS: &[i32] = &[SIGINT, SIGTERM];
    /// Git for Windows provides it, and a check then means the same on every system.
    pub const SHELL: [&str; 2] = ["sh", "-c"];
    pub const GET_SHELL: &str = "install Git for Windows, which has it: https://git-scm.com/downloads/win";
    /// `taskkill /T` follows the tree.
    pub const KERNEL_TRACKS_CHILDREN: bool = true;

    /// The file to start for `program`, where the system's own search would miss it: that finds only `.exe` files.
    pub fn locate(program: &OsStr) -> Option<PathBuf> {
        match which::which(program) {
            Ok(found) if program == "claude" => {
                // npm's `claude.cmd` only starts this, and cmd.exe would refuse an argument of several lines.
                let native = found.with_file_name(r"node_modules\@anthropic-ai\claude-code\bin\claude.exe");
                let is_shim = found.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cmd"));
                Some(if is_shim && native.is_file() { native } else { found })
            }
            Err(_) if program == SHELL[0] => shell_beside_git(),
            _ => None,
        }
    }

    /// Git's installer puts its `cmd` folder on PATH, but not `bin`.
    fn shell_beside_git() -> Option<PathBuf> {
        let chosen = std::env::var_os("CLAUDE_CODE_GIT_BASH_PATH").map(PathBuf::from);
        let known = chosen.into_iter().chain(which::which("git"));
        known.filter_map(|program| Some(program.parent()?.with_file_name("bin").join("sh.exe"))).find(|sh| sh.is_file())
    }

    /// A running program cannot be replaced or deleted, but it can be renamed. A later call deletes it.
    pub fn move_running_program_aside(program: &Path) {
        let aside = program.with_extension("old");
        let _ = std::fs::remove_file(&aside);
        if std::fs::remove_file(program).is_err() {
            let _ = std::fs::rename(program, aside);
        }
    }

    pub fn user_state_folder() -> Option<PathBuf> {
        std::env::var_os("LOCALAPPDATA").map(PathBuf::from)
    }

    pub fn private_folder_builder() -> std::fs::DirBuilder {
        let mut builder = std::fs::DirBuilder::new();
        builder.recursive(true);
        builder
    }

    pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
        String::from_utf8_lossy(bytes).into_owned().into()
    }

    pub fn stat(metadata: &Metadata) -> Stat {
        // Windows counts in tenths of a microsecond from 1601.
        const TICKS_TO_1970: i64 = 116_444_736_000_000_000;
        let mtime = metadata.last_write_time().cast_signed().saturating_sub(TICKS_TO_1970).saturating_mul(100);
        let mode = if metadata.permissions().readonly() { 0o444 } else { 0o644 };
        Stat { size: metadata.len(), mtime, ctime: mtime, inode: 0, mode }
    }

    pub fn create_private_file(path: &Path) -> io::Result<File> {
        File::create_new(path)
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        let mut permissions = path.metadata()?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        std::fs::set_permissions(path, permissions)
    }

    pub fn create_link(target: &Path, link: &Path) -> io::Result<()> {
        std::os::windows::fs::symlink_file(target, link)
    }

    pub fn files_being_written() -> Option<Vec<PathBuf>> {
        None
    }

    pub fn is_alive(id: u32) -> bool {
        let listing = Command::new("tasklist").args(["/NH", "/FO", "CSV", "/FI", &format!("PID eq {id}")]).output();
        listing.map_or(true, |listing| String::from_utf8_lossy(&listing.stdout).contains(&format!("\"{id}\"")))
    }

    pub fn detach(command: &mut Command) {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
    }

    pub fn end_tree(leader: u32, _: Force) {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
    }

    pub fn children() -> Vec<u32> {
        Vec::new()
    }

    pub fn reap_children() {}

    pub fn kill_orphans(_: &[u32]) {}
}
