//! Hiding the traces of a forgotten text.

use std::ops::Range;

use ctxmem_text::{NormalForm, Word, WordKind};
use rustc_hash::FxHashMap;

use super::wording::{MIN_CERTAIN_BYTES, Trace, TraceKind, Wording};
use crate::phrases::{LONG_NUMBER_DIGITS, Match, Phrases, hash, hidden};

pub(super) struct Redactor {
    phrases: Phrases,
    traces: FxHashMap<u128, Trace>,
    tombstones: Vec<u128>,
}

impl Redactor {
    /// `wholes` are the hashes of the forgotten texts themselves.
    pub(super) fn new(all: Vec<Trace>, wholes: Vec<u128>) -> Self {
        let (mut traces, mut tombstones) = (FxHashMap::<u128, Trace>::default(), wholes);
        for trace in all {
            let hash = hash(&trace.normal);
            // A tombstone applies to later histories without a survey, so a short phrase gets none.
            let is_distinctive = trace.is_certain || trace.kind == TraceKind::Core;
            if is_distinctive && trace.normal.len() >= MIN_CERTAIN_BYTES {
                tombstones.push(hash);
            }
            if traces.get(&hash).is_none_or(|known| !known.is_certain) {
                traces.insert(hash, trace);
            }
        }
        tombstones.sort_unstable();
        tombstones.dedup();
        let phrases = traces.keys().copied().collect();
        Self {
            phrases,
            traces,
            tombstones,
        }
    }

    /// The hashes by which the forgotten texts are known later.
    pub(super) fn tombstones(&self) -> Vec<u128> {
        self.tombstones.clone()
    }

    /// `text` with every trace hidden, if it has any.
    pub(super) fn text(&self, text: &str) -> Option<String> {
        self.hide(text, &NormalForm::of(text), |_, _| true)
    }

    /// As [`text`](Self::text), for another current memory. That is a fact of its own, so only
    /// what is certain goes: "I like tea parties" outlives "I like tea".
    pub(super) fn memory(&self, text: &str) -> Option<String> {
        self.text(text)?;
        let wording = Wording::new(text);
        self.hide(text, wording.form(), |trace, found| {
            trace.is_certain
                && (trace.kind == TraceKind::Value || !wording.runs_on(found.words.end))
        })
    }

    fn hide(
        &self,
        text: &str,
        form: &NormalForm,
        wanted: impl Fn(&Trace, &Match) -> bool,
    ) -> Option<String> {
        let is_trace = |found: &Match| {
            let trace = self.traces.get(&found.hash);
            trace.is_some_and(|t| wanted(t, found) && !is_another_number(t, found, text, form))
        };
        let found = self.phrases.find(text, form).into_iter().filter(is_trace);
        let spans = found.map(|found| with_bracket(text, found.span));
        hidden(text, spans.collect())
    }
}

/// Whether the digits of a short number stand here by chance: 4417 in 44.17 or in a commit's
/// hash, and 85,000 in 85,000,000.
fn is_another_number(trace: &Trace, found: &Match, text: &str, form: &NormalForm) -> bool {
    let words = &form.words()[found.words.clone()];
    if trace.normal.len() >= LONG_NUMBER_DIGITS || words.iter().any(|w| w.kind != WordKind::Digits)
    {
        return false;
    }
    let own = &text[found.span.clone()];
    let (before, after) = (&text[..found.span.start], &text[found.span.end..]);
    let lengths = |words: &[Word]| Vec::from_iter(words.iter().map(|word| word.normal.len()));
    let groups = lengths(words);
    // Thousands, as in 85,000 or 1,85,000; or digit by digit, as a code is read out.
    let is_grouped = groups.len() == 1
        || groups.last() == Some(&3)
        || groups.iter().all(|&length| length == 1) && !own.contains(['.', ','])
        || groups == lengths(NormalForm::of(&trace.text).words());
    let is_digit = |c: char| c.is_ascii_digit();
    let goes_on_at = |sign: char| {
        let (before, after) = (before.strip_suffix(sign), after.strip_prefix(sign));
        own.contains(sign)
            && (before.is_some_and(|rest| rest.ends_with(is_digit))
                || after.is_some_and(|rest| rest.starts_with(is_digit)))
    };
    let goes_on = goes_on_at(',') || goes_on_at('.');
    let is_letter = |c: char| c.is_ascii_alphabetic();
    !is_grouped || goes_on || before.ends_with(is_letter) && after.starts_with(is_letter)
}

/// Widens a span by the opening bracket of "(415) 555-0132".
fn with_bracket(text: &str, span: Range<usize>) -> Range<usize> {
    let own = &text[span.clone()];
    let is_unopened = own.contains(')') && !own.contains('(') && text[..span.start].ends_with('(');
    span.start - usize::from(is_unopened)..span.end
}
