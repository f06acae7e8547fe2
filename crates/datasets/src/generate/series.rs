//! What the generators share: cases in each language by turns, and their sizes.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;

use crate::generate::rng::Rng;
use crate::generate::template::{Scope, Slots, expand};
use crate::{Case, DataPlan, Dataset, Error, Language};

/// Far more than the text banks can keep distinct.
const MAX_CASES: usize = 500;
const DRAWS: usize = 1_000;

/// The cases that `write` makes from the English and the Chinese bank. None depends on how many
/// are asked for.
pub(super) fn series<Bank: DeserializeOwned>(
    name: &str,
    plan: &DataPlan,
    banks: [&str; 2],
    write: impl Fn(&Bank, Rng) -> Result<Case, Error>,
) -> Result<Dataset, Error> {
    within("sessions", plan.sessions, 1..=MAX_CASES)?;
    if plan.tool_share.is_some() {
        let cause = format!("the script `{name}` takes no tool share: it is all tool work");
        return Err(Error(cause));
    }
    let read = |bank| {
        toml::from_str::<Bank>(bank)
            .map_err(|error| Error(format!("the text bank of `{name}`: {error}")))
    };
    let (english, chinese) = (read(banks[0])?, read(banks[1])?);
    let case = |index: usize| {
        let (code, bank) = match Language::of_case(plan.language, index) {
            Language::English => ("en", &english),
            Language::Chinese => ("zh", &chinese),
        };
        let id = format!("{code}-{}", index + 1);
        let case = write(bank, Rng::new(&format!("{name} {} {id}", plan.seed)))?;
        Ok(Case { id, ..case })
    };
    Ok(Dataset {
        name: name.into(),
        cases: (0..plan.sessions).map(case).collect::<Result<_, Error>>()?,
        notes: Vec::new(),
    })
}

pub(super) fn within(what: &str, size: usize, range: RangeInclusive<usize>) -> Result<(), Error> {
    if range.contains(&size) {
        return Ok(());
    }
    let (min, max) = range.into_inner();
    Err(Error(format!(
        "{what} must be from {min} to {max}, not {size}"
    )))
}

/// Fills in the templates of one case.
pub(super) struct Templater<'a> {
    pub rng: Rng,
    slots: &'a Slots,
    drawn: Vec<String>,
}

impl<'a> Templater<'a> {
    pub(super) fn new(slots: &'a Slots, rng: Rng) -> Self {
        Self {
            rng,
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
        expand(template, self.slots, &mut scope, &mut self.rng)
    }

    pub(super) fn one_of(
        &mut self,
        templates: &[String],
        given: &[(&str, &str)],
    ) -> Result<String, Error> {
        let template = self.rng.pick(templates)?;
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
        Err(Error(cause))
    }
}
