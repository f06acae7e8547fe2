//! The offline model, which answers by quoting its context.

use std::collections::HashSet;

use ctxmem_message::{Message, Role};
use ctxmem_text::{Analyzer, Term, is_cjk, sentences};

use crate::{Finish, Reply, Request};

pub(crate) const NAME: &str = "offline";

const FRAME_START: &str = "<ctxmem";
const FRAME_END: &str = "</ctxmem>";
const MAX_QUOTES: usize = 3;
/// A longer line is quoted by the sentence.
const MAX_QUOTE_BYTES: usize = 400;

struct Wording {
    mark: &'static str,
    found: &'static str,
    not_found: &'static str,
}

const ENGLISH: Wording = Wording {
    mark: "[offline]",
    found: "From the context:",
    not_found: "No model is in use, and nothing in the context matches that.",
};
const CHINESE: Wording = Wording {
    mark: "[离线 offline]",
    found: "上下文中提到：",
    not_found: "当前没有使用模型，上下文中也没有找到相关内容。",
};

pub(crate) fn answer(request: &Request) -> Reply {
    let messages = &request.messages;
    let newest = messages
        .iter()
        .rposition(|message| message.role() == Role::User);
    let (added, question) = newest.map_or(("", ""), |at| split_question(messages[at].text()));
    let context = messages
        .iter()
        .enumerate()
        .filter(|(_, message)| !is_offline_answer(message));
    let texts = context.map(|(at, message)| {
        if Some(at) == newest {
            added
        } else {
            message.text()
        }
    });
    let ranked = request
        .evidence
        .iter()
        .flat_map(|text| passages(text).take(1));
    let mut quotes: Vec<&str> = Vec::new();
    for quote in ranked.chain(best_matches(question, texts.flat_map(passages))) {
        let repeats = |known: &&str| known.contains(quote) || quote.contains(known);
        if quotes.len() < MAX_QUOTES && !quotes.iter().any(repeats) {
            quotes.push(quote);
        }
    }

    let wording = if question.contains(is_cjk) {
        CHINESE
    } else {
        ENGLISH
    };
    let opening = if quotes.is_empty() {
        wording.not_found
    } else {
        wording.found
    };
    let mut text = format!("{} {opening}", wording.mark);
    for quote in quotes {
        text.push_str("\n> ");
        text.push_str(quote);
    }
    let cut = request
        .max_tokens
        .and_then(|tokens| cut_point(&text, tokens));
    text.truncate(cut.unwrap_or(text.len()));
    let finish = if cut.is_some() {
        Finish::Length
    } else {
        Finish::Stop
    };
    Reply {
        text,
        finish,
        model: Some(NAME.to_owned()),
        ..Reply::default()
    }
}

/// The text as a model would stream it: a word or a Chinese character at a time.
pub(crate) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|c: char| c.is_whitespace() || is_cjk(c))
}

/// What ctxmem put in front of a user message, and the user's own words.
fn split_question(text: &str) -> (&str, &str) {
    let (added, question) = text.rsplit_once(FRAME_END).unwrap_or(("", text));
    (added, question.trim())
}

/// Earlier offline answers are only copies, and would keep evidence alive that has left the
/// context.
fn is_offline_answer(message: &Message) -> bool {
    message.role() == Role::Assistant && is_marked(message.text())
}

/// Whether `line` is a part of an earlier offline answer that recall or a summary has brought back.
fn is_recalled_answer(line: &str) -> bool {
    line.starts_with("  > ") || quotes_offline_answer(line)
}

/// Whether `text` holds the mark that the offline model opens its answers with.
pub fn quotes_offline_answer(text: &str) -> bool {
    text.contains(ENGLISH.mark) || text.contains(CHINESE.mark)
}

fn is_marked(text: &str) -> bool {
    text.starts_with(ENGLISH.mark) || text.starts_with(CHINESE.mark)
}

fn passages(text: &str) -> impl Iterator<Item = &str> {
    text.split(FRAME_END)
        .flat_map(str::lines)
        .filter(|line| !is_recalled_answer(line))
        .map(without_frame_start)
        .flat_map(|line| {
            if line.len() <= MAX_QUOTE_BYTES {
                return vec![line];
            }
            sentences(line)
                .flat_map(|range| bounded(&line[range]))
                .collect()
        })
}

fn without_frame_start(line: &str) -> &str {
    let line = line.trim();
    let after_tag = line
        .strip_prefix(FRAME_START)
        .and_then(|tag| tag.split_once('>'));
    after_tag.map_or(line, |(_, rest)| rest.trim_start())
}

fn bounded(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut end = text.floor_char_boundary(MAX_QUOTE_BYTES);
        if end < text.len() {
            end = text[..end].rfind(' ').map_or(end, |space| space + 1);
        }
        let (head, rest) = text.split_at(end);
        text = rest;
        (!head.is_empty()).then_some(head.trim())
    })
}

/// The passages that share the rarest terms with the question, best first and later first.
fn best_matches<'a>(question: &str, passages: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut analyzer = Analyzer::default();
    let mut wanted: Vec<Term> = Vec::new();
    analyzer.terms(question, |term| wanted.push(term));
    wanted.sort_unstable();
    wanted.dedup();

    let passages: Vec<_> = passages.collect();
    let mut seen = HashSet::from([question]);
    let mut frequencies = vec![0_usize; wanted.len()];
    let mut matches = Vec::new();
    for &passage in passages.iter().rev().filter(|passage| seen.insert(passage)) {
        let mut shared = Vec::new();
        analyzer.terms(passage, |term| shared.extend(wanted.binary_search(&term)));
        shared.sort_unstable();
        shared.dedup();
        shared.iter().for_each(|&term| frequencies[term] += 1);
        if !shared.is_empty() {
            matches.push((passage, shared));
        }
    }

    // Whole numbers, so that the order is the same on every platform.
    let idf = |term: &usize| u64::from((passages.len() * 4 / frequencies[*term]).ilog2());
    let mut scored: Vec<_> = matches
        .iter()
        .map(|(passage, shared)| {
            // An earlier question shares many words with this one, and answers nothing.
            let weight = if passage.ends_with(['?', '？']) {
                1
            } else {
                3
            };
            (weight * shared.iter().map(idf).sum::<u64>(), *passage)
        })
        .collect();
    scored.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
    let best = scored.first().map_or(0, |&(score, _)| score);
    let close = scored
        .into_iter()
        .take_while(|&(score, _)| score * 2 >= best);
    close.take(MAX_QUOTES).map(|(_, passage)| passage).collect()
}

/// Where `text` goes over `tokens`, at four ASCII characters or one of any other to a token.
fn cut_point(text: &str, tokens: usize) -> Option<usize> {
    let mut quarters = 0_usize;
    text.char_indices().find_map(|(at, c)| {
        quarters += if c.is_ascii() { 1 } else { 4 };
        (quarters > tokens.saturating_mul(4)).then_some(at)
    })
}
