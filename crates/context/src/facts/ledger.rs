//! Taking the facts out of each message.

use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::Role;
use ctxmem_recall::text::{is_cjk, sentences};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::FactKind;
use super::calls::{Call, Touch};
use super::details::{Detail, Details, Layout, Origin, keys};
use super::errors::{error_lines, line_around, without_line_number};
use super::names::{NameKind, name_key, names};
use super::records::Walk;
use super::said::{Said, Statements, own_words, speaker_of};
use super::select::LIKELY;
use crate::frame::{self, Heading};
use crate::history::History;
use crate::shelf_life::{Action, ShelfLife};
use crate::statements::{self, StatementKind, Topic};
use crate::wording::{around, is_filler, opening};

/// How much a mention says about a name being needed again.
const TYPED: f32 = 3.0;
const TALKED_ABOUT: f32 = 2.0;
const RETURNED: f32 = 1.0;

const MOST_LINES: usize = 150;
const MOST_ERRORS: usize = 6;
const MOST_STATEMENTS: usize = 200;
const LONGEST_LINE: usize = 150;
const LONGEST_BARE: usize = 80;
const LONGEST_ERROR: usize = 300;
const LONGEST_TASK: usize = 4_000;
/// Larger results are read as text, which needs no tree in memory.
const LARGEST_JSON: usize = 1 << 20;
const LEAST_CONFIDENCE: f32 = 0.25;

/// Every candidate fact of the messages so far.
#[derive(Clone)]
pub(crate) struct Ledger {
    pub(super) statements: Statements,
    pub(super) details: Details,
    has_task: bool,
    todos: Arc<Origin>,
    changed: Arc<Origin>,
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
            read: list("files read", 0),
            changed: list("files changed", 1),
            todos: list("open to-dos", 2),
        }
    }
}

