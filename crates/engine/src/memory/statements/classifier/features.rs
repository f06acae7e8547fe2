//! Describes a run of clauses as the features that the classifier weighs.

use super::super::clause::{Clause, Mood};
use super::super::lexicon::{Class, Signal, either, step};
use super::super::reading::Reading;
use super::super::tokens::{Shape, tokens};
use super::super::word_forms::is_plural;
use super::wording::rule_evidence;

/// One term of a feature: a token of the text, or a label.
#[derive(Clone, Copy)]
pub(super) struct Term {
    key: u64,
}

impl Term {
    /// Reads a term of the weights file.
    pub(super) fn parse(term: &str) -> Self {
        if let Some(name) = term.strip_prefix('<') {
            return label(name.trim_end_matches('>'));
        }
        let token = tokens(term, 0..term.len()).next();
        Self {
            key: token.map_or(0, |token| token.key),
        }
    }
}

#[inline]
const fn label(name: &str) -> Term {
    let (mut key, mut at) = (1_u64, 0);
    while at < name.len() {
        key = key
            .wrapping_mul(131)
            .wrapping_add(name.as_bytes()[at] as u64 | 0x20);
        at += 1;
    }
    Term { key: !key }
}

#[inline]
pub(super) fn key(feature: impl IntoIterator<Item = Term>) -> u64 {
    feature
        .into_iter()
        .fold(0, |state, term| step(state, term.key))
}

/// The class that stands for a word, in order of precedence.
const ROLES: [(Class, Term); 21] = [
    (Class::IDIOM, label("idiom")),
    (Class::APPEAL, label("appeal")),
    (Class::ASKING, label("asking")),
    (Class::NEGATION, label("negation")),
    (Class::SPEAKER, label("speaker")),
    (Class::GROUP, label("group")),
    (Class::ADDRESSEE, label("addressee")),
    (Class::POINTING, label("pointing")),
    (Class::SUBORDINATOR, label("subordinator")),
    (Class::PAST, label("past")),
    (Class::COPULA, label("copula")),
    (Class::FINITE, label("finite")),
    (Class::SINGLE, label("single")),
    (Class::DETERMINER, label("determiner")),
    (Class::REMARK, label("remark")),
    (Class::CONDUCT, label("conduct")),
    (Class::REQUEST, label("request")),
    (Class::VERB, label("verb")),
    (Class::MANNER, label("manner")),
    (Class::FILLER, label("filler")),
    (Class::UNIT, label("unit")),
];

/// Calls `visit` with each feature of `clauses`, which are neighbours, and its value.
///
/// A larger value lets a feature's weight grow at less penalty, so general evidence has more say
/// than single words.
pub(super) fn describe(
    text: &str,
    reading: &Reading,
    clauses: &[Clause],
    mut visit: impl FnMut(&[Term], f32),
) {
    let (Some(first), Some(last)) = (clauses.first(), clauses.last()) else {
        return;
    };
    let range = first.tokens.start..last.tokens.end;
    let word = |index: usize| {
        let token = &reading.tokens[index];
        Term { key: token.key }
    };
    let role = |index: usize| role(text, reading, index);
    let script = if clauses.iter().any(|clause| clause.chinese) {
        label("chinese")
    } else {
        label("english")
    };

    visit(&[label("bias")], 1.0);
    visit(&[script, length(range.len())], 1.0);
    visit(
        &[script, label("log-length")],
        (range.len() as f32 / 10.0).ln(),
    );
    visit(&[script, ending(text, reading, range.end)], 1.0);
    visit(&[label("first"), mood(first)], 1.0);
    visit(&[label("first"), word(range.start)], 1.0);
    let strongest = clauses.iter().map(cue_strength).fold(0.0, f32::max);
    visit(&[script, label("strongest-cue")], strongest);
    visit(&[label("wording")], 3.0 * rule_evidence(clauses));

    // Scaled down, so that length alone makes no rule.
    let share = 2.0 / (range.len() as f32).sqrt();
    let mut before = label("start");
    for index in range {
        let word = word(index);
        visit(&[word], share * 0.8);
        visit(&[before, word], share * 1.3);
        if !reading.continued[index] {
            visit(&[script, role(index)], share * 0.5);
        }
        before = word;
    }

    let share = 1.0 / (clauses.len() as f32).sqrt();
    for clause in clauses {
        let mood = mood(clause);
        let mut words = clause
            .tokens
            .clone()
            .filter(|&index| !reading.continued[index]);
        if let Some(head) = words.find(|&index| !reading.classes[index].any(Class::FILLER)) {
            let second = words.next().unwrap_or(clause.tokens.end);
            let third = words.next().unwrap_or(clause.tokens.end);
            visit(&[label("head"), word(head)], share * 0.7);
            visit(&[label("head"), word(head), role(second)], share * 0.7);
            visit(&[label("head"), role(head), word(second)], share * 0.7);
            visit(
                &[label("head"), role(head), role(second), role(third)],
                share * 0.7,
            );
        }
        for (name, value) in evidence(clause) {
            if value > 0.0 {
                visit(&[script, name], share * value);
                visit(&[mood, name], share * value);
            }
        }
    }
}

