//! The frontmatter's known keys. Any other key is skipped without being built, which defuses alias bombs.

use gray_matter::engine::Engine;
use gray_matter::{Matter, Pod};
use serde::Deserialize;

use super::Problem;
use super::layout::{Layout, line_number};

/// libyaml takes time that grows with the square of the nesting.
const MAX_BRACKETS: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub enabled: bool,
    pub iteration: u32,
    pub max_iterations: u32,
    pub promise: Option<String>,
    pub session_id: Option<String>,
    pub loop_id: Option<String>,
}

impl Default for Header {
    fn default() -> Self {
        Self { enabled: true, iteration: 1, max_iterations: 10, promise: None, session_id: None, loop_id: None }
    }
}

/// Every value as text, so that `"1"`, `08` and `off` can be read as people mean them.
#[derive(Default, Deserialize)]
#[serde(expecting = "lines of `key: value`")]
struct Written {
    enabled: Option<String>,
    iteration: Option<String>,
    max_iterations: Option<String>,
    completion_promise: Option<String>,
    session_id: Option<String>,
    loop_id: Option<String>,
}

/// Makes `gray_matter` only split: its own YAML engine wraps negative numbers and expands aliases without bound.
struct SplitOnly;

impl Engine for SplitOnly {
    fn parse(_: &str) -> gray_matter::Result<Pod> {
        Ok(Pod::Null)
    }
}

impl Header {
    pub(super) fn read(bytes: &[u8], layout: &Layout) -> Result<Self, Problem> {
        let written = read_yaml(bytes, layout)?;
        let given = |value: Option<String>| value.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let bad = |key, text: &str, expected| {
            let text = crate::text::one_line(text, 40);
            Problem::at(layout.line_of(bytes, key), format!("`{key}` is `{text}`, but must be {expected}"))
        };
        let count = |key, value, default| {
            given(value)
                .map_or(Ok(default), |text| text.parse().map_err(|_| bad(key, &text, "a whole number, such as 3")))
        };
        let defaults = Self::default();
        let enabled = match given(written.enabled).map(|text| text.to_lowercase()).as_deref() {
            None | Some("true" | "yes" | "y" | "on" | "1") => true,
            Some("false" | "no" | "n" | "off" | "0") => false,
            Some(other) => return Err(bad("enabled", other, "true or false")),
        };
        Ok(Self {
            enabled,
            iteration: count("iteration", written.iteration, defaults.iteration)?,
            max_iterations: count("max_iterations", written.max_iterations, defaults.max_iterations)?,
            promise: given(written.completion_promise),
            session_id: given(written.session_id),
            loop_id: given(written.loop_id),
        })
    }

    /// The keys that shipkit may write, with their YAML, where `wanted` differs.
    pub(super) fn changes_to(&self, wanted: &Self) -> Vec<(&'static str, String)> {
        let values = |header: &Self| {
            let id = |id: &Option<String>| scalar(id.as_deref().unwrap_or_default());
            [
                ("enabled", header.enabled.to_string()),
                ("iteration", header.iteration.to_string()),
                ("max_iterations", header.max_iterations.to_string()),
                ("session_id", id(&header.session_id)),
                ("loop_id", id(&header.loop_id)),
            ]
        };
        values(wanted).into_iter().zip(values(self)).filter(|(new, old)| new != old).map(|(new, _)| new).collect()
    }
}

fn read_yaml(bytes: &[u8], layout: &Layout) -> Result<Written, Problem> {
    let fence_line = line_number(bytes, layout.opening);
    let fenced = String::from_utf8_lossy(&bytes[layout.opening..layout.body]);
    if fenced.matches(['[', '{']).count() > MAX_BRACKETS {
        return Err(Problem::at(fence_line, format!("the frontmatter has more than {MAX_BRACKETS} opening brackets")));
    }
    let split = Matter::<SplitOnly>::new().parse::<Pod>(&fenced);
    let matter = split.map_err(|error| Problem::at(fence_line, error.to_string()))?.matter;
    if matter
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with('#'))
        .is_some_and(|line| line.starts_with('{'))
    {
        return Err(Problem::at(
            fence_line,
            "write one `key: value` on each line, not `{…}`, so that the count can be updated",
        ));
    }
    // gray_matter trims the matter. Putting that back keeps the indentation, and YAML's line numbers the file's.
    let inside = &bytes[layout.matter.clone()];
    let trimmed = String::from_utf8_lossy(&inside[..inside.len() - inside.trim_ascii_start().len()]);
    let yaml = format!("{}{trimmed}{matter}\n", "\n".repeat(fence_line));
    serde_yaml::from_str::<Option<Written>>(&yaml).map(Option::unwrap_or_default).map_err(|error| {
        let line = error.location().map_or(fence_line, |location| location.line());
        let advice = "write one `key: value` on each line, and put text in quotes";
        Problem::at(line, format!("{} ({advice})", crate::text::one_line(&error.to_string(), 200)))
    })
}

/// `text` as YAML, in quotes unless it plainly needs none.
pub(super) fn scalar(text: &str) -> String {
    let plain = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
        && !text.eq_ignore_ascii_case("null");
    if plain { text.into() } else { quoted(text) }
}

/// A JSON string is a YAML one, once the characters that YAML forbids or takes for line ends are gone.
pub(super) fn quoted(text: &str) -> String {
    let odd = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}');
    serde_json::Value::from(text.replace(odd, " ")).to_string()
}
