//! Prices requests with a simulated prompt cache. A token is four bytes, and nothing in the cache expires.
//!
//! As Anthropic describes it, the prefix up to each `cache_control` block is stored, and is looked for at that block and
//! the twenty before it.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::model::Usage;
use crate::{Reply, Request};

const BYTES_IN_A_TOKEN: u64 = 4;
const BLOCKS_LOOKED_BACK: usize = 20;

/// Prices in hundredths of one uncached input token.
const INPUT_PRICE: u64 = 100;
const CACHE_READ_PRICE: u64 = 10;
const CACHE_WRITE_PRICE: u64 = 125;
const OUTPUT_PRICE: u64 = 500;

#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<Books>>);

#[derive(Default)]
struct Books {
    cache: HashSet<u64>,
    requests: Vec<Usage>,
}

/// A request up to the end of one of its blocks.
struct Prefix {
    key: u64,
    tokens: u64,
    is_marked: bool,
}

impl Meter {
    /// Prices each request that `answer` gets, and reports that usage to the CLI.
    pub fn around<F: Fn(&Request) -> Reply>(&self, answer: F) -> impl Fn(&Request) -> Reply + use<F> {
        let meter = self.clone();
        move |request| match answer(request) {
            Reply::Content(blocks) => {
                let output = blocks.iter().map(bytes_in).sum::<u64>() / BYTES_IN_A_TOKEN;
                Reply::Using(meter.add(request, output), Reply::Content(blocks).into())
            }
            other => other,
        }
    }

    pub fn add(&self, request: &Request, output: u64) -> Usage {
        let prefixes = prefixes(request);
        let marks: Vec<_> = (0..prefixes.len()).filter(|&index| prefixes[index].is_marked).collect();
        let mut books = self.0.lock().unwrap();
        let looked_for = marks.iter().flat_map(|&mark| &prefixes[mark.saturating_sub(BLOCKS_LOOKED_BACK)..=mark]);
        let found = looked_for.filter(|prefix| books.cache.contains(&prefix.key));
        let cache_read = found.map(|prefix| prefix.tokens).max().unwrap_or(0);
        let stored = marks.last().map_or(0, |&mark| prefixes[mark].tokens);
        let whole = prefixes.last().map_or(0, |prefix| prefix.tokens);
        let usage = Usage { input: whole - stored, cache_read, cache_written: stored - cache_read, output };
        books.cache.extend(marks.iter().map(|&mark| prefixes[mark].key));
        books.requests.push(usage);
        usage
    }

    pub fn requests(&self) -> Vec<Usage> {
        self.0.lock().unwrap().requests.clone()
    }

    /// What all the requests cost, in uncached input tokens.
    pub fn bill(&self) -> u64 {
        let price = |usage: &Usage| {
            usage.input * INPUT_PRICE
                + usage.cache_read * CACHE_READ_PRICE
                + usage.cache_written * CACHE_WRITE_PRICE
                + usage.output * OUTPUT_PRICE
        };
        self.requests().iter().map(price).sum::<u64>() / INPUT_PRICE
    }
}

fn prefixes(request: &Request) -> Vec<Prefix> {
    let mut hasher = DefaultHasher::new();
    request.0["model"].hash(&mut hasher);
    let mut bytes = 0;
    let mut prefixes = Vec::new();
    for (place, mut block) in blocks(&request.0) {
        let is_marked = block.as_object_mut().unwrap().shift_remove("cache_control").is_some();
        place.hash(&mut hasher);
        block.hash(&mut hasher);
        bytes += bytes_in(&block);
        prefixes.push(Prefix { key: hasher.finish(), tokens: bytes / BYTES_IN_A_TOKEN, is_marked });
    }
    prefixes
}

/// Each block in the order that the cache sees them, with what else must match for it to be found there.
fn blocks(request: &Value) -> Vec<(Value, Value)> {
    let tools = listed(&request["tools"]).into_iter().filter(|tool| tool["defer_loading"] != true);
    let is_billing_header = |block: &Value| block["text"].as_str().unwrap().starts_with("x-anthropic-billing");
    let system = listed(&request["system"]).into_iter().filter(|block| !is_billing_header(block));
    let mut blocks: Vec<_> = tools.chain(system).map(|block| (Value::Null, block)).collect();
    for message in listed(&request["messages"]) {
        let place = json!([message["role"], request["thinking"], request["output_config"], request["tool_choice"]]);
        blocks.extend(listed(&message["content"]).into_iter().map(|block| (place.clone(), block)));
    }
    blocks
}

fn listed(content: &Value) -> Vec<Value> {
    match content {
        Value::String(text) => vec![json!({"type": "text", "text": text})],
        Value::Array(blocks) => blocks.clone(),
        _ => Vec::new(),
    }
}

/// The text that a block carries. A tool, or a call of one, counts as its JSON.
fn bytes_in(value: &Value) -> u64 {
    match value {
        Value::String(text) => text.len() as u64,
        Value::Array(blocks) => blocks.iter().map(bytes_in).sum(),
        _ => match value.get("text").or_else(|| value.get("content")) {
            Some(inner) => bytes_in(inner),
            None => value.to_string().len() as u64,
        },
    }
}
