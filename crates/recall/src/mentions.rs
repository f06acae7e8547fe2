//! Shortening passages to their mentions of a subject, for a question that needs all of them.

use std::ops::Range;

use ctxmem_text::{Analyzer, Kinds, Token, fold_forms, prose_sentences};

use crate::intent::{discount_counting_words, wants_everything};
use crate::passages::content_tokens;

/// The subject of a question that asks for a count, a total, an order or a list.
///
/// ```
/// use ctxmem_recall::Mentions;
///
/// assert!(Mentions::asked_by("Who is my doctor?").is_none());
///
/// let mentions = Mentions::asked_by("How many doctors have I seen?").unwrap();
/// let text = "Any ideas for lunch? A doctor checked my knee. It is fine. Is soup a good idea?";
/// let spans = mentions.snippet(text, 0..text.len());
/// assert_eq!(&text[spans[0].clone()], "A doctor checked my knee. It is fine.");
/// ```
#[derive(Clone, Debug)]
pub struct Mentions {
    subject: Vec<Token>,
}

impl Mentions {
    /// The subject of `question`, if one mention would not answer it.
    pub fn asked_by(question: &str) -> Option<Self> {
        if !wants_everything(&fold_forms(question).to_lowercase()) {
            return None;
        }
        let mut subject = content_tokens(question);
        discount_counting_words(question, &mut subject);
        subject.retain(|token| !token.kinds.has(Kinds::FRAMING));
        Some(Self { subject })
    }

    /// The parts of `text[span]` that mention the subject, in order, or all of it if none does.
    ///
    /// A mention runs on to the next question, since what follows may date it or take it back.
    pub fn snippet(&self, text: &str, span: Range<usize>) -> Vec<Range<usize>> {
        let passage = text.get(span.clone()).unwrap_or_default();
        let (mut analyzer, mut runs_on) = (Analyzer::default(), false);
        let mut parts: Vec<Range<usize>> = Vec::new();
        for sentence in prose_sentences(passage) {
            let words = &passage[sentence.clone()];
            let is_mention = self.is_in(words, &mut analyzer);
            let sentence = span.start + sentence.start..span.start + sentence.end;
            runs_on &= is_mention || !words.ends_with(['?', '？']);
            match parts.last_mut() {
                Some(open) if runs_on => open.end = sentence.end,
                _ if is_mention => parts.push(sentence),
                _ => {}
            }
            runs_on |= is_mention;
        }
        if parts.is_empty() {
            parts.push(span);
        }
        parts
    }

    fn is_in(&self, sentence: &str, analyzer: &mut Analyzer) -> bool {
        let mut found = false;
        analyzer.tokens(sentence, |token| {
            let is_same = |asked: &Token| {
                asked.term == token.term || asked.root.is_some() && asked.root == token.root
            };
            found |= self.subject.iter().any(is_same);
        });
        found
    }
}
