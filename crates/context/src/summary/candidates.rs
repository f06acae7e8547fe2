//! The sentences that an extractive summary may pick, each weighed by who said it and its kind.

use ctxmem_extract::{error_lines, scorer};
use ctxmem_message::Role;
use ctxmem_text::{Analyzer, Term, prose_sentences, sentences};

use super::source::Passage;
use crate::types::summary::{Depth, SummarySpec};

pub(super) const MAX_SENTENCE_BYTES: usize = 280;
/// Long messages say what they have to say at the start and at the end.
const FIRST_SENTENCES: usize = 10;
const LAST_SENTENCES: usize = 3;
/// Bounds the time that picking takes on a long stretch.
const MAX_CANDIDATES: usize = 2_000;
const USUAL_TERMS: usize = 16;
/// With fewer terms a sentence is courtesy, such as "Sounds good.", or means nothing alone.
const MIN_TERMS: usize = 3;

pub(super) struct Candidate<'a> {
    pub passage: usize,
    pub text: &'a str,
    pub terms: Vec<Term>,
    pub prior: f32,
}

pub(super) fn candidates<'a>(
    analyzer: &mut Analyzer,
    passages: &'a [Passage],
    spec: &SummarySpec,
) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    for (place, passage) in passages.iter().enumerate() {
        let scored = match passage.role {
            Role::Tool => result_lines(&passage.text, spec.depth),
            _ => spoken_sentences(passage, spec),
        };
        // Later messages build on earlier ones, and say where things stand.
        let lateness = 0.75 + 0.25 * (place + 1) as f32 / passages.len() as f32;
        for (text, prior) in scored {
            let prior = prior * lateness;
            let mut terms = Vec::with_capacity(USUAL_TERMS);
            let start = &text[..text.floor_char_boundary(MAX_SENTENCE_BYTES)];
            analyzer.terms(start, |term| terms.push(term));
            terms.sort_unstable();
            terms.dedup();
            if terms.len() >= MIN_TERMS {
                candidates.push(Candidate {
                    passage: place,
                    text,
                    terms,
                    prior,
                });
            }
        }
    }
    if candidates.len() > MAX_CANDIDATES {
        let mut priors: Vec<f32> = candidates.iter().map(|candidate| candidate.prior).collect();
        priors.sort_by(|a, b| b.total_cmp(a));
        candidates.retain(|candidate| candidate.prior >= priors[MAX_CANDIDATES]);
    }
    candidates
}

/// Errors, and what a result starts and ends with. A summary of the result itself sees more lines.
fn result_lines(text: &str, depth: Depth) -> Vec<(&str, f32)> {
    let errors = error_lines(text).into_iter().take(4);
    let mut lines: Vec<(&str, f32)> = errors.map(|line| (&text[line], 0.8)).collect();
    let is_informative = |line: &&str| line.len() > 16;
    if depth == Depth::ToolOutput {
        let pieces = sentences(text).flat_map(|line| text[line].split_inclusive("},"));
        let pieces = pieces.take(MAX_CANDIDATES / 4).zip(0u16..);
        lines.extend(pieces.map(|(line, place)| (line, 0.6 + 0.4 / f32::from(place + 1))));
    } else if lines.is_empty() {
        let first = text.lines().map(str::trim).find(is_informative);
        lines.extend(first.map(|line| (line, 0.15)));
    }
    lines
}

fn spoken_sentences<'a>(passage: &'a Passage, spec: &SummarySpec) -> Vec<(&'a str, f32)> {
    let (text, depth): (&str, _) = (&passage.text, spec.depth);
    let mut in_code = false;
    let mut spans: Vec<_> = prose_sentences(text)
        .into_iter()
        .filter(|span| {
            let is_fence = text[span.clone()].starts_with("```");
            in_code ^= is_fence;
            !in_code && !is_fence
        })
        .collect();
    let worth = |sentence: &str| match passage.role {
        Role::User => scorer::score(sentence).worth(),
        _ => 0.0,
    };
    let count = spans.len();
    let mut place = 0;
    spans.retain(|span| {
        place += 1;
        place <= FIRST_SENTENCES
            || place + LAST_SENTENCES > count
            || worth(&text[span.clone()]) >= scorer::SURE
    });

    let voice = match (passage.role, passage.is_reply, depth) {
        (Role::User, ..) => 1.3,
        (_, true, _) => 1.0,
        (_, false, Depth::Conclusions) => 0.6,
        _ => 0.9,
    };
    let prior = |place: usize, sentence: &str| {
        let position = 1.0 / (1.0 + place.min(FIRST_SENTENCES) as f32 / 12.0);
        let is_question = sentence.ends_with(['?', '？']);
        let asks = match (is_question, passage.role) {
            (true, Role::User) => 0.8,
            (true, _) => 0.3,
            _ => 1.0,
        };
        let mut prior = voice * position * asks;
        // A sentence that leads into a list or into code says little alone.
        if sentence.ends_with([':', '：']) {
            prior *= 0.2;
        }
        prior *= 1.0 + worth(sentence);
        // Numbers and code are what a reader cannot guess. A list's own number does not count.
        let is_specific = |byte: u8| byte.is_ascii_digit() || byte == b'`';
        if sentence.bytes().skip(3).any(is_specific) {
            prior *= 1.2;
        }
        prior
    };
    let kept = spans.into_iter().map(|span| &text[span]).enumerate();
    kept.map(|(at, text)| (text, prior(at, text))).collect()
}
