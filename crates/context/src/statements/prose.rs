//! Picks out the sentences that a speaker says in their own voice, with what their layout tells.

use std::ops::Range;

use ctxmem_recall::text;

use super::lexicon::LEXICON;
use super::{Speaker, StatementKind};

/// People seldom type more than this, so a longer message from the user is taken to hold a paste.
const LONGEST_TYPED: usize = 1_500;
/// What stands this near to either end of such a message is the user's own framing of the paste.
const FRAMING: usize = 250;
const LONGEST_LEAD_IN: usize = 100;
const LONGEST_TAG: usize = 40;
const LAYOUT: &str = include_str!("words/layout.txt");

#[derive(Clone, Debug)]
pub(super) struct Sentence {
    pub(super) span: Range<usize>,
    /// The kind and confidence that a check box or the lead-in of its list gives it.
    pub(super) listed_as: Option<(StatementKind, f32)>,
    pub(super) pasted: bool,
    /// It ends in a full stop, as headings, labels and exclamations do not.
    pub(super) sober: bool,
}

pub(super) fn sentences(text: &str, speaker: Speaker) -> Vec<Sentence> {
    let mut found = Vec::new();
    let mut list = List::default();
    for line in own_lines(text) {
        let content = &text[line.clone()];
        let (marker, checked) = list_marker(content);
        let listed_as = list.line(content, marker > 0, speaker);
        let listed_as = match checked {
            Some(true) => Some((StatementKind::Done, 0.85)),
            Some(false) => Some((StatementKind::Todo, 0.85)),
            None => listed_as,
        };
        let (start, content) = (line.start + marker, &content[marker..]);
        let silent =
            speaker == Speaker::Assistant && listed_as.is_none() && !LEXICON.may_report(content);
        if silent || list.just_opened || is_machine_text(content) {
            continue;
        }
        let mut quotes = Quotes::new(content);
        for span in text::sentences(content) {
            if quotes.is_open_at(span.start) {
                continue;
            }
            let span = start + span.start..start + span.end;
            let pasted = speaker == Speaker::User
                && text.len() > LONGEST_TYPED
                && span.end > FRAMING
                && span.start < text.len() - FRAMING;
            let sober = text[span.clone()]
                .trim_end_matches(['"', '”', ')', '*'])
                .ends_with(['.', '。', ';', '；']);
            found.push(Sentence {
                span,
                sober,
                listed_as,
                pasted,
            });
        }
    }
    found
}

/// The words of one section of `layout.txt`.
fn layout(section: &str) -> impl Iterator<Item = &'static str> {
    let line = LAYOUT
        .lines()
        .filter_map(move |line| line.strip_prefix(section)?.strip_prefix(": "));
    line.flat_map(|words| words.split(", "))
}

/// The non-empty lines, trimmed, outside code fences, block quotes and blocks that a client adds.
fn own_lines(text: &str) -> Vec<Range<usize>> {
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
        } else if let Some(opening) = fence_opening(rest) {
            fence = Some(opening);
        } else if !rest.starts_with('>') {
            let mut own = rest;
            if let Some((offset, name)) = injected_tag(rest) {
                own = &rest[..offset];
                let (inside, closing) = (start + offset, format!("</{name}>"));
                at = text[inside..]
                    .find(&closing)
                    .map_or(text.len(), |n| inside + n + closing.len());
            }
            if !own.trim_end().is_empty() {
                lines.push(start..start + own.trim_end().len());
            }
        }
    }
    lines
}

fn fence_opening(line: &str) -> Option<&str> {
    let mark = ['`', '~']
        .into_iter()
        .find(|&mark| line.starts_with(mark))?;
    let info = line.trim_start_matches(mark);
    let opening = &line[..line.len() - info.len()];
    (opening.len() >= 3 && !info.contains(mark)).then_some(opening)
}

/// The place and name of the first tag in `line` that a client, and not the user, would write.
fn injected_tag(line: &str) -> Option<(usize, &str)> {
    line.match_indices('<').find_map(|(offset, _)| {
        let rest = &line[offset + 1..];
        let in_name = |byte: &u8| byte.is_ascii_alphabetic() || b"-_".contains(byte);
        let (name, after) =
            rest.split_at(rest.bytes().take(LONGEST_TAG).take_while(in_name).count());
        let is_tag =
            !name.is_empty() && after.starts_with(['>', ' ']) && !line[..offset].ends_with('`');
        let injected = |part: &str| layout("injected").any(|word| part.eq_ignore_ascii_case(word));
        (is_tag && name.split(['-', '_']).any(injected)).then_some((offset, name))
    })
}

