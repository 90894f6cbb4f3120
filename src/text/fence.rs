//! Follows Markdown code fences line by line, for the hook's hot path, where a full parse is not worth its cost.

#[derive(Default)]
pub struct Fences {
    open: Option<(char, usize)>,
}

impl Fences {
    /// Takes the next line, and says whether it is a fence or lies inside one.
    pub fn is_code(&mut self, line: &str) -> bool {
        let line = line.trim();
        let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'));
        let Some(mark) = mark else { return self.open.is_some() };
        let rest = line.trim_start_matches(mark);
        let length = line.len() - rest.len();
        match self.open {
            Some((open, needed)) if open == mark && length >= needed && rest.is_empty() => self.open = None,
            Some(_) => {}
            None if length >= 3 && !(mark == '`' && rest.contains('`')) => self.open = Some((mark, length)),
            None => return false,
        }
        true
    }
}
