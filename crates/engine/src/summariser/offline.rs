//! What the offline model writes when it is asked for a summary: sentences of the source, chosen,
//! marked and cut as the prompt asks.

use ctxmem_context::{Counter, SummaryRequest, Written};
use ctxmem_prompts::{Limits, SummaryPrompt};
use ctxmem_recall::{Index, Query, Reason, Source, Turn};
use ctxmem_text::{is_cjk, one_line, sentences};

/// What bears on the query may take this much of the room, in percent.
const QUERY_SHARE: usize = 75;
/// A sentence that scores under this part of the best one only happens to share a word.
const MIN_SCORE: f32 = 0.3;
const MAX_HITS: usize = 200;
const MAX_LABEL_BYTES: usize = 40;

pub(crate) fn write(
    prompt: &SummaryPrompt,
    request: &SummaryRequest,
    counter: &Counter,
) -> Written {
    let (entries, limits) = (entries(request), prompt.limits());
    let mut claims = bearing_on_query(request, &entries, counter);
    let first = claims.len();
    for (point, rank) in request.extractive_points() {
        let words = quoted_words(point);
        let is_said = claims[..first].iter().any(|(said, _)| said.contains(words));
        if !is_said && limits.is_none_or(|limits| rank < limits.items) {
            let holder = entries.iter().find(|entry| entry.words.contains(words));
            claims.push((point.to_owned(), holder.and_then(|entry| entry.mark)));
        }
    }
    let written = |(claim, mark): (String, Option<&str>)| {
        let claim = limits.map_or_else(|| claim.clone(), |limits| within(&claim, &limits));
        match mark.filter(|_| prompt.cites()) {
            Some(mark) => format!("{claim} {mark}"),
            None => claim,
        }
    };
    let claims = claims.into_iter().map(written).collect();
    Written::claims(format!("{} (offline)", prompt.version()), claims)
}

/// A message of the source.
struct Entry<'a> {
    /// Such as `[m12]`.
    mark: Option<&'a str>,
    /// None for a tool's result.
    speaker: Option<&'a str>,
    /// On one line.
    words: String,
    text: &'a str,
}

fn entries<'a>(request: &'a SummaryRequest) -> Vec<Entry<'a>> {
    let entry = |entry: &'a String| {
        let (mark, labelled) = entry.split_once(' ').unzip();
        let (label, text) = labelled
            .and_then(|rest| rest.split_once(": "))
            .unwrap_or(("", entry));
        let is_speaker = !label.starts_with("tool ") && (1..MAX_LABEL_BYTES).contains(&label.len());
        Entry {
            mark,
            speaker: is_speaker.then_some(label),
            words: one_line(text),
            text,
        }
    };
    request.source.iter().map(entry).collect()
}

/// A point without the label before it and the sign of a cut after it.
fn quoted_words(point: &str) -> &str {
    let words = point.split_once(": ").map_or(point, |(_, words)| words);
    words.trim_matches(['…', ' '])
}

/// The sentences that a keyword search for the query finds, best first, each with its mark. Lines
/// of the summary so far take part, and have their marks in them.
fn bearing_on_query<'a>(
    request: &SummaryRequest,
    entries: &[Entry<'a>],
    counter: &Counter,
) -> Vec<(String, Option<&'a str>)> {
    let Some(query) = &request.query else {
        return Vec::new();
    };
    // The query may be among the messages, and is no news to whoever asks it.
    let is_news = |line: &&str| {
        let unmarked = line.split_once(" [m").map_or(*line, |(words, _)| words);
        !query.contains(quoted_words(unmarked))
    };
    let previous = request.previous.iter().flat_map(|text| text.lines());
    let previous =
        previous.filter_map(|line| Some((line.strip_prefix("- ").filter(is_news)?, None)));
    let new = entries
        .iter()
        .flat_map(|entry| sentences(entry.text).map(move |span| (&entry.text[span], Some(entry))));
    let candidates = Vec::from_iter(previous.chain(new.filter(|(text, _)| !query.contains(text))));
    let mut index = Index::default();
    for (text, _) in &candidates {
        index.push(Turn::new(text, Source::Tool));
    }
    let mut hits = index.search(&Query::new(query).limit(MAX_HITS));
    hits.retain(|hit| hit.reason == Reason::Words);
    let least = hits.first().map_or(0.0, |best| best.score * MIN_SCORE);

    let (mut claims, mut room) = (Vec::new(), request.max_tokens * QUERY_SHARE / 100);
    for hit in hits.iter().take_while(|hit| hit.score >= least) {
        let (text, entry) = candidates[hit.turn];
        let claim = match entry.and_then(|entry| entry.speaker) {
            Some(speaker) => format!("{speaker}: {}", one_line(text)),
            None => one_line(text),
        };
        if let Some(left) = room.checked_sub(counter.text(&claim))
            && claims.iter().all(|(said, _)| *said != claim)
        {
            room = left;
            claims.push((claim, entry.and_then(|entry| entry.mark)));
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
