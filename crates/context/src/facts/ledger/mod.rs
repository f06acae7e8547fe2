//! Taking the facts out of each message.

mod essay;
mod speech;
mod stated;
mod tool_use;

use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::Role;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub(crate) use self::stated::read_back;
use crate::facts::FactKind;
use crate::facts::details::{Detail, Details, Layout, Origin, keys};
use crate::facts::errors::{error_lines, line_around, without_line_number};
use crate::facts::names::{NameKind, name_key, names};
use crate::facts::said::{Said, Statements};
use crate::frame::Heading;
use crate::history::{History, Row};
use crate::shelf_life::{Action, ShelfLife};
use crate::wording::around;

/// How much a mention says about a name being needed again.
const TYPED: f32 = 3.0;
const TALKED_ABOUT: f32 = 2.0;
const RETURNED: f32 = 1.0;

/// What a detail is worth beside the names in it.
const CHANGED_FILE: f32 = 10.0;
const OPEN_STEP: f32 = 8.0;
const ERROR_LINE: f32 = 8.0;
const ACTION: f32 = 5.0;
const READ_FILE: f32 = 1.5;

const MOST_LINES: usize = 150;
const MOST_ERRORS: usize = 6;
const MOST_STATEMENTS: usize = 200;
const LONGEST_LINE: usize = 150;

/// Every candidate fact of the messages so far.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub(super) statements: Statements,
    pub(super) details: Details,
    has_task: bool,
    /// Long answers are read whole, as they must be where no recall follows.
    #[serde(skip)]
    is_thorough: bool,
    todos: Arc<Origin>,
    pub(super) changed: Arc<Origin>,
    read: Arc<Origin>,
}

impl Default for Ledger {
    fn default() -> Self {
        let list =
            |header: &str, place| Arc::new(Origin::new(header.into(), (usize::MAX, place), false));
        Self {
            statements: Statements::default(),
            details: Details::default(),
            has_task: false,
            is_thorough: false,
            read: list("files read", 0),
            changed: list("files changed", 1),
            todos: list("open to-dos", 2),
        }
    }
}

impl Ledger {
    pub(crate) fn thorough() -> Self {
        Self {
            is_thorough: true,
            ..Self::default()
        }
    }

    /// Takes in whole groups of messages, which follow those taken in before.
    pub(crate) fn absorb(
        &mut self,
        history: &History,
        shelf_life: &ShelfLife,
        messages: Range<usize>,
    ) {
        let mut reader = Reader {
            ledger: self,
            history,
            shelf_life,
        };
        let mut origins = Vec::new();
        for index in messages {
            let row = &history[index];
            reader.ledger.details.now = index;
            if index == history.carried.message {
                reader.carried(index);
            }
            if row.opener == index {
                origins = reader.calls(index);
            }
            if row.pin.is_some() {
                reader.statements(index, 0..row.words().len());
            }
            if !row.is_quotable() {
                continue;
            }
            let origin = row.answers.and_then(|call| origins.get(call));
            match (row.message.role(), origin) {
                (Role::Tool, Some(origin)) if row.action != Action::Summarise => {
                    reader.result(index, origin)
                }
                _ if is_speech(row) => reader.speech(index),
                _ => {}
            }
            reader.kept_patterns(index, origin);
            reader.ledger.details.prune();
        }
    }
}

/// Whether the ledger reads `row` as words of the user or the assistant.
fn is_speech(row: &Row) -> bool {
    row.is_quotable()
        && matches!(row.message.role(), Role::User | Role::Assistant)
        && row.action != Action::Summarise
}

struct Reader<'a> {
    ledger: &'a mut Ledger,
    history: &'a History,
    shelf_life: &'a ShelfLife,
}

