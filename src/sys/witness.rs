//! Records when this process ends, even by `kill -9`, so that later edits to the tree can be told from its own.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::files::changed_at;
use super::platform::SHELL;

/// A shell that waits for its input to close, and then writes a file.
pub struct Witness(Child);

impl Witness {
    /// `None` if there is no shell. The time of the end is then unknown, as it is after a power cut.
    pub fn start(stamp: &Path) -> Option<Self> {
        let _ = std::fs::remove_file(stamp);
        let mut shell = Command::new(super::process::find(SHELL[0])?);
        shell.args([SHELL[1], "trap '' INT HUP TERM; read _; : > \"$0\""]).arg(stamp);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Self)
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // Waiting closes its input. It may have been reaped with the orphans already.
        let _ = self.0.wait();
    }
}

/// Whether `file` was last written, or deleted, before the end that `stamp` records.
pub fn predates(file: &Path, stamp: &Path) -> bool {
    file.ancestors().find_map(changed_at).zip(changed_at(stamp)).is_some_and(|(file, end)| file <= end)
}
