//! `shipkit prune`.

mod records;

use anyhow::Result;
use chrono::{TimeDelta, Utc};

use crate::sys::terminal::say;
use crate::text::units::counted;

#[derive(clap::Args)]
pub struct Flags {
    /// Keep what ended in the last N days
    #[arg(long, value_name = "N", default_value_t = 30)]
    days: u16,
    /// Prune every project, not only this one
    #[arg(long)]
    all: bool,
    /// Only say what would be deleted
    #[arg(long)]
    dry_run: bool,
}

pub fn main(flags: &Flags) -> Result<()> {
    let projects =
        if flags.all { crate::journal::home::Project::all()? } else { super::projects()?.all().cloned().collect() };
    let cutoff = Utc::now() - TimeDelta::days(flags.days.into());
    let mut count = 0;
    for project in &projects {
        count += records::ended_loops(project, cutoff, flags.dry_run)?;
    }
    if !flags.dry_run {
        records::idle_sessions()?;
    }
    let verb = if flags.dry_run { "Would delete" } else { "Deleted" };
    say(format!(
        "{verb} the records of {} that ended over {} ago.",
        counted(count, "loop"),
        counted(flags.days, "day")
    ));
    Ok(())
}
