//! Drops from a failure what takes more than one line to recognise: Python's library frames, and the rows of a table
//! of parameters, of which all but one have nothing to do with this failure.

/// For each line, whether to keep it.
pub fn worth_showing(lines: &[&str]) -> Vec<bool> {
    let mut keep = vec![true; lines.len()];
    // pytest names a long frame's file only after its source.
    let mut frame_start = 1;
    let mut in_library_frame = false;
    let mut in_parameters = false;
    for (at, whole) in lines.iter().enumerate() {
        let line = whole.trim_start();
        in_library_frame &= whole.starts_with("    ");
        in_parameters |= line.starts_with("@pytest.mark.parametrize");
        in_parameters &= whole.starts_with("    ") && !line.starts_with("def ") && !line.starts_with("async def ");
        if let Some((file, rest)) = pytest_place(whole) {
            if is_library(file) && rest.starts_with("in ") {
                in_library_frame = true;
            } else if is_library(file) {
                for earlier in frame_start..=at {
                    keep[earlier] &= lines[earlier].starts_with("E ");
                }
            }
            frame_start = at + 1;
        } else if line.starts_with("File \"") && is_library(line) {
            in_library_frame = true;
        } else if whole.starts_with("_ _ _") {
            keep[at] = false;
            frame_start = at + 1;
        }
        let is_pointed_at = lines.get(at + 1).is_some_and(|next| next.trim_start().starts_with('|'));
        if in_library_frame || in_parameters || is_decoration(line) || (is_quoted_row(line) && !is_pointed_at) {
            keep[at] = false;
        }
    }
    keep
}

/// The two sides of `a.py:3: in load`, `a.py:3: KeyError` or `a.py:3:`.
fn pytest_place(line: &str) -> Option<(&str, &str)> {
    let (file, rest) =
        line.split_once(".py:").or_else(|| line.split_once(">:").filter(|_| line.starts_with("<frozen ")))?;
    let (number, rest) = rest.split_once(':')?;
    let rest = rest.trim();
    let is_place = number.parse::<u32>().is_ok() && (rest.starts_with("in ") || !rest.contains(' '));
    (is_place && !line.starts_with(' ') && !line.starts_with("E ")).then_some((file, rest))
}

fn is_library(path: &str) -> bool {
    ["site-packages", "dist-packages", "lib/python3", "\\Lib\\", "<frozen "].iter().any(|part| path.contains(part))
}

/// Python's underlining, and unittest's rule.
fn is_decoration(line: &str) -> bool {
    (line.contains("^^") && line.bytes().all(|byte| b"^~".contains(&byte)))
        || (line.len() == 70 && line.bytes().all(|byte| byte == b'-'))
}

/// `9|   [1, 1],` in the source that jest and vitest quote.
fn is_quoted_row(line: &str) -> bool {
    let Some((number, source)) = line.split_once('|') else { return false };
    let source = source.trim();
    number.trim_end().parse::<u32>().is_ok()
        && source.starts_with(['[', '{'])
        && source.trim_end_matches(',').ends_with([']', '}'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_frames_of_pythons_own_importer_are_dropped() {
        let lines =
            ["<frozen importlib._bootstrap>:1204: in _gcd_import", "    ???", "E   SyntaxError: invalid syntax"];
        assert_eq!(worth_showing(&lines), [false, false, true]);
    }
}
