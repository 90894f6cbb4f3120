//! The lines on which runners name a test that failed.

/// The name is the same from run to run: it has no timing, position or message.
pub fn name_in(whole: &str) -> Option<&str> {
    let line = whole.trim_ascii_start();
    let is_indented = line.len() < whole.len();
    let (first, rest) = line.split_once(' ')?;
    let name = match first {
        // nextest indents what each test's own process prints.
        "test" if !is_indented => rest.strip_suffix(" ... FAILED")?,
        "FAIL" | "SIGSEGV" | "SIGABRT" | "TIMEOUT" if rest.starts_with('[') => {
            let name = rest.split_once("] ")?.1;
            if name.starts_with('(') { name.split_once(") ")?.1 } else { name }
        }
        // vitest
        "FAIL" if rest.starts_with(' ') && rest.contains(" > ") => rest,
        // pytest
        "FAILED" | "ERROR" if before(rest, " ").contains(".py") => before(rest, " - "),
        // unittest
        "FAIL:" | "ERROR:" if rest.starts_with("test") && rest.ends_with(')') => rest,
        // jest
        "●" if !["Console", "Test suite failed to run"].contains(&rest) => rest,
        // go
        "---" => before(rest.strip_prefix("FAIL: ")?, " ("),
        // node's TAP and spec
        "not" if !rest.contains(" # TODO") => rest.strip_prefix("ok ")?.split_once(" - ")?.1,
        "✖" if rest.ends_with("ms)") => rest.rsplit_once(" (")?.0,
        // surefire; the line for a whole class has counts
        "[ERROR]" if rest.contains(" <<< ") && !rest.starts_with("Tests run:") => {
            before(rest, " Time elapsed").trim_end_matches([' ', '-'])
        }
        // dotnet
        "Failed" if is_indented && rest.ends_with("s]") => rest.rsplit_once(" [")?.0,
        _ => return None,
    };
    Some(name.trim())
}

fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(start, _)| start)
}

/// mocha lists each failure after its counts: `1) suite`, a line for each inner suite, and `test:`.
#[derive(Default)]
pub struct Mocha {
    is_listing: bool,
    name: Option<String>,
}

impl Mocha {
    /// Gives a name once it is whole.
    pub fn read(&mut self, line: &str) -> Option<String> {
        const LONGEST_BYTES: usize = 1_000;
        let line = line.trim_ascii_start();
        if !self.is_listing {
            self.is_listing = line.strip_suffix(" failing").is_some_and(|count| count.parse::<u32>().is_ok());
            return None;
        }
        let name = match line.split_once(") ") {
            Some((number, suite)) if number.parse::<u32>().is_ok() => suite.to_owned(),
            _ => format!("{} {line}", self.name.take()?),
        };
        if let Some(whole) = name.strip_suffix(':') {
            return Some(whole.into());
        }
        if !line.is_empty() && name.len() < LONGEST_BYTES {
            self.name = Some(name);
        }
        None
    }
}
