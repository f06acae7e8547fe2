//! Shortening the assistant's last message of a turn, by its layout alone.

use std::ops::Range;
use std::sync::LazyLock;

use ctxmem_text::{code_fence, is_cjk, one_line, opening, sentences};
use regex::Regex;

/// A reply of up to this many words makes no sense without the message that it answers.
const MAX_SHORT_WORDS: usize = 12;
/// A reply of up to this many words, such as "go on", refers to the closing sentence even if that is
/// no question.
const MAX_BARE_WORDS: usize = 5;
/// A longer reply names its choice within this many bytes.
const CHOICE_BYTES: usize = 60;
/// A first sentence shorter than this, such as "Done.", says too little alone.
const MIN_LEAD_BYTES: usize = 60;
/// A longer sentence is cut, so that it cannot take all the room.
const MAX_UNIT_BYTES: usize = 320;
const ORDINALS: [char; 9] = ['一', '二', '三', '四', '五', '六', '七', '八', '九'];

/// What a sentence is to its message. Earlier variants are kept first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The list item that the reply names.
    Chosen,
    /// The closing offer or question, where a short reply answers it.
    Answered,
    Lead,
    /// What stands just before such a question, which "yes" may mean: "I suggest the second. Shall I?"
    Offer,
    /// The start of a paragraph or of a list item, or the closing sentence.
    Topic,
    Detail,
}

struct Unit {
    span: Range<usize>,
    rank: Rank,
}

impl Unit {
    fn words(&self, text: &str) -> String {
        opening(&without_markup(&text[self.span.clone()]), MAX_UNIT_BYTES)
    }
}

/// Whether `text` is too short to be understood without the message that it answers.
pub fn is_short_reply(text: &str) -> bool {
    let words = text.split_whitespace().take(MAX_SHORT_WORDS + 1).count();
    words <= MAX_SHORT_WORDS && text.matches(is_cjk).nth(2 * MAX_SHORT_WORDS).is_none()
}

/// `text` on one line of about `max_bytes`, without its code blocks: what `reply` refers to, how it
/// opens, how each paragraph and list item opens, and then the rest.
pub fn gist(text: &str, reply: Option<&str>, max_bytes: usize) -> String {
    let units = units(text, reply);
    let mut order: Vec<usize> = (0..units.len()).collect();
    order.sort_by_key(|&place| units[place].rank);
    let (mut kept, mut left) = (vec![false; units.len()], max_bytes);
    for place in order {
        let size = units[place].words(text).len() + 1;
        match left.checked_sub(size) {
            Some(rest) => left = rest,
            None if units[place].rank <= Rank::Answered || left == max_bytes => left = 0,
            None => break,
        }
        kept[place] = true;
    }
    join(text, &units, &kept, max_bytes)
}

/// Only what `reply` refers to in `text`: the items that it names, and for a short reply the closing
/// question with what stands before it. `None` if it refers to nothing.
pub fn agreed_part(text: &str, reply: &str, max_bytes: usize) -> Option<String> {
    let units = units(text, Some(reply));
    let has_choice = units.iter().any(|unit| unit.rank == Rank::Chosen);
    let is_asked = units.iter().any(|unit| unit.rank == Rank::Offer);
    if !has_choice && !is_asked && reply.split_whitespace().nth(MAX_BARE_WORDS).is_some() {
        return None;
    }
    let mut kept: Vec<bool> = units
        .iter()
        .map(|unit| unit.rank <= Rank::Answered)
        .collect();
    let mut left = if has_choice { 0 } else { max_bytes };
    for (place, unit) in units
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, unit)| unit.rank != Rank::Detail)
    {
        let Some(rest) = left.checked_sub(unit.words(text).len()) else {
            break;
        };
        (kept[place], left) = (true, rest);
    }
    kept.contains(&true)
        .then(|| join(text, &units, &kept, MAX_UNIT_BYTES))
}

fn join(text: &str, units: &[Unit], kept: &[bool], max_bytes: usize) -> String {
    let (mut line, mut done) = (String::new(), 0);
    let has_words = |gap: &str| gap.contains(char::is_alphanumeric);
    for (unit, _) in units.iter().zip(kept).filter(|(_, kept)| **kept) {
        if has_words(&text[done..unit.span.start]) && !line.ends_with('…') {
            line += " …";
        }
        line += " ";
        line += &opening(&unit.words(text), max_bytes.max(MAX_UNIT_BYTES / 2));
        done = unit.span.end;
    }
    if has_words(&text[done..]) && !line.ends_with('…') {
        line += " …";
    }
    line.trim_start().to_owned()
}

