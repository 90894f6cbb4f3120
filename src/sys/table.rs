//! Tables, which can be kept within the terminal so that it does not break a row in the middle of a word.

use unicode_width::UnicodeWidthStr;

use super::terminal::{DIM, Styled};

/// With less room than this for the last column, another one is left out.
const LEAST_ROOM: usize = 24;

/// `None` if the output goes to a pipe or a file, where no row is too long.
pub fn screen_width() -> Option<usize> {
    terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into())
}

/// Lines up cells in columns under a dim heading. A column with no text in any row is left out.
pub fn table(headings: &[&str], rows: &[Vec<Styled>]) -> Styled {
    let heading: Vec<_> = headings.iter().map(|heading| Styled::new(DIM, heading)).collect();
    let width = |row: &Vec<Styled>, column: usize| row.get(column).map_or(0, |cell| cell.plain().width());
    let columns: Vec<_> = (0..headings.len())
        .filter_map(|column| {
            let widest = rows.iter().map(|row| width(row, column)).max().filter(|&widest| widest > 0)?;
            Some((column, widest.max(width(&heading, column))))
        })
        .collect();
    let mut text = Styled::default();
    for row in std::iter::once(&heading).chain(rows) {
        let mut line = String::new();
        for &(column, widest) in &columns {
            let cell = row.get(column).map_or("", |cell| &cell.0);
            line.extend([cell, &" ".repeat(widest - width(row, column) + 2)]);
        }
        text.push_line(Styled(line.trim_end().into()));
    }
    text
}

/// Like [`table`], but shortens the last column to fit `width`, leaving out `dispensable` ones if need be.
pub fn fitted(headings: &[&str], mut rows: Vec<Vec<Styled>>, dispensable: &[&str], width: Option<usize>) -> Styled {
    let Some(width) = width else { return table(headings, &rows) };
    let last = headings.len() - 1;
    let wanted = rows.iter().map(|row| row[last].plain().width()).max().unwrap_or(0).min(LEAST_ROOM);
    let room = |rows: &[Vec<Styled>]| {
        let text = table(headings, rows).plain();
        width.saturating_sub(text.lines().next().and_then(|line| line.rfind(headings[last])).unwrap_or(0))
    };
    for column in dispensable.iter().filter_map(|name| headings.iter().position(|heading| heading == name)) {
        if room(&rows) >= wanted {
            break;
        }
        for row in &mut rows {
            row[column] = Styled::default();
        }
    }
    let room = room(&rows);
    for row in &mut rows {
        row[last] = shortened(&row[last].plain(), room).into();
    }
    table(headings, &rows)
}

/// Cut after a word, unless the first is too long already.
fn shortened(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.into();
    }
    let fitting = |&(end, _): &(usize, char)| text[..end].width() < room;
    let ends = || text.char_indices().rev().filter(fitting);
    let end = ends().find(|&(_, next)| next == ' ').or_else(|| ends().next()).map_or(0, |(end, _)| end);
    format!("{}…", &text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_row_is_wider_than_the_screen() {
        let words = "Add a users table and its first migration";
        let cases = [
            (words, None, "1  git 0123456789ab  Add a users table and its first migration"),
            (words, Some(62), "1  git 0123456789ab  Add a users table and its first migration"),
            (words, Some(50), "1  git 0123456789ab  Add a users table and its…"),
            (words, Some(40), "1  Add a users table and its first…"),
            ("Short", Some(26), "1  git 0123456789ab  Short"),
            ("表を追加して移行する", Some(12), "1  表を追加…"),
        ];
        for (task, width, expected) in cases {
            let rows = vec![vec!["1".into(), "git 0123456789ab".into(), task.into()]];
            let text = fitted(&["#", "CHANGE", "TASK"], rows, &["CHANGE"], width).plain();
            assert_eq!(text.lines().nth(1), Some(expected));
        }
    }
}
