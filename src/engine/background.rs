//! Tells a background command that is meant to run for ever from one that will end.

const SERVER_WORDS: [&str; 12] = [
    "dev",
    "serve",
    "server",
    "start",
    "preview",
    "watch",
    "--watch",
    "runserver",
    "http.server",
    "uvicorn",
    "gunicorn",
    "nodemon",
];

/// A command that also runs something else, such as `npm run dev & npx playwright test`, is judged by its last part.
pub fn looks_like_server(command: &str) -> bool {
    let command = command.replace(">&", ">").replace("&>", ">");
    let last = command.rsplit(['&', ';', '\n']).find(|part| !part.trim().is_empty()).unwrap_or_default();
    let words: Vec<_> = last.split_whitespace().collect();
    // `gh run watch` ends with the run.
    if words.first() == Some(&"gh") {
        return false;
    }
    let is_test = words.iter().any(|word| word.ends_with("test") || matches!(*word, "build" | "install"));
    words.contains(&"--watch")
        || words.starts_with(&["tail", "-f"])
        || (!is_test && words.iter().any(|word| SERVER_WORDS.contains(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn servers_and_watchers_are_told_from_jobs() {
        for server in ["cd web && npm run dev", "python3 -m http.server 8000", "tsc --watch", "tail -f app.log"] {
            assert!(looks_like_server(server), "{server}");
        }
        for job in ["cargo test server", "npm run build", "gh pr checks --watch", "gh run watch", "sleep 60"] {
            assert!(!looks_like_server(job), "{job}");
        }
    }
}
