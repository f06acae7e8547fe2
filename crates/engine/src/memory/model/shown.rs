//! The part of a message that a model may learn from.

use std::ops::Range;

use regex::RegexBuilder;

use crate::memory::Decision;
use crate::memory::candidate::{SECRET, WITHHELD, holds_secret, own_sentences};
use crate::memory::learning::Heard;
use crate::memory::reading::phrases::phrase;

/// Of one message's own words. Longer ones are seldom typed.
const MESSAGE_BYTES: usize = 2_000;

/// What a model is shown of one message.
pub(super) struct Shown<'a> {
    pub message: &'a Heard,
    sentences: Vec<Range<usize>>,
    pub words: String,
}

impl<'a> Shown<'a> {
    /// `None` for small talk.
    pub(super) fn of(message: &'a Heard, secrets: &mut Vec<Decision>) -> Option<Self> {
        let (mut sentences, mut words) = (Vec::new(), String::new());
        for span in own_sentences(&message.text) {
            let sentence = &message.text[span.clone()];
            if holds_secret(sentence) {
                secrets.push(Decision::ignore(WITHHELD, SECRET));
            } else if words.len() + sentence.len() <= MESSAGE_BYTES {
                words.extend([sentence, " "]);
                sentences.push(span);
            }
        }
        (!phrase!("small_talk").is_match(&words)).then_some(Self {
            message,
            sentences,
            words,
        })
    }

    /// Where `quote` stands among the sentences that were shown.
    pub(super) fn find(&self, quote: &str) -> Option<Range<usize>> {
        let quote = quote.trim().trim_end_matches(['.', '!', '。', '！']);
        let words: Vec<String> = quote.split_whitespace().map(regex::escape).collect();
        let pattern = words.join(r"\s+").replace(['\'', '’'], "['’]");
        let pattern = RegexBuilder::new(&pattern)
            .case_insensitive(true)
            .build()
            .ok()?;
        let is_shown = |at: usize| self.sentences.iter().any(|span| span.contains(&at));
        let mut found = pattern
            .find_iter(&self.message.text)
            .map(|found| found.range());
        found.find(|span| !span.is_empty() && is_shown(span.start) && is_shown(span.end - 1))
    }
}
