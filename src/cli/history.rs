//! `shipkit history`.

use anyhow::Result;
use chrono::Utc;

use crate::status::history::{self, Story};
use crate::sys::terminal::{say, say_json};

#[derive(clap::Args)]
pub struct Flags {
    /// Show the iterations and notes of the newest loop with this name or id
    name: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main(flags: &Flags) -> Result<()> {
    let projects = super::projects()?;
    let now = Utc::now();
    match (&flags.name, flags.json) {
        (None, true) => say_json(&history::ended(&projects, now)?)?,
        (None, false) => say(history::list(&history::ended(&projects, now)?, usize::MAX)),
        (Some(name), true) => say_json(&Story::of(&projects, name, now)?)?,
        (Some(name), false) => say(Story::of(&projects, name, now)?.text()),
    }
    Ok(())
}
