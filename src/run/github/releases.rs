//! shipkit's own releases.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::gh::{Gh, fetch, send, text};

/// A run asks at its start, and must not be held up for long.
const ASKING_TIMEOUT: Duration = Duration::from_secs(10);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_mins(10);

impl Gh {
    pub fn latest_tag(&self) -> Result<String> {
        Ok(text(&fetch(self.rest("releases/latest").timeout(ASKING_TIMEOUT))?["tag_name"]))
    }

    /// Puts those of `assets` that the release has into `folder`.
    pub fn download(&self, tag: &str, assets: &[&str], folder: &Path) -> Result<()> {
        let patterns = assets.iter().flat_map(|asset| ["--pattern", asset]);
        let download = self.command(["release", "download"]).arg(tag).args(patterns).arg("--dir").arg(folder);
        send(download.timeout(DOWNLOAD_TIMEOUT)).map(drop)
    }
}
