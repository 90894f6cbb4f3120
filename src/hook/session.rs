//! Which session an event comes from, and which project and work tree it is in.

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::event::{BackgroundTask, Event};
use crate::check::{Changes, Scope};
use crate::journal::format::Owner;
use crate::journal::format::{Kind, LoopState, Phase};
use crate::journal::home::Project;
use crate::journal::meter::Meter;
use crate::journal::record::Record;
use crate::journal::transcript_cursor::Cursor;
use crate::session::pointer::Pointer;
use crate::session::session_loop::Loop;
use crate::session::state_files::{self, FOLDER};
use crate::session::transcript::Transcript;
use crate::sys::{git, platform};

pub struct Session {
    pub id: String,
    /// Claude Code's process.
    pub pid: Option<u32>,
    /// Names the turn that the event belongs to.
    pub prompt_id: Option<String>,
    pub project: Project,
    /// The project's root in the work tree being edited. Checks run here.
    pub place: PathBuf,
    pub transcript: Transcript,
    /// Nobody is at a terminal, as under `claude -p`.
    pub is_headless: bool,
}

struct Location {
    id: String,
    root: PathBuf,
    /// The project's root in another work tree of the same repository.
    elsewhere: Option<PathBuf>,
    has_loops: bool,
}

impl Session {
    pub fn of(event: &Event) -> Result<Self> {
        Self::at(Location::of(event)?, event)
    }

    /// `None` if there is no loop and no state file. That is nearly every event, so it costs only a few system calls.
    pub fn if_concerned(event: &Event) -> Result<Option<Self>> {
        let found = Location::of(event)?;
        let has_files = |root: &Path| !state_files::names(root).is_empty();
        let concerned = found.has_loops || has_files(&found.root) || found.elsewhere.as_deref().is_some_and(has_files);
        concerned.then(|| Self::at(found, event)).transpose()
    }

    fn at(found: Location, event: &Event) -> Result<Self> {
        let project = Project::at(&found.root)?;
        Ok(Self {
            id: found.id,
            pid: std::env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse().ok()),
            prompt_id: event.turn(),
            is_headless: std::env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|value| value == "0"),
            place: found.elsewhere.unwrap_or_else(|| project.root.clone()),
            project,
            transcript: Transcript(event.transcript_path.clone().unwrap_or_default()),
        })
    }

    pub fn scope(&self, kind: &Kind) -> Scope {
        let not_work = kind.plan_file().map(Into::into).into_iter().collect();
        Scope { place: self.place.clone(), not_work, own_files: Vec::new(), is_judged: kind.watches_tree() }
    }

    /// `None` for a state file that someone else wrote, which starts no process.
    pub fn changes(&self, record: &Record) -> Option<Changes> {
        let kind = &record.request.kind;
        (*kind != Kind::File).then(|| Changes::open(record.folder(), self.scope(kind)))
    }

    /// Whether Claude Code has died, so that nobody would read a reply.
    pub fn is_deserted(&self) -> bool {
        self.pid.is_some_and(|pid| !platform::is_alive(pid))
    }

    /// Whether `task` is a workflow, or a teammate that is at work.
    pub fn is_busy_helper(&self, task: &BackgroundTask) -> bool {
        match &*task.r#type {
            "workflow" => true,
            "teammate" => self.transcript.busy_teammates() > Some(0),
            _ => false,
        }
    }

    /// Whether a model other than the session's own may be editing files.
    pub fn has_agent_at_work(&self, event: &Event) -> bool {
        event.awaits_a_subagent() || event.running_tasks().any(|task| self.is_busy_helper(task))
    }

    /// Adds the time and the tokens since they were last counted.
    pub fn count_spending(&self, record: &mut Record, now: DateTime<Utc>) {
        record.count_time(now);
        if let Some(meter) = &mut record.state.binding.transcript.meter {
            record.state.spent.add_tokens(self.transcript.new_tokens(meter));
        }
    }

    /// Takes up a loop after a pause, with the numbers that its file now has.
    pub fn set_going(&self, session_loop: &mut Loop) {
        session_loop.absorb_edits();
        self.take(&mut session_loop.record.state);
        session_loop.record.state.phase = Phase::Running;
    }

    /// Makes a loop this session's, to be watched from this point in the transcript on.
    pub fn take(&self, state: &mut LoopState) {
        state.pid = self.pid;
        state.needs_input = None;
        let binding = &mut state.binding;
        let mut meter = self.transcript.start_meter();
        if binding.owner.session.as_ref() == Some(&self.id) {
            // A pause leaves the loop's history in the conversation.
            meter.set_context(binding.transcript.meter.as_ref().and_then(Meter::context));
        } else {
            binding.carried.has_subagent = false;
        }
        binding.owner = Owner { session: Some(self.id.clone()), ..Owner::default() };
        binding.counts.parked_stops = 0;
        let path = self.transcript.0.to_string_lossy();
        if binding.transcript.kept_in.as_ref().is_none_or(|(known, _)| *known != path) {
            binding.transcript.kept_in = Some((path.into(), Utc::now()));
        }
        binding.transcript.dialog = None;
        binding.transcript.cursor = Some(Cursor { offset: self.transcript.length(), streak: 0 });
        binding.transcript.meter = Some(meter);
    }
}

impl Location {
    fn of(event: &Event) -> Result<Self> {
        let given = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let id = event.session_id.clone().filter(|id| !id.is_empty());
        let id = id.or_else(|| given("CLAUDE_CODE_SESSION_ID")?.into_string().ok()).unwrap_or_else(|| "unnamed".into());
        // JSON cannot carry a path that is not UTF-8, but the hook is started in the same folder.
        let cwd =
            event.cwd.clone().filter(|cwd| cwd.is_dir()).or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        let pointer = Pointer::load(&id);
        let nearest = || {
            let mut known = pointer.loops.iter().map(|(_, root)| Path::new(root));
            let known = known.rfind(|root| cwd.starts_with(root) || same_place_in_tree_of(&cwd, root).is_some());
            known.or_else(|| cwd.ancestors().find(|folder| folder.join(FOLDER).is_dir())).unwrap_or(&cwd).into()
        };
        let root = given("CLAUDE_PROJECT_DIR").map_or_else(nearest, PathBuf::from);
        anyhow::ensure!(!root.as_os_str().is_empty(), "the working folder is gone");
        Ok(Self { id, elsewhere: same_place_in_tree_of(&cwd, &root), root, has_loops: !pointer.is_empty() })
    }
}

/// Where `root` lies in the work tree that holds `cwd`, if that is another tree of the same repository.
fn same_place_in_tree_of(cwd: &Path, root: &Path) -> Option<PathBuf> {
    if cwd == root {
        return None;
    }
    let (cwd, root) = (cwd.canonicalize().ok()?, root.canonicalize().ok()?);
    let home_tree = git::tree_root(&root)?;
    let mut trees =
        cwd.ancestors().take_while(|folder| *folder != home_tree).filter(|folder| folder.join(".git").exists());
    let tree = trees
        .find(|tree| git::common_folder(tree).is_some_and(|common| Some(common) == git::common_folder(home_tree)))?;
    Some(tree.join(root.strip_prefix(home_tree).ok()?).components().collect())
}