impl Ledger {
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
            if !row.is_quotable() {
                continue;
            }
            let origin = row.answers.and_then(|call| origins.get(call));
            match (row.message.role(), origin) {
                (Role::Tool, Some(origin)) if row.action != Action::Summarise => {
                    reader.result(index, origin)
                }
                (Role::User | Role::Assistant, _) if row.action != Action::Summarise => {
                    reader.speech(index)
                }
                _ => {}
            }
            reader.kept_patterns(index, origin);
            reader.ledger.details.prune();
        }
    }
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
            if let Some(said) = Said::carried(index, entry).filter(|_| is_speech) {
                self.ledger.has_task |= said.kind == FactKind::Task;
                self.say(said);
                continue;
            }
            self.ledger.details.mention(entry, TALKED_ABOUT);
            let origin = Arc::new(Origin {
                names: keys(entry),
                ..Origin::new(entry.clone(), (0, place), is_speech)
            });
            self.add(
                Detail::new(FactKind::Identifier, &origin, index, Layout::Header, "").worth(1.0),
            );
        }
    }

    fn speech(&mut self, index: usize) {
        let message = &self.history[index].message;
        let (text, by_user) = (message.text(), message.role() == Role::User);
        let words = own_words(text);
        if by_user && !self.ledger.has_task && states_a_task(&text[words.clone()]) {
            self.ledger.has_task = true;
            let end = text.floor_char_boundary(words.end.min(words.start + LONGEST_TASK));
            self.say(Said::new(
                self.history,
                index,
                FactKind::Task,
                words.start..end,
                1.0,
            ));
        }
        let found = speaker_of(message.role()).map(|speaker| statements::find(text, speaker));
        let found = found
            .into_iter()
            .flatten()
            .filter(|found| found.confidence >= LEAST_CONFIDENCE);
        for found in found.take(MOST_STATEMENTS) {
            let topic = Topic::of(&text[found.span.clone()]);
            let mut said = Said::new(
                self.history,
                index,
                FactKind::of(found.kind),
                found.span,
                found.confidence,
            );
            if said.kind.binds() && said.confidence < LIKELY {
                said.label = format!("{} (note)", self.history.speaker(index));
            } else if found.kind == StatementKind::Done {
                said.label = format!("{} (done)", self.history.speaker(index));
            }
            self.say(Said {
                statement: Some((found.kind, topic)),
                ..said
            });
        }
        if by_user {
            for line in error_lines(text).into_iter().take(MOST_ERRORS) {
                self.say(Said::new(self.history, index, FactKind::Error, line, 0.7));
            }
        }

        let origin = Arc::new(Origin::new(self.history.speaker(index), (index, 0), true));
        let text = &text[words];
        // In a chat with no tools, the assistant's product names and examples are seldom needed.
        let is_work = self.history.totals(index + 1).tool_use > 0;
        let weight = if by_user {
            TYPED
        } else if is_work {
            TALKED_ABOUT
        } else {
            RETURNED / 4.0
        };
        self.ledger.details.mention(text, weight);
        let spans: Vec<Range<usize>> = sentences(text).collect();
        let is_bare = |span: &Range<usize>| {
            span.len() < LONGEST_BARE && text[span.clone()].split_whitespace().count() < 4
        };
        self.lines_with_names(index, &origin, text, |name| {
            let place = spans.partition_point(|sentence| sentence.end < name.end);
            let own = spans
                .get(place)
                .filter(|sentence| sentence.start <= name.start)?;
            // An id alone on its line needs the words that lead in to it.
            let start = spans[..=place]
                .iter()
                .rev()
                .take(8)
                .find(|span| !is_bare(span))
                .unwrap_or(own)
                .start;
            (by_user || !is_filler(&text[own.clone()])).then_some(start..own.end)
        });
    }

    /// The origins of the group's calls, after taking in what the calls themselves say.
    fn calls(&mut self, opener: usize) -> Vec<Arc<Origin>> {
        let history = self.history;
        let calls = history[opener].message.tool_calls();
        let mut results = vec![None; calls.len()];
        for index in history.group(opener) {
            if let Some(call) = history[index].answers {
                results[call] = Some(index);
            }
        }
        let mut origins = Vec::new();
        for (place, (tool_call, result)) in calls.iter().zip(results).enumerate() {
            let call = Call::new(tool_call);
            let described = frame::entry(&call.describe());
            let header = format!(
                "{described} [{}]",
                history.handle_of(result.unwrap_or(opener))
            );
            let origin = Arc::new(Origin {
                names: keys(&described),
                ..Origin::new(header, (opener, place + 1), false)
            });
            if history[opener].is_quotable() {
                let worked = result.is_none_or(|result| !failed(history, result));
                self.call(opener, &call, &origin, worked);
            }
            origins.push(origin);
        }
        origins
    }

    fn call(&mut self, index: usize, call: &Call, origin: &Arc<Origin>, worked: bool) {
        let arguments = Walk::over(call.arguments());
        let values = arguments.records.iter().map(|record| record.value.as_str());
        let typed: Vec<&str> = values.chain(arguments.texts.iter().copied()).collect();
        self.ledger.details.mention(&typed.join("\n"), TYPED);

        let (kind, worth) = match call.command() {
            Some(_) => (FactKind::Command, 1.0),
            None if worked && call.acts() && call.open_steps().is_none() => {
                (FactKind::Command, 5.0)
            }
            None => (FactKind::Identifier, 0.0),
        };
        self.add(Detail::new(kind, origin, index, Layout::Header, "").worth(worth));
        if let Some(steps) = call.open_steps() {
            let todos = self.ledger.todos.clone();
            self.ledger
                .details
                .pool
                .retain(|detail| !Arc::ptr_eq(&detail.origin, &todos));
            for step in steps.iter().take(MOST_LINES) {
                self.add(Detail::new(FactKind::Todo, &todos, index, Layout::Line, step).worth(8.0));
            }
            return;
        }
        for (touch, path) in call.files().into_iter().filter(|_| worked).take(MOST_LINES) {
            let (list, worth) = match touch {
                Touch::Changed => (self.ledger.changed.clone(), 10.0),
                Touch::Read => (self.ledger.read.clone(), 1.5),
            };
            let file = Detail::new(
                FactKind::File,
                &list,
                index,
                Layout::Field(String::new()),
                &path,
            );
            let pool = &mut self.ledger.details.pool;
            pool.retain(|old| !(Arc::ptr_eq(&old.origin, &list) && old.text == file.text));
            self.add(file.worth(worth));
        }
        self.json(index, origin, arguments, "sent ");
    }

    fn result(&mut self, index: usize, origin: &Arc<Origin>) {
        let message = &self.history[index].message;
        let text = message.text().trim();
        let is_json = text.len() <= LARGEST_JSON && text.starts_with(['{', '[']);
        let json = is_json
            .then(|| serde_json::from_str::<Value>(text).ok())
            .flatten();
        let mut errors = error_lines(text);
        if errors.is_empty() && message.is_error() {
            errors
                .extend(sentences(text).find(|line| !text[line.clone()].starts_with("Exit code")));
        }
        // The last line is usually the verdict, and the first the cause.
        let last = errors.pop();
        let errors = last.into_iter().chain(errors).take(MOST_ERRORS);
        for (line, rank) in errors.zip(1u8..) {
            let line = opening(&text[line], LONGEST_ERROR);
            self.ledger
                .details
                .pool
                .retain(|old| old.kind != FactKind::Error || old.text != line);
            self.add(
                Detail::new(FactKind::Error, origin, index, Layout::Line, &line)
                    .worth(8.0 / f32::from(rank)),
            );
        }
        let Some(json) = json else {
            self.ledger.details.mention(text, RETURNED);
            return self
                .lines_with_names(index, origin, text, |name| Some(line_around(text, name)));
        };
        let walk = Walk::over(&json);
        let values = walk.records.iter().map(|record| record.value.as_str());
        let returned: Vec<&str> = values.chain(walk.texts.iter().copied()).collect();
        self.ledger.details.mention(&returned.join("\n"), RETURNED);
        self.json(index, origin, walk, "");
    }

    fn json(&mut self, index: usize, origin: &Arc<Origin>, walk: Walk, prefix: &str) {
        let mut seen: FxHashSet<u64> = origin.names.iter().copied().collect();
        for record in walk.records {
            let field = Layout::Field(frame::entry(&opening(
                &format!("{prefix}{}", record.field),
                80,
            )));
            let mut detail = Detail::new(FactKind::Identifier, origin, index, field, &record.value);
            detail.more = record
                .neighbours
                .map(|more| frame::entry(&opening(&more, 2 * LONGEST_LINE)));
            if detail.names.iter().filter(|&&key| seen.insert(key)).count() > 0 {
                self.add(detail);
            }
        }
        for text in walk.texts.into_iter().take(MOST_LINES / 10) {
            self.lines_with_names(index, origin, text, |name| Some(line_around(text, name)));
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
            let detail = Detail::new(FactKind::Identifier, origin, index, Layout::Line, &words);
            seen.extend(&detail.names);
            self.add(detail.worth(if is_signature { 0.5 } else { 0.0 }));
            (lines, done) = (lines + 1, line.end);
            if lines == MOST_LINES {
                break;
            }
        }
    }

    fn kept_patterns(&mut self, index: usize, origin: Option<&Arc<Origin>>) {
        let text = self.history[index].message.text();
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
                    Detail::new(FactKind::Pattern, origin, index, Layout::Line, &text[line])
                        .worth(1e4),
                ),
                None if self.history[index].message.role() == Role::Tool => {}
                None => self.say(Said::new(self.history, index, FactKind::Pattern, line, 1.0)),
            }
        }
    }
}

fn failed(history: &History, result: usize) -> bool {
    let message = &history[result].message;
    let text = message.text();
    let start = &text[..text.floor_char_boundary(60)];
    message.is_error() || !error_lines(start).is_empty()
}

/// More than a greeting.
fn states_a_task(text: &str) -> bool {
    text.split_whitespace().nth(3).is_some() || text.chars().filter(|&c| is_cjk(c)).nth(5).is_some()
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
