//! What a release holds, as `.github/workflows/release.yml` publishes it.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};

use semver::Version;

use crate::text::digest::sha256_hex;

pub const CHECKSUMS: &str = "checksums.txt";

/// The binary for the system that this one was built for.
pub fn asset_name() -> String {
    format!("shipkit-{ARCH}-{OS}{EXE_SUFFIX}")
}

/// `None` if `tag` is not a plain version such as `v1.2.3`.
pub fn is_newer(tag: &str, current: &str) -> Option<bool> {
    let offered = Version::parse(tag.strip_prefix('v').unwrap_or(tag)).ok().filter(|offered| offered.pre.is_empty())?;
    Some(offered > Version::parse(current).ok()?)
}

/// Checks `binary` against its line in what `sha256sum` printed.
pub fn verify(binary: &[u8], name: &str, checksums: &str) -> Result<(), String> {
    let mut lines = checksums.lines().filter_map(|line| line.split_once(' '));
    match lines.find(|(_, listed)| listed.trim().trim_start_matches('*') == name) {
        None => Err(format!("{CHECKSUMS} has no checksum for {name}")),
        Some((sum, _)) if sum.eq_ignore_ascii_case(&sha256_hex(binary)) => Ok(()),
        Some(_) => Err(format!("{name} does not match its checksum")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        let tags = ["v0.10.0", "0.9.1", "v0.9.0", "v0.8.9", "nightly", "v1.0.0-rc.1"];
        assert_eq!(
            tags.map(|tag| is_newer(tag, "0.9.0")),
            [Some(true), Some(true), Some(false), Some(false), None, None]
        );
        assert_eq!(is_newer("v1.0.0", "1.0.0-rc.1"), Some(true));
    }

    #[test]
    fn only_the_checksum_under_the_same_name_counts() {
        let listing = format!("{}  a.exe\r\n{} *a\r\n", sha256_hex(b"other"), sha256_hex(b"new"));
        assert_eq!(verify(b"new", "a", &listing), Ok(()));
        assert!(verify(b"new", "a.exe", &listing).unwrap_err().contains("does not match"));
        assert!(verify(b"new", "b", &listing).unwrap_err().contains("no checksum"));
    }
}
