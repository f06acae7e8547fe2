//! The price table.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

const BUILT_IN: &str = include_str!("../data/prices.toml");

/// Prices by model. Parses from TOML such as that of `data/prices.toml` in this crate.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    default: Option<String>,
    #[serde(default)]
    exact_versions: bool,
    models: BTreeMap<String, Price>,
}

/// What one model's tokens cost, and how its prompt cache works.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    #[serde(skip_deserializing)]
    name: String,
    pub(crate) input: f64,
    pub(crate) output: f64,
    pub(crate) cache_read: f64,
    #[serde(default = "no_surcharge")]
    pub(crate) cache_write: f64,
    #[serde(default = "usual_min_cached")]
    pub(crate) least_cached: usize,
    #[serde(default)]
    cache_step: usize,
    #[serde(default)]
    pub(crate) whole_messages: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    long_prompt: Option<LongPrompt>,
}

/// The multiples of the usual prices that a whole call pays once its prompt is `above` a size.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongPrompt {
    above: usize,
    input: f64,
    output: f64,
}

/// Whether the rest of a model's name goes on with its version, as against a date.
fn opens_with_version(rest: &str) -> bool {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    match rest.strip_prefix('-') {
        Some(number) => (1..=2).contains(&digits(number)),
        None => digits(rest) > 0,
    }
}

fn no_surcharge() -> f64 {
    1.0
}

fn usual_min_cached() -> usize {
    1024
}

impl Prices {
    /// The table that comes with ctxmem.
    pub fn built_in() -> Result<Self, Error> {
        BUILT_IN.parse()
    }

    /// The entry with the longest name that occurs in `model`.
    pub fn of(&self, model: &str) -> Result<Price, Error> {
        let plain = |name: &str| name.to_lowercase().replace(['.', '_'], "-");
        let wanted = plain(model);
        let held = |(name, _): &(&String, &Price)| {
            let found = wanted.split_once(&plain(name));
            found.is_some_and(|(_, rest)| !(self.exact_versions && opens_with_version(rest)))
        };
        let best = self.models.iter().filter(held);
        let (name, price) = best.max_by_key(|(name, _)| name.len()).ok_or_else(|| {
            let names = Vec::from_iter(self.models.keys().map(String::as_str)).join(", ");
            Error::UnknownPrice {
                model: model.to_owned(),
                names,
            }
        })?;
        let name = name.clone();
        Ok(Price { name, ..*price })
    }

    /// The entry for `model`, or the table's default if there is none.
    pub fn of_or_default(&self, model: Option<&str>) -> Result<Price, Error> {
        if let Some(Ok(price)) = model.map(|model| self.of(model)) {
            return Ok(price);
        }
        let fallback = self.default.as_ref().or(self.models.keys().next());
        self.of(fallback.map_or("", String::as_str))
    }
}

impl FromStr for Prices {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refusal = Error::PriceTable;
        let prices: Self = toml::from_str(text).map_err(|error| refusal(error.to_string()))?;
        for (name, price) in &prices.models {
            let amounts = [
                price.input,
                price.output,
                price.cache_read,
                price.cache_write,
                price.long_prompt.map_or(1.0, |long| long.input),
                price.long_prompt.map_or(1.0, |long| long.output),
            ];
            if !amounts.iter().all(|amount| (0.0..1e6).contains(amount)) {
                return Err(refusal(format!(
                    "`{name}` needs amounts from 0 to a million"
                )));
            }
        }
        match &prices.default {
            _ if prices.models.is_empty() => Err(refusal("it has no models".into())),
            Some(name) if !prices.models.contains_key(name) => Err(refusal(format!(
                "the default `{name}` is not among its models"
            ))),
            _ => Ok(prices),
        }
    }
}

impl Price {
    /// The entry's name in its table.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The rates for one call whose prompt has this many tokens, cached ones included.
    #[must_use]
    pub fn for_prompt(&self, tokens: usize) -> Self {
        let mut price = self.clone();
        if let Some(long) = price.long_prompt.take_if(|long| tokens > long.above) {
            price.input *= long.input;
            price.output *= long.output;
        }
        price
    }

    /// How much of a repeated prefix the cache serves.
    pub(crate) fn served(&self, prefix: usize) -> usize {
        let beyond = prefix.checked_sub(self.least_cached);
        beyond.map_or(0, |beyond| prefix - beyond % self.cache_step.max(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_wins_and_an_unknown_model_gets_the_default() {
        let prices = Prices::built_in().unwrap();
        let name = |model| prices.of_or_default(Some(model)).unwrap().name;
        assert_eq!(name("openai/GPT-4o-mini-2024-07-18"), "gpt-4o-mini");
        assert_eq!(name("claude-sonnet-4.5"), "claude-sonnet-4-5");
        assert_eq!(name("qwen3:8b"), "gpt-5");
        assert!(prices.of("qwen3:8b").is_err());
    }

    #[test]
    fn a_version_gets_its_own_price_or_none() {
        let prices = Prices::built_in().unwrap();
        let rates = |model| {
            prices
                .of(model)
                .ok()
                .map(|price| (price.input, price.output))
        };
        for (model, expected) in [
            ("claude-opus-5", Some((5.0, 25.0))),
            ("claude-opus-5-6[1m]", Some((4.0, 20.0))),
            ("us.anthropic.claude-opus-4-6-v1", Some((5.0, 25.0))),
            ("claude-haiku-4-5-20251001", Some((1.0, 5.0))),
            ("gpt-5-2025-08-07", Some((1.25, 10.0))),
            ("gpt-5.3-codex", Some((1.75, 14.0))),
            ("gpt-5.6-sol", Some((5.0, 30.0))),
            ("gpt-6.2-sol", Some((2.0, 10.0))),
            ("claude-opus-5-7", None),
            ("gpt-5.9", None),
        ] {
            assert_eq!(rates(model), expected, "{model}");
        }
        let own = "models.gpt-5 = { input = 1, output = 2, cache_read = 1 }";
        assert!(own.parse::<Prices>().unwrap().of("gpt-5.9").is_ok());
    }

    #[test]
    fn a_long_prompt_is_dearer() {
        let price = Prices::built_in().unwrap().of("gpt-6.2-sol").unwrap();
        let rates = [272_000, 272_001].map(|tokens| price.for_prompt(tokens));
        assert_eq!(
            rates.map(|price| (price.input, price.output)),
            [(2.0, 10.0), (4.0, 15.0)]
        );
    }

    #[test]
    fn a_bad_table_names_the_cause() {
        for (table, cause) in [
            ("[models]", "no models"),
            ("models.a = { input = 1, output = 2 }", "cache_read"),
            (
                "models.a = { input = -1, output = 2, cache_read = 1 }",
                "`a` needs",
            ),
            (
                "models.a = { input = nan, output = 2, cache_read = 1 }",
                "`a` needs",
            ),
            (
                "default = 'b'\nmodels.a = { input = 1, output = 2, cache_read = 1 }",
                "`b`",
            ),
        ] {
            let error = table.parse::<Prices>().unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
