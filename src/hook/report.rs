//! What the user is told of a session loop that has ended or paused.

use crate::journal::format::Phase;
use crate::journal::record::Record;
use crate::session::notices;
use crate::session::plan::PlanLoop;
use crate::session::plan::text::steps_view;
use crate::status::report::Report;

/// The final report, or else why the loop is paused.
pub fn describe(record: &Record) -> String {
    match (Report::of(record), &record.state.phase) {
        (Some(report), _) => with_plan(report, record),
        (None, Phase::Paused(reason)) => notices::paused(record, reason),
        (None, _) => format!("{} goes on.", record.request.name),
    }
}

fn with_plan(report: Report, record: &Record) -> String {
    let plan = PlanLoop::of(record).and_then(|plan| Some((plan.files().read_ledger().ok()?, plan)));
    let Some(((ledger, plan), ending)) = plan.zip(record.state.ending()) else { return report.text().plain() };
    let mut text = report.note(plan.report(&ledger).closing_note(ending)).text();
    if plan.options.verbose && ledger.total() > 0 {
        text.push_line(steps_view(&ledger, None));
    }
    text.plain()
}
