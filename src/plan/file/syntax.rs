//! The small notations in a plan: step numbers, phases, dependencies and status cells.

use super::{Key, Status};

const EMPHASIS: [char; 3] = ['*', '_', '`'];
const MOST_SUFFIX_LETTERS: usize = 3;

pub fn plain(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || EMPHASIS.contains(&c))
}

fn after<'a>(word: &str, text: &'a str) -> Option<&'a str> {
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
    let text = text.trim_start_matches(EMPHASIS);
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

/// What follows `**Phase Deps**:`.
pub fn phase_needs(line: &str) -> Option<&str> {
    let rest = after("phase dep", line.trim_start_matches(EMPHASIS))?;
    Some(rest.split_once(':')?.1.trim_start_matches(EMPHASIS))
}

/// Splits `Title (deps: 1.1, 1.2)`.
pub fn title_and_needs(text: &str) -> (&str, &str) {
    let labels = ["deps:", "depends on:", "depends on ", "depends:", "dependencies:"];
    let split = text.match_indices('(').find_map(|(open, _)| {
        let needs = labels.iter().find_map(|label| after(label, &text[open + 1..]))?.trim_start();
        let is_list = needs.starts_with(|c: char| c.is_ascii_digit() || c == '!' || c == '-')
            || ["phase ", "step ", "none"].iter().any(|word| after(word, needs).is_some());
        is_list.then(|| (text[..open].trim_end(), needs.split(')').next().unwrap_or(needs)))
    });
    split.unwrap_or((text, ""))
}

/// Each dependency in a list, as written and as a key. Bare numbers are phases if `of_phases`, or after `phase`.
pub fn needs(list: &str, mut of_phases: bool) -> impl Iterator<Item = (&str, Key)> {
    let list = list.split_once('(').map_or(list, |(before_remark, _)| before_remark);
    list.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '&' | '+')).filter_map(move |written| {
        let bare = plain(written);
        let is_filler = ["", "-", "--", "–", "—", "none", "n/a", "and", "step", "steps"]
            .iter()
            .any(|filler| filler.eq_ignore_ascii_case(bare));
        // `!2.3` means "not at the same time", which one step an iteration never is.
        if is_filler || bare.starts_with('!') {
            return None;
        }
        let phase = after("phases", bare).or_else(|| after("phase", bare));
        of_phases |= phase.is_some();
        let number = Some(phase.unwrap_or(bare).trim_matches(['#', '.', '\\'])).filter(|number| !number.is_empty())?;
        let is_phase = written.contains(".*") || written.contains(".\\*") || phase.is_some();
        let key = if is_phase || (of_phases && !number.contains('.')) { Key::of_phase } else { Key::of_number };
        Some((written, key(number)))
    })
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
