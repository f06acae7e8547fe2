//! What the stories share: checking their sizes, and writing a case in each language in turn.

use std::ops::RangeInclusive;

use super::bank::{self, Bank};
use super::writer::StoryWriter;
use crate::generate::series::within;
use crate::{Case, DataPlan, Dataset, Error, Language};

const MAX_CASES: usize = 1_000;
pub(super) const MAX_TURNS: usize = 500;
/// Whoever speaks in a story with one user.
pub(super) const USER: &str = "ana";

/// A story's generator, with the meaning and the allowed range of each size.
pub(super) struct Outline {
    pub name: &'static str,
    pub tell: fn(&mut StoryWriter, &DataPlan) -> Result<(), Error>,
    pub facts: (&'static str, RangeInclusive<usize>),
    pub turns: (&'static str, RangeInclusive<usize>),
}

impl Outline {
    /// A case does not depend on how many are asked for.
    pub(super) fn generate(&self, plan: &DataPlan) -> Result<Dataset, Error> {
        self.check(plan)?;
        let (english, chinese) = (Bank::parse(bank::ENGLISH)?, Bank::parse(bank::CHINESE)?);
        let case = |index: usize| {
            let (bank, code) = match Language::of_case(plan.language, index) {
                Language::English => (&english, "en"),
                Language::Chinese => (&chinese, "zh"),
            };
            let id = format!("{}-{}-{code}", self.name, index + 1);
            let mut writer = StoryWriter::new(bank, &format!("{}/{id}", plan.seed));
            (self.tell)(&mut writer, plan)?;
            Ok(Case {
                id,
                steps: writer.steps,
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
            return Err(Error(format!("the {story} script takes no tool share")));
        }
        for (name, size, (meaning, range)) in [
            ("sessions", plan.sessions, &("stories", 1..=MAX_CASES)),
            ("facts", plan.facts, &self.facts),
            ("turns", plan.turns, &self.turns),
        ] {
            within(name, size, range.clone()).map_err(|error| {
                Error(format!(
                    "{error}: in the {story} script it counts the {meaning}"
                ))
            })?;
        }
        Ok(())
    }
}

/// The `index`th of `parts` nearly equal shares of `total`.
pub(super) fn share(total: usize, parts: usize, index: usize) -> usize {
    total * (index + 1) / parts - total * index / parts
}
