//! Tells a speaker's own words from what is quoted, pasted from a machine or added by a client.

use std::ops::Range;

use ctxmem_text::{code_fence, rejoin_wrapped};
use rustc_hash::FxHashMap;

use crate::words::{INJECTED_TAGS, LOG_LEVELS, REQUEST_TAGS};

/// Anything longer between angle brackets is not a tag.
const MAX_TAG_BYTES: usize = 40;
/// People seldom type more than this, so the middle of a longer message is likely a paste.
const MAX_TYPED_BYTES: usize = 1_500;
/// What stands this near to either end of such a message is the user's framing of the paste.
const FRAMING_BYTES: usize = 250;

/// The part of a message after the blocks that a client puts in front, such as `<environment>`.
pub fn own_words(text: &str) -> Range<usize> {
    let mut rest = text.trim();
    while let Some((tag, after)) = rest
        .strip_prefix('<')
        .and_then(|tagged| tagged.split_once('>'))
        && tag.len() < MAX_TAG_BYTES
        && tag.contains(['-', '_'])
        && !REQUEST_TAGS.iter().any(|word| tag.ends_with(word))
        && let Some((_, after)) = after.split_once(&format!("</{tag}>"))
    {
        rest = after.trim_start();
    }
    let end = text.trim_end().len();
    end - rest.len()..end
}

/// The sentences of `text` outside code, logs, quotations and the blocks that a client adds. One
/// that is wrapped over several lines is whole.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for line in own_lines(text) {
        let content = &text[line.clone()];
        if is_machine_text(content) {
            continue;
        }
        let mut quotes = Quotes::new(content);
        let own = ctxmem_text::sentences(content).filter(|span| !quotes.is_open_at(span.start));
        found.extend(own.map(|span| line.start + span.start..line.start + span.end));
    }
    rejoin_wrapped(text, &found)
}

/// Whether `span` is in the middle of a message so long that it must hold a paste.
pub fn is_in_paste(text: &str, span: &Range<usize>) -> bool {
    text.len() > MAX_TYPED_BYTES
        && span.end > FRAMING_BYTES
        && span.start < text.len() - FRAMING_BYTES
}

/// `text` without the blocks that a client adds, wherever they stand.
pub(crate) fn without_blocks(text: &str) -> String {
    let text = &text[own_words(text)];
    let blocks = Blocks::of(text);
    let (mut kept, mut done) = (String::new(), 0);
    while let Some(block) = blocks.first_in(done..text.len()) {
        kept += &text[done..block.start];
        // Other tags, such as `<document>`, are the user's or their app's, and say what follows.
        let name = tag_name(&text[block.start + 1..]).unwrap_or_default();
        if !name.contains(['-', '_']) {
            kept += &text[block.clone()];
        }
        done = block.end;
    }
    (kept + &text[done..]).trim().to_owned()
}

/// The non-empty lines, trimmed, outside code fences, block quotes and blocks that a client adds.
pub(crate) fn own_lines(text: &str) -> Vec<Range<usize>> {
    let blocks = Blocks::of(text);
    let mut lines = Vec::new();
    let mut fence: Option<&str> = None;
    let (mut at, mut line_end) = (0, 0);
    while at < text.len() {
        if line_end <= at {
            line_end = text[at..]
                .find('\n')
                .map_or(text.len(), |length| at + length + 1);
        }
        let rest = text[at..line_end].trim_start();
        let start = line_end - rest.len();
        at = line_end;
        if let Some(opening) = fence {
            fence = fence.filter(|_| !rest.starts_with(opening));
        } else if let Some((opening, _)) = code_fence(rest) {
            fence = Some(opening);
        } else if !rest.starts_with('>') {
            let block = blocks
                .first_in(start..line_end)
                .unwrap_or(line_end..line_end);
            let own = text[start..block.start].trim_end();
            if !own.is_empty() {
                lines.push(start..start + own.len());
            }
            at = block.end;
        }
    }
    lines
}

/// Finds the tagged blocks that a client, and not the user, would write.
struct Blocks<'a> {
    text: &'a str,
    /// Where each tag is last closed, so that no search for a closing tag is in vain.
    last_closed: FxHashMap<&'a str, usize>,
}

