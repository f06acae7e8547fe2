//! Gives the words of a sentence their classes, and divides it into clauses.

use std::ops::Range;

use super::clause::{Clause, Mood, Tie};
use super::lexicon::{Class, LEXICON, Signal};
use super::tokens::{BREAK_KEY, Shape, Token, tokens};
use super::word_forms::is_plural;

/// Only this much of a sentence is read, which bounds the memory that one takes.
const MOST_TOKENS: usize = 20_000;

/// One sentence, parsed. Reuse it to spare allocations.
#[derive(Debug, Default)]
pub(super) struct Reading {
    pub(super) tokens: Vec<Token>,
    /// For each token, the classes of the phrase that covers it.
    pub(super) classes: Vec<Class>,
    /// For each token, whether it continues the phrase of the token before.
    pub(super) continued: Vec<bool>,
    pub(super) clauses: Vec<Clause>,
}

impl Reading {
    pub(super) fn of(text: &str) -> Self {
        let mut reading = Self::default();
        reading.read(text, 0..text.len());
        reading
    }

    pub(super) fn read(&mut self, text: &str, sentence: Range<usize>) {
        self.tokens.clear();
        self.tokens.extend(tokens(text, sentence).take(MOST_TOKENS));
        let end = self.tokens.last().map_or(0, |last| last.span.end);
        self.tokens.push(Token {
            span: end..end,
            shape: Shape::Stop,
            key: BREAK_KEY,
        });
        self.classify();
        self.clauses.clear();
        let (mut start, mut tie) = (0, Tie::None);
        for index in 0..self.tokens.len() {
            let Some(next_tie) = self.boundary(text, index) else {
                continue;
            };
            if let Some(clause) = self.clause(text, start..index, tie) {
                self.clauses.push(clause);
                tie = next_tie;
            } else if next_tie == Tie::None {
                tie = next_tie;
            }
            start = index + usize::from(self.tokens[index].shape.is_break());
        }
        self.join_stories();
    }

    pub(super) fn has(&self, class: Class) -> bool {
        self.classes.iter().any(|found| found.any(class))
    }

    pub(super) fn has_shape(&self, shape: Shape) -> bool {
        self.tokens.iter().any(|token| token.shape == shape)
    }

    fn classify(&mut self) {
        self.classes.clear();
        self.continued.clear();
        while self.classes.len() < self.tokens.len() {
            let rest = &self.tokens[self.classes.len()..];
            let found = LEXICON.longest(rest, |entry| entry.class != Class::NONE);
            let (mut class, length) = found.map_or((Class::NONE, 1), |(e, n)| (e.class, n));
            // "I think" and "that one" still open with their pronoun.
            if length > 1 && rest[0].shape.is_word() && !class.any(Class::SPEAKER) {
                let pronoun = LEXICON.longest(&rest[..1], |entry| {
                    entry.class.any(Class::SPEAKER | Class::POINTING)
                });
                class = pronoun.map_or(class, |(entry, _)| class | entry.class);
            }
            self.classes.extend((0..length).map(|_| class));
            self.continued.extend((0..length).map(|offset| offset > 0));
        }
    }

    /// Whether a clause ends before the token at `index`, and how the next is tied to it.
    fn boundary(&self, text: &str, index: usize) -> Option<Tie> {
        let token = &self.tokens[index];
        match token.shape {
            Shape::Pause => return Some(Tie::Close),
            Shape::Stop => return Some(Tie::Loose),
            Shape::Question => return Some(Tie::None),
            _ => {}
        }
        let previous = &self.tokens[index.checked_sub(1)?];
        let word = &text[token.span.clone()];
        let starts_sentence = match token.shape {
            Shape::Han => previous.span.end < token.span.start && self.follows_english(index),
            Shape::Capitalised => !self.continued[index] && self.opens_sentence(text, index),
            _ => false,
        };
        if starts_sentence && previous.shape != Shape::Pause {
            return Some(Tie::None);
        }
        let joins = matches!(word, "and" | "but" | "so" | "please") && !self.continued[index];
        let opens =
            Class::VERB | Class::NEGATION | Class::APPEAL | Class::SPEAKER | Class::ADDRESSEE;
        let next_opens = self
            .classes
            .get(index + 1)
            .is_some_and(|next| next.any(opens));
        (joins && (next_opens || word == "but") && !self.classes[index - 1].any(Class::FILLER))
            .then_some(Tie::Close)
    }

    /// Whether the capitalised word at `index` starts a sentence, though no full stop precedes it.
    fn opens_sentence(&self, text: &str, index: usize) -> bool {
        let [previous, token, next] = [index - 1, index, index + 1].map(|i| &self.tokens[i]);
        let (word, class) = (&text[token.span.clone()], self.classes[index]);
        let shouted = word.len() > 1 && !word.contains(char::is_lowercase);
        let is_i = word.split(['\'', '’']).next() == Some("I");
        let joined = text[..token.span.start].ends_with('-');
        let expects_noun =
            Class::DETERMINER | Class::MANNER | Class::FILLER | Class::VERB | Class::GROUP;
        if shouted || is_i || joined || self.classes[index - 1].any(expects_noun) {
            return false;
        }
        let in_name = previous.shape == Shape::Capitalised || next.shape == Shape::Capitalised;
        class.any(Class::CONDUCT | Class::NEGATION | Class::APPEAL)
            || !in_name && class != Class::NONE && !class.any(Class::DATE | Class::UNIT)
            || !in_name && is_plural(word) && self.classes[index + 1].any(Class::FINITE)
    }

    /// A word or two of English are at home in a Chinese sentence. More are another sentence.
    fn follows_english(&self, index: usize) -> bool {
        let before = self.tokens[..index].iter().rev().take(4);
        before.filter(|token| token.shape.is_word()).count() == 4
    }

    /// What leads into a story is part of it: "On my last trip, I …".
    fn join_stories(&mut self) {
        for index in (1..self.clauses.len()).rev() {
            let (next, clause) = (&self.clauses[index], &self.clauses[index - 1]);
            let is_story = next.tie == Tie::Close
                && matches!(next.mood, Mood::Narrative | Mood::Question)
                && next.cues[Signal::Rule] == 0.0;
            let is_plain = clause.mood == Mood::General && clause.cues[Signal::Policy] < 0.4;
            if is_story && is_plain && !clause.classes.any(Class::FINITE) {
                self.clauses[index - 1].mood = Mood::Narrative;
            }
        }
    }
}
