//! Divides a sentence into clauses, and reads the mood, tense and cue phrases of each.

use std::ops::Range;

use super::lexicon::{Class, Cues, Entry, LEXICON, Signal, either};
use super::tokens::{BREAK_KEY, Shape, Token, tokens};

/// Only this much of a sentence is read, which bounds the memory that one takes.
const MOST_TOKENS: usize = 20_000;
/// A longer rule has enough words of its own to stand alone.
const LONGEST_LEANING: usize = 9;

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
    /// In the present passive: "invoices are sent".
    pub(super) passive: bool,
    /// It says what holds if or when something happens.
    pub(super) conditional: bool,
    pub(super) chinese: bool,
    asked: bool,
    pub(super) reported: bool,
}

/// One sentence, parsed. Reuse it to spare allocations.
#[derive(Debug, Default)]
pub(super) struct Reading {
    pub(super) tokens: Vec<Token>,
    /// For each token, the classes of the phrase that covers it.
    pub(super) classes: Vec<Class>,
    /// For each token, whether it continues the phrase of the token before.
    continued: Vec<bool>,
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
    }

    pub(super) fn has(&self, class: Class) -> bool {
        self.classes.iter().any(|found| found.any(class))
    }

    pub(super) fn has_shape(&self, shape: Shape) -> bool {
        self.tokens.iter().any(|token| token.shape == shape)
    }

    /// Whether the sentence is short and points back for its object, as "Don't touch it" does.
    pub(super) fn leans_on_previous(&self) -> bool {
        self.clauses.first().is_some_and(|first| {
            first.tokens.len() <= LONGEST_LEANING
                && (first.classes.any(Class::ANAPHOR) || first.head.any(Class::POINTING))
        })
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

    fn clause(&self, text: &str, range: Range<usize>, tie: Tie) -> Option<Clause> {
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
        Some(clause)
    }

    fn cues(&self, range: Range<usize>, head: usize) -> Cues {
        let mut cues = Cues::default();
        let mut index = range.start;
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
                cues[signal] = either(cues[signal], weight);
            }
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
        let asks = if chinese { clause.classes } else { clause.head }.any(Class::ASKING);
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
        } else if past || clause.classes.any(Class::REMARK) && clause.cues[Signal::Policy] < 0.7 {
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
                && (previous.head.any(Class::SPEAKER | Class::GROUP)
                    && !previous.classes.any(Class::PAST)
                    || previous.classes.any(Class::REMARK) && clause.cues[Signal::Policy] >= 0.4);
        if carries && !independent {
            clause.mood = previous.mood;
        }
    }
}

fn is_plural(word: &str) -> bool {
    word.len() > 3
        && word.ends_with('s')
        && !["ss", "us", "is", "'s", "’s", "ays"]
            .iter()
            .any(|end| word.ends_with(end))
}

fn is_inflected(word: &str) -> bool {
    is_plural(word)
        || ["ing", "ed", "ly", "'s"]
            .iter()
            .any(|end| word.ends_with(end))
}

fn is_participle(word: &str) -> bool {
    ["ed", "en", "wn", "pt", "nt", "lt", "id", "ade", "one"]
        .iter()
        .any(|end| word.ends_with(end))
}
