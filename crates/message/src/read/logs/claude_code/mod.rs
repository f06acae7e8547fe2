//! Claude Code logs: one record a line, linked into a tree by `parentUuid`.

mod branch;
mod record;

use self::record::{Kind, Record};
use super::dialogue::{Dialogue, ToolResult};
use super::{opening_tag, parts_of, tagged};
use crate::read::ReadError;
use crate::read::notes::note_count;
use crate::read::source::Piece;
use crate::wire::{self, anthropic, content, list, string};
use crate::{Format, Part, Role, ToolCall, Transcript};

pub(crate) fn read(pieces: &[Piece<'_>]) -> Result<Transcript, ReadError> {
    let records = record::read_all(pieces)?;
    let live = branch::live_records(&records);
    let mut dialogue = Dialogue::default();
    let mut reply_id = None;
    let mut abandoned = 0;
    let mut records = records.into_iter().zip(live).peekable();
    while let Some((record, is_live)) = records.next() {
        match &record.kind {
            Kind::Reply { id, model } if is_live => {
                if id.is_none() || *id != reply_id {
                    dialogue.end_reply();
                    reply_id.clone_from(id);
                }
                dialogue.model = model.clone().or(dialogue.model.take());
                add_reply(&mut dialogue, &record);
            }
            Kind::User => {
                let has_results = add_results(&mut dialogue, &record, is_live);
                let is_local_command = opening(&record)
                    .is_some_and(|tag| tag.starts_with("command-"))
                    && records
                        .peek()
                        .is_some_and(|(next, _)| opening(next).is_some_and(is_local_output));
                if is_live && !is_local_command {
                    add_words(&mut dialogue, &record);
                }
                abandoned += usize::from(!is_live && !has_results);
            }
            Kind::Reply { .. } => abandoned += 1,
            Kind::Link => {}
        }
    }
    note_count(
        &mut dialogue.notes,
        "records on abandoned branches left out",
        abandoned,
    );
    dialogue.finish(Format::ClaudeCode)
}

fn add_reply(dialogue: &mut Dialogue, record: &Record) {
    for block in list(&record.content) {
        if anthropic::is_call(block) {
            let call = ToolCall::new(
                string(block, "id"),
                string(block, "name"),
                wire::compact(&block["input"]),
            );
            dialogue.add_call(call, record.time);
        } else if let Some(part) = content::part(block) {
            dialogue.add_reply_part(part, record.time);
        }
    }
}

/// The results of parallel calls hang off side branches, so any that a live call awaits counts.
fn add_results(dialogue: &mut Dialogue, record: &Record, is_live: bool) -> bool {
    let mut has_results = false;
    for block in list(&record.content)
        .iter()
        .filter(|block| anthropic::is_result(block))
    {
        let id = string(block, "tool_use_id");
        if is_live || dialogue.awaits(id) {
            let outcome = ToolResult {
                parts: parts_of(&block["content"]),
                failed: block["is_error"] == true,
                time: record.time,
            };
            dialogue.add_result(id, outcome);
            has_results = true;
        }
    }
    has_results
}

fn opening(record: &Record) -> Option<&str> {
    opening_tag(content::text_of(list(&record.content).first()?)?)
}

fn is_local_output(tag: &str) -> bool {
    tag.starts_with("local-command-")
}

/// The client files much under the role `user` that the user never said.
fn add_words(dialogue: &mut Dialogue, record: &Record) {
    let blocks = list(&record.content)
        .iter()
        .filter(|block| !anthropic::is_result(block));
    let mut words = Vec::new();
    for part in blocks.filter_map(content::part) {
        let text = part.as_text().unwrap_or("");
        let output = |part| ToolResult::of(part, record.time);
        match opening_tag(text) {
            Some(tag) if is_local_output(tag) => {}
            Some("system-reminder") => {
                let after = text
                    .rsplit_once("</system-reminder>")
                    .map_or(text, |(_, after)| after)
                    .trim();
                words.extend((!after.is_empty()).then(|| Part::Text(after.into())));
            }
            Some("command-name" | "command-message") => {
                let [name, arguments] =
                    ["command-name", "command-args"].map(|tag| tagged(text, tag).unwrap_or(""));
                words.push(Part::Text(format!("{name} {arguments}").trim().into()));
            }
            Some("bash-stdout" | "bash-stderr") => {
                dialogue.add_orphan_result("user_shell", output(part));
            }
            Some("task-notification") => {
                dialogue.add_orphan_result("task_notification", output(part));
            }
            _ => words.push(part),
        }
    }
    dialogue.add_message(Role::User, words, record.time);
}
