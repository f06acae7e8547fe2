//! The phrases of a forgotten text that would give it away, told by their shape alone.

use std::ops::Range;

use ctxmem_text::{Analyzer, NormalForm, Word, WordKind, sentences};

use crate::phrases::{LONG_NUMBER_DIGITS, is_long_number};

/// Nothing shorter is a value: "2", "5K", "Dr".
const MIN_VALUE_BYTES: usize = 3;
/// A shorter number is often another thing: a year, a port, a count.
const MIN_CERTAIN_DIGITS: usize = 5;
/// Several words this long together, such as "Elm Street", seldom meet by chance.
pub(super) const MIN_CERTAIN_BYTES: usize = 7;
/// Longer runs are covered by their overlapping parts.
const MAX_RUN_WORDS: usize = 8;
/// So many content words in a row, and so many bytes, are a quotation.
const QUOTE_WORDS: usize = 3;
const MIN_QUOTE_BYTES: usize = 12;
/// What joins the parts of a code or an address.
const JOINERS: [char; 5] = ['-', '_', '.', '@', '+'];

/// A phrase to hide.
#[derive(Clone)]
pub(super) struct Trace {
    /// As the forgotten text has it.
    pub text: String,
    pub normal: String,
    pub kind: TraceKind,
    /// It is hidden however many messages hold it.
    pub is_certain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TraceKind {
    /// The text, or one of its sentences.
    Copy,
    /// A sentence from its first content word to its last: "allergic to peanuts".
    Core,
    /// A few of its words in a row.
    Quote,
    /// A run of numbers, codes and names.
    Value,
}

/// A text's [`NormalForm`], with its content words marked.
pub(super) struct Wording<'a> {
    text: &'a str,
    form: NormalForm,
    /// For each word, whether it is more than a function word.
    is_content: Vec<bool>,
}

