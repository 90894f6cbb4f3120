//! `shipkit status`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;

use crate::engine::outcome::Outcome;
use crate::journal::projects::Projects;
use crate::status::live::Status;
use crate::sys::terminal::{self, say, say_json};

const REFRESH: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    form: Form,
    /// Exit 0 only if the latest loop ended verified
    #[arg(long)]
    exit_code: bool,
    /// Count only the loops of this Claude Code session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct Form {
    /// Print the live loops as a JSON array
    #[arg(long)]
    json: bool,
    /// Print one short line, for Claude Code's status line
    #[arg(long)]
    line: bool,
    /// Keep the table up to date until Ctrl-C
    #[arg(long, conflicts_with = "exit_code")]
    watch: bool,
}

pub fn main(flags: &Flags) -> Result<ExitCode> {
    let projects = super::projects()?;
    if flags.form.watch {
        return watch(&projects, flags.session.as_deref());
    }
    let status = Status::read(&projects, flags.session.as_deref(), Utc::now())?;
    if flags.form.json {
        say_json(&status.live)?;
    } else if !flags.form.line {
        say(status.table());
    } else if !status.live.is_empty() {
        say(status.line());
    }
    let verified = status.latest.is_some_and(|latest| latest.outcome.is_some_and(Outcome::is_verified));
    Ok(if flags.exit_code && !verified { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn watch(projects: &Projects, session: Option<&str>) -> Result<ExitCode> {
    let mut shown = String::new();
    loop {
        let table = Status::read(projects, session, Utc::now())?.table();
        if table.plain() != shown && !terminal::show_afresh(&table) {
            return Ok(ExitCode::SUCCESS);
        }
        shown = table.plain();
        std::thread::sleep(REFRESH);
    }
}
