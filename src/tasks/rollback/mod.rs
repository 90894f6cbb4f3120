//! Makes each attempt one change, which can be kept, rolled back, shown and undone.

pub mod change;
mod excluded;
mod git;
mod jj;
mod moved;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use self::change::{Change, Id, Open, Vcs};
use self::excluded::Excluded;
use self::git::Git;
use self::jj::Jj;
use crate::runner::top_of;
use crate::sys::process::is_installed;
use crate::sys::signals;

/// A rollback can bring back ignore rules, which uncover more files to roll back.
const MOST_PASSES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Auto,
    Only(Vcs),
    None,
}

/// What both systems do. Between `begin` and one of the three endings, the system remembers how to go back.
trait System {
    /// Starts an attempt from the tree as it is, and gives the commit that holds that tree.
    fn begin(&mut self, label: &str) -> Result<Id>;
    /// Takes up an attempt that began at `base`, if nothing has changed since `pause` gave `left_at`.
    fn resume(&mut self, label: &str, base: &Id, left_at: &Id) -> Result<bool>;
    fn differs_from(&mut self, commit: &Id) -> Result<bool>;
    fn keep(&mut self) -> Result<Change>;
    /// What was taken out of the tree, which is nothing if the attempt changed nothing.
    fn roll_back(&mut self) -> Result<Vec<Change>>;
    /// Leaves the attempt's edits in the tree. `None` if it could not be taken up again as it is.
    fn pause(&mut self) -> Result<Option<Id>>;
    /// Undoes `change` in the working tree, or fails and changes nothing.
    fn revert(&mut self, change: &Change, label: &str) -> Result<()>;
}

/// Without git or jj it does nothing.
pub struct Rollback(Option<(Vcs, Box<dyn System>)>);

pub struct Begun {
    pub open: Option<Open>,
    pub start: Start,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Afresh,
    /// The tree is just as the earlier attempt left it, and that attempt goes on.
    TakenUp,
    /// An earlier attempt left edits that are now part of the starting point, since they may be the user's.
    OverLeftovers,
}

impl Rollback {
    /// No snapshot or rollback touches the `own` paths. Also gives what the user should be told about the choice.
    pub fn set_up(choice: Choice, folder: &Path, own: &[PathBuf]) -> Result<(Self, Option<String>)> {
        let top = top_of(folder);
        let (has_jj, has_git) = (top.join(".jj").is_dir(), top.join(".git").exists());
        let bare = |notice| Ok((Self(None), notice));
        let without = |cause: &str| match choice {
            Choice::Auto => bare(Some(format!("{cause}, so failed attempts will not be rolled back"))),
            _ => bail!("{cause}; mend that, or pass `--vcs none` to run without rollback"),
        };
        let vcs = match choice {
            Choice::None => return bare(None),
            Choice::Only(vcs) => vcs,
            Choice::Auto if has_git && !(has_jj && is_installed("jj")) => Vcs::Git,
            Choice::Auto => Vcs::Jj,
        };
        let too_wide = folder.parent().is_none() || std::env::home_dir().is_some_and(|home| home == folder);
        match vcs {
            Vcs::Git if !has_git => return without("this folder is in no git repository"),
            Vcs::Git if !is_installed("git") => return without("git is not installed"),
            Vcs::Jj if !is_installed("jj") && (has_jj || has_git) => return without("jj is not installed"),
            Vcs::Jj if !is_installed("jj") => return without("there is no repository here and jj is not installed"),
            Vcs::Jj if !has_jj && !has_git && too_wide => return without("this folder is too wide for a repository"),
            _ if has_git && git::ignores(top, folder) => return without("the repository ignores this folder"),
            _ => {}
        }
        let starts_jj = vcs == Vcs::Jj && !has_jj;
        if starts_jj {
            jj::initialise(top, has_git)?;
        }
        let notice = starts_jj.then(|| format!("made a jj repository in {}", top.display()));
        Ok((Self(Some((vcs, open_system(vcs, top, own)?))), notice))
    }

    pub fn vcs(&self) -> Option<Vcs> {
        self.0.as_ref().map(|(vcs, _)| *vcs)
    }

    /// Starts an attempt, or takes up an `earlier` one that has no verdict.
    pub fn begin(&mut self, label: &str, earlier: Option<&Open>) -> Result<Begun> {
        let Some((vcs, system)) = &mut self.0 else { return Ok(Begun { open: None, start: Start::Afresh }) };
        let vcs = *vcs;
        let begun = |base, start| Ok(Begun { open: Some(Open { vcs, base, left_at: None }), start });
        let Some(earlier) = earlier else { return begun(system.begin(label)?, Start::Afresh) };
        let usable = earlier.vcs == vcs;
        // The old commits may have been pruned since, which only means starting from here.
        if usable
            && let Some(left_at) = &earlier.left_at
            && system.resume(label, &earlier.base, left_at).unwrap_or(false)
        {
            return begun(earlier.base.clone(), Start::TakenUp);
        }
        let base = system.begin(label)?;
        let leftovers = !usable || system.differs_from(&earlier.base).unwrap_or(true);
        begun(base, if leftovers { Start::OverLeftovers } else { Start::Afresh })
    }

    /// Whether a rollback would take anything out.
    pub fn has_edits(&mut self, open: Option<&Open>) -> Result<bool> {
        self.0.as_mut().zip(open).map_or(Ok(false), |((_, system), open)| system.differs_from(&open.base))
    }

    pub fn keep(&mut self) -> Result<Option<Change>> {
        self.finish(|system| system.keep().map(Some))
    }

    pub fn roll_back(&mut self) -> Result<Vec<Change>> {
        self.finish(|system| system.roll_back())
    }

    pub fn pause(&mut self) -> Result<Option<Id>> {
        self.finish(|system| system.pause())
    }

    /// Ctrl-C ends whichever command is running, but an ending must not be left half done.
    fn finish<T: Default>(&mut self, step: impl Fn(&mut dyn System) -> Result<T>) -> Result<T> {
        let Some((_, system)) = &mut self.0 else { return Ok(T::default()) };
        let interrupted_before = signals::interrupted();
        match step(&mut **system) {
            Err(_) if signals::interrupted() && !interrupted_before => step(&mut **system),
            result => result,
        }
    }
}

fn open_system(vcs: Vcs, top: &Path, own: &[PathBuf]) -> Result<Box<dyn System>> {
    let excluded = Excluded::new(top, own);
    Ok(match vcs {
        Vcs::Git => Box::new(Git::open(top, excluded)?),
        Vcs::Jj => Box::new(Jj::open(top, excluded)?),
    })
}

/// The change as a patch in git's format.
pub fn diff(folder: &Path, change: &Change) -> Result<Vec<u8>> {
    match change.vcs {
        Vcs::Git => git::diff(top_of(folder), change),
        Vcs::Jj => jj::diff(top_of(folder), change),
    }
}

pub fn revert(folder: &Path, own: &[PathBuf], change: &Change, label: &str) -> Result<()> {
    open_system(change.vcs, top_of(folder), own)?.revert(change, label)
}

/// The error of a revert that stopped part way, after the try to put the tree back as it was `before`.
fn half_reverted(error: anyhow::Error, put_back: &Result<()>, before: &Id) -> anyhow::Error {
    if put_back.is_ok() {
        return error;
    }
    error.context(format!("some files may have changed, and the tree from before is kept as {}", before.short()))
}

fn id(text: impl Into<String>) -> Result<Id> {
    Id::try_from(text.into()).map_err(anyhow::Error::msg)
}
