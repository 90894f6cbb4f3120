//! The project's principles: scales from 1 to 10 that tell the model how to decide without asking.

pub mod decision;
pub mod interview;
mod schema;

use chrono::NaiveDate;
use serde::Deserialize;
use serde_yaml::{Mapping, Value};

pub use self::schema::{Preset, SCALES};
use crate::text::{near_miss, one_line};

const VERSION: &str = "2.3";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Principles {
    pub preset: Preset,
    created_at: NaiveDate,
    /// In the order of [`SCALES`].
    pub values: [u8; SCALES.len()],
}

#[derive(Deserialize)]
#[serde(expecting = "the keys version, preset, created_at, layer0 and layer1")]
struct Written {
    version: String,
    preset: String,
    created_at: String,
    layer0: Mapping,
    layer1: Mapping,
}

impl Principles {
    pub fn of(preset: Preset, today: NaiveDate) -> Self {
        Self { preset, created_at: today, values: SCALES.each_ref().map(|scale| scale.under(preset)) }
    }

    /// An error names the key at fault.
    pub fn parse(yaml: &str) -> Result<Self, String> {
        // Text copied from a web page has spaces that YAML does not take for spaces.
        let written: Written = serde_yaml::from_str(&yaml.replace('\u{a0}', " ")).map_err(|error| error.to_string())?;
        let wrong =
            |key: &str, value: &str, right: &str| format!("`{key}` is `{}`; write {right}", one_line(value, 40));
        let is_number = |part: &str| part.parse::<u32>().is_ok();
        if !written.version.split_once('.').is_some_and(|(major, minor)| is_number(major) && is_number(minor)) {
            return Err(wrong("version", &written.version, "it like \"2.3\""));
        }
        let preset = written
            .preset
            .trim()
            .parse()
            .map_err(|_| wrong("preset", &written.preset, "startup, enterprise, opensource or custom"))?;
        let created_at =
            written.created_at.parse().map_err(|_| wrong("created_at", &written.created_at, "it as YYYY-MM-DD"))?;
        let mut values = [0; SCALES.len()];
        for (value, scale) in values.iter_mut().zip(&SCALES) {
            let layer = if scale.layer == "layer0" { &written.layer0 } else { &written.layer1 };
            let key = format!("{}.{}", scale.layer, scale.key);
            let Some(found) = layer.get(scale.key) else {
                let typo = near_miss(scale.key, layer.keys().filter_map(Value::as_str));
                let hint = typo.map(|typo| format!(" (there is a `{typo}`)")).unwrap_or_default();
                return Err(format!("`{key}` is missing{hint}; give it a whole number from 1 to 10"));
            };
            let text = found.as_str().map_or_else(|| serde_yaml::to_string(found).unwrap_or_default(), String::from);
            *value = parse_value(&text).ok_or_else(|| wrong(&key, &text, "a whole number from 1 to 10"))?;
        }
        Ok(Self { preset, created_at, values })
    }

    /// The file's text, with the meaning of each scale beside it.
    pub fn to_yaml(&self) -> String {
        let preset = self.preset;
        let date = self.created_at;
        format!("version: \"{VERSION}\"\npreset: {preset}\ncreated_at: \"{date}\"\n{}\n", self.scales())
    }

    pub fn scales(&self) -> String {
        let mut lines = Vec::new();
        for (index, (scale, value)) in SCALES.iter().zip(self.values).enumerate() {
            if index == 0 || SCALES[index - 1].layer != scale.layer {
                lines.push(format!("{}:", scale.layer));
            }
            lines.push(format!("  {}: {value}  # {}", scale.key, scale.meaning()));
        }
        lines.join("\n")
    }
}

pub fn parse_value(text: &str) -> Option<u8> {
    text.trim().parse().ok().filter(|value| (1..=10).contains(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn startup() -> Principles {
        Principles::of(Preset::Startup, NaiveDate::from_ymd_opt(2026, 1, 31).unwrap())
    }

    #[test]
    fn each_preset_survives_an_iteration_trip() {
        for &preset in <Preset as strum::VariantArray>::VARIANTS {
            let principles = Principles::of(preset, startup().created_at);
            assert_eq!(Principles::parse(&principles.to_yaml()), Ok(principles));
        }
    }

    #[test]
    fn quotes_case_line_ends_and_other_keys_change_nothing() {
        let yaml = startup().to_yaml().replace('"', "").replace(": 7", ": \"7\"").replace("startup", "Startup");
        assert_eq!(Principles::parse(&format!("---\n{yaml}team:\u{a0}web\n").replace('\n', "\r\n")), Ok(startup()));
    }

    #[test]
    fn an_error_names_the_key() {
        let cases = [
            ("blast_radius: 7", "blast_radius: 11", "`layer1.blast_radius` is `11`"),
            ("blast_radius: 7", "blast_radius: 7.5", "`layer1.blast_radius` is `7.5`"),
            ("blast_radius: 7", "blast_radius:", "`layer1.blast_radius` is `null`"),
            ("auditability", "auditabilty", "`layer0.auditability` is missing (there is a `auditabilty`)"),
            ("startup", "garage", "`preset` is `garage`"),
            ("2.3", "two", "`version` is `two`"),
            ("2026-01-31", "31/01/2026", "`created_at` is `31/01/2026`"),
            ("layer1", "layer2", "missing field `layer1`"),
        ];
        for (from, to, expected) in cases {
            let error = Principles::parse(&startup().to_yaml().replace(from, to)).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
