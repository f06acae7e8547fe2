//! What the generators share: cases in each language by turns, and their sizes.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;

use super::generate::chance::Chance;
use super::generate::template::{Scope, Slots, expand};
use super::{Case, Dataset};
use crate::Error;
use crate::experiment::{DataPlan, Tongue};

const MOST_CASES: usize = 500;
const DRAWS: usize = 1_000;

/// The cases that `write` makes from the English and the Chinese bank. None depends on how many
/// are asked for.
pub(super) fn series<Bank: DeserializeOwned>(
    name: &str,
    plan: &DataPlan,
    banks: [&str; 2],
    write: impl Fn(&Bank, Chance) -> Result<Case, Error>,
) -> Result<Dataset, Error> {
    within("sessions", plan.sessions, 1..=MOST_CASES)?;
    if plan.tool_share.is_some() {
        let cause = format!("the script `{name}` takes no tool share: it is all tool work");
        return Err(Error::Data(cause));
    }
    let read = |bank| {
        toml::from_str::<Bank>(bank)
            .map_err(|error| Error::Data(format!("the text bank of `{name}`: {error}")))
    };
    let banks = [("en", read(banks[0])?), ("zh", read(banks[1])?)];
    let case = |index: usize| {
        let (code, bank) = &banks[usize::from(plan.tongue(index) == Tongue::Chinese)];
        let id = format!("{code}-{}", index + 1);
        let case = write(bank, Chance::new(&format!("{name} {} {id}", plan.seed)))?;
        Ok(Case { id, ..case })
    };
    Ok(Dataset {
        name: name.into(),
        cases: (0..plan.sessions).map(case).collect::<Result<_, Error>>()?,
        notes: Vec::new(),
    })
}

pub(super) fn within(what: &str, size: usize, range: RangeInclusive<usize>) -> Result<(), Error> {
    match range.contains(&size) {
        true => Ok(()),
        false => Err(Error::Data(format!(
            "{what} must be from {} to {}, not {size}",
            range.start(),
            range.end()
        ))),
    }
}

/// Fills in the templates of one case.
pub(super) struct Pen<'a> {
    pub chance: Chance,
    slots: &'a Slots,
    drawn: Vec<String>,
}

impl<'a> Pen<'a> {
    pub(super) fn new(slots: &'a Slots, chance: Chance) -> Self {
        Self {
            chance,
            slots,
            drawn: Vec::new(),
        }
    }

    pub(super) fn write(
        &mut self,
        template: &str,
        given: &[(&str, &str)],
    ) -> Result<String, Error> {
        let owned = |&(name, text): &(&str, &str)| (name.to_owned(), text.to_owned());
        let mut scope: Scope = given.iter().map(owned).collect();
        expand(template, self.slots, &mut scope, &mut self.chance)
    }

    pub(super) fn one_of(
        &mut self,
        templates: &[String],
        given: &[(&str, &str)],
    ) -> Result<String, Error> {
        let template = self.chance.pick(templates)?;
        self.write(template, given)
    }

    /// A text that neither holds nor is a part of any other that this method gave.
    pub(super) fn unique(&mut self, template: &str) -> Result<String, Error> {
        for _ in 0..DRAWS {
            let new = self.write(template, &[])?;
            let overlaps = |old: &String| old.contains(&new) || new.contains(old);
            if !self.drawn.iter().any(overlaps) {
                self.drawn.push(new.clone());
                return Ok(new);
            }
        }
        let cause = format!("the template {template:?} has too few different values");
        Err(Error::Data(cause))
    }
}
