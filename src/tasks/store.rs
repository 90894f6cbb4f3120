//! `.agent-loop/`, where a task list's state and logs are kept.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::log_name;
use super::state::{Progress, TaskListState, VERSION};
use crate::check::protected::ProtectedFiles;
use crate::sys::files::{self, Survive};
use crate::text::decode;
use crate::text::digest::Digest;

const FOLDER: &str = ".agent-loop";
const LISTS: &str = "lists";
const LARGEST_STATE_MEGABYTES: u64 = 256;

pub struct Store {
    folder: PathBuf,
    /// That of the list that ran last, unless this store is for another.
    state_file: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Protected<B> {
    version: u32,
    baseline: B,
}

impl Store {
    /// Creates nothing.
    pub fn of(target: &Path) -> Self {
        let folder = target.join(FOLDER);
        Self { state_file: folder.join("state.json"), folder }
    }

    /// For the task list at `list`, whether or not it ran last. Creates nothing.
    pub fn of_list(target: &Path, list: &Path) -> Self {
        let store = Self::of(target);
        match read::<TaskListState>(&store.state_file) {
            Ok(Some(latest)) if store.name_in(&latest) == store.name_of(list) => store,
            Err(_) => store,
            Ok(_) => Self { state_file: store.parked_file(store.name_of(list).as_deref()), ..store },
        }
    }

    /// Makes `list` the one that ran last, and keeps the state of the one that did. Gives that, if it is another.
    pub fn switch_to(&self, list: &Path) -> Result<Option<TaskListState>> {
        let name = self.name_of(list);
        let other = self.load().ok().flatten().filter(|latest| self.name_in(latest) != name);
        if let Some(other) = &other {
            files::create_private_folder(&self.folder.join(LISTS))?;
            fs::rename(&self.state_file, self.parked_file(self.name_in(other).as_deref()))?;
        }
        if !self.has_state() {
            files::if_present(fs::rename(self.parked_file(name.as_deref()), &self.state_file))?;
        }
        Ok(other)
    }

    /// What a list is known by: its real path, from the project's folder if it lies there.
    pub fn name_of(&self, list: &Path) -> Option<String> {
        let path = list.canonicalize().ok()?;
        Some(path.strip_prefix(self.project()).unwrap_or(&path).to_string_lossy().into())
    }

    /// Version 0.1.0 kept only the path as it was typed.
    fn name_in(&self, state: &TaskListState) -> Option<String> {
        let typed = Path::new(&state.task_file);
        state.path.clone().or_else(|| self.name_of(typed)).or_else(|| self.name_of(&self.project().join(typed)))
    }

    fn parked_file(&self, name: Option<&str>) -> PathBuf {
        self.folder.join(LISTS).join(format!("{}.json", Digest::of(name.unwrap_or_default())))
    }

