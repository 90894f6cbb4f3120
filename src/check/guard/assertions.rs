//! Tells a test helper that lives outside the test folders by what is in it.

const STARTS: [&str; 6] = ["assert", "self.assert", "expect(", "t.Error", "t.Fatal", "require."];

fn assertions(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| STARTS.iter().any(|start| line.starts_with(start)))
}

/// Whether `old` asserted more often than it returned a value, and has lost an assertion.
pub fn is_weakened_helper(old: &str, new: &str) -> bool {
    let returns = old.lines().filter(|line| line.trim_start().starts_with("return ")).count();
    assertions(old).count() > returns && assertions(old).any(|line| !assertions(new).any(|kept| kept == line))
}
