//! Which principles a run goes by: those in the file, those that a person gives now, or none.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;
use strum::VariantArray;

use super::{Preset, Principles, SCALES, parse_value};
use crate::journal::home::Project;
use crate::run::project_files::{read_principles, write_principles};
use crate::run::settings::Settings;
use crate::sys::terminal::{say, warn};
use crate::text::digest::Digest;

/// A terminal may have nobody at it.
const ANSWER_TIMEOUT: Duration = Duration::from_mins(1);

pub fn choose(settings: &Settings, folder: &Path) -> Result<Option<Principles>> {
    let path = folder.join(&settings.principles_file);
    let attended = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let project = Project::at(folder)?;
    let skipped = Digest::of_path(&path);
    if attended && (settings.reset_principles || !(path.exists() || project.was_mentioned(skipped))) {
        if let Some(principles) = interview() {
            write_principles(&path, &principles)?;
            say(format!("Saved in {}, where you can change any of them.", settings.principles_file.display()));
            return Ok(Some(principles));
        }
        project.mention(skipped);
        say("Skipped. --reset-principles asks again.");
    } else if settings.reset_principles {
        warn("--reset-principles needs a terminal to ask on, so the principles stay as they are.");
    }
    read_principles(&path)
}

fn interview() -> Option<Principles> {
    say("Principles tell the model how to decide when nobody can be asked, such as speed against polish.");
    let question =
        "Start from 1 (startup), 2 (enterprise) or 3 (opensource)? Enter skips this, as does waiting a minute.";
    let preset = ask(question, |answer| {
        let numbered = Preset::VARIANTS.iter().zip(["1", "2", "3"]).find(|(_, number)| *number == answer);
        numbered.map(|(preset, _)| *preset).or(answer.parse().ok())
    })?;
    let mut principles = Principles::of(preset, Utc::now().date_naive());
    for (scale, value) in SCALES.iter().zip(&mut principles.values) {
        if preset.questions().contains(&scale.key) {
            let question = format!("{} ({})? Enter keeps {value}.", scale.key, scale.meaning());
            *value = ask(&question, parse_value).unwrap_or(*value);
        }
    }
    Some(principles)
}

/// Asks until it understands the answer. `None` for an empty one, or for none in time.
fn ask<T>(question: &str, understand: impl Fn(&str) -> Option<T>) -> Option<T> {
    loop {
        say(question);
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || sender.send(std::io::stdin().lines().next()));
        let answer = answers.recv_timeout(ANSWER_TIMEOUT).ok()??.ok()?;
        match answer.trim() {
            "" => return None,
            answer if let Some(understood) = understand(answer) => return Some(understood),
            _ => {}
        }
    }
}
