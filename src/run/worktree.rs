//! Entering the worktree that the user named, and removing it only if nothing would be lost.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_err as fs;

use super::preflight::Preflight;
use super::settings::{Delivery, Settings};
use crate::check::CheckOutput;
use crate::runner::git::{Tree, in_turn};
use crate::runner::setup;
use crate::sys::terminal::say;

pub struct Worktree {
    pub tree: Tree,
    /// The place in it that matches the folder where the run was started.
    pub folder: PathBuf,
    main: Tree,
    /// As it was given to git, which does not take the canonical form on Windows.
    path: PathBuf,
    /// Ignored files that this run did not make, such as a `.env` that the user put there.
    found_ignored: Vec<PathBuf>,
}

impl Worktree {
    pub fn enter(settings: &Settings, preflight: &Preflight) -> Result<Option<Self>> {
        let (Some(wanted), Some(main)) = (&settings.worktree, &preflight.tree) else { return Ok(None) };
        let path = wanted.path_from(&main.root);
        let start = || preflight.hosting.as_ref().map_or_else(|| main.head(), |hosting| hosting.fetch_base(main));
        let tree = main.open_worktree(&path, start)?;
        if matches!(settings.delivery, Delivery::Commits) {
            tree.attach(&format!("{}{}", settings.branch_prefix, wanted.name))?;
        }
        let folder = tree.root.join(preflight.folder.strip_prefix(&main.root)?).components().collect::<PathBuf>();
        fs::create_dir_all(&folder)?;
        say(format!("Working in {}", folder.display()));
        let found_ignored = tree.ignored()?;
        setup::copy_included(main, &tree)?;
        if let Some(command) = &wanted.setup {
            setup::run_once(command, &tree, &folder)?;
        }
        Ok(Some(Self { found_ignored, tree, folder, main: main.clone(), path }))
    }

    /// The notes are copied into `records`, since the last ones are in no commit.
    /// An error says why the worktree must stay.
    pub fn leave(&self, settings: &Settings, records: &Path) -> Result<()> {
        if !settings.worktree.as_ref().is_some_and(|wanted| wanted.cleanup) {
            return Ok(());
        }
        let place = self.tree.root.display();
        let notes = self.folder.join(settings.notes_path());
        let changes = self.tree.changes()?;
        let notes_name = self.tree.name_of(&notes);
        let output = CheckOutput::load(&self.tree.root);
        if changes.iter().any(|path| Some(path) != notes_name.as_ref() && !output.holds(path))
            || !self.tree.head_is_kept()?
        {
            bail!("{place} holds work that is saved nowhere else");
        }
        if let Some(file) = self.found_ignored.iter().find(|file| self.tree.root.join(file).exists()) {
            bail!("{place} holds {}, which git ignores and this run did not make", file.display());
        }
        if notes.is_file() {
            let kept = records.join("notes.md");
            fs::copy(&notes, &kept)?;
            say(format!("The last notes are in {}", kept.display()));
        }
        changes.iter().try_for_each(|path| self.tree.discard(path))?;
        let branch = self.tree.branch()?;
        in_turn(&self.main, || self.main.remove_worktree(&self.path))?;
        say(format!(
            "Removed {place}{}",
            branch.map(|name| format!("; its commits are on {name}")).unwrap_or_default()
        ));
        Ok(())
    }
}
