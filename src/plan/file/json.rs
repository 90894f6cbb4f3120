//! Plans in JSON, such as Ralph's `prd.json` and Taskmaster's `tasks.json`: an array of objects, each one task.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::draft::{Draft, Flawed};
use super::error::{Doubt, Flaw};
use super::mark::{Mark, Slot};
use super::needs::Need;
use super::{Body, Key, Part, Plan, PlanError, Shape, Status};
use crate::text::markdown::Document;
use crate::text::one_line;

const LISTS: [&str; 6] = ["userStories", "user_stories", "stories", "tasks", "features", "items"];
const TITLES: [&str; 5] = ["title", "name", "story", "task", "description"];
const NEEDS: [&str; 5] = ["dependencies", "dependsOn", "depends_on", "blockedBy", "deps"];
const FLAGS: [&str; 3] = ["passes", "done", "completed"];
/// What changes as work goes on, and so is no part of a task's text.
const CHANGING: [&str; 5] = ["status", "notes", "updatedAt", "completedAt", "completionNotes"];
/// Taskmaster keeps a list for each tag, and starts with this one.
const MAIN_TAG: &str = "master";
const DEEPEST_LIST: usize = 2;
const TITLE_UNITS: usize = 200;

/// An object's values as they stand in the text, which tells where they are.
type Fields<'a> = BTreeMap<String, &'a RawValue>;

pub fn is_json(text: &str) -> bool {
    // JSON has no comments, but the parser's message says so better than "no tasks" would.
    let lines = text.lines().skip_while(|line| line.starts_with("//"));
    let mut marks = lines.flat_map(str::chars).filter(|&c| !c.is_whitespace() && c != '\u{feff}');
    matches!((marks.next(), marks.next()), (Some('{'), Some('"' | '}' | '/')) | (Some('['), Some('{')))
}

pub fn plan(text: &str) -> Result<Plan, PlanError> {
    let document = Document::plain(text);
    let root: &RawValue = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| PlanError::Unreadable(format!("it is not valid JSON: {error}")))?;
    let mut reader = Reader { text, draft: Draft::new(Shape::Json, 0), needs: Vec::new() };
    reader.read(root).map_err(|(place, flaw)| PlanError::Line(document.line_number(place), flaw))?;
    Ok(Plan { document: document.into_owned(), ..reader.draft.finish()? })
}

