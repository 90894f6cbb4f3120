//! `shipkit status`: the project's live loops.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::summary::Summary;
use crate::engine::checks::CheckMark;
use crate::journal::projects::Projects;
use crate::session::scan;
use crate::session::state_file::short_session;
use crate::sys::table::table;
use crate::sys::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, Styled};
use crate::text::one_line;
use crate::text::units::counted;

const BAR_CELLS: u32 = 10;

pub struct Status {
    pub live: Vec<Summary>,
    /// The loop that was started or resumed last, whether or not it has ended.
    pub latest: Option<Summary>,
    /// If that was a refused command: the newest loop that did run and has ended.
    before_refusal: Option<Summary>,
}

impl Status {
    /// With a `session`, only that session's loops count.
    pub fn read(projects: &Projects, session: Option<&str>, now: DateTime<Utc>) -> Result<Self> {
        let mut status = Self { live: Vec::new(), latest: None, before_refusal: None };
        for group in projects.by_distance() {
            let mut latest = Vec::new();
            for project in group {
                let latest_id = project.latest_id(session)?;
                let loops = scan::of_project(project, latest_id.as_slice())?;
                for found in loops.iter().filter(|found| session.is_none() || found.is_owned_by(session)) {
                    let summary = Summary::of(found, project, now).seen_from(projects.nearest(), project);
                    if summary.id.is_some() && summary.id == latest_id {
                        latest.push(summary.clone());
                    }
                    if summary.outcome.is_none() {
                        status.live.push(summary);
                    }
                }
            }
            status.latest = status.latest.or(latest.into_iter().max_by_key(|summary| summary.updated_at));
        }
        if status.latest.as_ref().is_some_and(Summary::is_refusal) {
            let loops = scan::across(projects)?;
            let own = loops.iter().filter(|(_, found)| session.is_none() || found.is_owned_by(session));
            let ran = own.filter(|(_, found)| !found.is_refusal());
            let mut summaries = ran.map(|(project, found)| Summary::of(found, project, now));
            status.before_refusal = summaries.find(|summary| summary.outcome.is_some());
        }
        Ok(status)
    }

    pub fn table(&self) -> Styled {
        let rows: Vec<_> = self.live.iter().map(row).collect();
        let headings =
            ["LOOP", "FOLDER", "STATE", "ITERATION", "TIME", "CHECK", "TESTS", "SPENT", "PULLS", "OWNER", "NOTE"];
        let mut text = if rows.is_empty() { "No live loops in this project.".into() } else { table(&headings, &rows) };
        for steps in self.live.iter().filter_map(|summary| summary.steps.clone()) {
            text.push_line(steps);
        }
        let latest_label = if self.before_refusal.is_some() { "Since then: " } else { "Latest: " };
        for (label, summary) in [("Latest: ", &self.before_refusal), (latest_label, &self.latest)] {
            let Some((summary, outcome)) = summary.as_ref().and_then(|it| Some((it, it.outcome?))) else { continue };
            let reason = one_line(summary.reason.as_deref().unwrap_or_default(), 200);
            let start = Styled::new(DIM, label)
                .and(PLAIN, format!("{} ended ", summary.name))
                .and(summary.style, outcome.word());
            text.push_line(start.and(PLAIN, format!(" after {}: {reason}", counted(summary.iterations, "iteration"))));
        }
        text
    }

    /// For Claude Code's status line. Empty when there is no live loop.
    pub fn line(&self) -> String {
        let part = |summary: &Summary| {
            let state = if summary.state == "running" { String::new() } else { format!(" {}", summary.state) };
            let check = summary.last_check.map_or("", |mark| if mark == CheckMark::Passed { " ✓" } else { " ✗" });
            format!("↻ {} {}{state}{check}", one_line(&summary.name, 20), summary.progress())
        };
        one_line(&self.live.iter().map(part).collect::<Vec<_>>().join(" · "), 80)
    }
}

fn row(summary: &Summary) -> Vec<Styled> {
    let check = match summary.last_check {
        Some(CheckMark::Passed) => Styled::new(GOOD, "passed"),
        Some(CheckMark::Failed) => Styled::new(BAD, "failed"),
        None => Styled::default(),
    };
    let session = summary.session_id.as_deref().map(|id| short_session(id).to_owned());
    let owner = session.or(summary.pid.map(|pid| format!("pid {pid}"))).unwrap_or_default();
    let note = summary.reason.as_deref().map_or_else(|| one_line(&summary.task, 40), |reason| one_line(reason, 160));
    vec![
        Styled::new(BOLD, one_line(&summary.name, 48)),
        one_line(&summary.elsewhere, 60).into(),
        Styled::new(summary.style, summary.state),
        bar(summary),
        summary.time().into(),
        check,
        summary.trend.as_str().into(),
        summary.spending().into(),
        summary.pull_numbers().into(),
        one_line(&owner, 20).into(),
        note.into(),
    ]
}

fn bar(summary: &Summary) -> Styled {
    let Some(cap) = summary.max_iterations.filter(|&cap| cap > 0) else { return summary.progress().into() };
    let cells = |count: u64| usize::try_from(count).unwrap_or_default();
    let filled = (u64::from(summary.iteration.min(cap)) * u64::from(BAR_CELLS)).div_ceil(cap.into());
    Styled::new(summary.style, "█".repeat(cells(filled)))
        .and(DIM, "░".repeat(cells(u64::from(BAR_CELLS) - filled)))
        .and(PLAIN, format!(" {}", summary.progress()))
}
