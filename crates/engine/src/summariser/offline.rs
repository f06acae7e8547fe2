//! What the offline model writes when it is asked for a summary: sentences of the source, chosen,
//! marked and cut as the prompt asks.

use ctxmem_context::{Counter, SummaryRequest, Written};
use ctxmem_message::Role;
use ctxmem_prompts::{Limits, SummaryPrompt};
use ctxmem_recall::{Document, Index, Query, Reason, Source};
use ctxmem_text::{is_cjk, one_line, sentences};

/// What bears on the query may take this much of the room, in percent.
const QUERY_SHARE: usize = 75;
/// A sentence that scores under this part of the best one only happens to share a word.
const MIN_SCORE: f32 = 0.3;
const MAX_HITS: usize = 200;

pub(crate) fn write(
    prompt: &SummaryPrompt,
    request: &SummaryRequest,
    counter: &Counter,
) -> Written {
    let limits = prompt.limits();
    let texts = Vec::from_iter(request.messages.iter().map(|each| one_line(&each.text)));
    let mut claims = bearing_on_query(request, counter);
    let first = claims.len();
    for (point, rank) in request.extractive_points() {
        let words = quoted_words(point);
        let is_said = claims[..first].iter().any(|(said, _)| said.contains(words));
        if !is_said && limits.is_none_or(|limits| rank < limits.items) {
            let holder = request.messages.iter().zip(&texts).find(|(message, text)| {
                let words = point.strip_prefix(&message.label).unwrap_or(point);
                text.contains(words.trim_matches([':', '…', ' ']))
            });
            claims.push((point.to_owned(), holder.map(|(message, _)| message.number)));
        }
    }
    let written = |(claim, number): (String, Option<usize>)| {
        let claim = limits.map_or_else(|| claim.clone(), |limits| within(&claim, &limits));
        match number.filter(|_| prompt.cites()) {
            Some(number) => format!("{claim} [m{number}]"),
            None => claim,
        }
    };
    let claims = claims.into_iter().map(written).collect();
    Written::claims(format!("{} (offline)", prompt.version()), claims)
}

/// A point without the label before it and the sign of a cut after it.
fn quoted_words(point: &str) -> &str {
    let words = point.split_once(": ").map_or(point, |(_, words)| words);
    words.trim_matches(['…', ' '])
}

/// The sentences that a keyword search for the query finds, best first, each with its message's
/// number. Points of the summary so far take part, and have their citations in them.
fn bearing_on_query(request: &SummaryRequest, counter: &Counter) -> Vec<(String, Option<usize>)> {
    let Some(query) = &request.query else {
        return Vec::new();
    };
    // The query may be among the messages, and is no news to whoever asks it.
    let is_news = |line: &&str| {
        let unmarked = line.split_once(" [m").map_or(*line, |(words, _)| words);
        !query.contains(quoted_words(unmarked))
    };
    let previous = request.previous_points.iter().map(String::as_str);
    let previous = previous.filter(is_news).map(|point| (point, None));
    let new = request.messages.iter().flat_map(|message| {
        sentences(&message.text).map(move |span| (&message.text[span], Some(message)))
    });
    let candidates = Vec::from_iter(previous.chain(new.filter(|(text, _)| !query.contains(text))));
    let mut index = Index::default();
    for (text, _) in &candidates {
        index.push(Document::new(text, Source::Tool));
    }
    let mut hits = index.search(&Query::new(query).limit(MAX_HITS));
    hits.retain(|hit| hit.reason == Reason::Words);
    let least = hits.first().map_or(0.0, |best| best.score * MIN_SCORE);

    let (mut claims, mut room) = (Vec::new(), request.max_tokens * QUERY_SHARE / 100);
    for hit in hits.iter().take_while(|hit| hit.score >= least) {
        let (text, message) = candidates[hit.turn];
        let claim = match message.filter(|message| message.role != Role::Tool) {
            Some(message) => format!("{}: {}", message.label, one_line(text)),
            None => one_line(text),
        };
        if let Some(left) = room.checked_sub(counter.text(&claim))
            && claims.iter().all(|(said, _)| *said != claim)
        {
            room = left;
            claims.push((claim, message.map(|message| message.number)));
        }
    }
    claims
}

fn within(point: &str, limits: &Limits) -> String {
    if !point.chars().any(is_cjk) {
        return point
            .split_whitespace()
            .take(limits.words)
            .collect::<Vec<_>>()
            .join(" ");
    }
    let mut chinese = point.char_indices().filter(|(_, c)| is_cjk(*c));
    chinese
        .nth(limits.chinese_chars)
        .map_or(point, |(at, _)| &point[..at])
        .to_owned()
}
