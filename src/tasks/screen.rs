//! A run as it goes: plain lines, and below them on a terminal one live line for each running task.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::engine::limits::Spent;
use crate::runner::{Live, wait_notice};
use crate::sys::clock::Stopwatch;
use crate::sys::terminal::{BOLD, DIM, LiveLine, PLAIN, Styled, note, say};
use crate::text::one_line;
use crate::text::units::{format_dollars, format_duration};

const TITLE_WIDTH: usize = 30;
const ACTIVITY_WIDTH: usize = 120;

/// Speaks for one task, or for none. Each job has a clone.
#[derive(Clone)]
pub struct Screen {
    shared: Arc<Mutex<Shared>>,
    task: Option<usize>,
}

struct Shared {
    live: LiveLine,
    count: usize,
    spent: Spent,
    rows: BTreeMap<usize, Row>,
    /// The task that the last line was about.
    last_task: Option<usize>,
    /// Jobs meet the same usage limit together, and it is told once.
    last_notice: Option<(Option<usize>, String)>,
}

struct Row {
    title: String,
    started: Stopwatch,
    dollars: f64,
    doing: String,
    /// The usage limit or outage that it is waiting out.
    wait: Option<String>,
}

impl Screen {
    /// For a list of `count` tasks.
    pub fn open(count: usize) -> Self {
        let shared = Shared {
            live: LiveLine::open(),
            count,
            spent: Spent::default(),
            rows: BTreeMap::new(),
            last_task: None,
            last_notice: None,
        };
        Self { shared: Arc::new(Mutex::new(shared)), task: None }
    }

    pub fn turn_to(&mut self, index: usize) {
        self.task = Some(index);
    }

    /// For `shipkit status`: any wait, and each task that is under way.
    pub fn activity(&self) -> String {
        let shared = self.shared();
        let width = (ACTIVITY_WIDTH / shared.rows.len().max(1)).max(TITLE_WIDTH / 2);
        let wait = shared.rows.values().find_map(|row| row.wait.clone());
        let tasks =
            shared.rows.iter().map(|(&index, row)| format!("{} {}", shared.number(index), one_line(&row.title, width)));
        wait.into_iter().chain(tasks).collect::<Vec<_>>().join(" · ")
    }

    /// Announces an attempt, and gives it a live line.
    pub fn begin(&mut self, index: usize, title: &str, aside: &str, dollars: f64) {
        self.turn_to(index);
        let mut shared = self.shared();
        shared.live.clear();
        say(Styled::new(BOLD, shared.number(index)).and(PLAIN, format!(" {title}")).and(DIM, aside));
        shared.last_task = self.task;
        let row =
            Row { title: title.into(), started: Stopwatch::start(), dollars, doing: "starting".into(), wait: None };
        shared.rows.insert(index, row);
    }

    /// Takes the task's live line away.
    pub fn end(&self, index: usize) {
        self.shared().rows.remove(&index);
    }

    pub fn close(&self) {
        self.shared().live.clear();
    }

    /// A line under the task's heading. If another task has spoken since, it starts with this one's number.
    pub fn line(&self, text: Styled) {
        let mut shared = self.shared();
        shared.live.clear();
        match self.task {
            Some(index) if shared.last_task != self.task => say(Styled::new(BOLD, shared.number(index)).join(&text)),
            _ => say(text),
        }
        shared.last_task = self.task;
    }

    pub fn notice(&self, text: &str) {
        let mut shared = self.shared();
        let is_another_job = |task: usize| Some(task) != self.task && shared.rows.contains_key(&task);
        if shared.last_notice.as_ref().is_some_and(|(task, last)| task.is_some_and(is_another_job) && last == text) {
            return;
        }
        shared.last_notice = Some((self.task, text.into()));
        shared.live.clear();
        note(text);
    }

    pub fn doing(&self, what: &str) {
        self.update(|row| row.doing = one_line(what, 120));
    }

    pub fn add_cost(&self, dollars: f64) {
        self.update(|row| row.dollars += dollars);
    }

    pub fn show(&self, live: Live<'_>) {
        match live {
            Live::Text(text) => self.doing(text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("writing")),
            Live::Tool { name, subject } => self.doing(&format!("{name} {}", one_line(subject, 80))),
            Live::Notice(text) => self.notice(text),
            Live::Waiting { cause, left } => {
                self.doing(&format!("going on in {} · {cause}", format_duration(left)));
                self.update(|row| {
                    row.wait.get_or_insert_with(|| wait_notice(cause, left));
                });
                self.shared().draw(None);
            }
            Live::Tick(spent) => {
                self.update(|row| row.wait = None);
                self.shared().draw(Some(spent));
            }
        }
    }

    fn update(&self, change: impl FnOnce(&mut Row)) {
        if let Some(index) = self.task {
            self.shared().rows.entry(index).and_modify(change);
        }
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shared {
    /// For example `[2/8]`.
    fn number(&self, index: usize) -> String {
        format!("[{}/{}]", index + 1, self.count)
    }

    fn draw(&mut self, spent: Option<Spent>) {
        self.spent = spent.unwrap_or(self.spent);
        let line = |(&index, row): (&usize, &Row)| {
            let (time, dollars) = (format_duration(row.started.elapsed()), format_dollars(row.dollars));
            format!("{} {} · {time} · {dollars} · {}", self.number(index), one_line(&row.title, TITLE_WIDTH), row.doing)
        };
        let mut lines: Vec<_> = self.rows.iter().map(line).collect();
        lines.push(format!("In all: {} · {}", format_duration(self.spent.time), format_dollars(self.spent.dollars)));
        self.live.draw(&lines);
    }
}
