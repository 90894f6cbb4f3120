//! What a state file's name says: its priority, its loop and perhaps its owner.

use crate::text::safe_name;
use glob::Pattern;

const SUFFIX: &str = ".local.md";
const SHORT_SESSION_LENGTH: usize = 8;

/// In order of priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Relentless,
    Standby,
    Loop,
}

impl Family {
    const PATTERNS: [(Self, &str); 3] =
        [(Self::Relentless, "relentless-*"), (Self::Standby, "standby-state"), (Self::Loop, "*-loop")];

    fn of(stem: &str) -> Option<Self> {
        let matches = |pattern| Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(stem));
        Self::PATTERNS.into_iter().find(|(_, pattern)| matches(pattern)).map(|(family, _)| family)
    }

    /// The names that shipkit may give a file of its own, best first.
    pub fn file_names(self, name: &str, session: &str) -> [String; 2] {
        let short = safe_name(short_session(session));
        let stems = match self {
            Self::Relentless => [format!("relentless-{name}"), format!("relentless-{name}.{short}")],
            Self::Standby => ["standby-state".into(), format!("standby-state.{short:_<8}")],
            Self::Loop => [format!("{name}-loop"), format!("{name}-{short}-loop")],
        };
        stems.map(|stem| stem + SUFFIX)
    }

    /// Patterns for git that match the names from [`Self::file_names`].
    pub const IGNORED: [&str; 3] = ["relentless-*.local.md", "standby-state*.local.md", "*-loop.local.md"];
}

/// Sorts by priority, then by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileName {
    pub family: Family,
    pub full: String,
    pub stem: String,
    /// The start of the owning session's id.
    pub owner: Option<String>,
}

impl FileName {
    /// `None` if it is not the name of a state file.
    pub fn parse(full: &str) -> Option<Self> {
        let stem = full.strip_suffix(SUFFIX).filter(|stem| !stem.starts_with('.'))?;
        let named = |stem: &str, owner: Option<&str>| {
            Some(Self { family: Family::of(stem)?, full: full.into(), stem: stem.into(), owner: owner.map(Into::into) })
        };
        let owned = stem.rsplit_once('.').filter(|(_, owner)| owner.len() == SHORT_SESSION_LENGTH);
        owned.and_then(|(stem, owner)| named(stem, Some(owner))).or_else(|| named(stem, None))
    }

    /// What people call the loop.
    pub fn loop_name(&self) -> &str {
        let short = match self.family {
            Family::Relentless => {
                self.stem.strip_prefix("relentless-").map(|job| if job == "state" { "relentless" } else { job })
            }
            Family::Standby => Some("standby"),
            Family::Loop => self.stem.strip_suffix("-loop"),
        };
        short.filter(|short| !short.is_empty()).unwrap_or(&self.stem)
    }
}

pub fn short_session(id: &str) -> &str {
    crate::text::head(id, SHORT_SESSION_LENGTH)
}
