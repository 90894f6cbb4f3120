//! `shipkit history`: the project's ended loops, and the iterations of one.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::report;
use super::summary::Summary;
use super::work::Work;
use crate::engine::outcome::Outcome;
use crate::engine::tokens::Tokens;
use crate::journal::format::{Event, Iteration, Phase};
use crate::journal::projects::Projects;
use crate::journal::record::Entry;
use crate::journal::record::Record;
use crate::session::scan;
use crate::sys::table::table;
use crate::sys::terminal::{BOLD, DIM, PLAIN, Styled};
use crate::text::one_line;
use crate::text::units::{counted, format_dollars, format_tokens, listed_some};

const MOST_FILES: usize = 20;

/// Newest first.
pub fn ended(projects: &Projects, now: DateTime<Utc>) -> Result<Vec<Summary>> {
    let summary = |(project, found)| Summary::of(&found, project, now).seen_from(projects.nearest(), project);
    let mut ended: Vec<_> =
        scan::across(projects)?.into_iter().map(summary).filter(|it| it.outcome.is_some()).collect();
    ended.sort_by_key(|summary| std::cmp::Reverse(summary.updated_at));
    Ok(ended)
}

/// At most `most` of them.
pub fn list(ended: &[Summary], most: usize) -> Styled {
    let mut names = HashSet::new();
    let row = |summary: &Summary| {
        vec![
            summary.updated_at.format("%Y-%m-%d %H:%M").to_string().into(),
            Styled::new(BOLD, one_line(&summary.name, 48)),
            one_line(&summary.elsewhere, 60).into(),
            Styled::new(summary.style, summary.outcome.map_or("", Outcome::word)),
            summary.progress().into(),
            summary.time().into(),
            summary.spending().into(),
            summary.tokens_by_kind.map(in_short).unwrap_or_default().into(),
            summary.pull_numbers().into(),
            one_line(&summary.task, 30).into(),
            // A name means the newest loop that has it.
            summary
                .id
                .as_ref()
                .filter(|_| !names.insert(summary.name.clone()))
                .map(ToString::to_string)
                .unwrap_or_default()
                .into(),
        ]
    };
    let rows: Vec<_> = ended.iter().take(most).map(row).collect();
    if rows.is_empty() {
        return "No loop has ended in this project.".into();
    }
    let headings = [
        "ENDED (UTC)",
        "LOOP",
        "FOLDER",
        "OUTCOME",
        "ITERATIONS",
        "TIME",
        "SPENT",
        "FRESH/CACHED/OUT",
        "PULLS",
        "TASK",
        "ID",
    ];
    let mut text = table(&headings, &rows);
    if ended.iter().take(most).any(|summary| summary.cost_usd.is_some()) {
        text.push_line(Styled::new(DIM, "Dollars are Claude Code's estimate."));
    }
    if ended.len() > most {
        text.push_line(Styled::new(
            DIM,
            format!("… and {} more; `shipkit history` lists them all.", ended.len() - most),
        ));
    }
    text
}

fn in_short(tokens: Tokens) -> String {
    [tokens.fresh_input, tokens.cached_input, tokens.output].map(format_tokens).join("/")
}

/// One loop with all that happened in it.
#[derive(Serialize)]
pub struct Story {
    #[serde(flatten)]
    summary: Summary,
    #[serde(rename = "rounds")]
    iterations: Vec<Iteration>,
    /// The files that each iteration changed, by its number.
    files: BTreeMap<u32, Vec<String>>,
    folder: String,
    #[serde(skip)]
    entries: Vec<Entry>,
}

impl Story {
    /// The newest loop that answers to `name`, live or ended. A refused command counts only if there is no other.
    pub fn of(projects: &Projects, name: &str, now: DateTime<Utc>) -> Result<Self> {
        let loops = scan::across(projects)?;
        let named =
            loops.iter().filter(|(_, found)| found.answers_to(name)).min_by_key(|(_, found)| found.is_refusal());
        let (project, found, record) = named
            .and_then(|(project, found)| Some((project, found, found.record()?)))
            .with_context(|| format!("this project has had no loop named `{name}`; `shipkit history` lists them"))?;
        let entries = record.entries()?;
        let iteration =
            |entry: &Entry| if let Event::Iteration(iteration) = &entry.event { Some(iteration.clone()) } else { None };
        Ok(Self {
            summary: Summary { task: record.request.task.clone(), ..Summary::of(found, project, now) },
            iterations: entries.iter().filter_map(iteration).collect(),
            files: changed_files(record, found.status(project, None, now).is_active()),
            folder: record.folder().display().to_string(),
            entries,
        })
    }

    pub fn text(&self) -> Styled {
        let summary = &self.summary;
        let state = summary.outcome.map_or(summary.state, Outcome::word);
        let spent = format!("{}, {}", counted(summary.iterations, "iteration"), summary.time());
        let cost = summary.cost_usd.map(|dollars| format!("{} (Claude Code's estimate)", format_dollars(dollars)));
        let mut text = Styled::new(BOLD, &summary.name)
            .and(PLAIN, ": ")
            .and(summary.style, state)
            .and(PLAIN, format!(" ({spent})"));
        for (label, value) in [
            ("Reason", summary.reason.as_deref().unwrap_or_default()),
            ("Task", &summary.task),
            ("Tests failing", summary.trend.trim_start_matches("failing: ")),
            ("Cost", &cost.unwrap_or_default()),
            ("Tokens", &report::tokens(summary)),
            ("Record", &self.folder),
        ] {
            if !value.is_empty() {
                text.push_line(Styled::new(DIM, format!("{label}: ")).and(PLAIN, value));
            }
        }
        summary.steps.iter().for_each(|steps| text.push_line(steps.clone()));
        for entry in &self.entries {
            let at = Styled::new(DIM, entry.at.format("\n%H:%M:%S  ").to_string());
            match (&entry.event, &entry.state.phase) {
                (Event::Iteration(iteration), _) => {
                    let about =
                        [iteration.summary.as_str(), iteration.pull_request.as_deref().unwrap_or_default()].join("  ");
                    text.push_line(
                        at.and(BOLD, format!("Iteration {}", iteration.number))
                            .and(PLAIN, format!("  {}", about.trim()).trim_end()),
                    );
                    iteration.notes.lines().for_each(|line| text.push_line(format!("    {line}")));
                    if let Some(files) = self.files.get(&iteration.number) {
                        text.push_line(Styled::new(DIM, "    Files: ").and(PLAIN, listed_some(files, MOST_FILES)));
                    }
                }
                (Event::Paused, Phase::Paused(reason)) => text.push_line(at.and(PLAIN, format!("Paused: {reason}"))),
                (Event::Message(message) | Event::Typed(message), _) => {
                    text.push_line(at.and(PLAIN, format!("Message: {message}")));
                }
                (Event::Resumed, _) => text.push_line(at.and(PLAIN, "Resumed")),
                _ => {}
            }
        }
        text
    }
}

/// Empty for a loop with no checkpoints.
fn changed_files(record: &Record, is_running: bool) -> BTreeMap<u32, Vec<String>> {
    let Ok(work) = Work::of(record, is_running) else { return BTreeMap::new() };
    let mut files: BTreeMap<_, _> = work.stretches.iter().map(|stretch| (stretch.iteration, Vec::new())).collect();
    for (iteration, names) in &mut files {
        let changes = work.visible_changes(Some(*iteration)).unwrap_or_default();
        names.extend(changes.iter().map(|change| change.path.display().to_string()));
    }
    files.retain(|_, names| !names.is_empty());
    files
}