impl Reader<'_> {
    fn add(&mut self, detail: Detail) {
        if self.shelf_life.for_kind(detail.kind) == Action::Keep {
            self.ledger.details.add(detail);
        }
    }

    fn say(&mut self, said: Said) {
        if self.shelf_life.for_kind(said.kind) == Action::Keep {
            self.ledger.statements.add(said);
        }
    }

    /// The facts that an earlier fit kept compete again, in the words that it gave them.
    fn carried(&mut self, index: usize) {
        let notes = self.history.carried.notes.iter().enumerate();
        for (place, (heading, entry)) in
            notes.filter(|(_, (h, _))| matches!(h, Heading::Facts | Heading::Tools))
        {
            let is_speech = *heading == Heading::Facts;
            if let Some(said) =
                Said::carried(self.history.handle_of(index), entry).filter(|_| is_speech)
            {
                self.ledger.has_task |= said.kind == FactKind::Task;
                self.say(said);
                continue;
            }
            self.ledger.details.mention(entry, TALKED_ABOUT);
            let origin = Arc::new(Origin {
                names: keys(entry),
                ..Origin::new(entry.clone(), (0, place), is_speech)
            });
            let is_list = |list: &Origin| entry.starts_with(&format!("{}:", list.header));
            let (kind, worth) = match &*self.ledger {
                ledger if is_list(&ledger.changed) => (FactKind::File, CHANGED_FILE),
                ledger if is_list(&ledger.todos) => (FactKind::Todo, OPEN_STEP),
                _ if !error_lines(entry).is_empty() => (FactKind::Error, ERROR_LINE),
                _ => (FactKind::Identifier, 1.0),
            };
            self.add(
                Detail::new(
                    kind,
                    &origin,
                    self.history.handle_of(index),
                    Layout::Header,
                    "",
                )
                .worth(worth),
            );
        }
    }

    /// For each name, the first line or sentence that holds it, and any that defines it.
    fn lines_with_names(
        &mut self,
        index: usize,
        origin: &Arc<Origin>,
        text: &str,
        mut line_of: impl FnMut(Range<usize>) -> Option<Range<usize>>,
    ) {
        let mut seen: FxHashSet<u64> = origin.names.iter().copied().collect();
        let (mut lines, mut done) = (0, 0);
        for name in names(text) {
            let is_new = !seen.contains(&name_key(&text[name.span.clone()]));
            if !is_new && (name.kind != NameKind::Symbol || name.span.start < done) {
                continue;
            }
            let Some(mut line) = line_of(name.span.clone()) else {
                continue;
            };
            line = line.start.min(name.span.start)..line.end.max(name.span.end);
            let code = without_line_number(&text[line.clone()]).unwrap_or(&text[line.clone()]);
            line.start = (line.end - code.len()).min(name.span.start);
            let is_signature = name.span.start >= done && is_signature(code);
            if !is_new && !is_signature {
                continue;
            }
            let focus = name.span.start - line.start..name.span.end - line.start;
            let words = around(&text[line.clone()], focus, LONGEST_LINE);
            let detail = Detail::new(
                FactKind::Identifier,
                origin,
                self.history.handle_of(index),
                Layout::Line,
                &words,
            );
            seen.extend(&detail.names);
            self.add(detail.worth(if is_signature { 0.5 } else { 0.0 }));
            (lines, done) = (lines + 1, line.end);
            if lines == MOST_LINES {
                break;
            }
        }
    }

    fn kept_patterns(&mut self, index: usize, origin: Option<&Arc<Origin>>) {
        let text = self.history[index].words();
        let mut lines: Vec<Range<usize>> = self
            .shelf_life
            .kept_matches(text)
            .take(MOST_STATEMENTS)
            .map(|found| line_around(text, found))
            .collect();
        lines.sort_by_key(|line| line.start);
        lines.dedup();
        for line in lines {
            match origin {
                Some(origin) => self.add(
                    Detail::new(
                        FactKind::Pattern,
                        origin,
                        self.history.handle_of(index),
                        Layout::Line,
                        &text[line],
                    )
                    .worth(1e4),
                ),
                None if self.history[index].message.role() == Role::Tool => {}
                None => self.say(Said::new(self.history, index, FactKind::Pattern, line, 1.0)),
            }
        }
    }
}

fn is_signature(line: &str) -> bool {
    const KEYWORDS: [&str; 10] = [
        "def",
        "fn",
        "func",
        "function",
        "class",
        "struct",
        "enum",
        "trait",
        "interface",
        "type",
    ];
    let is_modifier = |word: &&str| {
        ["async", "export", "public", "static"].contains(word) || word.starts_with("pub")
    };
    let mut words = line.split_whitespace().skip_while(is_modifier);
    words.next().is_some_and(|word| KEYWORDS.contains(&word)) && line.contains(['(', '{', ':'])
}
