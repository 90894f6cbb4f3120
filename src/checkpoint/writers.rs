//! Which files a process has open for writing. Replacing one would leave it writing to a file that has no name.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use super::store::Store;
use crate::sys::platform::{self, path_from_bytes};
use crate::sys::process::Process;

const PATHS_FOR_ONE_COMMAND: usize = 200;

impl Store {
    /// Those of `paths` that are open for writing, shipkit's own output included. It sees only the processes that the
    /// user may look at, and none on a system with neither `/proc` nor `lsof`.
    pub fn open_for_writing(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let open: HashSet<_> =
            platform::files_being_written().unwrap_or_else(|| self.ask_lsof(paths)).into_iter().collect();
        paths.iter().filter(|path| open.contains(&self.root.join(path))).cloned().collect()
    }

    fn ask_lsof(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let files: Vec<_> = paths.iter().map(|path| self.root.join(path)).filter(|path| path.is_file()).collect();
        let answers = files.chunks(PATHS_FOR_ONE_COMMAND).filter_map(|files| {
            let lsof = Process::new("lsof", &self.root).args(["-w", "-F", "fan", "--"]).args(files);
            lsof.timeout(Duration::from_secs(20)).output().ok()
        });
        answers.flat_map(|answer| parse_lsof(&answer.stdout)).collect()
    }
}

/// Each open file has a line for its descriptor, one for its access mode, and one for its name.
fn parse_lsof(output: &[u8]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut is_written = false;
    for line in output.split(|&byte| byte == b'\n') {
        match line {
            [b'f', ..] => is_written = false,
            b"aw" | b"au" => is_written = true,
            [b'n', name @ ..] if is_written => files.push(path_from_bytes(name)),
            _ => {}
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lsof_names_writers_and_not_readers() {
        let output = b"p7\nf3\nar\nn/read\nf4\naw\nn/a log\np8\nf5\nau\nn/db\nftxt\na \nn/program\n";
        assert_eq!(parse_lsof(output), ["/a log", "/db"].map(PathBuf::from));
    }
}
