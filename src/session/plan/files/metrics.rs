//! `.caw/metrics.json`, which belongs to other tools too: it is never created, and only `loops` is changed.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::View;
use crate::sys::files::{self, Survive};
use crate::text::decode;

const LIMIT_MEGABYTES: u64 = 16;

/// A loop that is resumed and ends again is still one loop.
pub fn count(path: &Path, view: &View) -> Result<()> {
    let bytes = if path.is_symlink() { None } else { files::read_limited(path, LIMIT_MEGABYTES)? };
    let Some(bytes) = bytes else { return Ok(()) };
    let left_alone = |why: &str| format!("{} was left as it is, since {why}", path.display());
    let text = decode(&bytes);
    let mut metrics: Map<String, Value> = serde_json::from_str(if text.trim().is_empty() { "{}" } else { &text })
        .with_context(|| left_alone("it is not a JSON object"))?;
    let loops = metrics.entry("loops").or_insert_with(|| json!({})).as_object_mut();
    let loops = loops.with_context(|| left_alone("its `loops` is not an object"))?;
    let number = |key: &str| loops.get(key).and_then(Value::as_f64).unwrap_or(0.0);
    let mut iterations = number("avg_iterations") * number("total") + f64::from(view.spent.iterations);
    let mut total = loops.get("total").and_then(Value::as_u64).and_then(|it| u32::try_from(it).ok()).unwrap_or(0);
    if total > 0 && loops.get("last_loop_id").is_some_and(|id| id == view.loop_id) {
        iterations -= number("last_iterations");
    } else {
        total = total.saturating_add(1);
    }
    let values = [
        ("total", json!(total)),
        ("last_duration", json!(view.spent.time.as_secs())),
        ("avg_iterations", json!(iterations / f64::from(total))),
        ("last_loop_id", json!(view.loop_id)),
        ("last_iterations", json!(view.spent.iterations)),
    ];
    loops.extend(values.map(|(key, value)| (key.into(), value)));
    files::replace(path, format!("{:#}\n", Value::Object(metrics)).as_bytes(), Survive::PowerLoss)
}
