//! `--only 3,5-7`.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

/// Numbers as `--dry-run` shows them. The default selects every task.
#[derive(Clone, Debug, Default)]
pub struct Only(Vec<RangeInclusive<usize>>);

impl Only {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let range = |part: &str| {
            let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
            let range = first.trim().parse().ok()?..=last.trim().parse().ok()?;
            (*range.start() > 0 && !range.is_empty()).then_some(range)
        };
        let ranges = text.split(',').map(range).collect::<Option<_>>();
        ranges.map(Self).ok_or("give the numbers that --dry-run shows, as in 3,5-7")
    }

    pub fn require_within(&self, count: usize) -> Result<()> {
        let last = self.0.iter().map(|range| *range.end()).max().unwrap_or(0);
        ensure!(last <= count, "there is no task {last}; they are numbered from 1 to {count}");
        Ok(())
    }

    pub fn selects(&self, index: usize) -> bool {
        self.0.is_empty() || self.0.iter().any(|range| range.contains(&(index + 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_ranges_are_read_and_anything_else_is_refused() {
        let only = Only::parse("3, 5-7").unwrap();
        assert_eq!((0..9).filter(|&index| only.selects(index)).collect::<Vec<_>>(), [2, 4, 5, 6]);
        assert!(only.require_within(7).is_ok() && only.require_within(6).is_err());
        for text in ["", "0", "7-5", "3,", "T003", "1.2", "-3", "3-"] {
            assert!(Only::parse(text).is_err(), "{text}");
        }
    }
}
