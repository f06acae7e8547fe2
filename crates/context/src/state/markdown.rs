//! Reading and writing the state's Markdown without losing a byte of what a person wrote.
//!
//! It is read line by line, not as CommonMark: people write `Goal: ship it`, `•` and `1、`, an entry
//! on each line without bullets, and fences that they never close.

use std::fmt;

use ctxmem_text::one_line;

use super::part::StatePart;
use crate::types::wording::BULLETS;

const BOXES: [&str; 3] = ["[ ]", "[x]", "[X]"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Section {
    /// As written. Empty for the text above the first heading.
    pub heading: String,
    pub part: Option<StatePart>,
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Line {
    /// As written, with any indented lines that carry it on.
    written: String,
    /// Without its bullet or box. Empty for a blank line.
    pub item: String,
    is_ticked: bool,
    /// It follows its heading on the same line, as in `Goal: ship it`.
    is_inline: bool,
}

impl Line {
    pub(super) fn new(part: StatePart, item: &str) -> Self {
        // Without a bullet, such an entry would be read back as something else.
        let needs_bullet = part.is_list()
            || heading(item).is_some()
            || is_fence(item)
            || without_bullet(item).is_some();
        let bullet = if needs_bullet { "- " } else { "" };
        Self {
            written: format!("{bullet}{item}"),
            item: item.to_owned(),
            ..Self::default()
        }
    }

    fn read(written: &str) -> Self {
        // Text copied from a web page has no-break spaces.
        let spaced = written.replace('\u{a0}', " ");
        let item = without_bullet(&spaced).unwrap_or(&spaced).trim();
        let boxed = BOXES.map(|mark| item.strip_prefix(mark));
        Self {
            written: written.to_owned(),
            item: boxed.iter().flatten().next().unwrap_or(&item).trim().into(),
            is_ticked: boxed[1..].iter().any(Option::is_some),
            is_inline: false,
        }
    }
}

impl Section {
    /// An empty section whose heading is at the level of `model`.
    pub(super) fn new(part: StatePart, model: &str, in_chinese: bool) -> Self {
        let marks = "#".repeat(level(model).max(1));
        let name = part.headings().nth(usize::from(in_chinese));
        Self {
            heading: format!("{marks} {}", name.unwrap_or_default()),
            part: Some(part),
            lines: Vec::new(),
        }
    }

    pub(super) fn part_of(&self, line: &Line) -> Option<StatePart> {
        match self.part {
            Some(StatePart::Todo) if line.is_ticked => Some(StatePart::Done),
            part => part,
        }
    }

    /// Adds a line after the last entry.
    pub(super) fn push(&mut self, line: Line) {
        let last = self.lines.iter().rposition(|line| !line.item.is_empty());
        self.lines.insert(last.map_or(0, |last| last + 1), line);
    }

    pub(super) fn end_with_blank_line(&mut self) {
        let last = self.lines.last();
        if last.is_none_or(|line| !line.written.trim().is_empty()) {
            self.lines.push(Line::default());
        }
    }
}

impl fmt::Display for Section {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.heading)?;
        let is_inline = self.lines.first().is_some_and(|line| line.is_inline);
        if !self.heading.is_empty() && !is_inline {
            writeln!(out)?;
        }
        let mut lines = self.lines.iter();
        lines.try_for_each(|line| writeln!(out, "{}", line.written))
    }
}

pub(super) fn sections(text: &str) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut open = Section::default();
    let lines = text.lines();
    let mut fences_left = lines.clone().filter(|line| is_fence(line)).count();
    let mut in_code = false;
    for written in lines {
        let found = heading(written).filter(|_| !in_code);
        if is_fence(written) {
            // A fence that is never closed would swallow every section that is added later.
            fences_left -= 1;
            in_code = !in_code && fences_left > 0;
        }
        if let Some((end, part)) = found {
            let (heading, rest) = written.split_at(end);
            let inline = (!rest.is_empty()).then(|| Line {
                is_inline: true,
                ..Line::read(rest)
            });
            // A subheading of the person's own stays within the part above it.
            let is_within = (1..level(heading)).contains(&level(&open.heading));
            let next = Section {
                heading: heading.to_owned(),
                part: part.or(open.part.filter(|_| is_within)),
                lines: inline.into_iter().collect(),
            };
            sections.push(std::mem::replace(&mut open, next));
            continue;
        }
        let carries_on = written.starts_with([' ', '\t'])
            && !written.trim().is_empty()
            && without_bullet(written).is_none();
        match open.lines.last_mut() {
            Some(last) if carries_on && !last.item.is_empty() => {
                last.written += &format!("\n{written}");
                last.item += &format!(" {}", written.trim());
            }
            _ => open.lines.push(Line::read(written)),
        }
    }
    sections.push(open);
    sections.retain(|section| !section.heading.is_empty() || !section.lines.is_empty());
    sections
}

/// Where the heading on this line ends, and its part: `## Goal`, `**Goal**` or `Goal: ship it`.
fn heading(line: &str) -> Option<(usize, Option<StatePart>)> {
    if without_bullet(line).is_some() || line.starts_with([' ', '\t']) {
        return None;
    }
    if let Some(part) = StatePart::named(line).filter(|_| line.contains(['#', '*', '_', ':', '：']))
    {
        return Some((line.len(), Some(part)));
    }
    let inline = line.split_once([':', '：']).and_then(|(name, rest)| {
        let rest = rest.strip_prefix("**").unwrap_or(rest);
        Some((line.len() - rest.len(), Some(StatePart::named(name)?)))
    });
    let is_marked = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    inline.or(is_marked.then_some((line.len(), None)))
}

fn level(heading: &str) -> usize {
    heading.bytes().take_while(|&byte| byte == b'#').count()
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}

fn without_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if numbered.len() == line.len() {
        line.strip_prefix(['-', '*', '+', '•'])?
    } else if let Some(rest) = numbered.strip_prefix('、') {
        return Some(rest);
    } else {
        numbered.strip_prefix(['.', ')'])?
    };
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then_some(rest)
}

/// An entry on one line, without the bullets and boxes that it may have been pasted with.
pub(super) fn entry(text: &str) -> String {
    let text = one_line(text);
    let mut rest = text.as_str();
    let marks = || BOXES.iter().chain(&BULLETS);
    while let Some(after) = marks().find_map(|mark| rest.strip_prefix(mark)) {
        rest = after.trim_start();
    }
    rest.to_owned()
}

pub(super) fn is_same(a: &str, b: &str) -> bool {
    let bare = |text: &str| {
        let text = entry(text).to_lowercase();
        text.trim_end_matches(['.', '!', '。', '！']).to_owned()
    };
    bare(a) == bare(b)
}