/// The length of the bullet, number and check box that open `line`, and whether the box is checked.
fn list_marker(line: &str) -> (usize, Option<bool>) {
    let unnumbered =
        line.trim_start_matches(|c: char| c.is_ascii_digit() || "一二三四五六七八九十".contains(c));
    let item = if unnumbered.len() < line.len() {
        [". ", ") ", "、", "）"]
            .iter()
            .find_map(|mark| unnumbered.strip_prefix(mark))
    } else {
        ["- ", "* ", "+ ", "•", "·"]
            .iter()
            .find_map(|mark| line.strip_prefix(mark))
    };
    let item = item.unwrap_or(line).trim_start();
    let boxes = [
        ("[ ]", false),
        ("☐", false),
        ("[x]", true),
        ("[X]", true),
        ("☑", true),
    ];
    let unboxed = boxes
        .iter()
        .find_map(|&(mark, checked)| Some((item.strip_prefix(mark)?, checked)));
    let rest = unboxed.map_or(item, |(rest, _)| rest.trim_start());
    (line.len() - rest.len(), unboxed.map(|(_, checked)| checked))
}

/// Follows the list that a lead-in such as "Rules:" opens.
#[derive(Default)]
struct List {
    kind: Option<StatementKind>,
    just_opened: bool,
}

impl List {
    fn line(
        &mut self,
        line: &str,
        is_item: bool,
        speaker: Speaker,
    ) -> Option<(StatementKind, f32)> {
        if !is_item {
            self.kind = lead_in(line)
                .filter(|&kind| kind != StatementKind::Rule || speaker == Speaker::User);
        }
        // A bare label says nothing itself, but a longer lead-in may.
        self.just_opened = !is_item && self.kind.is_some() && line.len() <= 20;
        // An assistant's lists of next steps are as often advice as open work.
        let advice = speaker == Speaker::Assistant && self.kind == Some(StatementKind::Todo);
        Some((
            self.kind.filter(|_| is_item)?,
            if advice { 0.45 } else { 0.75 },
        ))
    }
}

fn lead_in(line: &str) -> Option<StatementKind> {
    let label = line.trim_end_matches('*');
    let is_heading = line.starts_with('#') || line.starts_with("**") && line.ends_with("**");
    if line.len() > LONGEST_LEAD_IN || !(is_heading || label.ends_with([':', '：'])) {
        return None;
    }
    let label = label
        .trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase();
    let kinds = [
        ("rule", StatementKind::Rule),
        ("todo", StatementKind::Todo),
        ("done", StatementKind::Done),
        ("decision", StatementKind::Decision),
        ("rejected", StatementKind::Rejected),
    ];
    // Any words may surround the name of a list of rules. The other names are too common for that.
    let names = |name: &str, kind| match kind {
        StatementKind::Rule => label.contains(name),
        _ => label == name,
    };
    let mut kinds = kinds.into_iter();
    kinds
        .find(|&(section, kind)| layout(section).any(|name| names(name, kind)))
        .map(|(_, kind)| kind)
}

/// Whether `line` looks like a log line, a table row or code.
fn is_machine_text(line: &str) -> bool {
    let unbracketed = line.trim_start_matches('[');
    let stamp = unbracketed
        .bytes()
        .take(16)
        .take_while(|b| b"0123456789-/:T ".contains(b));
    let (digits, colons) = stamp.fold((0, 0), |(digits, colons), byte| {
        (
            digits + usize::from(byte.is_ascii_digit()),
            colons + usize::from(byte == b':'),
        )
    });
    let first_word = unbracketed.split([' ', ']']).next().unwrap_or_default();
    let is_level = first_word.ends_with(':') || first_word.bytes().all(|b| b.is_ascii_uppercase());
    let level = first_word.trim_end_matches(':');
    let settings = line
        .split(' ')
        .filter(|word| word.contains('=') && word.len() > 3);
    digits >= 6 && colons > 0
        || line.len() < 1_000 && settings.count() >= 4
        || is_level && (level.ends_with("Error") || layout("log").any(|known| known == level))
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
        let last_closing = ['"', '”', '」']
            .iter()
            .filter_map(|&mark| line.rfind(mark))
            .max();
        Self {
            line,
            at: 0,
            open: false,
            last_closing: last_closing.unwrap_or(0),
        }
    }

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