    pub fn project(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn load(&self) -> Result<Option<TaskListState>> {
        let Some(mut state) = read::<TaskListState>(&self.state_file)? else { return Ok(None) };
        let mut loops = BTreeMap::new();
        state.follow_undos(|span| {
            let read = || Some(span.timeline(self.project()).ok()?.undone().now);
            Some(loops.entry(span.loop_id.clone()).or_insert_with(read).as_ref()?.contains(&span.iteration))
        });
        Ok(Some(state))
    }

    pub fn has_state(&self) -> bool {
        self.state_file.exists()
    }

    /// The protected files as the last run found them, unless it also left them so.
    pub fn load_protected(&self) -> Result<Option<ProtectedFiles>> {
        Ok(read::<Protected<ProtectedFiles>>(&self.protected_file())?.map(|protected| protected.baseline))
    }

    /// Once the state is saved.
    pub fn save_protected(&self, baseline: &ProtectedFiles) -> Result<()> {
        if *baseline == ProtectedFiles::default() {
            return Ok(());
        }
        let json = serde_json::to_vec(&Protected { version: VERSION, baseline })?;
        files::replace(&self.protected_file(), &json, Survive::PowerLoss)
    }

    pub fn forget_protected(&self) -> Result<()> {
        Ok(files::if_present(fs::remove_file(self.protected_file())).map(drop)?)
    }

    /// Also puts the folder back, since an agent's `git clean -x` removes it.
    pub fn save(&self, state: &TaskListState) -> Result<()> {
        files::create_private_folder(&self.logs())?;
        let ignore = self.folder.join(".gitignore");
        if !fs::read(&ignore).is_ok_and(|rules| rules == b"*\n") {
            files::replace(&ignore, b"*\n", Survive::Crash)?;
        }
        files::replace(
            &self.state_file,
            format!("{}\n", serde_json::to_string_pretty(state)?).as_bytes(),
            Survive::PowerLoss,
        )
    }

    /// Sets the old state aside, unless the new one cannot be saved.
    pub fn save_over_previous(&self, state: &TaskListState) -> Result<()> {
        let was_there = files::if_present(fs::rename(&self.state_file, self.previous_file()))?.is_some();
        let saved = self.save(state);
        if saved.is_err() && was_there {
            fs::rename(self.previous_file(), &self.state_file)?;
        }
        saved.and_then(|()| self.forget_protected())
    }

    /// Moves the state out of the way, and says whether there was one.
    pub fn set_aside(&self) -> Result<bool> {
        self.forget_protected()?;
        Ok(files::if_present(fs::rename(&self.state_file, self.previous_file()))?.is_some())
    }

    pub fn log(&self, index: usize, task: &Progress) -> PathBuf {
        self.logs().join(log_name::of(index + 1, &task.group, &task.task))
    }

    pub fn logs(&self) -> PathBuf {
        self.folder.join("logs")
    }

    fn protected_file(&self) -> PathBuf {
        self.folder.join("protected.json")
    }

    fn previous_file(&self) -> PathBuf {
        self.folder.join("state.previous.json")
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = files::read_limited(path, LARGEST_STATE_MEGABYTES)? else { return Ok(None) };
    let advice = || format!("{} cannot be read (`--reset` sets it aside and starts again)", path.display());
    parse(&decode(&bytes)).map(Some).with_context(advice)
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    files::parse_versioned(json.as_bytes(), VERSION)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tasks::state::Status;

    const SAMPLE: &str = include_str!("state-v1.json");

    #[test]
    fn a_state_of_version_1_opens() {
        let state: TaskListState = parse(SAMPLE).unwrap();
        assert_eq!(
            state.tasks.iter().map(|task| task.status).collect::<Vec<_>>(),
            [Status::Completed, Status::Running]
        );
        assert_eq!(crate::tasks::summary::name_of(state.tasks[0].change.as_ref().unwrap()), "jj kxqpzmnlrstu");
        assert!(state.tasks[1].open.is_some() && state.tasks[1].rolled_back.len() == 1);
    }

    #[test]
    fn a_state_with_jobs_ticks_and_commits_opens() {
        let state: TaskListState = parse(include_str!("state-jobs-v1.json")).unwrap();
        assert_eq!(state.shape, Some(crate::plan::file::Shape::Checklist));
        assert!(state.tasks[0].box_ticked && state.tasks[0].commit.is_some());
        assert_eq!([state.tasks[1].worktree.map(|place| place.number), state.tasks[2].held_by], [Some(2), Some(1)]);
    }

    #[test]
    fn protected_files_of_version_1_open() {
        let sample = r#"{"version":1,"baseline":{"items":[{"file":"t.sh","part":"whole","digest":null}]}}"#;
        assert_ne!(parse::<Protected<ProtectedFiles>>(sample).unwrap().baseline, ProtectedFiles::default());
    }

    #[test]
    fn a_later_version_and_an_id_that_is_a_flag_are_refused() {
        for (old, new) in [(r#""version": 1"#, r#""version": 2"#), ("kxqpzmnlrstu", "--output=file")] {
            assert!(parse::<TaskListState>(&SAMPLE.replace(old, new)).is_err(), "{new}");
        }
    }
}
