//! The user's sentences that the scorer ranks highest, each linked to later ones on its subject.

use std::ops::Range;
use std::sync::Arc;

use ctxmem_text::{Analyzer, opening};
use serde::{Deserialize, Serialize};

use crate::scorer::{self, LIKELY};
use crate::{Place, typed};

/// This and the next two keep the size of the digest bounded.
const MAX_PICKS: usize = 300;
const MAX_LINKS: usize = 3;
const MAX_SENTENCE_BYTES: usize = 500;
/// Of a longer message, the sentences at its two ends are read.
const MAX_SENTENCES: usize = 200;
/// A message that has no more than this beside its pick stands whole, since the rest may be what
/// "that" or "it" refers to.
const MAX_REST_BYTES: usize = 60;
/// Beyond this length, a message's sentences lose worth in proportion, down to the next factor.
const TRUSTED_BYTES: f32 = 1_000.0;
const LONG_MESSAGE_WORTH: f32 = 0.75;
/// The factor for a sentence in the middle of a message that must hold a paste.
const PASTED_WORTH: f32 = 0.5;

/// A sentence of the user's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sentence {
    /// Its message.
    pub place: Place,
    /// The speaker's name, if the message has one.
    pub name: Option<String>,
    /// Its number among the sentences of the message.
    pub number: usize,
    /// Whether the message has words before it, and after it.
    pub has_more: [bool; 2],
    /// Its words.
    pub text: String,
    /// How likely it is to matter later, from 0 to 1.
    pub worth: f32,
    /// The hashes of its search terms, sorted.
    terms: Vec<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Pick {
    sentence: Arc<Sentence>,
    /// Later sentences on the same subject, each with the number of terms that it shares.
    later: Vec<(usize, Arc<Sentence>)>,
    /// Only a shortcut, so it is not stored.
    #[serde(skip)]
    signature: Option<Signature>,
}

/// A sentence's terms as a bit each. Every sentence meets every pick, and this rules most pairs
/// out without reading their terms.
#[derive(Debug, Clone, Copy)]
struct Signature {
    bits: u64,
    terms: usize,
}

impl Signature {
    fn of(terms: &[u64]) -> Self {
        Self {
            bits: terms.iter().fold(0, |bits, term| bits | 1 << (term % 64)),
            terms: terms.len(),
        }
    }

    /// Each bit that `other` lacks stands for at least one term that it lacks.
    fn most_shared_with(self, other: Self) -> usize {
        self.terms - (self.bits & !other.bits).count_ones() as usize
    }
}

/// The best sentences so far.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Picks {
    picks: Vec<Pick>,
    #[serde(skip)]
    analyzer: Cache,
}

/// Stems that were looked up before. A copy starts empty, which keeps copying cheap.
#[derive(Debug, Default)]
struct Cache(Analyzer);

impl Clone for Cache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Picks {
    /// The picks, best first. Of equals, the newer comes first.
    pub fn ranked(&self) -> Vec<&Sentence> {
        let mut ranked: Vec<&Sentence> = self.picks.iter().rev().map(|p| &*p.sentence).collect();
        ranked.sort_by(|a, b| b.worth.total_cmp(&a.worth));
        ranked
    }

    /// `pick`, and the later sentences that share its subject or theirs, in time order. One of them
    /// may change it, so it should not be shown without them.
    pub fn with_later<'a>(&'a self, pick: &'a Sentence) -> Vec<&'a Sentence> {
        let mut group = vec![pick];
        // Picks are in time order and links point forwards, so one pass finds them all.
        for pick in &self.picks {
            if !pick.later.is_empty() && group.contains(&&*pick.sentence) {
                group.extend(pick.later.iter().map(|(_, later)| &**later));
            }
        }
        group.sort_by_key(|sentence| (sentence.place.index, sentence.number));
        group.dedup();
        group
    }

