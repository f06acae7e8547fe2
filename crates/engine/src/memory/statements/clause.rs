//! Reads the mood, tense and cue phrases of one clause.

use std::ops::Range;

use super::lexicon::{Class, Cues, Entry, LEXICON, Signal, either};
use super::reading::Reading;
use super::tokens::Shape;
use super::word_forms::{is_inflected, is_participle, is_plural};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mood {
    Imperative,
    /// About things in general: "dates are in UTC".
    General,
    /// About the addressee, or about "we".
    Shared,
    /// About the speaker or something particular, or in the past.
    Narrative,
    /// Opens with "if", "when" or the like.
    Condition,
    Question,
}

/// How a clause is tied to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tie {
    /// A new sentence, with or without a full stop before it.
    None,
    /// A colon, semicolon or dash.
    Loose,
    /// A comma or a conjunction.
    Close,
}

#[derive(Clone, Debug)]
pub(super) struct Clause {
    pub(super) tokens: Range<usize>,
    pub(super) tie: Tie,
    pub(super) mood: Mood,
    /// The classes of the first word that is no filler.
    pub(super) head: Class,
    /// The classes of the fillers before the head.
    pub(super) opening: Class,
    /// The classes of all its words.
    pub(super) classes: Class,
    pub(super) cues: Cues,
    /// The object of the verb, or else the subject, is a whole kind of thing: "write dates".
    pub(super) generic: bool,
    /// The object of the verb is one thing: "write a poem".
    pub(super) particular: bool,
    /// No article or pronoun opens that noun: "wrap prose".
    pub(super) bare: bool,
    /// "We" and a verb in the simple present: "we indent with tabs".
    pub(super) custom: bool,
    /// In the present passive: "invoices are sent".
    pub(super) passive: bool,
    /// It says what holds if or when something happens.
    pub(super) conditional: bool,
    pub(super) chinese: bool,
    asked: bool,
    pub(super) reported: bool,
}

impl Reading {
    /// The clause made of the tokens in `range`, unless there are none.
    pub(super) fn clause(&self, text: &str, range: Range<usize>, tie: Tie) -> Option<Clause> {
        let first = range.clone().next()?;
        let is_filler = |index: usize| {
            self.classes[index].any(Class::FILLER) || self.tokens[index].shape == Shape::Symbol
        };
        let head = range.clone().find(|&index| !is_filler(index));
        let union = |range: Range<usize>| {
            self.classes[range]
                .iter()
                .fold(Class::NONE, |all, &class| all | class)
        };
        let mut clause = Clause {
            tokens: range.clone(),
            tie,
            mood: Mood::Narrative,
            head: head.map_or(Class::FILLER, |head| self.classes[head]),
            opening: union(first..head.unwrap_or(range.end)),
            classes: union(range.clone()),
            cues: self.cues(range.clone(), head.unwrap_or(range.end)),
            generic: false,
            particular: false,
            bare: false,
            custom: false,
            passive: false,
            conditional: false,
            chinese: self.tokens[range.clone()]
                .iter()
                .any(|token| token.shape == Shape::Han),
            asked: self.tokens[range.end].shape == Shape::Question,
            reported: false,
        };
        let previous = self.clauses.last().filter(|_| tie != Tie::None);
        clause.reported = clause.classes.any(Class::REPORTED)
            || previous.is_some_and(|c| c.reported && !clause.opening.any(Class::APPEAL));
        if let Some(head) = head {
            self.read_grammar(text, head..range.end, &mut clause);
        }
        self.carry_mood(&mut clause);
        // In "I work late and never cook", the subject of "never cook" is "I".
        let shares_subject = &text[self.tokens[first].span.clone()] == "and"
            && first > 0
            && !self.tokens[first - 1].shape.is_break();
        if shares_subject && clause.mood == Mood::Narrative && !clause.head.any(Class::SPEAKER) {
            clause.cues[Signal::Rule] *= 0.45;
        }
        Some(clause)
    }

    fn cues(&self, range: Range<usize>, head: usize) -> Cues {
        let mut cues = Cues::default();
        let mut index = range.start;
        let mut embedded = false;
        while index < range.end {
            // In Chinese, only a word's first character can start a phrase.
            let hidden =
                self.continued[index] && self.classes[index].any(Class::PLAIN | Class::IDIOM);
            let opens = index <= head;
            let wanted = |entry: &Entry| {
                entry.cue(opens).is_some() || entry.class.any(Class::PLAIN | Class::IDIOM)
            };
            let found = LEXICON
                .longest(&self.tokens[index..], wanted)
                .filter(|_| !hidden);
            if let Some((signal, weight)) = found.and_then(|(entry, _)| entry.cue(opens)) {
                // "Wait until it is fixed" reports no fix.
                let supposed = embedded && !signal.needs_user() && signal != Signal::Binding;
                cues[signal] = either(cues[signal], if supposed { weight * 0.4 } else { weight });
            }
            embedded |= self.classes[index].any(Class::SUBORDINATOR) && index > head;
            index += found.map_or(1, |(_, length)| length);
        }
        cues
    }

