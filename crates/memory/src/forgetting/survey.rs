//! How a user's history uses the words of a forgotten text: which are names, and which are common.

use ctxmem_message::Message;
use ctxmem_text::NormalForm;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::each_text;
use super::redactor::Redactor;
use super::wording::{Trace, TraceKind, Wording, traces};
use crate::phrases::{Phrases, hash, hash_of_whole};

/// A word or short phrase that more messages hold is a part of the user's everyday talk.
const MAX_MESSAGES: usize = 10;
/// After one of these, any word may have a capital: they end a sentence, or join an address.
const BREAKS: [char; 12] = [
    '@', '_', '/', '.', '!', '?', '\n', '|', '。', '！', '？', '…',
];

#[derive(Default)]
struct Usage {
    /// Times with a capital inside a sentence, and times in lower case.
    capitalised: usize,
    lower_case: usize,
    messages: usize,
}

pub(super) struct Survey {
    texts: Vec<String>,
    /// Every phrase that could be a trace, whichever words turn out to be names.
    candidates: Phrases,
    copies: FxHashSet<u128>,
    usage: FxHashMap<u128, Usage>,
    /// The fingerprints of the messages read, so that the copies in forks are not counted.
    seen: FxHashSet<u128>,
}

impl Survey {
    pub(super) fn new(texts: &[String]) -> Self {
        let (mut candidates, mut copies) = (Vec::new(), FxHashSet::default());
        for text in texts {
            let wording = Wording::new(text);
            let words = wording.content_words();
            candidates.extend(words.map(|word| hash(wording.form().get(word))));
            for trace in traces(text, &|_| false) {
                candidates.push(hash(&trace.normal));
                if trace.kind == TraceKind::Copy && trace.is_certain {
                    copies.insert(hash(&trace.normal));
                }
            }
            let runs = traces(text, &|_| true);
            candidates.extend(runs.iter().map(|trace| hash(&trace.normal)));
        }
        Self {
            texts: texts.to_vec(),
            candidates: Phrases::from_iter(candidates),
            copies,
            usage: FxHashMap::default(),
            seen: FxHashSet::default(),
        }
    }

    pub(super) fn read(&mut self, message: &Message) {
        if !self.seen.insert(message.fingerprint()) {
            return;
        }
        let mut held = FxHashSet::default();
        each_text(message, |text| {
            let form = NormalForm::of(text);
            let found = self.candidates.find(text, &form);
            let mut is_copied = vec![false; form.words().len()];
            for copy in found.iter().filter(|one| self.copies.contains(&one.hash)) {
                is_copied[copy.words.clone()].fill(true);
            }
            for one in found.iter().filter(|one| !is_copied[one.words.start]) {
                held.insert(one.hash);
                let usage = self.usage.entry(one.hash).or_default();
                usage.capitalised += usize::from(is_capitalised(text, &form, one.words.start));
                usage.lower_case +=
                    usize::from(text[one.span.clone()].starts_with(char::is_lowercase));
            }
        });
        for hash in held {
            self.usage.entry(hash).or_default().messages += 1;
        }
    }

    /// What to hide, and the values that are too common for that.
    pub(super) fn finish(self) -> (Redactor, Vec<String>) {
        let usage = |normal: &str| self.usage.get(&hash(normal));
        let is_rare = |normal: &str| usage(normal).is_none_or(|u| u.messages <= MAX_MESSAGES);
        // This finds the names that the forgotten text has in lower case, or as its first word.
        let is_name_elsewhere =
            |word: &str| usage(word).is_some_and(|u| u.capitalised >= u.lower_case.max(1));
        let (mut hidden, mut common, mut wholes) = (Vec::<Trace>::new(), Vec::new(), Vec::new());
        for text in &self.texts {
            let wording = Wording::new(text);
            let form = wording.form();
            let content: FxHashSet<&str> = wording.content_words().map(|w| form.get(w)).collect();
            let own: FxHashSet<&str> = (0..form.words().len())
                .filter(|&at| is_capitalised(text, form, at))
                .map(|at| form.get(&form.words()[at]))
                .collect();
            let is_name = |word: &str| content.contains(word) && own.contains(word);
            // A heading such as "Phone Number" looks like a name too, so these are never certain.
            let guessed = traces(text, &|word| {
                content.contains(word) && is_name_elsewhere(word)
            });
            for mut trace in guessed {
                if is_rare(&trace.normal) {
                    trace.is_certain = false;
                    hidden.push(trace);
                }
            }
            wholes.push(hash_of_whole(text));
            for trace in traces(text, &is_name) {
                if trace.is_certain || is_rare(&trace.normal) {
                    hidden.push(trace);
                } else if trace.kind != TraceKind::Quote && !common.contains(&trace.text) {
                    common.push(trace.text);
                }
            }
        }
        (Redactor::new(hidden, wholes), common)
    }
}

/// Whether a word has a capital that its place in the sentence does not ask for.
fn is_capitalised(text: &str, form: &NormalForm, at: usize) -> bool {
    let [.., before, word] = &form.words()[..=at] else {
        return false;
    };
    let gap = &text[before.span.end..word.span.start];
    // "Mr. Okonkwo": a short word with a capital and a full stop ends no sentence.
    let is_titled = gap == ". "
        && before.span.len() <= 3
        && text[before.span.clone()].starts_with(char::is_uppercase);
    (is_titled || !gap.contains(BREAKS)) && text[word.span.clone()].starts_with(char::is_uppercase)
}
