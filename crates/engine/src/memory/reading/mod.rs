//! Reads what a text says about its writer, by rules, in English and Chinese.
//!
//! A sentence is divided into [`Part`]s, each of which can be remembered and replaced alone. The
//! grammar and the table of slots are the files under `words/memory/`.

mod claim;
mod clauses;
mod owner;
mod parts;
pub(super) mod phrases;
mod predicate;
mod rule;
mod slots;
mod terms;

pub(super) use claim::{Claim, Shape};
pub(super) use parts::{
    Meaning, Part, Reader, Voice, after_remember, claim_at_start, parts_of_note,
};
pub(super) use rule::Rule;
pub(super) use slots::Holds;
pub(super) use terms::{Terms, bare, is_copy};

use owner::Owner;
use phrases::phrase;

/// The subjects whose memories could answer `query`: "Where do I live?" gives `home`.
pub(super) fn subjects_asked(query: &str) -> Vec<String> {
    let owner = Owner::named_in(query).map_or_else(Owner::default, |(owner, _)| owner);
    let is_personal = phrase!("first_person").is_match(query)
        || phrase!("wants_advice").is_match(query)
        || Terms::of(query).len() <= LONGEST_BARE_QUERY;
    let slots = is_personal.then(|| slots::asked_by(query)).into_iter();
    slots.flatten().map(|s| owner.subject(s.name)).collect()
}

/// A query this short, such as "job", is a search and not a question about the world.
const LONGEST_BARE_QUERY: usize = 1;
