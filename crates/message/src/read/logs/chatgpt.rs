//! ChatGPT exports: an array of chats, each a tree of nodes in `mapping`.

use std::collections::HashSet;

use serde_json::Value;

use super::dialogue::{Dialogue, ToolResult};
use crate::read::source::Piece;
use crate::read::{ChatSummary, ReadError, normalise};
use crate::wire::{list, string};
use crate::{Format, Part, Role, ToolCall, Transcript};

pub(crate) fn read(chats: &[Piece<'_>], selector: Option<&str>) -> Result<Transcript, ReadError> {
    let not_chosen = |problem: String, mut listed: Vec<ChatSummary>| {
        for chat in &mut listed {
            chat.messages = read_chat(chats[chat.number - 1]).map_or(0, |chat| chat.messages.len());
        }
        Err(ReadError::ChatNotChosen {
            problem,
            chats: listed,
        })
    };
    let selector = match (chats, selector) {
        ([], _) => return Err(ReadError::Unrecognised("the export holds no chats".into())),
        ([only], None) => return read_chat(*only),
        (_, None) => {
            return not_chosen(
                format!("the export holds {} chats", chats.len()),
                summaries(chats)?,
            );
        }
        (_, Some(selector)) => selector.trim(),
    };
    let number = selector.parse::<usize>().ok();
    if let Some(&chat) = number.and_then(|number| chats.get(number.checked_sub(1)?)) {
        return read_chat(chat);
    }
    let all = summaries(chats)?;
    let wanted = selector.to_lowercase();
    let matching = |is_match: &dyn Fn(&ChatSummary) -> bool| -> Vec<ChatSummary> {
        all.iter().filter(|chat| is_match(chat)).cloned().collect()
    };
    let mut found = matching(&|chat| chat.id == selector || chat.title.to_lowercase() == wanted);
    // A number past the end is a mistake, not a part of some title.
    if found.is_empty() && number.is_none() {
        found = matching(&|chat| chat.title.to_lowercase().contains(&wanted));
    }
    match &found[..] {
        [] => not_chosen(format!("no chat matches {selector:?}"), all),
        [only] => read_chat(chats[only.number - 1]),
        _ => not_chosen(format!("{} chats match {selector:?}", found.len()), found),
    }
}

/// Sizes are left at zero, since they take a full read.
fn summaries(chats: &[Piece<'_>]) -> Result<Vec<ChatSummary>, ReadError> {
    let summary = |(index, chat): (usize, &Piece<'_>)| {
        let fields = chat.fields()?;
        let text = |name: &str| {
            let (_, piece) = fields.iter().find(|(key, _)| key == name)?;
            piece.value().ok()?.as_str().map(String::from)
        };
        Ok(ChatSummary {
            number: index + 1,
            id: text("id")
                .or_else(|| text("conversation_id"))
                .unwrap_or_default(),
            title: text("title").unwrap_or_default(),
            messages: 0,
        })
    };
    chats.iter().enumerate().map(summary).collect()
}

fn read_chat(piece: Piece<'_>) -> Result<Transcript, ReadError> {
    let chat = piece.value()?;
    if !chat["mapping"].is_object() {
        return Err(piece.error("a chat of a ChatGPT export must have a `mapping`"));
    }
    let mut dialogue = Dialogue::default();
    // The tool and the id of the call that tool nodes add to. One call often has several.
    let mut open_call: Option<(&str, String)> = None;
    for (index, message) in live_branch(&chat)
        .into_iter()
        .enumerate()
        .filter(|(_, m)| !is_hidden(m))
    {
        let time = normalise::time(&message["create_time"]).map_err(|cause| piece.error(cause))?;
        let text = text_of(&message["content"]);
        let parts = |text: String| Vec::from_iter((!text.is_empty()).then_some(Part::Text(text)));
        let recipient = message["recipient"]
            .as_str()
            .filter(|&recipient| recipient != "all");
        if let Some(model) = message["metadata"]["model_slug"].as_str() {
            dialogue.model = Some(model.into());
        }
        match (string(&message["author"], "role").parse().ok(), recipient) {
            (Some(Role::Assistant), Some(tool)) => {
                let id = format!("call_{index}");
                dialogue.add_call(ToolCall::new(&id, tool, text), time);
                open_call = Some((tool, id));
            }
            (Some(Role::Tool) | None, _) => {
                let tool = string(&message["author"], "name");
                let failed = message["content"]["content_type"] == "system_error";
                let outcome = ToolResult {
                    parts: parts(text),
                    failed,
                    time,
                };
                match &open_call {
                    Some((called, id)) if *called == tool || dialogue.awaits(id) => {
                        dialogue.add_result(id, outcome)
                    }
                    _ if outcome.parts.is_empty() => {}
                    _ => open_call = Some((tool, dialogue.add_orphan_result(tool, outcome))),
                }
                dialogue.end_reply();
            }
            _ if text.trim().is_empty() => {}
            (Some(Role::Assistant), None) => {
                dialogue.add_reply_part(Part::Text(text), time);
                open_call = None;
            }
            (Some(role), _) => {
                dialogue.add_message(role, parts(text), time);
                open_call = None;
            }
        }
    }
    dialogue.finish(Format::ChatGpt)
}

/// The messages from the root to `current_node` or, without one, to the newest node.
fn live_branch(chat: &Value) -> Vec<&Value> {
    let mapping = &chat["mapping"];
    let newest = || {
        let time = |node: &Value| node["message"]["create_time"].as_f64().unwrap_or(0.0);
        let leaves = mapping
            .as_object()?
            .iter()
            .filter(|(_, node)| list(&node["children"]).is_empty());
        leaves
            .max_by(|(_, a), (_, b)| time(a).total_cmp(&time(b)))
            .map(|(id, _)| id.as_str())
    };
    let mut next = chat["current_node"]
        .as_str()
        .filter(|id| mapping.get(id).is_some())
        .or_else(newest);
    let mut seen = HashSet::new();
    let mut branch = Vec::new();
    while let Some(id) = next.filter(|id| seen.insert(*id)) {
        branch.extend(
            mapping[id]
                .get("message")
                .filter(|message| message.is_object()),
        );
        next = mapping[id]["parent"].as_str();
    }
    branch.reverse();
    branch
}

fn is_hidden(message: &Value) -> bool {
    message["metadata"]["is_visually_hidden_from_conversation"] == true
        || matches!(
            string(&message["content"], "content_type"),
            "thoughts" | "reasoning_recap"
        )
}

/// Each type of content has its text in other fields. An export only points to pictures and
/// sound, so these leave a marker.
fn text_of(content: &Value) -> String {
    let fields =
        ["title", "url", "name", "text", "result", "summary"].map(|key| string(content, key));
    let parts = list(&content["parts"]).iter().map(|part| {
        let marker = match string(part, "content_type") {
            "image_asset_pointer" => "[image]",
            kind if kind.contains("audio") => "",
            _ => "[attachment]",
        };
        part.as_str().or(part["text"].as_str()).unwrap_or(marker)
    });
    let texts: Vec<&str> = fields
        .into_iter()
        .chain(parts)
        .filter(|text| !text.is_empty())
        .collect();
    texts.join("\n")
}
