//! What differs between systems for a process that is left alone: sleep, job control and redirected output.

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[cfg(unix)]
mod unix {
    use std::io::Read;
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::net::UnixStream;
    use std::path::PathBuf;

    use rustix::process::{self, Signal};
    use signal_hook::consts::{SIGHUP, SIGSTOP, SIGTSTP};

    use crate::sys::platform::pid;

    /// A command that prevents idle sleep until its input closes.
    pub const KEEP_AWAKE: &[&str] = if cfg!(target_os = "macos") {
        &["caffeinate", "-i", "cat"]
    } else {
        &["systemd-inhibit", "--what=idle:sleep", "--who=shipkit", "--why=A loop is running", "cat"]
    };

    /// Whether `signal` is the hang-up, and we were started with it ignored, as by `nohup`.
    pub fn is_ignored_hangup(signal: i32) -> bool {
        signal == SIGHUP && is_ignored(signal)
    }

    #[expect(unsafe_code, reason = "neither std nor signal-hook can read a signal's action")]
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
        }
    }

    /// Has a thread call `suspend` at each Ctrl-Z. If that cannot be set up, Ctrl-Z keeps its usual effect.
    pub fn on_suspend_request(suspend: fn()) {
        let Ok((mut requests, writer)) = UnixStream::pair() else { return };
        if is_ignored(SIGTSTP) || signal_hook::low_level::pipe::register(SIGTSTP, writer).is_err() {
            return;
        }
        std::thread::spawn(move || {
            while requests.read_exact(&mut [0]).is_ok() {
                suspend();
                // A second Ctrl-Z that came before we had stopped asked for the same suspension.
                let _ = requests.set_nonblocking(true);
                let _ = requests.read(&mut [0; 256]);
                let _ = requests.set_nonblocking(false);
            }
        });
    }

    /// Returns once the process has been continued.
    pub fn stop_self() {
        let _ = signal_hook::low_level::raise(SIGSTOP);
    }

    /// With SIGSTOP, since the system drops SIGTSTP for a group that has no terminal.
    pub fn stop_group(group: u32) {
        let _ = pid(group).map(|group| process::kill_process_group(group, Signal::STOP));
    }

    pub fn continue_group(group: u32) {
        let _ = pid(group).map(|group| process::kill_process_group(group, Signal::CONT));
    }

    /// The files that stdout and stderr go to.
    pub fn output_files() -> Vec<PathBuf> {
        [std::io::stdout().as_fd(), std::io::stderr().as_fd()].into_iter().flat_map(files_behind).collect()
    }

    #[cfg(target_vendor = "apple")]
    fn files_behind(descriptor: BorrowedFd<'_>) -> Vec<PathBuf> {
        let path = rustix::fs::getpath(descriptor).ok();
        path.map(|path| crate::sys::platform::path_from_bytes(path.as_bytes())).into_iter().collect()
    }

    /// A pipe is followed to the files of a `tee` that reads it.
    #[cfg(not(target_vendor = "apple"))]
    fn files_behind(descriptor: BorrowedFd<'_>) -> Vec<PathBuf> {
        use std::fs::{read, read_dir, read_link};
        use std::os::fd::AsRawFd;

        let Ok(target) = read_link(format!("/proc/self/fd/{}", descriptor.as_raw_fd())) else { return Vec::new() };
        if target.is_absolute() {
            return vec![target];
        }
        let processes = read_dir("/proc").into_iter().flatten().flatten().map(|folder| folder.path());
        let readers = processes.filter(|process| read_link(process.join("fd/0")).is_ok_and(|input| input == target));
        let tees = readers.filter(|process| read(process.join("comm")).is_ok_and(|name| name == b"tee\n"));
        let links = tees.filter_map(|tee| read_dir(tee.join("fd")).ok()).flatten().flatten();
        links.filter_map(|link| read_link(link.path()).ok()).filter(|path| path.is_absolute()).collect()
    }
}

#[cfg(windows)]
mod windows {
    use std::path::PathBuf;

    pub const KEEP_AWAKE: &[&str] = &[];

    pub fn is_ignored_hangup(_: i32) -> bool {
        false
    }

    /// Windows has no job control.
    pub fn on_suspend_request(_: fn()) {}

    pub fn stop_self() {}

    pub fn stop_group(_: u32) {}

    pub fn continue_group(_: u32) {}

    pub fn output_files() -> Vec<PathBuf> {
        Vec::new()
    }
}
