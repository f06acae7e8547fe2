//! Bullets, check boxes, and the lead-ins that tell what a list holds.

use super::StatementKind;
use super::layout::layout;

const LONGEST_LEAD_IN: usize = 100;

/// The length of the bullet, number and check box that open `line`, and whether the box is checked.
pub(super) fn list_marker(line: &str) -> (usize, Option<bool>) {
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
pub(super) struct List {
    kind: Option<StatementKind>,
    pub(super) just_opened: bool,
}

impl List {
    pub(super) fn line(&mut self, line: &str, is_item: bool) -> Option<(StatementKind, f32)> {
        if !is_item {
            self.kind = lead_in(line);
        }
        // A bare label says nothing itself, but a longer lead-in may.
        self.just_opened = !is_item && self.kind.is_some() && line.len() <= 20;
        Some((self.kind.filter(|_| is_item)?, 0.75))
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