impl<'a> Wording<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let (form, mut analyzer) = (NormalForm::of(text), Analyzer::default());
        let is_content = |word: &Word| {
            let (own, mut has_term) = (&text[word.span.clone()], false);
            analyzer.terms(own, |_| has_term = true);
            let is_ending = text[..word.span.start].ends_with(['\'', '’']) && own.len() <= 2;
            has_term && !is_ending && !own.starts_with(is_hiragana)
        };
        let is_content = form.words().iter().map(is_content).collect();
        Self {
            text,
            form,
            is_content,
        }
    }

    pub(super) fn form(&self) -> &NormalForm {
        &self.form
    }

    pub(super) fn content_words(&self) -> impl Iterator<Item = &Word> {
        self.content().into_iter().map(|at| &self.form.words()[at])
    }

    /// Whether a content word follows the word before `next` with no punctuation between.
    pub(super) fn runs_on(&self, next: usize) -> bool {
        self.is_content.get(next) == Some(&true) && self.gap(next).trim_matches(' ').is_empty()
    }

    fn content(&self) -> Vec<usize> {
        (0..self.is_content.len())
            .filter(|&at| self.is_content[at])
            .collect()
    }

    /// What stands between a word and the one before it.
    fn gap(&self, at: usize) -> &str {
        let words = self.form.words();
        let start = at.checked_sub(1).map_or(0, |before| words[before].span.end);
        &self.text[start..words[at].span.start]
    }

    fn trace(&self, words: Range<usize>, kind: TraceKind, is_certain: bool) -> Trace {
        let all = self.form.words();
        let (first, last) = (&all[words.start], &all[words.end - 1]);
        Trace {
            text: self.text[first.span.start..last.span.end].to_owned(),
            normal: self.form.as_str()[first.normal.start..last.normal.end].to_owned(),
            kind,
            is_certain,
        }
    }

    /// The whole text as a trace. It is certain if it has several words, and this many content
    /// words.
    fn copy(&self, content_words: usize) -> Option<Trace> {
        let (words, content) = (self.is_content.len(), self.content().len());
        let is_certain = words > 1 && content >= content_words;
        (content > 0 || words >= QUOTE_WORDS)
            .then(|| self.trace(0..words, TraceKind::Copy, is_certain))
    }

    fn quotes(&self, traces: &mut Vec<Trace>) {
        let (words, content) = (self.form.words(), self.content());
        if let [first, .., last] = content[..] {
            traces.push(self.trace(first..last + 1, TraceKind::Core, false));
        }
        // A Korean word is several characters, and other scripts without spaces show no words.
        let opens_word = |&at: &usize| {
            words[at].kind != WordKind::Character
                || self.starts_with(at, is_hangul) && (at == 0 || !self.gap(at).is_empty())
        };
        let starts = Vec::from_iter(content.into_iter().filter(opens_word));
        for window in starts.windows(QUOTE_WORDS) {
            let mut end = window[QUOTE_WORDS - 1] + 1;
            while end < words.len() && self.gap(end).is_empty() && self.starts_with(end, is_hangul)
            {
                end += 1;
            }
            let quote = self.trace(window[0]..end, TraceKind::Quote, false);
            if quote.normal.len() >= MIN_QUOTE_BYTES {
                traces.push(quote);
            }
        }
    }

    fn starts_with(&self, at: usize, script: fn(char) -> bool) -> bool {
        self.text[self.form.words()[at].span.clone()].starts_with(script)
    }

    /// The longest runs of words that all pass `is_in`, with gaps that pass `joins`.
    fn runs(&self, is_in: impl Fn(usize) -> bool, joins: fn(&str) -> bool) -> Vec<Range<usize>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for at in (0..self.is_content.len()).filter(|&at| is_in(at)) {
            match runs.last_mut() {
                Some(run) if run.end == at && joins(self.gap(at)) => run.end += 1,
                _ => runs.push(at..at + 1),
            }
        }
        runs
    }

    fn values(&self, is_name: &dyn Fn(&str) -> bool, traces: &mut Vec<Trace>) {
        let words = self.form.words();
        let is_number = |at: usize| words[at].kind == WordKind::Digits;
        let is_spaced = |at: usize| words[at].kind != WordKind::Character;
        let is_value = |at: usize| is_number(at) || is_name(self.form.get(&words[at]));
        let mut add = |run: Range<usize>, cuts_number: bool| {
            let mut value = self.trace(run.clone(), TraceKind::Value, false);
            let digits = value.normal.bytes().filter(u8::is_ascii_digit).count();
            let is_long = run.len() > 1 && value.normal.len() >= MIN_CERTAIN_BYTES;
            // The "555" of a phone number is nothing by itself, and "2026-03" is in many dates.
            let (is_certain, min_bytes) = if cuts_number {
                (digits >= LONG_NUMBER_DIGITS, MIN_CERTAIN_DIGITS)
            } else {
                (digits >= MIN_CERTAIN_DIGITS || is_long, MIN_VALUE_BYTES)
            };
            value.is_certain = is_certain;
            if value.normal.trim_start_matches('0').len() >= min_bytes {
                traces.push(value);
            }
        };
        for code in self.runs(is_spaced, |gap| gap.trim_matches(JOINERS).is_empty()) {
            let is_address = code.clone().skip(1).any(|at| self.gap(at) == "@");
            if is_address || code.clone().any(is_number) && !code.clone().all(is_number) {
                add(code, false);
            }
        }
        for run in self.runs(is_value, |_| true) {
            for start in run.clone() {
                for end in start + 1..=run.end.min(start + MAX_RUN_WORDS) {
                    let cuts_number = start > run.start && is_number(start - 1) && is_number(start)
                        || end < run.end && is_number(end - 1) && is_number(end);
                    add(start..end, cuts_number);
                }
            }
        }
        for number in self.runs(is_number, |_| true) {
            let mut tail = self.trace(number, TraceKind::Value, true);
            if is_long_number(&tail.normal) {
                tail.normal.drain(..tail.normal.len() - LONG_NUMBER_DIGITS);
                traces.push(tail);
            }
        }
    }

    /// Chinese and Japanese have no capitals. A name there is a run of katakana, three Han
    /// characters in a row, or the two that end a clause.
    fn caseless_values(&self, traces: &mut Vec<Trace>) {
        let count = self.is_content.len();
        let mut found = self.runs(|at| self.starts_with(at, is_katakana), str::is_empty);
        found.retain(|run| run.len() > 1);
        let is_han = |at: usize| self.is_content[at] && self.starts_with(at, is_han);
        for run in self.runs(is_han, str::is_empty) {
            found.extend((run.start + 3..=run.end).map(|end| end - 3..end));
            let mut rest = (run.end..count).take_while(|&at| self.gap(at).trim().is_empty());
            if run.len() > 1 && rest.all(|at| !self.is_content[at]) {
                found.push(run.end - 2..run.end);
            }
        }
        for run in found {
            traces.push(self.trace(run, TraceKind::Value, false));
        }
    }
}

/// The traces of `text`, where `is_name` tells the words in normal form that are names.
pub(super) fn traces(text: &str, is_name: &dyn Fn(&str) -> bool) -> Vec<Trace> {
    let mut traces = Vec::from_iter(Wording::new(text).copy(1));
    // A memory puts an ellipsis where it leaves out a part of what was said.
    for piece in text.split(" … ") {
        for span in sentences(piece) {
            let sentence = Wording::new(&piece[span]);
            if sentence.is_content.len() >= QUOTE_WORDS {
                traces.extend(sentence.copy(2));
            }
            sentence.quotes(&mut traces);
            sentence.values(is_name, &mut traces);
            sentence.caseless_values(&mut traces);
        }
    }
    traces
}

fn is_hiragana(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{309F}')
}

fn is_katakana(c: char) -> bool {
    matches!(c, '\u{30A1}'..='\u{30FF}' | '\u{FF66}'..='\u{FF9F}')
}

fn is_hangul(c: char) -> bool {
    matches!(c, '\u{AC00}'..='\u{D7AF}')
}

fn is_han(c: char) -> bool {
    ctxmem_text::is_cjk(c) && !is_hiragana(c) && !is_katakana(c) && !is_hangul(c)
}
