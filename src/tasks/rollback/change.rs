//! An attempt's work, as checkpoints or commits hold it. These types are a stored format.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::journal::home::LoopId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Vcs {
    Git,
    Jj,
}

/// The id of a commit, a tree or a change. Anyone can write the state file, so it can be no flag or expression.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Id(String);

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let plain = text.len() >= Self::SHORT && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if plain { Ok(Self(text)) } else { Err(format!("{text:?} is not the id of a commit or a change")) }
    }
}

impl Id {
    const SHORT: usize = 12;

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..Self::SHORT]
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// One attempt, in the checkpoints of the loop that made it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    #[serde(rename = "loop", deserialize_with = "plain_loop_id")]
    pub loop_id: LoopId,
    pub iteration: u32,
}

fn plain_loop_id<'a, D: serde::Deserializer<'a>>(from: D) -> Result<LoopId, D::Error> {
    LoopId::parse(&String::deserialize(from)?).ok_or_else(|| serde::de::Error::custom("that is not the id of a loop"))
}

impl Span {
    pub fn show(&self) -> String {
        format!("shipkit diff {} --iteration {}", self.loop_id, self.iteration)
    }

    pub fn bring_back(&self) -> String {
        format!("shipkit undo {} --bring-back {}", self.loop_id, self.iteration)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Change {
    /// Under jj.
    Both {
        #[serde(flatten)]
        span: Span,
        #[serde(flatten)]
        commits: Commits,
    },
    Checkpoints(Span),
    /// As version 0.1.0 kept it.
    Commits(Commits),
}

impl Change {
    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::Both { span, .. } | Self::Checkpoints(span) => Some(span),
            Self::Commits(_) => None,
        }
    }
}

/// The difference between two commits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commits {
    pub vcs: Vcs,
    /// What the user calls it by: jj's change id while it is visible, else the commit `to`.
    pub id: Id,
    pub from: Id,
    pub to: Id,
}

/// An attempt that has no verdict yet, as jj holds it or version 0.1.0 did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Open {
    pub vcs: Vcs,
    /// The commit that holds the tree as the attempt found it.
    pub base: Id,
    /// How an orderly stop left things. If they are still so, nobody else's edits are mixed with the attempt's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_at: Option<Id>,
}

impl Open {
    pub fn left(self, left_at: Option<Id>) -> Self {
        Self { left_at, ..self }
    }
}
