//! The task and the progress notes below the frontmatter.

use std::borrow::Cow;

/// What [`compose`] puts before the task.
const TASK_OPENING: &str = "\n## Task\n\n";

pub struct Body<'a> {
    task: &'a [u8],
    /// `None` if the body is just free text.
    progress: Option<&'a [u8]>,
}

pub struct Entry<'a> {
    /// `None` for notes under no `### Iteration N` heading.
    pub iteration: Option<u32>,
    bytes: &'a [u8],
}

impl<'a> Entry<'a> {
    /// With its heading.
    pub fn text(&self) -> Cow<'a, str> {
        text_of(self.bytes)
    }

    pub fn notes(&self) -> Cow<'a, str> {
        text_of(&self.bytes[first_line(self.bytes).len()..])
    }
}

pub(super) fn compose(task: &str) -> String {
    format!("{TASK_OPENING}{task}\n\n## Progress\n")
}

impl<'a> Body<'a> {
    pub(super) fn read(bytes: &'a [u8], known_task: &str) -> Self {
        let after_known =
            bytes.strip_prefix(TASK_OPENING.as_bytes()).and_then(|rest| rest.strip_prefix(known_task.as_bytes()));
        let from = after_known.map_or(0, |rest| bytes.len() - rest.len());
        let line_starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1));
        let split = line_starts.filter(|&start| start >= from).find_map(|start| {
            let title = heading(&bytes[start..])?;
            let is_progress = title.strip_suffix(b":").unwrap_or(title).eq_ignore_ascii_case(b"progress");
            let notes_start = if is_progress { start + first_line(&bytes[start..]).len() } else { start };
            (is_progress || iteration_of(title).is_some()).then_some((start, notes_start))
        });
        let task = bytes[..split.map_or(bytes.len(), |(end, _)| end)].trim_ascii_start();
        let titled = heading(task).is_some_and(|title| title.eq_ignore_ascii_case(b"task"));
        let task = if titled { &task[first_line(task).len()..] } else { task };
        Self { task, progress: split.map(|(_, start)| &bytes[start..]) }
    }

    pub fn task(&self) -> Cow<'a, str> {
        text_of(self.task)
    }

    /// Newest first. Only as much is read as is asked for.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let mut rest = self.progress.unwrap_or_default();
        std::iter::from_fn(move || {
            let mut line_starts = memchr::memrchr_iter(b'\n', rest).map(|newline| newline + 1).chain([0]);
            let found = line_starts.find_map(|start| Some((start, iteration_of(heading(&rest[start..])?)?)));
            let (before, bytes) = rest.split_at(found.map_or(0, |(start, _)| start));
            rest = before;
            (!bytes.trim_ascii().is_empty())
                .then_some(Entry { iteration: found.map(|(_, iteration)| iteration), bytes })
        })
    }

    /// The entry for `iteration`, if it is among the newest.
    pub fn entry(&self, iteration: u32) -> Option<Entry<'a>> {
        self.entries().take(3).find(|entry| entry.iteration == Some(iteration))
    }

    /// The text that adds an entry. Headings in `notes` are escaped, so that they cannot pass for entries.
    pub(super) fn addition(&self, iteration: u32, notes: &str) -> String {
        let escape = |line: &str| {
            if heading(line.as_bytes()).is_some() { format!("\\{}", line.trim_start()) } else { line.into() }
        };
        let notes = notes.lines().map(escape).collect::<Vec<_>>().join("\n");
        let section = if self.progress.is_some() { "" } else { "\n## Progress\n" };
        format!("{section}\n### Iteration {iteration}\n{notes}\n")
    }
}

fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.trim_ascii();
    // `from_utf8` is several times as fast on text that is whole.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text }
}

fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(b'\n', bytes).map_or(bytes.len(), |newline| newline + 1)]
}

/// The title of the heading that `bytes` starts with.
fn heading(bytes: &[u8]) -> Option<&[u8]> {
    let indent = bytes.iter().take(3).take_while(|&&byte| byte == b' ').count();
    let line = first_line(bytes[indent..].strip_prefix(b"##")?);
    Some(line[line.iter().take_while(|&&byte| byte == b'#').count()..].trim_ascii())
}

fn iteration_of(title: &[u8]) -> Option<u32> {
    let (word, rest) = title.split_at_checked("iteration".len())?;
    let rest = rest.trim_ascii_start();
    let digits = &rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()];
    if word.eq_ignore_ascii_case(b"iteration") { str::from_utf8(digits).ok()?.parse().ok() } else { None }
}
