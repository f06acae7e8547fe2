//! Seeded scripts that run over several conversations, users or weeks.

mod bank;
pub(crate) mod checkpoints;
pub(crate) mod decay;
pub(crate) mod isolation;
pub(crate) mod lifecycle;
pub(crate) mod memory;
pub(crate) mod recall;
mod teller;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use self::bank::Bank;
use self::teller::Teller;
use super::series::within;
use super::{Case, Dataset};
use crate::Error;
use crate::experiment::{DataPlan, Tongue};

const MOST_CASES: usize = 1_000;
const MOST_TURNS: usize = 500;
/// Whoever speaks in a story with one user.
const USER: &str = "ana";

/// One story's way to be told, and what its sizes mean and may be.
struct Outline {
    name: &'static str,
    tell: fn(&mut Teller, &DataPlan) -> Result<(), Error>,
    facts: (&'static str, RangeInclusive<usize>),
    turns: (&'static str, RangeInclusive<usize>),
}

impl Outline {
    /// A case does not depend on how many are asked for.
    fn generate(&self, plan: &DataPlan) -> Result<Dataset, Error> {
        self.check(plan)?;
        let (english, chinese) = (Bank::parse(bank::ENGLISH)?, Bank::parse(bank::CHINESE)?);
        let case = |index: usize| {
            let (bank, code) = match plan.tongue(index) {
                Tongue::English => (&english, "en"),
                Tongue::Chinese => (&chinese, "zh"),
            };
            let id = format!("{}-{}-{code}", self.name, index + 1);
            let mut teller = Teller::new(bank, &format!("{}/{id}", plan.seed));
            (self.tell)(&mut teller, plan)?;
            Ok(Case {
                id,
                steps: teller.steps,
                ..Case::default()
            })
        };
        Ok(Dataset {
            name: format!("generated {} stories", self.name),
            cases: (0..plan.sessions).map(case).collect::<Result<_, Error>>()?,
            notes: Vec::new(),
        })
    }

    fn check(&self, plan: &DataPlan) -> Result<(), Error> {
        let story = self.name;
        if plan.tool_share.is_some() {
            return Err(Error::Data(format!(
                "the {story} script takes no tool share"
            )));
        }
        for (name, size, (meaning, range)) in [
            ("sessions", plan.sessions, &("stories", 1..=MOST_CASES)),
            ("facts", plan.facts, &self.facts),
            ("turns", plan.turns, &self.turns),
        ] {
            within(name, size, range.clone()).map_err(|error| {
                Error::Data(format!(
                    "{error}: in the {story} script it counts the {meaning}"
                ))
            })?;
        }
        Ok(())
    }
}

/// The `index`th of `parts` nearly equal shares of `total`.
fn share(total: usize, parts: usize, index: usize) -> usize {
    total * (index + 1) / parts - total * index / parts
}
