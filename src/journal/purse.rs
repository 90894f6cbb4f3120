//! A run's money, shared out among calls that are under way at the same time.

use crate::engine::tokens::Tokens;

/// A call reports its cost only when it ends, so each is given a share that no other can also spend.
#[derive(Debug, Default)]
pub struct Purse {
    pub spent: f64,
    pub tokens: Tokens,
    /// The shares of the calls that are under way.
    shares: Vec<f64>,
}

impl Purse {
    /// A share of what is `left` for one of at most `calls` calls. `None` while the others hold all that is left.
    pub fn take_share(&mut self, left: f64, calls: u8) -> Option<f64> {
        let free = left - self.shares.iter().sum::<f64>();
        let takers = calls.saturating_sub(u8::try_from(self.shares.len()).unwrap_or(u8::MAX)).max(1);
        let share = free / f64::from(takers);
        if share <= 0.0 {
            return None;
        }
        self.shares.push(share);
        Some(share)
    }

    pub fn give_back(&mut self, share: f64) {
        if let Some(place) = self.shares.iter().position(|held| held.to_bits() == share.to_bits()) {
            self.shares.swap_remove(place);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_never_add_up_to_more_than_is_left() {
        let mut purse = Purse::default();
        assert_eq!([purse.take_share(8.0, 2), purse.take_share(8.0, 2)], [Some(4.0); 2]);
        purse.give_back(4.0);
        assert_eq!(purse.take_share(7.0, 2), Some(3.0));
        purse.give_back(3.0);
        assert_eq!(purse.take_share(4.0, 2), None);
    }
}
