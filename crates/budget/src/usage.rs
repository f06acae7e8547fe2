//! The tokens of one call by how they are billed, and their cost.

use serde::{Deserialize, Serialize};

use crate::prices::Price;

/// A write to a cache that lasts an hour costs this multiple of the input price.
const HOUR_WRITE: f64 = 2.0;

/// The tokens of one call. No token is in two fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct BilledTokens {
    /// Of the prompt, neither read from a cache nor written to one.
    pub input: u32,
    /// Read from the prompt cache.
    pub cache_read: u32,
    /// Written to it.
    pub cache_write: u32,
    /// Written to it for an hour.
    pub cache_write_hour: u32,
    /// The reply, reasoning included.
    pub output: u32,
}

impl BilledTokens {
    /// The whole prompt.
    pub fn prompt(&self) -> u64 {
        let cached = [self.cache_read, self.cache_write, self.cache_write_hour];
        u64::from(self.input) + cached.into_iter().map(u64::from).sum::<u64>()
    }

    /// The prompt and the reply.
    pub fn total(&self) -> u64 {
        self.prompt() + u64::from(self.output)
    }

    /// What the call costs, in US dollars.
    pub fn dollars(&self, price: &Price) -> f64 {
        let price = price.for_prompt(usize::try_from(self.prompt()).unwrap_or(usize::MAX));
        let input = f64::from(self.input)
            + f64::from(self.cache_read) * price.cache_read
            + f64::from(self.cache_write) * price.cache_write
            + f64::from(self.cache_write_hour) * HOUR_WRITE;
        (input * price.input + f64::from(self.output) * price.output) / 1e6
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Prices;

    #[test]
    fn each_kind_of_token_has_its_own_price() {
        let price = Prices::built_in().unwrap().of("claude-sonnet-4-5").unwrap();
        let tokens = BilledTokens {
            input: 1_000,
            cache_read: 100_000,
            cache_write: 4_000,
            cache_write_hour: 500,
            output: 200,
        };
        assert_eq!((tokens.prompt(), tokens.total()), (105_500, 105_700));
        // 0.003 + 0.03 + 0.015 + 0.003 + 0.003
        assert!((tokens.dollars(&price) - 0.054).abs() < 1e-12);
    }
}
