//! What a fix is told about the checks that failed.

use anyhow::Result;

use super::ci::Check;
use super::merge_gate::names;
use crate::check::excerpt::Excerpt;
use crate::run::hosting::Hosting;
use crate::text::lines::Lines;
use crate::text::{head, printable};

const MOST_LOGS: usize = 4;
const LONGEST_LOG_LINE: usize = 64 * 1024;
const SUMMARY_UNITS: usize = 2_000;

/// Each failed check, with the part of its log that explains the failure.
pub fn describe(hosting: &Hosting, failed: &[Check]) -> String {
    let describe_one = |(index, check): (usize, &Check)| {
        let detail = match check.job() {
            _ if index >= MOST_LOGS => String::new(),
            Some(job) => excerpt_of(hosting, job).unwrap_or_else(|error| format!("There is no log: {error:#}")),
            None => printable(head(&check.summary, SUMMARY_UNITS)),
        };
        format!("## {} ({})\n{detail}\n", names(&[check]), printable(&check.url))
    };
    failed.iter().take(MOST_LOGS * 10).enumerate().map(describe_one).collect::<Vec<_>>().join("\n")
}

fn excerpt_of(hosting: &Hosting, job: u64) -> Result<String> {
    let mut excerpt = Excerpt::default();
    let mut lines = Lines::new(LONGEST_LOG_LINE);
    hosting.gh.job_log(job, |bytes| lines.feed(bytes, |line| excerpt.push_line(line)))?;
    lines.finish(|line| excerpt.push_line(line));
    Ok(excerpt.finish().0)
}