/// The sentences outside code blocks. A heading or a lead-in is one unit with what follows it.
fn units(text: &str, reply: Option<&str>) -> Vec<Unit> {
    let is_answered = reply.is_some_and(is_short_reply);
    let reply = reply.map(|reply| &reply[..reply.floor_char_boundary(CHOICE_BYTES)]);
    let mut units: Vec<Unit> = Vec::new();
    let (mut in_code, mut end, mut lead_in) = (false, 0, None::<Unit>);
    for written in text.split_inclusive('\n') {
        let start = end;
        end += written.len();
        let line = written.trim();
        let is_fence = code_fence(line).is_some();
        in_code ^= is_fence;
        if in_code || is_fence {
            units.extend(
                lead_in
                    .take()
                    .filter(|unit| unit.span.len() > MIN_LEAD_BYTES / 2),
            );
        }
        // A table's header says nothing without a row.
        if !in_code && line.starts_with('|') && line.chars().all(|c| "|-: ".contains(c)) {
            lead_in = lead_in.or_else(|| units.pop());
        }
        if in_code || is_fence || !line.contains(char::is_alphanumeric) {
            continue;
        }
        let is_chosen = reply
            .zip(label(line))
            .is_some_and(|(reply, label)| names(reply, label));
        let is_nested = written.starts_with([' ', '\t']) || line.starts_with('|');
        for (number, span) in sentences(written).enumerate() {
            let mut unit = Unit {
                span: start + span.start..start + span.end,
                rank: match (number, is_chosen, is_nested) {
                    (0, true, _) => Rank::Chosen,
                    (0, _, false) => Rank::Topic,
                    _ => Rank::Detail,
                },
            };
            match lead_in.take() {
                Some(before) if unit.rank == Rank::Chosen => units.push(before),
                Some(before) => (unit.span.start, unit.rank) = (before.span.start, before.rank),
                None => {}
            }
            if is_lead_in(&written[span]) {
                lead_in = Some(unit);
            } else {
                units.push(unit);
            }
        }
    }
    units.extend(lead_in);
    rank_ends(text, &mut units, is_answered);
    units
}

/// Raises the rank of the opening sentences and of the closing ones.
fn rank_ends(text: &str, units: &mut [Unit], is_answered: bool) {
    let mut lead = 0;
    for unit in units.iter_mut() {
        if lead < MIN_LEAD_BYTES {
            unit.rank = unit.rank.min(Rank::Lead);
        }
        lead += unit.span.len();
    }
    if let Some(last) = units.last_mut() {
        let closing = if is_answered {
            Rank::Answered
        } else {
            Rank::Topic
        };
        last.rank = last.rank.min(closing);
    }
    if let [.., offer, last] = units
        && is_answered
        && text[last.span.clone()].ends_with(['?', '？'])
    {
        offer.rank = offer.rank.min(Rank::Offer);
    }
}

/// `sentence` on one line, without table rules and the targets of links to files.
fn without_markup(sentence: &str) -> String {
    static MARKUP: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\[([^\]]+)\]\(/[^) ]*\)|(?m:^\|[-:| ]+$)").ok());
    match &*MARKUP {
        Some(markup) if sentence.contains(['[', '|']) => {
            one_line(&markup.replace_all(sentence, "$1"))
        }
        _ => one_line(sentence),
    }
}

fn is_lead_in(sentence: &str) -> bool {
    let is_bold = sentence.ends_with("**") && !sentence.trim_end_matches('*').ends_with(['.', '!']);
    sentence.starts_with('#') || is_bold || sentence.ends_with([':', '：'])
}

/// The number or letter of a list item: `2.`, `B)`, `**Option B:**`, `方案二`.
fn label(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(['#', '*', '-', '(', '（', '|', ' ']);
    let start = &line[..line.floor_char_boundary(16)];
    let before = &start[..start.find(['.', ')', ':', '|', '—', '）', '：', '、'])?];
    let before = before.trim_end_matches(['*', ' ']);
    let last = before.rsplit(|c: char| !c.is_ascii_alphanumeric()).next()?;
    let is_number = (1..=2).contains(&last.len()) && last.bytes().all(|b| b.is_ascii_digit());
    let is_letter = last.len() == 1;
    let ordinal = before
        .strip_suffix(ORDINALS)
        .map(|rest| &before[rest.len()..]);
    (is_number || is_letter).then_some(last).or(ordinal)
}

/// Whether `reply` names the list item with this label.
fn names(reply: &str, label: &str) -> bool {
    let number = label.parse::<usize>().ok().and_then(|n| n.checked_sub(1));
    let ordinal = number.and_then(|place| ORDINALS.get(place));
    let mut words = reply.split(|c: char| !c.is_ascii_alphanumeric());
    // In lower case, "a" is the article and "d" or "s" the end of a contraction.
    let is_plain = !["A", "D", "S"].contains(&label) || reply.len() <= label.len() + 1;
    words.any(|word| word == label || is_plain && word.eq_ignore_ascii_case(label))
        || !label.is_ascii() && reply.contains(label)
        || ordinal.is_some_and(|ordinal| reply.contains(&format!("第{ordinal}")))
}
