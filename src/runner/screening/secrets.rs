//! The user's own secrets, as their `.env` files and their environment give them.

use std::collections::BTreeMap;

use memchr::memmem;

use super::formats::{self, Hit};

const MASK: &str = "[secret]";
const SHORTEST: usize = 8;
/// From this length, a mix of letters and digits in a `.env` file is a secret whatever it is called.
const SHORTEST_UNNAMED: usize = 20;
const SECRET_WORDS: [&str; 12] = [
    "KEY",
    "APIKEY",
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASS",
    "PASSPHRASE",
    "PAT",
    "CREDENTIALS",
    "DSN",
    "SALT",
];
/// A name with one of these is about a secret, or is meant to be seen.
const HARMLESS_WORDS: [&str; 8] = ["PUBLIC", "PUBLISHABLE", "FILE", "PATH", "DIR", "NAME", "TYPE", "SOCK"];
/// What development setups use, and what code has for other reasons.
const STOCK_VALUES: [&str; 6] = ["password", "postgres", "changeme", "development", "localhost", "undefined"];

#[derive(Default)]
pub struct Secrets {
    /// Each value, with what to call it.
    values: BTreeMap<String, String>,
}

impl Secrets {
    pub fn add_variable(&mut self, name: &str, value: &str) {
        self.add(name, value, "the environment", false);
    }

    /// `file` is the name of the file that holds `text`.
    pub fn add_env_file(&mut self, file: &str, text: &str) {
        for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with('#')) {
            let Some((name, value)) = line.strip_prefix("export ").unwrap_or(line).split_once('=') else { continue };
            let value = value.trim();
            let value = match value.chars().next() {
                Some(quote @ ('"' | '\'' | '`')) => value[1..].split(quote).next(),
                _ => value.split(" #").next(),
            };
            self.add(name.trim(), value.unwrap_or_default().trim(), file, true);
        }
    }

    fn add(&mut self, name: &str, value: &str, source: &str, is_in_file: bool) {
        let upper = name.to_ascii_uppercase();
        let has_word = |words: &[&str]| upper.split(['_', '-', '.', ':']).any(|word| words.contains(&word));
        let looks_random = value.len() >= SHORTEST_UNNAMED
            && value.contains(|c: char| c.is_ascii_digit())
            && !value.contains([' ', '/', '.', '@']);
        let is_secret = has_word(&SECRET_WORDS)
            || upper.ends_with("TOKEN")
            || upper.ends_with("PASSWORD")
            || (is_in_file && looks_random);
        let secret = match password_in_url(value) {
            Some(password) => password,
            None if is_secret && !has_word(&HARMLESS_WORDS) && !value.starts_with(['/', '~', '$']) => value,
            None => return,
        };
        if secret.len() >= SHORTEST && !STOCK_VALUES.contains(&secret.to_lowercase().as_str()) {
            self.values.insert(secret.into(), format!("the value of {name} in {source}"));
        }
    }

    /// The user's own secrets first, and then anything shaped like one.
    pub fn find(&self, text: &[u8]) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (value, what) in &self.values {
            let hit =
                |start| Hit { what: what.clone(), span: start..start + value.len(), needle: value.as_bytes().into() };
            hits.extend(memmem::find_iter(text, value).map(hit));
        }
        hits.extend(formats::find(text));
        hits
    }

    pub fn mask(&self, text: &str) -> String {
        let mut spans: Vec<_> = self.find(text.as_bytes()).into_iter().map(|hit| hit.span).collect();
        spans.sort_by_key(|span| span.start);
        let mut masked = String::new();
        let mut copied = 0;
        for span in spans {
            if span.start >= copied {
                masked.extend([&text[copied..span.start], MASK]);
            }
            copied = copied.max(text.ceil_char_boundary(span.end));
        }
        masked + &text[copied..]
    }
}

fn password_in_url(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_secret_values_of_an_env_file_are_masked() {
        let mut secrets = Secrets::default();
        let file = "# TOKEN=commented-out\r\nexport API_KEY=\"hunter2 hunter2\" # mine\r\nDB=postgres://app:s3cr3t-pw@db/app\n\
            SIGNING = 9f8e7d6c5b4a39281706f5e4 # random\nHOST=db.internal.example\nDB_PASSWORD=postgres\nKEY_FILE=keys/app.pem\n";
        secrets.add_env_file(".env", file);
        secrets.add_variable("GH_TOKEN", "from-the-shell");
        secrets.add_variable("SESSION", "0123456789abcdef0123456789");
        assert_eq!(
            secrets.mask("hunter2 hunter2, s3cr3t-pw é 9f8e7d6c5b4a39281706f5e4from-the-shell"),
            "[secret], [secret] é [secret][secret]"
        );
        let harmless = "commented-out db.internal.example postgres keys/app.pem 0123456789abcdef0123456789";
        assert_eq!(secrets.mask(harmless), harmless);
    }

    #[test]
    fn a_key_is_masked_whole_and_a_known_token_once() {
        let mut secrets = Secrets::default();
        let token = format!("ghp_{}", "a1".repeat(18));
        secrets.add_variable("GH_TOKEN", &token);
        let line = "Ab3d".repeat(16);
        let text = format!("{token}\n-----BEGIN PRIVATE KEY-----\n{line}\n{line}\n-----END PRIVATE KEY-----");
        assert_eq!(secrets.mask(&text), "[secret]\n-----BEGIN PRIVATE KEY-----[secret]-----END PRIVATE KEY-----");
    }
}