impl<'a> Blocks<'a> {
    fn of(text: &'a str) -> Self {
        let closing =
            |(at, _): (usize, &str)| Some((tag_name(text.get(at + 1..)?.strip_prefix('/')?)?, at));
        let last_closed = text.match_indices('<').filter_map(closing).collect();
        Self { text, last_closed }
    }

    /// The first block that opens in `line`.
    fn first_in(&self, line: Range<usize>) -> Option<Range<usize>> {
        self.text[line.clone()]
            .match_indices('<')
            .find_map(|(offset, _)| {
                let start = line.start + offset;
                let name = tag_name(&self.text[start + 1..])?;
                let injected = |part: &str| {
                    INJECTED_TAGS
                        .iter()
                        .any(|word| part.eq_ignore_ascii_case(word))
                };
                if self.text[..start].ends_with('`') || !name.split(['-', '_']).any(injected) {
                    return None;
                }
                if self
                    .last_closed
                    .get(name)
                    .is_none_or(|&closed| closed < start)
                {
                    // A block that was cut short, unlike a placeholder such as <output>, opens a line.
                    return (offset == 0 && name.contains('-')).then_some(start..self.text.len());
                }
                let closing = format!("</{name}>");
                let length = self.text[start..].find(&closing);
                Some(start..length.map_or(self.text.len(), |length| start + length + closing.len()))
            })
    }
}

fn tag_name(text: &str) -> Option<&str> {
    let in_name = |byte: &u8| byte.is_ascii_alphabetic() || b"-_".contains(byte);
    let (name, after) = text.split_at(text.bytes().take(MAX_TAG_BYTES).take_while(in_name).count());
    (!name.is_empty() && after.starts_with(['>', ' '])).then_some(name)
}

/// Whether `line` looks like a log line, a table row or code.
pub(crate) fn is_machine_text(line: &str) -> bool {
    let unbracketed = line.trim_start_matches('[');
    let stamp = unbracketed
        .bytes()
        .take(16)
        .take_while(|b| b"0123456789-/:T ".contains(b));
    let digits = stamp.clone().filter(u8::is_ascii_digit).count();
    let has_time = digits >= 6 && stamp.clone().any(|byte| byte == b':');
    let first_word = unbracketed.split([' ', ']']).next().unwrap_or_default();
    let is_level = first_word.ends_with(':') || first_word.bytes().all(|b| b.is_ascii_uppercase());
    let level = first_word.trim_end_matches(':');
    let settings = line
        .split(' ')
        .filter(|word| word.contains('=') && word.len() > 3);
    has_time
        || line.len() < 1_000 && line.contains('=') && settings.count() >= 4
        || is_level && (level.ends_with("Error") || LOG_LEVELS.contains(&level))
        || ["|", "$ ", "//", "/*", "{\"", "@@", "+++", "⏺", "⎿"]
            .iter()
            .any(|start| line.starts_with(start))
        || line.len() < 200
            && (line.ends_with(['{', '}']) && !line.ends_with("}}") || line.ends_with(");"))
}

/// Follows the quotations that run over several sentences of one line.
struct Quotes<'a> {
    line: &'a str,
    at: usize,
    open: bool,
    /// A quote mark after this place is never closed.
    last_closing: usize,
}

impl<'a> Quotes<'a> {
    fn new(line: &'a str) -> Self {
        let last_closing = line.rfind(['"', '”', '」']);
        Self {
            line,
            at: 0,
            open: false,
            last_closing: last_closing.unwrap_or(0),
        }
    }

    /// Whether a quotation is open at byte `place`. Ask about places in rising order.
    fn is_open_at(&mut self, place: usize) -> bool {
        if place >= self.last_closing {
            return false;
        }
        for (offset, mark) in self.line[self.at..place].match_indices(['"', '“', '”', '「', '」'])
        {
            let before = self.line[..self.at + offset].chars().next_back();
            self.open = match mark {
                "\"" => !self.open && before.is_none_or(|c| !c.is_ascii_alphanumeric() && c != '.'),
                _ => matches!(mark, "“" | "「"),
            };
        }
        self.at = place;
        self.open
    }
}
