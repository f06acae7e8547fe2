//! Exact values, drawn so that each can stand only once in a conversation.

use regex::Regex;

use super::bank::Bank;
use crate::Error;
use crate::generate::rng::{Rng, bank_exhausted};
use crate::generate::template::{Scope, expand};

const DRAWS: usize = 200;

#[derive(Clone)]
pub(super) struct Value {
    pub written: String,
    pub other_spellings: Vec<String>,
}

impl Value {
    pub(super) fn spellings(&self) -> impl Iterator<Item = &String> {
        [&self.written].into_iter().chain(&self.other_spellings)
    }
}

/// The values of one conversation.
#[derive(Default)]
pub(super) struct Values {
    count: usize,
    lower_case: Vec<String>,
}

impl Values {
    /// A value that is no part of an earlier one or of a template, and holds no earlier one.
    pub(super) fn draw(&mut self, kind: &str, bank: &Bank, rng: &mut Rng) -> Result<Value, Error> {
        let forms = bank.values.get(kind).ok_or_else(bank_exhausted)?;
        for _ in 0..DRAWS {
            let mut scope = Scope::new();
            let spellings: Vec<String> = forms
                .iter()
                .map(|form| expand(form, &bank.slots, &mut scope, rng))
                .collect::<Result<_, _>>()?;
            let lower_case: Vec<String> = spellings.iter().map(|s| s.to_lowercase()).collect();
            let clashes = |new: &String| {
                let overlaps = |old: &String| old.contains(new) || new.contains(old);
                self.lower_case.iter().any(overlaps) || bank.fixed_text.contains(new)
            };
            if let [written, others @ ..] = &spellings[..]
                && !lower_case.iter().any(clashes)
            {
                self.count += 1;
                self.lower_case.extend(lower_case);
                return Ok(Value {
                    written: written.clone(),
                    other_spellings: others.to_vec(),
                });
            }
        }
        Err(bank_exhausted())
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn finder(&self) -> Result<Finder, Error> {
        let escaped: Vec<String> = self.lower_case.iter().map(|v| regex::escape(v)).collect();
        Regex::new(&escaped.join("|"))
            .map(Finder)
            .map_err(|error| Error(format!("cannot search for the values: {error}")))
    }
}

/// Finds any spelling of any value, in any case.
pub(super) struct Finder(Regex);

impl Finder {
    pub(super) fn count(&self, text: &str) -> usize {
        self.0.find_iter(&text.to_lowercase()).count()
    }
}
