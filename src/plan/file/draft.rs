//! A plan while it is being read: its parts so far, and the dependencies that are looked up once all are known.

use std::collections::HashMap;

use super::error::{Doubt, Flaw};
use super::needs::{self, Need};
use super::{Key, Part, Plan, PlanError, Role, Shape, cycle, syntax};

/// A range of dependencies stands for at most so many, which keeps the cost of reading linear.
const LONGEST_RANGE: usize = 200;

/// A flaw, and its place in the text.
pub type Flawed<T> = Result<T, (usize, Flaw)>;

pub struct Draft {
    pub plan: Plan,
    repeats: HashMap<Key, u64>,
    /// The ids that are no part's key. `None` for one that several parts have.
    aliases: HashMap<Key, Option<usize>>,
    /// Each part's list of dependencies, with its place in the text.
    lists: Vec<(usize, usize, String)>,
}

impl Draft {
    pub fn new(shape: Shape, size: usize) -> Self {
        Self { plan: Plan::empty(shape, size), repeats: HashMap::new(), aliases: HashMap::new(), lists: Vec::new() }
    }

    /// Adds `part`, under a key of its own if another has taken its key.
    pub fn add(&mut self, mut part: Part) -> usize {
        let place = self.plan.parts.len();
        if self.plan.places.contains_key(&part.key) {
            if part.number().map(Key::of_number) == Some(part.key) {
                self.aliases.insert(part.key, None);
                part.key = Key::of_title(&part.name);
            }
            if self.plan.places.contains_key(&part.key) {
                let times = self.repeats.entry(part.key).and_modify(|times| *times += 1).or_insert(1);
                part.key = part.key.repeated(*times);
            }
        }
        self.plan.places.insert(part.key, place);
        self.plan.parts.push(part);
        place
    }

    /// Lets dependencies name the part at `place` by `id`.
    pub fn alias(&mut self, id: Key, place: usize) {
        self.aliases.entry(id).and_modify(|known| *known = None).or_insert(Some(place));
    }

    pub fn declare(&mut self, place: usize, at: usize, list: &str) {
        self.plan.parts[place].declares_needs = true;
        if !matches!(list, "" | "-") {
            self.lists.push((place, at, list.into()));
        }
    }

    pub fn phase_numbered(&mut self, number: &str) -> usize {
        let key = Key::of_phase(number);
        self.plan.find(key).unwrap_or_else(|| self.add(Part::new(key, format!("phase {number}"), Role::Phase)))
    }

    pub fn supersede(&mut self, outer: usize, step: usize) {
        self.plan.parts[outer].role = Role::Superseded;
        self.plan.parts[step].within = Some(outer);
    }

    pub fn doubt(&mut self, doubt: Doubt, at: usize) {
        match self.plan.doubts.iter_mut().find(|known| known.0.is_like(&doubt)) {
            Some((_, _, count)) => *count += 1,
            None => self.plan.doubts.push((doubt, at, 1)),
        }
    }

    /// Puts `2.1a` under `2.1`, which lives on for its dependents even if its row has gone.
    pub fn link_sub_steps(&mut self) {
        let mut place = 0;
        while let Some(part) = self.plan.parts.get(place) {
            if let Some(number) = part.number().and_then(syntax::superseded_by) {
                let key = Key::of_number(number);
                let stand_in = Part {
                    number_length: number.len(),
                    within: part.within,
                    ..Part::new(key, number.into(), Role::Step)
                };
                let outer = self.plan.find(key).unwrap_or_else(|| self.add(stand_in));
                if !self.plan.outwards(outer).any(|at| at == place) {
                    if self.plan.parts[outer].is_open()
                        && let Some(mark) = self.plan.parts[outer].marks.first()
                    {
                        self.doubt(Doubt::Replaced, mark.range.start);
                    }
                    self.supersede(outer, place);
                }
            }
            place += 1;
        }
    }

    pub fn link_needs(&mut self) -> Flawed<()> {
        let has_codes = self.plan.parts.iter().filter_map(Part::number).any(|id| id.starts_with('T'));
        for (place, at, list) in std::mem::take(&mut self.lists) {
            for need in needs::each(&list, self.plan.parts[place].role == Role::Phase) {
                // In prose, `US1` or `ES2020` may name something other than a task.
                let is_foreign = syntax::is_code(need.written) && !need.written.contains('-');
                let may_be_prose =
                    self.plan.shape == Shape::Bullets || (is_foreign && !(has_codes && need.written.starts_with('T')));
                self.depend(place, at, &need, may_be_prose)?;
            }
        }
        Ok(())
    }

    /// A dependency that cannot be found is only doubted if it `may_be_prose`, or if its step has no work left.
    pub fn depend(&mut self, place: usize, at: usize, need: &Need, may_be_prose: bool) -> Flawed<()> {
        let Err(flaw) = self.link(place, need) else { return Ok(()) };
        if !may_be_prose && !self.plan.parts[place].status.is_closed() {
            return Err((at, flaw));
        }
        self.plan.parts[place].declares_needs = false;
        self.doubt(Doubt::Dependency(flaw), at);
        Ok(())
    }

    fn link(&mut self, place: usize, need: &Need) -> Result<(), Flaw> {
        let first = self.look_up(need.key, need.written)?;
        let last = need.last.map_or(Ok(first), |last| self.look_up(last, need.written))?;
        if last < first || last - first > LONGEST_RANGE {
            return Err(Flaw::UnknownDependency(need.written.into()));
        }
        for needed in first..=last {
            let is_meant = needed == first || needed == last || self.plan.parts[needed].is_step();
            // A sub-step that names the step it replaces means only to come in its place.
            let holds_it = self.plan.outwards(place).skip(1).any(|outer| outer == needed);
            if is_meant && !(holds_it && self.plan.parts[needed].role == Role::Superseded) {
                self.plan.parts[place].needs.push(needed);
            }
        }
        Ok(())
    }

    fn look_up(&self, key: Key, written: &str) -> Result<usize, Flaw> {
        match (self.aliases.get(&key), self.plan.find(key)) {
            (Some(None), _) => Err(Flaw::RepeatedNumber(written.into())),
            (_, Some(place)) | (Some(&Some(place)), None) => Ok(place),
            (None, None) => Err(Flaw::UnknownDependency(written.into())),
        }
    }

    pub fn finish(self) -> Result<Plan, PlanError> {
        if !self.plan.parts.iter().any(Part::is_step) {
            return Err(PlanError::NoSteps);
        }
        cycle::find(&self.plan.parts).map_or(Ok(self.plan), |names| Err(PlanError::Cycle(names)))
    }
}