    /// Reads the clause from its head to its end.
    fn read_grammar(&self, text: &str, body: Range<usize>, clause: &mut Clause) {
        let word = |index: usize| &text[self.tokens[index].span.clone()];
        let head = body.start;
        let second = (head + 1..body.end).find(|&index| !self.continued[index]);
        let second_class = second.map_or(Class::NONE, |index| self.classes[index]);
        let chinese = clause.chinese;

        let compound =
            second.is_some_and(|second| text[..self.tokens[second].span.start].ends_with('-'));
        let is_noun = compound || second_class.any(Class::FINITE) || second.map(word) == Some("of");
        let listed_verb = clause.head.any(Class::VERB) && !is_noun;
        // Only a verb can stand between the start of a clause and an object.
        let unlisted_verb = clause.head == Class::NONE
            && self.tokens[head].shape.is_word()
            && !is_inflected(word(head))
            && (second_class.any(Class::DETERMINER | Class::GROUP | Class::ADDRESSEE)
                && second.is_some_and(|index| self.tokens[index].shape.is_word())
                || clause.opening.any(Class::APPEAL)
                || !clause.classes.any(Class::FINITE)
                    && second.is_some_and(|index| is_plural(word(index)))
                    && clause.classes.any(Class::MANNER));

        let tensed = body
            .clone()
            .find(|&i| self.classes[i].any(Class::FINITE | Class::PAST));
        // 了 marks what has happened, except at the end of a clause, where it marks any change.
        let completed =
            (head..body.end - 1).any(|i| word(i) == "了" && !self.classes[i].any(Class::PLAIN));
        let past = completed
            || match tensed {
                Some(index) => self.classes[index].any(Class::PAST),
                None => (head..body.end - 1).any(|index| {
                    word(index).ends_with("ed")
                        && !word(index).ends_with("eed")
                        && (index == head || self.classes[index + 1].any(Class::DETERMINER))
                }),
            };
        // A Chinese question word may stand anywhere, in a statement too: 写清楚为什么。
        let stated = self
            .tokens
            .last()
            .is_some_and(|last| text[..last.span.end].ends_with('。'));
        let asks = if chinese && !stated {
            clause.classes
        } else {
            clause.head
        }
        .any(Class::ASKING);
        let is_last = body.end + 2 >= self.tokens.len();
        // "If in doubt ask me" and 遇到问题先问 have no comma between the condition and the rest.
        clause.conditional =
            clause.head.any(Class::SUBORDINATOR) && is_last && clause.tie != Tie::Close;
        clause.mood = if clause.opening.any(Class::POLITE) {
            Mood::Question
        } else if clause.head.any(Class::SUBORDINATOR) && !clause.asked && !clause.conditional {
            Mood::Condition
        } else if clause.asked || asks && !clause.classes.any(Class::NEGATION) {
            Mood::Question
        } else if clause
            .head
            .any(Class::IDIOM | Class::SPEAKER | Class::POINTING)
        {
            Mood::Narrative
        } else if listed_verb || unlisted_verb {
            Mood::Imperative
        } else if past || clause.classes.any(Class::REMARK) && clause.cues[Signal::Policy] < 0.58 {
            Mood::Narrative
        } else if clause.head.any(Class::ADDRESSEE | Class::GROUP) {
            Mood::Shared
        } else {
            Mood::General
        };

        let noun = if listed_verb || unlisted_verb {
            second
        } else {
            Some(head)
        };
        if let Some(noun) = noun {
            clause.particular = self.classes[noun].any(Class::SINGLE)
                || chinese && clause.classes.any(Class::SINGLE);
            clause.generic = (noun..body.end)
                .take(3)
                .take_while(|&i| {
                    !self.classes[i].any(Class::DETERMINER | Class::SINGLE | Class::FINITE)
                })
                .any(|index| {
                    (index == head || self.tokens[index].shape == Shape::Word)
                        && is_plural(word(index))
                });
            clause.bare =
                !self.classes[noun].any(Class::DETERMINER | Class::SINGLE | Class::POINTING);
        }
        clause.custom = word(head).eq_ignore_ascii_case("we")
            && second_class.any(Class::VERB)
            && second.map(word) != Some("have");
        clause.passive = (head..body.end - 1)
            .any(|index| self.classes[index].any(Class::COPULA) && is_participle(word(index + 1)));
    }

    /// A clause with no subject of its own goes on in the mood of the one it is tied to: the verbs
    /// of "I like to swim, run and read" give no orders.
    fn carry_mood(&self, clause: &mut Clause) {
        let Some(previous) = self.clauses.last().filter(|_| clause.tie != Tie::None) else {
            return;
        };
        clause.conditional |= previous.mood == Mood::Condition;
        let carries = matches!(previous.mood, Mood::Narrative | Mood::Question)
            && !previous.head.any(Class::FILLER | Class::IDIOM);
        // Chinese drops subjects freely, so only a story about the past runs on.
        let is_whole = clause.mood == Mood::Imperative
            || clause.classes.any(Class::FINITE)
            || clause.cues[Signal::Policy] >= 0.4;
        let independent = clause.opening.any(Class::APPEAL)
            || clause.tie == Tie::Loose && is_whole
            || clause.mood == Mood::Question
            || clause.chinese
                && !previous.classes.any(Class::PAST)
                && (previous.head.any(Class::SPEAKER | Class::GROUP)
                    || clause.cues[Signal::Policy] >= 0.25);
        if carries && !independent {
            clause.mood = previous.mood;
        }
    }
}
