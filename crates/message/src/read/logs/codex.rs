//! Codex CLI rollouts: Responses items, among events that repeat them for the screen.

use serde_json::Value;

use super::dialogue::{Dialogue, ToolResult};
use super::{opening_tag, parse_record, parts_of};
use crate::read::ReadError;
use crate::read::notes::note_count;
use crate::read::source::Piece;
use crate::wire::responses::{self, Item};
use crate::wire::{self, string};
use crate::{Dialect, Format, LocalTime, Part, Role, ToolCall, Transcript};

pub(crate) fn read(pieces: &[Piece<'_>]) -> Result<Transcript, ReadError> {
    let mut rollout = Rollout::default();
    for &piece in pieces {
        let (record, time) = parse_record(piece)?;
        let payload = &record["payload"];
        match string(&record, "type") {
            "response_item" => rollout.add_item(payload, time),
            "turn_context" if payload["model"].is_string() => {
                rollout.dialogue.model = Some(string(payload, "model").into());
            }
            "event_msg" if payload["type"] == "thread_rolled_back" => {
                rollout
                    .dialogue
                    .roll_back(payload["num_turns"].as_u64().unwrap_or(0));
            }
            "event_msg" if payload["type"] == "item_completed" => {
                super::codex_script::add_call(&mut rollout.dialogue, &payload["item"], time);
            }
            // Early versions wrote the items bare.
            _ if payload.is_null() => rollout.add_item(&record, time),
            _ => {}
        }
    }
    let mut dialogue = rollout.dialogue;
    let what = "set-up messages of the client left out";
    note_count(&mut dialogue.notes, what, rollout.setup);
    dialogue.finish(Format::Codex)
}

#[derive(Default)]
struct Rollout {
    dialogue: Dialogue,
    setup: usize,
    searches: usize,
}

impl Rollout {
    fn add_item(&mut self, item: &Value, time: Option<LocalTime>) {
        let outcome = |parts, failed| ToolResult {
            parts,
            failed,
            time,
        };
        match (Item::of(item), responses::role(item)) {
            (Item::Message, Role::Assistant) => {
                for part in parts_of(&item["content"]) {
                    self.dialogue.add_reply_part(part, time);
                }
            }
            (Item::Message, Role::User) => self.add_words(parts_of(&item["content"]), time),
            (Item::Message, _) => self.setup += 1,
            (Item::Call, _) => {
                for call in wire::view(Dialect::OpenAiResponses, item).calls {
                    self.dialogue.add_call(call, time);
                }
            }
            (Item::Output, _) => {
                let output = &item["output"];
                let parts = parts_of(output.get("content").unwrap_or(output));
                let id = responses::output_call_id(item).unwrap_or("");
                self.dialogue
                    .add_result(id, outcome(parts, output["success"] == false));
                self.dialogue.end_reply();
            }
            // The provider runs these, and keeps what they find to itself.
            (Item::Other, _) if item["type"] == "web_search_call" => {
                self.searches += 1;
                let id = format!("call_search_{}", self.searches);
                self.dialogue.add_call(
                    ToolCall::new(&id, "web_search", wire::compact(&item["action"])),
                    time,
                );
                self.dialogue
                    .add_result(&id, outcome(parts_of(&item["status"]), false));
                self.dialogue.end_reply();
            }
            (Item::Reasoning | Item::Other, _) => {}
        }
    }

    /// The client files its own notices, and the output of programs, under the role `user`.
    fn add_words(&mut self, parts: Vec<Part>, time: Option<LocalTime>) {
        let mut words = Vec::new();
        for part in parts {
            let tool = match part.as_text().and_then(opening_tag) {
                Some("environment_context" | "turn_aborted") => {
                    self.setup += 1;
                    continue;
                }
                Some("user_shell_command") => "user_shell",
                Some("subagent_notification") => "task_notification",
                _ => {
                    words.push(part);
                    continue;
                }
            };
            self.dialogue
                .add_orphan_result(tool, ToolResult::of(part, time));
        }
        self.dialogue.add_message(Role::User, words, time);
    }
}
