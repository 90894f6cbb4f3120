//! The small notations in a plan: ids, phases and statuses.

use std::ops::Range;

use super::Status;

const EMPHASIS: [char; 3] = ['*', '_', '`'];
const MOST_SUFFIX_LETTERS: usize = 3;
const MOST_CODE_LETTERS: usize = 6;

pub fn plain(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || EMPHASIS.contains(&c))
}

pub fn after<'a>(word: &str, text: &'a str) -> Option<&'a str> {
    text.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word)).map(|(_, rest)| rest)
}

/// Like `2`, `2.1` or `2.1a`.
pub fn is_number(text: &str) -> bool {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    text.len() - digits.len() <= MOST_SUFFIX_LETTERS
        && digits.split('.').all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The step that a sub-step supersedes: `2.1` for `2.1a`.
pub fn superseded_by(number: &str) -> Option<&str> {
    if is_number(number) { number.strip_suffix(|c: char| c.is_ascii_alphabetic()) } else { None }
}

/// What a cell in the `#` column calls its step.
pub fn number_in_cell(cell: &str) -> Option<&str> {
    let cell = plain(cell);
    Some(after("step ", cell).unwrap_or(cell).trim_matches(['#', '.', '-', '~'])).filter(|number| !number.is_empty())
}

/// Splits `2.1 Title` or `Step 2: Title`. The 3 in `3 retries` is no number.
pub fn numbered(text: &str) -> Option<(&str, &str)> {
    // Kiro puts a star after the box of a task that is optional.
    let text = text.trim_start_matches(EMPHASIS).trim_start();
    let labelled = after("step ", text);
    let (word, title) = labelled.unwrap_or(text).split_once(char::is_whitespace)?;
    let word = word.trim_end_matches(EMPHASIS);
    let number = word.trim_end_matches(['.', ':', ')', '*']);
    let is_clear = labelled.is_some() || number.len() < word.len() || number.contains('.') || is_lettered(number);
    (is_clear && is_number(number)).then(|| (number, title.trim_start()))
}

/// `2a` is a sub-step, but `2FA`, `3D` and `1st` are words.
fn is_lettered(word: &str) -> bool {
    word.strip_suffix(|c: char| matches!(c, 'a'..='j')).is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit()))
}

/// The 2 in `Phase 2: Build`.
pub fn phase_number(heading: &str) -> Option<&str> {
    let rest = after("phase", heading.trim_start_matches(|c: char| !c.is_alphabetic()))?.trim_start();
    let number = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next()?.trim_end_matches('.');
    is_number(number).then_some(number)
}

/// Like `T007`, `US-001` or `T012a`.
pub fn is_code(word: &str) -> bool {
    let rest = word.trim_start_matches(|c: char| c.is_ascii_uppercase());
    (1..=MOST_CODE_LETTERS).contains(&(word.len() - rest.len())) && is_number(rest.strip_prefix('-').unwrap_or(rest))
}

/// Splits `T007 Title` or `US-001: Title`. `S3 bucket` and `UTF-8 names` have no id.
pub fn coded(text: &str) -> Option<(&str, &str)> {
    let (word, title) = text.trim_start_matches(['*', '`', '[']).split_once(char::is_whitespace)?;
    let code = word.trim_end_matches(['*', '`', ']', ':', '.']);
    let number = code.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let is_clear = (code.len() - number.len() == 1 && code.starts_with('T'))
        || number.trim_start_matches('-').starts_with('0')
        || (number.starts_with('-') && word.contains(':'));
    (is_clear && is_code(code)).then(|| (code, title.trim_start_matches([' ', '-', '–', '—'])))
}

/// `Title` for `Title (deps: 1.1, 1.2)`. Keys are made from this, so what it cuts must never change.
pub fn without_needs(text: &str) -> &str {
    let labels = ["deps:", "depends on:", "depends on ", "depends:", "dependencies:"];
    let title = text.match_indices('(').find_map(|(open, _)| {
        let needs = labels.iter().find_map(|label| after(label, &text[open + 1..]))?.trim_start();
        let is_list = needs.starts_with(|c: char| c.is_ascii_digit() || c == '!' || c == '-')
            || ["phase ", "step ", "none"].iter().any(|word| after(word, needs).is_some());
        is_list.then(|| text[..open].trim_end())
    });
    title.unwrap_or(text)
}

/// Where a heading starts or ends with an icon, or ends in a word like `(done)`.
pub fn status_in_heading(heading: &str) -> Option<(Range<usize>, Status)> {
    let icon = ["✅", "❌", "⏭️", "⏭", "[x]"].iter().find_map(|icon| Some((heading.find(icon)?, *icon)));
    // The icon in `Show ✅ beside each name` is a part of the title.
    let icon = icon.filter(|&(start, icon)| {
        let rest = &heading[start + icon.len()..];
        heading[..start].trim_matches(['#', '*', ' ']).is_empty() || status_in_cell(rest).is_some()
    });
    let word = || {
        let words = ["(done)", "[done]", "(complete)", "[complete]", "(completed)", "[completed]"];
        let start = heading.rfind(['(', '['])?;
        words.iter().any(|word| word.eq_ignore_ascii_case(&heading[start..])).then(|| (start, &heading[start..]))
    };
    let (start, written) = icon.or_else(word)?;
    Some((start..start + written.len(), Status::named(written.trim_matches(['(', ')', '[', ']']))?))
}

pub fn without_icons(heading: &str) -> String {
    let Some((found, _)) = status_in_heading(heading) else { return heading.into() };
    [heading[..found.start].trim_end(), &heading[found.end..]].concat()
}

/// A task's text without what changes when it is ticked: its boxes, its `Status:` line and the icon in its heading.
pub fn unticked(text: &str) -> String {
    let bare = |line: &str| {
        if line.starts_with('#') {
            return without_icons(line);
        }
        if let Some(value) = super::wording::status_field(line) {
            return line[..line.len() - value.len()].into();
        }
        let parts = line.split_once('[').and_then(|(marker, rest)| Some((marker, rest.split_once(']')?)));
        match parts {
            Some((marker, (inside, rest)))
                if !marker.contains(char::is_alphabetic) && Status::named(inside).is_some() =>
            {
                format!("{marker}[ ]{rest}")
            }
            _ => line.into(),
        }
    };
    text.lines().map(bare).collect::<Vec<_>>().join("\n")
}

/// Reads a cell that holds an icon, a word or both. Also gives its length without any remark, as in `Done (see #7)`.
pub fn status_in_cell(cell: &str) -> Option<(Status, usize)> {
    let remark = cell.find(['(', ',', ';']).into_iter().chain(cell.find(" - ")).min();
    let cell = cell[..remark.unwrap_or(cell.len())].trim_end();
    let bare = plain(cell).trim_matches(['[', ']']);
    let word = bare.trim_matches(|c: char| !c.is_ascii_alphabetic());
    let icon = bare.chars().find(|c| !c.is_ascii() && !c.is_whitespace() && !c.is_alphabetic());
    let by_icon = icon.and_then(|icon| Status::named(icon.encode_utf8(&mut [0; 4])));
    let by_word = Some(word).filter(|word| !word.is_empty()).and_then(Status::named);
    let status = match (by_icon, by_word) {
        (Some(icon), Some(word)) if (icon == Status::Complete) != (word == Status::Complete) => return None,
        (Some(status), _) | (None, Some(status)) => status,
        (None, None) if matches!(bare.trim(), "" | "-" | "–" | "—") => Status::Pending,
        (None, None) => return None,
    };
    Some((status, cell.len()))
}
