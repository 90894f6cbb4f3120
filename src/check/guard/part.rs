//! The piece of a file that defines a command, so that the rest of the file can still be edited.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::jobs::Jobs;
use super::{doc_examples, markers, rust_tests, scripts};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Whole,
    /// An entry of package.json's `scripts`, with those that it runs.
    Script(String),
    /// A dotted key of a TOML or JSON file. It reaches through lists, and `*` stands for every key.
    Key(String),
    /// A key at the top of such a file, which counts even as an empty list.
    Setting(String),
    /// One member of the list at a dotted key. Others may be added.
    Member {
        key: String,
        value: String,
    },
    /// The members of the list at a dotted key that start with `!`.
    Exclusions(String),
    /// A section of an INI file.
    Section(String),
    /// The lines that hold this text.
    Lines(String),
    /// Every XML element of this name.
    Element(String),
    /// The tests and doc examples in a Rust file.
    RustTests,
    /// The comments and attributes that silence a tool.
    Markers,
}

impl Part {
    /// This part of the file `name`, in a form that layout does not change. `None` if the file has no such part.
    pub fn read(&self, name: &str, text: &str) -> Result<Option<String>, String> {
        let found: Vec<String> = match self {
            Self::Whole => vec![text.into()],
            Self::Script(script) => {
                let package = parse(name, text)?;
                scripts::reached_from(&package, script).iter().map(|entry| format!("{entry:?}")).collect()
            }
            Self::Key(key) => {
                let mut document = parse(name, text)?;
                document.sort_all_objects();
                values_at(&document, key).iter().map(ToString::to_string).collect()
            }
            Self::Setting(key) => parse(name, text)?.get(key).iter().map(ToString::to_string).collect(),
            Self::Member { key, value } => {
                let document = parse(name, text)?;
                values_at(&document, key)
                    .into_iter()
                    .filter(|member| *member == value)
                    .take(1)
                    .map(ToString::to_string)
                    .collect()
            }
            Self::Exclusions(key) => {
                let document = parse(name, text)?;
                let members = values_at(&document, key).into_iter().filter_map(Value::as_str);
                members.filter(|member| member.starts_with('!')).map(Into::into).collect()
            }
            Self::Section(section) => section_lines(text, section).map(Into::into).collect(),
            Self::Lines(part) => {
                text.lines().filter(|line| line.contains(part)).map(|line| line.trim().into()).collect()
            }
            Self::Element(element) => elements(text, element).collect(),
            Self::RustTests => {
                let tests = rust_tests::items(text).into_iter().map(rust_tests::squeezed);
                tests.chain(doc_examples::of(text)).collect()
            }
            Self::Markers => markers::count(name, text, Jobs::ALL).iter().map(|found| format!("{found:?}")).collect(),
        };
        Ok((!found.is_empty()).then(|| found.join("\n")))
    }

    /// How a message names it, after the file's name.
    pub fn label(&self) -> Option<String> {
        match self {
            Self::Whole => None,
            Self::Script(name) => Some(format!("script \"{name}\"")),
            Self::Key(name) | Self::Setting(name) | Self::Lines(name) => Some(name.clone()),
            Self::Member { key, value } => Some(format!("\"{value}\" in {key}")),
            Self::Exclusions(key) => Some(format!("exclusion in {key}")),
            Self::Section(name) => Some(format!("[{name}]")),
            Self::Element(name) => Some(format!("<{name}>")),
            Self::RustTests => Some("tests".into()),
            Self::Markers => Some("suppression markers".into()),
        }
    }
}

/// Reads the file `name` as JSON or YAML if it is named so, and otherwise as TOML.
pub fn parse(name: &str, text: &str) -> Result<Value, String> {
    match name.rsplit('.').next() {
        Some("json") if name.ends_with("package.json") => serde_json::from_str(text).map_err(|error| error.to_string()),
        // As tsconfig files are written: with comments, with commas before a closing bracket, or empty.
        Some("json") => {
            let mut json = text.to_owned();
            json_strip_comments::strip(&mut json).map_err(|error| error.to_string())?;
            serde_json::from_str(if json.trim().is_empty() { "{}" } else { &json }).map_err(|error| error.to_string())
        }
        Some("yaml") => serde_yaml::from_str(text).map_err(|error| error.to_string()),
        _ => toml::from_str(text).map_err(|error| error.message().to_owned()),
    }
}

/// The values at a dotted key, with lists flattened.
pub fn values_at<'a>(document: &'a Value, key: &str) -> Vec<&'a Value> {
    key.split('.').fold(vec![document], |values, name| {
        let entries = values.into_iter().filter_map(Value::as_object).flatten();
        let found = entries.filter(|(key, _)| name == "*" || *key == name).map(|(_, value)| value);
        found.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)).collect()
    })
}

fn section_lines<'a>(text: &'a str, section: &str) -> impl Iterator<Item = &'a str> {
    let heading = format!("[{section}]");
    let mut inside = false;
    let lines = text.lines().filter(move |line| {
        if line.starts_with('[') {
            inside = line.starts_with(&heading);
        }
        inside
    });
    lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', ';']))
}

fn elements<'a>(text: &'a str, name: &str) -> impl Iterator<Item = String> + 'a {
    let open = format!("<{name}>");
    let close = format!("</{name}>");
    let bodies: Vec<_> = text.split(&open).skip(1).filter_map(|rest| rest.split(&close).next()).collect();
    bodies.into_iter().map(|body| body.split_whitespace().collect())
}
