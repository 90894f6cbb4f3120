//! Why a run cannot go on.

use std::process::ExitCode;

use crate::engine::outcome::{Ending, Outcome};

/// Unlike a failed attempt, a halt is never retried.
#[derive(Debug)]
pub enum Halt {
    /// Ctrl-C, or another signal to end.
    Interrupted,
    /// A limit, `shipkit cancel`, or an error that no attempt can cure.
    Ended(Ending),
}

impl Halt {
    /// For the journal.
    pub fn ending(&self) -> Ending {
        match self {
            Self::Interrupted => Outcome::Cancelled.because("it was interrupted"),
            Self::Ended(ending) => ending.clone(),
        }
    }

    pub fn exit_code(&self) -> ExitCode {
        if matches!(self, Self::Interrupted) { ExitCode::from(130) } else { ExitCode::FAILURE }
    }
}

impl From<Ending> for Halt {
    fn from(ending: Ending) -> Self {
        Self::Ended(ending)
    }
}

impl From<anyhow::Error> for Halt {
    /// Ctrl-C also ends whichever git or gh is running, and that failure is not the cause.
    fn from(error: anyhow::Error) -> Self {
        if crate::sys::signals::interrupted() {
            Self::Interrupted
        } else {
            Self::Ended(Outcome::Failed.because(format!("{error:#}")))
        }
    }
}
