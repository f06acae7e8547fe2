//! Reads what a text says about its writer, by rules, in English and Chinese.
//!
//! A sentence is divided into [`Part`]s, each of which can be remembered and replaced alone. The
//! grammar and the table of slots are the files under `words/memory/`.

mod amendment;
mod asked;
mod claim;
mod clauses;
mod owner;
mod particular;
mod parts;
pub(super) mod phrases;
mod predicate;
mod rule;
mod slots;
mod terms;
mod unclaimed;

pub(super) use amendment::Amendment;
pub(super) use asked::Asked;
pub(super) use claim::{Claim, Shape};
pub(super) use particular::{Lasts, Particular, Sort, Value};
pub(super) use parts::{Meaning, Part, Reader, Voice, after_remember, parts_of_note};
pub(super) use rule::Rule;
pub(super) use slots::Holds;
pub(super) use terms::{Terms, bare, is_copy};
