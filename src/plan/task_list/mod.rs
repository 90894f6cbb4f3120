//! A plan as `shipkit tasks` works through it: a flat list of tasks, each with its words and what it waits for.

mod order;
#[cfg(test)]
mod tests;

pub use self::order::{Independent, prerequisites};
use super::file::{Edit, Key, Part, Plan, PlanError, Shape, Status, edited, unticked};

/// Log names number the tasks with three digits.
pub const MOST_TASKS: usize = 999;
const GROUP_LEVEL: u8 = 2;
const FORMAT: &str = "A task list looks like this:

    ## Group
    - A task
    - Another task,
      with indented lines that belong to it";

/// Has at least one task, no unknown dependency and no cycle.
#[derive(Clone, Debug)]
pub struct TaskList {
    pub tasks: Vec<Task>,
    pub introduction: String,
    pub shape: Shape,
    /// How the file was read, as a sentence.
    pub reading: &'static str,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Task {
    pub id: Option<String>,
    /// Its first line, without the id.
    pub title: String,
    /// All of it, as it is written. Compare texts through [`unticked`].
    pub text: String,
    pub group: Group,
    /// The subheading that it stands under within its group, or empty.
    pub section: String,
    /// The prose of its group and its section, and of any item that it is a part of.
    pub notes: String,
    /// It is done, or struck out.
    pub ticked: bool,
    /// `None` if the file has nothing to tick for it, as with a plain bullet.
    pub tick: Option<Tick>,
    /// It is marked `[P]`.
    pub parallel: bool,
    /// The tasks that the plan says it waits for, those of its phase included.
    pub needs: Vec<usize>,
    /// It lists its dependencies, even if only as "none".
    declares_needs: bool,
    phase: Option<Phase>,
}

/// Tasks that share a session.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    /// Empty before the first heading.
    pub name: String,
    /// Tells apart two groups of one name.
    pub place: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Phase {
    place: usize,
    declares_needs: bool,
}

/// The marks that say whether one task is done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tick {
    shape: Shape,
    /// Its own key, and then those of the boxes that are nested in it.
    keys: Vec<Key>,
}

impl Tick {
    /// The file with the task ticked or unticked, and every other byte kept. An item that holds it follows its parts.
    pub fn set(&self, bytes: &[u8], done: bool) -> Result<Vec<u8>, PlanError> {
        let status = if done { Status::Complete } else { Status::Pending };
        let mut plan = Plan::parse(bytes, Some(self.shape))?;
        let places: Vec<_> = self.keys.iter().filter_map(|&key| plan.find(key)).collect();
        let mut edits: Vec<Edit> = places.iter().map(|&place| plan.set(place, status)).collect();
        let holds_it = |edit: &Edit| places.iter().take(1).any(|&at| plan.lineage(at).any(|it| it.key == edit.key));
        edits.extend(plan.superseded_edits().into_iter().filter(holds_it));
        edited(bytes, self.shape, &edits)
    }
}

impl TaskList {
    /// The error can follow the file's name. A `shape` from an earlier reading keeps ticks from changing what is a task.
    pub fn parse(bytes: &[u8], shape: Option<Shape>) -> Result<Self, String> {
        let plan = Plan::parse_lossy(bytes, shape).map_err(|error| match error {
            PlanError::NoSteps => format!("has no tasks. {FORMAT}"),
            other => format!("cannot be used: {other}"),
        })?;
        let units = plan.units();
        if units.len() > MOST_TASKS {
            return Err(format!("has more than the limit of {MOST_TASKS} tasks; split it"));
        }
        // For each part, the tasks that must be done for it to be.
        let mut held = vec![Vec::new(); plan.parts().len()];
        for (index, unit) in units.iter().enumerate() {
            plan.outwards(unit[0]).chain(unit[1..].iter().copied()).for_each(|place| held[place].push(index));
        }
        let mut tasks: Vec<Task> = Vec::with_capacity(units.len());
        let mut last_heading = None;
        for (index, unit) in units.iter().enumerate() {
            let mut task = Task::of(&plan, unit, &held);
            let headings: Vec<_> = plan.heading_names(unit[0]).collect();
            let group = headings.iter().position(|heading| heading.level == GROUP_LEVEL).unwrap_or(0);
            let heading = headings.get(group);
            task.group = match tasks.last() {
                Some(last) if last_heading == heading.map(|it| it.start) => last.group.clone(),
                _ => Group { name: heading.map(|it| it.name.clone()).unwrap_or_default(), place: index },
            };
            last_heading = heading.map(|it| it.start);
            if group > 0 {
                task.section.clone_from(&headings[0].name);
            }
            tasks.push(task);
        }
        let introduction = plan.introduction();
        let warnings = plan.warnings();
        Ok(Self { tasks, introduction, shape: plan.shape(), reading: plan.reading(), warnings })
    }
}

impl Task {
    /// One that is known only by its words, and runs in its turn.
    pub fn plain(group: Group, text: &str) -> Self {
        Self { title: text.lines().next().unwrap_or_default().into(), text: text.into(), group, ..Self::default() }
    }

    fn of(plan: &Plan, unit: &[usize], held: &[Vec<usize>]) -> Self {
        let place = unit[0];
        let parts = plan.parts();
        let part = &parts[place];
        let mut needed: Vec<_> = plan.outwards(place).flat_map(|at| parts[at].needs()).collect();
        needed.sort_unstable();
        needed.dedup();
        let mut needs: Vec<_> = needed.into_iter().flat_map(|&need| &held[need]).copied().collect();
        needs.sort_unstable();
        needs.dedup();
        let mut nested = unit[1..].iter().map(|&at| &parts[at]);
        let keys = unit.iter().map(|&at| &parts[at]).filter(|part| part.has_mark()).map(|part| part.key).collect();
        Self {
            id: part.number().map(Into::into),
            title: part.title().into(),
            text: plan.text(place),
            group: Group::default(),
            section: String::new(),
            notes: plan.notes(place),
            ticked: part.status.is_closed() || (unit.len() > 1 && part.has_mark() && !nested.any(Part::is_open)),
            tick: part.has_mark().then(|| Tick { shape: plan.shape(), keys }),
            parallel: part.is_parallel(),
            needs,
            declares_needs: plan.lineage(place).any(Part::declares_needs),
            phase: plan.headed_phase(place).map(|at| Phase { place: at, declares_needs: parts[at].declares_needs() }),
        }
    }
}

/// Whether two lists ask for the same work, whatever is ticked.
pub fn same_work(left: &[Task], right: &[Task]) -> bool {
    let work = |task: &Task| (task.group.clone(), unticked(&task.text));
    left.iter().map(work).eq(right.iter().map(work))
}

#[cfg(test)]
pub fn parse(source: &str) -> Result<Vec<Task>, String> {
    Ok(TaskList::parse(source.as_bytes(), None)?.tasks)
}
