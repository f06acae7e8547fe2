//! Anthropic Messages.

use serde_json::{Map, Value, json};

use super::splicer::{HiddenUsage, Said, Splicer, append, is_lookup, replace};
use crate::reply::{items, update_usage};

fn is_ours(block: &Value) -> bool {
    block["type"] == "tool_use" && is_lookup(&block["name"])
}

fn are_all_ours(blocks: &[Value]) -> bool {
    let mut calls = blocks
        .iter()
        .filter(|block| block["type"] == "tool_use")
        .peekable();
    calls.peek().is_some() && calls.all(is_ours)
}

/// The provider sends empty text blocks, and refuses to take them back.
fn message(mut blocks: Vec<Value>) -> Value {
    blocks.retain(|block| {
        block["text"]
            .as_str()
            .is_none_or(|text| !text.trim().is_empty())
    });
    json!([{"role": "assistant", "content": blocks}])
}

pub(super) fn whole(reply: &mut Value, may_continue: bool) -> Said {
    let mut blocks: Vec<Value> = items(&reply["content"]).cloned().collect();
    let said = message(blocks.clone());
    if reply["stop_reason"] == "tool_use" && are_all_ours(&blocks) {
        if may_continue {
            return Said::new(said, true);
        }
        replace(reply, "stop_reason", "end_turn");
    }
    blocks.retain(|block| !is_ours(block));
    replace(reply, "content", blocks);
    Said::new(said, false)
}

#[derive(Default)]
pub(super) struct Stream {
    is_later_round: bool,
    /// How many blocks the client has been sent.
    shown: usize,
    hidden_usage: HiddenUsage,
    round: Round,
}

#[derive(Default)]
struct Round {
    blocks: Vec<Block>,
    usage: Map<String, Value>,
    continues: bool,
}

struct Block {
    index: Value,
    fields: Map<String, Value>,
    shown_at: Option<usize>,
}

impl Block {
    fn take(&mut self, delta: &Value) {
        for text in ["text", "thinking", "signature", "partial_json"] {
            append(&mut self.fields, text, &delta[text]);
        }
    }

    fn to_json(&self) -> Value {
        let mut fields = self.fields.clone();
        let input = fields.shift_remove("partial_json");
        let input = input.and_then(|json| serde_json::from_str::<Map<_, _>>(json.as_str()?).ok());
        fields.extend(input.map(|input| ("input".into(), input.into())));
        fields.into()
    }
}

impl Stream {
    pub(super) fn new(hidden_usage: HiddenUsage) -> Self {
        Self {
            hidden_usage,
            ..Self::default()
        }
    }
}

impl Splicer for Stream {
    fn take(&mut self, mut event: Value, may_continue: bool) -> Vec<Value> {
        let round = &mut self.round;
        let is_shown = match event["type"].as_str().unwrap_or_default() {
            "message_start" => {
                update_usage(&mut round.usage, &event["message"]["usage"]);
                !self.is_later_round
            }
            kind @ ("content_block_start" | "content_block_delta" | "content_block_stop") => {
                if kind == "content_block_start" {
                    let start = &event["content_block"];
                    let shown_at = (!is_ours(start)).then_some(self.shown);
                    self.shown += usize::from(shown_at.is_some());
                    let fields = start.as_object().cloned().unwrap_or_default();
                    round.blocks.push(Block {
                        index: event["index"].clone(),
                        fields,
                        shown_at,
                    });
                }
                let block = round
                    .blocks
                    .iter_mut()
                    .rfind(|block| block.index == event["index"]);
                let shown_at = block.and_then(|block| {
                    block.take(&event["delta"]);
                    block.shown_at
                });
                replace(&mut event, "index", shown_at);
                shown_at.is_some()
            }
            "message_delta" => {
                update_usage(&mut round.usage, &event["usage"]);
                let blocks: Vec<Value> = round.blocks.iter().map(Block::to_json).collect();
                if event["delta"]["stop_reason"] == "tool_use" && are_all_ours(&blocks) {
                    round.continues = may_continue;
                    replace(&mut event["delta"], "stop_reason", "end_turn");
                }
                if self.is_later_round {
                    replace(&mut event, "usage", round.usage.clone());
                    self.hidden_usage.include_in(&mut event);
                }
                !round.continues
            }
            "message_stop" => !round.continues,
            other => {
                round.continues &= other != "error";
                true
            }
        };
        Vec::from_iter(is_shown.then_some(event))
    }

    fn end_round(&mut self) -> Said {
        let Round {
            blocks,
            usage,
            continues,
        } = std::mem::take(&mut self.round);
        self.is_later_round = true;
        self.hidden_usage.add(&usage.into());
        Said::new(
            message(blocks.iter().map(Block::to_json).collect()),
            continues,
        )
    }
}
