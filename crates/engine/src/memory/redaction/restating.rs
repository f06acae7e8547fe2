//! Telling whether a sentence says a forgotten fact again in other words.

use std::ops::Range;

use super::values::stands_alone;
use crate::memory::reading::phrases::phrase;
use crate::memory::reading::{
    Asked, Claim, Holds, Part, Particular, Terms, claim_at_start, parts_of_note,
};
use crate::memory::relation::{Relation, relate};

/// A sentence with all the words of a memory this long restates it, whoever it speaks of.
pub(super) const DISTINCTIVE: usize = 3;
/// How many of a sentence's pronouns are tried as the start of a restatement.
const MOST_PRONOUNS: usize = 8;
/// A figure this long seldom meets a word of its subject by chance.
const RARE_FIGURE: usize = 3;
/// The terms of "Got it, I'll remember 4417" besides the value.
const LONGEST_ACKNOWLEDGEMENT: usize = 4;

#[derive(Clone)]
pub(super) struct Fact {
    part: Part,
    terms: Terms,
    /// What any restatement must hold.
    pub core: Terms,
}

impl Fact {
    pub(super) fn new(part: Part) -> Self {
        let terms = Terms::of(&phrase!("rule_wording").replace_all(&part.text, " "));
        let gist = part.particular.as_ref().map(|read| read.gist());
        let core = match (part.claim(), gist) {
            (Some(claim), Some(gist)) if gist.is_within(&claim.value) => gist,
            (Some(claim), _) => claim.value.clone(),
            (None, gist) => gist.unwrap_or_else(|| terms.clone()),
        };
        Self { part, terms, core }
    }

    /// The parts of `sentence` that say this fact again: single clauses, where they do so alone.
    pub(super) fn restatements(&self, sentence: &str) -> Vec<Range<usize>> {
        let Some(found) = self.restated_in(sentence) else {
            return Vec::new();
        };
        let mut start = found.start;
        let (mut clauses, mut is_elsewhere) = (Vec::new(), false);
        for piece in sentence[found.clone()].split_inclusive([',', ';', '，', '；']) {
            let clause = piece.trim().trim_end_matches([',', ';', '，', '；']);
            let from = start + piece.len() - piece.trim_start().len();
            match self.restated_in(clause) {
                Some(_) => clauses.push(from..from + clause.len()),
                None => is_elsewhere |= self.core.is_within(&Terms::of(clause)),
            }
            start += piece.len();
        }
        if clauses.is_empty() || is_elsewhere {
            vec![found]
        } else {
            clauses
        }
    }

    fn restated_in(&self, sentence: &str) -> Option<Range<usize>> {
        let terms = Terms::of(sentence);
        let denies = |text| phrase!("denies").is_match(text);
        if !self.core.is_within(&terms) {
            return None;
        }
        let whole = Some(0..sentence.len());
        let particular = self.part.particular.as_deref();
        let particular = particular.filter(|_| self.part.claim().is_none_or(Claim::is_open));
        if particular.is_some_and(|particular| echoes(sentence, &terms, particular)) {
            return whole;
        }
        let has_all = self.terms.is_within(&terms) && denies(sentence) == denies(&self.part.text);
        let is_addressed = phrase!("second_person").is_match(sentence);
        let Some(claim) = self.part.claim() else {
            let is_echo = has_all && self.terms.len() > 1 && is_addressed;
            let repeats = |part: &Part| relate(part, &self.part) == Relation::Repeats;
            let is_same = has_all && self.terms.len() >= DISTINCTIVE
                || is_echo
                || parts_of_note(sentence).iter().any(repeats);
            return whole.filter(|_| is_same);
        };
        let pronouns = phrase!("person").find_iter(sentence).take(MOST_PRONOUNS);
        let mut is_of_another = false;
        for start in [0].into_iter().chain(pronouns.map(|found| found.start())) {
            let turned = as_the_user(&sentence[start..]);
            let Some((other, end)) = claim_at_start(&turned) else {
                continue;
            };
            if other.owner.relation != claim.owner.relation {
                is_of_another = true;
            } else if other.slot.name == claim.slot.name
                && (other.key == claim.key || other.key.nests_with(&claim.key))
                && other.is_denied == claim.is_denied
                && names_value(&other, claim)
            {
                // The user's own sentence may hold other facts, which stay.
                let is_users = turned == sentence[start..];
                return if is_users {
                    Some(start..start + end)
                } else {
                    whole
                };
            }
        }
        let names_subject = || {
            Asked::by(&as_the_user(sentence))
                .subjects
                .contains(&claim.subject())
        };
        let is_same = has_all && self.terms.len() >= DISTINCTIVE
            || phrase!("owned").is_match(sentence) && names_subject();
        whole.filter(|_| is_same && !is_of_another)
    }
}

/// Whether `sentence`, whose `terms` hold the values of `particular`, gives them for its subject.
fn echoes(sentence: &str, terms: &Terms, particular: &Particular) -> bool {
    let (topic, gist) = (particular.topic(), particular.gist());
    let is_of_another = |part: &Part| {
        part.particular.as_ref().is_some_and(|other| {
            !other.subject.is_empty()
                && !other.subject.is_within(&topic)
                && !particular.subject.is_within(&other.topic())
                && other.head == particular.head
        })
    };
    if !gist.is_within(terms)
        || parts_of_note(&as_the_user(sentence))
            .iter()
            .any(is_of_another)
    {
        return false;
    }
    let shared = topic.words.intersection(&terms.words).count();
    let is_addressed = phrase!("second_person").is_match(sentence);
    let is_rare = gist.len() > 1 || gist.figures.iter().any(|n| n.len() >= RARE_FIGURE);
    let names_subject = match particular.subject.is_empty() {
        true => shared > 0 && (is_addressed || is_rare) || topic.is_empty() && is_addressed,
        false => particular.subject.is_within(terms) || shared > 0 && (is_addressed || is_rare),
    };
    let is_acknowledgement = phrase!("acknowledges").is_match(sentence)
        && terms.len() <= gist.len() + LONGEST_ACKNOWLEDGEMENT;
    names_subject || is_acknowledgement || is_rare && stands_alone(gist.len(), sentence)
}

fn names_value(restated: &Claim, claim: &Claim) -> bool {
    match claim.slot.holds {
        Holds::Exact => {
            let mut items = restated.items.iter().map(|item| Terms::of(item));
            restated.value == claim.value || items.any(|item| item == claim.value)
        }
        _ => claim.value.is_within(&restated.detail),
    }
}

/// `text` as the user would say it: "you live" becomes "I live".
fn as_the_user(text: &str) -> String {
    let turned = phrase!("second_person").replace_all(text, |found: &regex::Captures<'_>| {
        match (
            found.name("own"),
            found[0].starts_with(|c: char| c.is_ascii()),
        ) {
            (Some(_), _) => "my",
            (None, true) => "I",
            (None, false) => "我",
        }
    });
    turned.into_owned()
}
