//! The working state: where a task stands, as Markdown that a person can edit.

use std::fmt;

use ctxmem_text::is_cjk;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::markdown::{self, Line, Section};
use super::part::StatePart;

/// A task's goal, constraints, findings, finished and open work, and next step.
///
/// Any text parses. An edit changes only the lines that it is about, so a person's own sections,
/// order and wording stay.
///
/// ```
/// use ctxmem_context::{StatePart, WorkingState};
///
/// let mut state = WorkingState::parse("# Goal\nShip paging.\n\n# To do\n- add the index\n");
/// state.finish("add the index");
/// assert_eq!(state.to_string(), "# Goal\nShip paging.\n\n# Done\n- add the index\n\n# To do\n");
/// assert_eq!(state.items(StatePart::Goal), ["Ship paging."]);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct WorkingState {
    sections: Vec<Section>,
}

impl WorkingState {
    /// Reads Markdown. Text under no known heading is kept as it is.
    pub fn parse(text: &str) -> Self {
        Self {
            sections: markdown::sections(text),
        }
    }

    /// Whether there is nothing but headings.
    pub fn is_empty(&self) -> bool {
        let mut lines = self.sections.iter().flat_map(|section| &section.lines);
        lines.all(|line| line.item.is_empty())
    }

    /// The entries of a part. A ticked box among the open work counts as done.
    pub fn items(&self, part: StatePart) -> Vec<&str> {
        let lines = self.sections.iter().flat_map(|section| {
            let lines = section.lines.iter();
            lines.filter(move |line| section.part_of(line) == Some(part))
        });
        let items = lines.map(|line| line.item.as_str());
        items.filter(|item| !item.is_empty()).collect()
    }

    /// Adds an entry on one line, unless the part has it already. Returns whether it was new.
    pub fn add(&mut self, part: StatePart, item: &str) -> bool {
        let item = markdown::entry(item);
        let is_known = |known: &&str| markdown::is_same(known, &item);
        if item.is_empty() || self.items(part).iter().any(is_known) {
            return false;
        }
        let place = self.section_for(part, &item);
        self.sections[place].push(Line::new(part, &item));
        true
    }

    /// Adds entries in their order. Two of them may be equal, as two turns may be.
    pub(crate) fn append(&mut self, part: StatePart, items: &[String]) {
        if items.is_empty() {
            return;
        }
        let place = self.section_for(part, &items.concat());
        for item in items {
            self.sections[place].push(Line::new(part, &markdown::entry(item)));
        }
    }

    /// Makes `item` the part's only entry.
    pub fn set(&mut self, part: StatePart, item: &str) {
        self.remove_where(part, |_| true);
        self.add(part, item);
    }

    /// Removes an entry, whatever its case and closing punctuation. Returns whether it was there.
    pub fn remove(&mut self, part: StatePart, item: &str) -> bool {
        self.remove_where(part, |known| markdown::is_same(known, item))
    }

    /// Records `item` as done, and takes it off the open work and the next step.
    pub fn finish(&mut self, item: &str) {
        self.remove(StatePart::Todo, item);
        self.remove(StatePart::Next, item);
        self.add(StatePart::Done, item);
    }

    fn remove_where(&mut self, part: StatePart, is_unwanted: impl Fn(&str) -> bool) -> bool {
        let mut removed = false;
        for section in &mut self.sections {
            let lines = std::mem::take(&mut section.lines);
            let (gone, kept): (Vec<_>, _) = lines.into_iter().partition(|line: &Line| {
                section.part_of(line) == Some(part)
                    && !line.item.is_empty()
                    && is_unwanted(&line.item)
            });
            removed |= !gone.is_empty();
            section.lines = kept;
        }
        removed
    }

    /// The place of the part's section, which is made if need be, in the style of the others.
    fn section_for(&mut self, part: StatePart, item: &str) -> usize {
        let has_part = |section: &Section| section.part == Some(part);
        if let Some(place) = self.sections.iter().rposition(has_part) {
            return place;
        }
        let model = self.sections.iter().find(|section| section.part.is_some());
        let heading = model.map_or("#", |model| &model.heading);
        let in_chinese = model.map_or(item, |model| &model.heading).contains(is_cjk);
        let mut section = Section::new(part, heading, in_chinese);
        let follows = |other: &Section| other.part.is_some_and(|other| other > part);
        let place = self.sections.iter().position(follows);
        if place.is_some() {
            section.end_with_blank_line();
        }
        let place = place.unwrap_or(self.sections.len());
        if let Some(before) = self.sections[..place].last_mut() {
            before.end_with_blank_line();
        }
        self.sections.insert(place, section);
        place
    }
}

impl fmt::Display for WorkingState {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sections = self.sections.iter();
        sections.try_for_each(|section| write!(out, "{section}"))
    }
}

/// Each part's entries, and the whole as `markdown`.
impl Serialize for WorkingState {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for &part in StatePart::ALL {
            map.serialize_entry(part.as_str(), &self.items(part))?;
        }
        map.serialize_entry("markdown", &self.to_string())?;
        map.end()
    }
}
