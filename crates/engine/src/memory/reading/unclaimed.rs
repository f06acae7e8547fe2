//! Rules, tastes and remarks: what is worth keeping though it fills no slot.

use std::ops::Range;

use crate::memory::statements::{Stance, typed_by_user};
use ctxmem_store::Kind;

use super::owner::Owner;
use super::parts::{Meaning, Part, Voice};
use super::phrases::phrase;
use super::rule::Rule;
use super::terms::Terms;

const SURE: f32 = 0.7;
const LIKELY: f32 = 0.4;
/// What is left of a note beside its claims is a fact of its own if it has this many terms.
const SHORTEST_REMARK: usize = 3;

/// The rule, taste or remark in clauses that fill no slot.
pub(super) fn unclaimed(sentence: &str, span: Range<usize>, voice: Voice) -> Option<Part> {
    let text = &sentence[span.clone()];
    let judged = typed_by_user(text).into_iter().next();
    let (stance, confidence) = judged.map_or((None, 0.0), |s| (s.stance, s.confidence));
    let is_firm = phrase!("standing").is_match(text) || phrase!("binding").is_match(text);
    let is_own = Owner::opening(text).is_some();
    let meaning = match stance {
        _ if phrase!("pleasantry").is_match(text) => None,
        _ if phrase!("permits").is_match(text) && !is_own && confidence >= LIKELY => {
            Some(Meaning::Rule(Rule::read(text, true)))
        }
        Some(Stance::Rule | Stance::Preference)
            if is_own && !phrase!("second_person").is_match(text) =>
        {
            let is_taste = confidence >= LIKELY
                && (stance == Some(Stance::Preference) || phrase!("own_limit").is_match(text));
            let is_taste = is_taste && !phrase!("passing_remark").is_match(text);
            is_taste.then_some(Meaning::Plain(Kind::Preference))
        }
        Some(Stance::Rule) if phrase!("orders").is_match(text) => {
            let needed = if is_firm { LIKELY } else { SURE };
            let lasts = is_firm || voice == Voice::Note || phrase!("manner").is_match(text);
            (lasts && confidence >= needed).then(|| Meaning::Rule(Rule::read(text, false)))
        }
        _ => None,
    };
    let is_remark = || {
        voice == Voice::Note
            && Terms::of(text).len() >= SHORTEST_REMARK
            && !phrase!("vague").is_match(text)
    };
    let kind = match stance {
        Some(Stance::Decision) if confidence >= LIKELY => Kind::Decision,
        Some(Stance::Preference) if confidence >= LIKELY => Kind::Preference,
        _ => Kind::Fact,
    };
    Some(Part {
        meaning: meaning.or_else(|| is_remark().then_some(Meaning::Plain(kind)))?,
        text: text.to_owned(),
        span,
        particular: None,
    })
}
