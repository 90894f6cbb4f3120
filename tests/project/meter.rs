//! The simulated prompt cache, on which the published token figures rest.

use rig::Request;
use rig::meter::Meter;
use serde_json::json;

/// One message of 1,000 tokens for each letter, with the last marked for the cache.
fn request(letters: &str) -> Request {
    let mut content: Vec<_> =
        letters.chars().map(|letter| json!({"type": "text", "text": letter.to_string().repeat(4_000)})).collect();
    content.last_mut().unwrap()["cache_control"] = json!({"type": "ephemeral"});
    Request(json!({"model": "m", "messages": [{"role": "user", "content": content}]}))
}

fn bill(conversations: &[&str]) -> u64 {
    let meter = Meter::default();
    for letters in conversations {
        meter.add(&request(letters), 0);
    }
    meter.bill()
}

#[test]
fn only_a_stored_prefix_within_twenty_blocks_is_cheap() {
    assert_eq!(bill(&["a", "ab"]), 1_250 + 100 + 1_250);
    assert_eq!(bill(&["a", "ba"]), 1_250 + 2_500);
    assert_eq!(bill(&["a", &format!("a{}", "b".repeat(21))]), 1_250 + 22 * 1_250);
}