    pub(crate) fn read(&mut self, place: Place, name: Option<&str>, text: &str) {
        let mut spans = typed::sentences(text);
        if spans.len() > MAX_SENTENCES {
            spans.drain(MAX_SENTENCES / 2..spans.len() - MAX_SENTENCES / 2);
        }
        let scored: Vec<_> = spans.into_iter().map(|s| (worth(text, &s), s)).collect();
        let likely = scored.iter().filter(|(worth, _)| *worth >= LIKELY).count();
        for (number, (worth, mut span)) in scored.into_iter().enumerate() {
            let is_question = text[span.clone()].ends_with(['?', '？']);
            if worth < LIKELY && (is_question || self.picks.is_empty()) {
                continue;
            }
            let mut terms = Vec::new();
            let words = opening(&text[span.clone()], MAX_SENTENCE_BYTES);
            self.analyzer.0.terms(&words, |term| terms.push(term.get()));
            terms.sort_unstable();
            terms.dedup();
            if worth >= LIKELY && likely == 1 && text.len() <= span.len() + MAX_REST_BYTES {
                span = 0..text.len();
            }
            self.add(Arc::new(Sentence {
                place,
                name: name.map(String::from),
                number,
                has_more: [&text[..span.start], &text[span.end..]].map(has_words),
                text: opening(&text[span], MAX_SENTENCE_BYTES),
                worth,
                terms,
            }));
        }
    }

    fn add(&mut self, sentence: Arc<Sentence>) {
        if sentence.worth >= LIKELY {
            let is_repeated =
                |old: &Sentence| old.text == sentence.text && old.name == sentence.name;
            self.picks.retain(|pick| !is_repeated(&pick.sentence));
        }
        let signature = Signature::of(&sentence.terms);
        let may_link = |pick: &&mut Pick| {
            let may_share = |own: Signature| {
                is_one_subject(own.most_shared_with(signature), own.terms, &sentence)
            };
            pick.signature.is_none_or(may_share) && pick.sentence.place.index < sentence.place.index
        };
        for pick in self.picks.iter_mut().filter(may_link) {
            if let Some(shared) = shared_subject(&pick.sentence, &sentence) {
                pick.link(shared, &sentence);
            }
        }
        if sentence.worth < LIKELY {
            return;
        }
        self.picks.push(Pick {
            sentence,
            later: Vec::new(),
            signature: Some(signature),
        });
        if self.picks.len() > MAX_PICKS {
            let worth = |place: &usize| self.picks[*place].sentence.worth;
            let worst = (0..self.picks.len()).min_by(|a, b| worth(a).total_cmp(&worth(b)));
            self.picks.remove(worst.unwrap_or(0));
        }
    }
}

impl Pick {
    /// Links a later sentence. The newest is always kept, since it may overrule the others.
    fn link(&mut self, shared: usize, sentence: &Arc<Sentence>) {
        self.later.retain(|(_, old)| old.text != sentence.text);
        if self.later.len() == MAX_LINKS {
            let weakest = (0..MAX_LINKS).min_by_key(|&place| self.later[place].0);
            self.later.remove(weakest.unwrap_or(0));
        }
        self.later.push((shared, sentence.clone()));
    }
}

fn has_words(text: &str) -> bool {
    text.contains(char::is_alphabetic)
}

/// The longer a message, the likelier that a sentence of it was pasted, or is about this request only.
/// Its two ends are the user's framing of the paste.
fn worth(text: &str, span: &Range<usize>) -> f32 {
    let trust = if typed::is_in_paste(text, span) {
        PASTED_WORTH
    } else {
        1.0
    };
    let trust = trust * (TRUSTED_BYTES / text.len() as f32).clamp(LONG_MESSAGE_WORTH, 1.0);
    trust * scorer::score(&text[span.clone()]).worth()
}

/// How many terms two sentences share, if that is enough for one subject.
fn shared_subject(earlier: &Sentence, later: &Sentence) -> Option<usize> {
    let is_shared = |term: &&u64| later.terms.binary_search(term).is_ok();
    let shared = earlier.terms.iter().filter(is_shared).count();
    is_one_subject(shared, earlier.terms.len(), later).then_some(shared)
}

/// A sentence that is itself likely to matter needs fewer shared terms.
fn is_one_subject(shared: usize, earlier_terms: usize, later: &Sentence) -> bool {
    if later.worth >= LIKELY {
        shared > 0 && shared * 2 >= earlier_terms.min(later.terms.len())
    } else {
        shared >= 2 && shared * 2 >= earlier_terms
    }
}
