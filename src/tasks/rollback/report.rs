//! What a rollback tells the user.

use std::path::PathBuf;

use super::change::Span;
use crate::check::TakenOut;
use crate::checkpoint::LeftOutChange;
use crate::status::work::describe;
use crate::text::units::{counted, listed_some};

const MOST_LISTED: usize = 20;

#[derive(Default)]
pub struct Report {
    pub files: TakenOut,
    pub(super) others: Vec<PathBuf>,
    pub(super) beyond_reach: Vec<LeftOutChange>,
    /// About the repository.
    pub(super) remarks: Vec<String>,
}

impl Report {
    pub fn lines(&self, span: &Span) -> Vec<String> {
        let restored = &self.files.restored;
        let mut lines = Vec::new();
        if !restored.is_empty() {
            lines.push(format!("rolled back what the attempt did to {}:", counted(restored.len(), "file")));
            lines.extend(restored.iter().take(MOST_LISTED).map(|change| format!("  {}", describe(&change.reversed()))));
            if restored.len() > MOST_LISTED {
                lines.push(format!("  … and {} more", restored.len() - MOST_LISTED));
            }
            lines.push(format!("to bring it back after the run: {}", span.bring_back()));
        }
        let names = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect();
        let beyond_reach = self.beyond_reach.iter().map(|it| format!("{} ({})", it.path.display(), it.reason));
        let lists: [(&str, Vec<String>); 4] = [
            ("kept, since someone else changed it", names(&self.others)),
            ("kept, since a running program is writing to it", names(&self.files.open)),
            ("not rolled back", self.files.conflicts.iter().map(ToString::to_string).collect()),
            ("changed, but in no checkpoint and so not restored", beyond_reach.collect()),
        ];
        for (heading, list) in lists.iter().filter(|(_, list)| !list.is_empty()) {
            lines.push(format!("{heading}: {}", listed_some(list, MOST_LISTED)));
        }
        lines.extend_from_slice(&self.remarks);
        lines
    }
}