/// The cues for a rule in a clause that asserts them.
pub(in super::super) fn cue_strength(clause: &Clause) -> f32 {
    let policy = match clause.mood {
        _ if clause.reported => return 0.0,
        Mood::Narrative | Mood::Question => 0.0,
        _ => clause.cues[Signal::Policy],
    };
    either(clause.cues[Signal::Rule], policy)
}

/// What the word lists and the grammar make of a clause.
fn evidence(clause: &Clause) -> [(Term, f32); 18] {
    let flag = |holds: bool| if holds { 0.6 } else { 0.0 };
    let cue = |signal| clause.cues[signal];
    let reports = [
        Signal::Decision,
        Signal::Rejected,
        Signal::Failure,
        Signal::Todo,
        Signal::Done,
    ];
    [
        (const { label("clause") }, flag(true)),
        (const { label("rule-cue") }, cue(Signal::Rule)),
        (const { label("policy-cue") }, cue(Signal::Policy)),
        (
            const { label("permission-cue") },
            3.0 * cue(Signal::Permission).max(cue(Signal::Retraction)),
        ),
        (const { label("preference-cue") }, cue(Signal::Preference)),
        (const { label("binding-cue") }, cue(Signal::Binding)),
        (
            const { label("report-cue") },
            reports.map(cue).into_iter().fold(0.0, f32::max),
        ),
        (const { label("generic") }, flag(clause.generic)),
        (const { label("particular") }, flag(clause.particular)),
        (const { label("bare") }, flag(clause.bare)),
        (const { label("custom") }, flag(clause.custom)),
        (const { label("passive") }, flag(clause.passive)),
        (const { label("conditional") }, flag(clause.conditional)),
        (const { label("reported") }, flag(clause.reported)),
        (
            const { label("hedged") },
            flag(clause.classes.any(Class::HEDGE)),
        ),
        (
            const { label("polite") },
            flag(clause.opening.any(Class::POLITE)),
        ),
        (
            const { label("conduct-head") },
            flag(clause.head.any(Class::CONDUCT)),
        ),
        (
            const { label("request-head") },
            flag(clause.head.any(Class::REQUEST)),
        ),
    ]
}

/// The class of a token or else its form, which carry over to words that training never saw.
fn role(text: &str, reading: &Reading, index: usize) -> Term {
    let (token, class) = (&reading.tokens[index], reading.classes[index]);
    if class != Class::NONE
        && let Some(&(_, role)) = ROLES.iter().find(|(known, _)| class.any(*known))
    {
        return role;
    }
    let word = &text[token.span.clone()];
    match token.shape {
        Shape::Pause | Shape::Stop | Shape::Question => const { label("break") },
        Shape::Number | Shape::Symbol => const { label("number") },
        Shape::Literal => const { label("literal") },
        _ if class.any(Class::FUNCTION) => const { label("function") },
        Shape::Han => const { label("han") },
        Shape::Capitalised if index > 0 => const { label("name") },
        _ if is_plural(word) => const { label("plural") },
        _ if word.ends_with("ed") => const { label("-ed") },
        _ if word.ends_with("ing") => const { label("-ing") },
        _ if word.ends_with("ly") => const { label("-ly") },
        _ if word.len() > 8 => const { label("long-word") },
        _ => const { label("word") },
    }
}

fn mood(clause: &Clause) -> Term {
    label(match clause.mood {
        Mood::Imperative => "imperative",
        Mood::General => "general",
        Mood::Shared => "shared",
        Mood::Narrative => "narrative",
        Mood::Condition => "condition",
        Mood::Question => "question",
    })
}

fn length(tokens: usize) -> Term {
    label(match tokens {
        ..=2 => "length-1",
        3..=4 => "length-3",
        5..=8 => "length-5",
        9..=14 => "length-9",
        15..=21 => "length-15",
        22..=30 => "length-22",
        _ => "length-31",
    })
}

fn ending(text: &str, reading: &Reading, after: usize) -> Term {
    label(match &text[reading.tokens[after].span.clone()] {
        "." | "。" | ";" | "；" => "full-stop",
        "?" | "？" => "question-mark",
        "!" | "！" => "exclamation-mark",
        ":" | "：" => "colon",
        _ => "open-end",
    })
}