struct Reader<'a> {
    text: &'a str,
    draft: Draft,
    /// Each task's place, its place in the text, and the id of a task that it waits for.
    needs: Vec<(usize, usize, String)>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, root: &'a RawValue) -> Flawed<()> {
        let list = self.list_in(root, 0)?;
        let raw_items: Vec<&RawValue> = parsed(list).ok_or((self.place(list), Flaw::NoList))?;
        let mut items = Vec::new();
        for raw in raw_items {
            items.push((raw, parsed::<Map<String, Value>>(raw).ok_or((self.place(raw), Flaw::NoTitle))?));
        }
        // Ralph takes the lowest number first.
        let priority = |item: &Map<String, Value>| item.get("priority").and_then(Value::as_f64);
        if items.iter().all(|(_, item)| priority(item).is_some()) {
            items.sort_by(|one, other| priority(&one.1).partial_cmp(&priority(&other.1)).unwrap_or(Ordering::Equal));
        }
        items.into_iter().try_for_each(|(raw, item)| self.item(raw, item))?;
        for (place, at, id) in &self.needs {
            self.draft.depend(*place, *at, &Need { written: id, key: Key::of_number(id), last: None }, false)?;
        }
        Ok(())
    }

    fn list_in(&mut self, value: &'a RawValue, depth: usize) -> Flawed<&'a RawValue> {
        let Some(fields) = parsed::<Fields>(value) else { return Ok(value) };
        if let Some((name, list)) = list_among(&fields) {
            let mut rest: Map<String, Value> = parsed(value).unwrap_or_default();
            rest.shift_remove(name);
            self.draft.plan.preface = described(&rest, "");
            return Ok(list);
        }
        let has_list = |inner: &RawValue| parsed::<Fields>(inner).is_some_and(|inner| list_among(&inner).is_some());
        let tags: Vec<_> = fields.iter().filter(|(_, inner)| depth < DEEPEST_LIST && has_list(inner)).collect();
        match (&tags[..], tags.iter().find(|(name, _)| *name == MAIN_TAG)) {
            ([], _) => Err((self.place(value), Flaw::NoList)),
            ([(_, only)], _) => self.list_in(only, depth + 1),
            (_, Some((_, main))) => {
                for (_, other) in tags.iter().filter(|(name, _)| *name != MAIN_TAG) {
                    self.draft.doubt(Doubt::OtherTag, self.place(other));
                }
                self.list_in(main, depth + 1)
            }
            (_, None) => Err((self.place(value), Flaw::SeveralLists)),
        }
    }

    fn item(&mut self, raw: &'a RawValue, mut item: Map<String, Value>) -> Flawed<()> {
        let at = self.place(raw);
        let title = TITLES.iter().find_map(|&name| Some((name, item.get(name)?.as_str()?.to_owned())));
        let (title_field, title) = title.ok_or((at, Flaw::NoTitle))?;
        let id = item.get("id").map(scalar).filter(|id| !id.is_empty());
        let needs = NEEDS.iter().find_map(|&name| item.get(name)?.as_array()).map(|needs| {
            // A subtask is done with its task, so `2.1` stands for `2`.
            let task = |need: String| match need.split_once('.') {
                Some((task, _)) if id.as_ref().is_some_and(|id| !id.contains('.')) => task.into(),
                _ => need,
            };
            needs.iter().map(scalar).map(task).collect::<Vec<_>>()
        });
        let notes = item.get("notes").map(scalar).unwrap_or_default();
        let marks = self.marks(&parsed(raw).unwrap_or_default())?;
        item.retain(|name, _| name != title_field && name != "id" && !NEEDS.contains(&name.as_str()));
        let heading = id.as_ref().map_or_else(|| title.clone(), |id| format!("{id}: {title}"));
        let text = format!("{heading}\n{}", described(&item, "")).trim_end().to_owned();
        let id = id.map(|id| one_line(&id, TITLE_UNITS));
        let place = self.draft.add(Part {
            status: marks.first().map_or(Status::Pending, |mark| mark.status),
            marks,
            body: Body::Json { text, notes },
            ..Part::step(id.as_deref(), &one_line(&title, TITLE_UNITS))
        });
        if let Some(needs) = needs {
            self.draft.plan.parts[place].declares_needs = true;
            self.needs.extend(needs.into_iter().map(|id| (place, at, id)));
        }
        Ok(())
    }

    fn marks(&self, fields: &Fields<'a>) -> Flawed<Vec<Mark>> {
        let flag = FLAGS.iter().find_map(|&name| Some((Slot::Flag(name), *fields.get(name)?)));
        let Some((slot, value)) = flag.or_else(|| Some((Slot::Word, *fields.get("status")?))) else {
            return Ok(Vec::new());
        };
        let status = match value.get().trim_matches('"') {
            "true" | "passed" | "passing" => Some(Status::Complete),
            "false" | "null" | "backlog" | "ready" | "planned" | "not_started" | "failing" => Some(Status::Pending),
            "review" => Some(Status::InProgress),
            "deferred" => Some(Status::Skipped),
            word => Status::named(word),
        };
        let at = self.place(value);
        let status = status.ok_or_else(|| (at, Flaw::UnknownStatus(one_line(value.get(), 40))))?;
        Ok(vec![Mark { slot, range: at..at + value.get().len(), status }])
    }

    fn place(&self, value: &RawValue) -> usize {
        value.get().as_ptr().addr() - self.text.as_ptr().addr()
    }
}

fn list_among<'a>(fields: &Fields<'a>) -> Option<(&'static str, &'a RawValue)> {
    LISTS.iter().find_map(|&name| Some((name, *fields.get(name)?)).filter(|(_, list)| list.get().starts_with('[')))
}

fn parsed<'a, T: serde::Deserialize<'a>>(value: &'a RawValue) -> Option<T> {
    serde_json::from_str(value.get()).ok()
}

fn scalar(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().into(),
        other => other.to_string(),
    }
}

/// An object as `name: value` lines, without what is empty or changes as work goes on.
fn described(object: &Map<String, Value>, margin: &str) -> String {
    let inner = format!("{margin}  ");
    let entry = |value: &Value| match value {
        Value::Object(object) => described(object, &inner).trim_start().to_owned(),
        other => scalar(other),
    };
    let lasting = object.iter().filter(|(name, _)| !CHANGING.iter().chain(&FLAGS).any(|it| it == name));
    let lines = lasting.filter_map(|(name, value)| {
        let value = match value {
            Value::Array(values) => values.iter().flat_map(|it| [format!("\n{margin}- "), entry(it)]).collect(),
            Value::Object(_) => format!("\n{inner}{}", entry(value)),
            other => format!(" {}", scalar(other)),
        };
        (!value.trim().is_empty()).then(|| format!("{margin}{name}:{value}"))
    });
    lines.collect::<Vec<_>>().join("\n")
}
