//! Finding the messages that depend on an earlier one than the message before them.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::message::Placement;
use crate::wire::responses::{is_of_client_tool, is_reference};
use crate::wire::{list, string};
use crate::{Dialect, Message, Part, Role, Tie};

/// The fields with which an item or block names the hosted work that it is a step of.
const LINKS: [&str; 4] = [
    "/tool_use_id",
    "/approval_request_id",
    "/caller/caller_id",
    "/caller/tool_id",
];

/// What one message needs.
enum Need {
    Nothing,
    /// The calls of the reply that it follows.
    AdjacentCall,
    /// Every message back to this one.
    BackTo(usize),
    /// An asynchronous call of this tool.
    AsyncCall(String),
}

/// Sets the [`Tie`] of each message of a Responses or Anthropic list.
pub(super) fn mark(messages: &mut [Message]) {
    let mut scan = Scan::default();
    let needs: Vec<Need> = (0..messages.len())
        .map(|index| scan.need(messages, index))
        .collect();

    let mut is_tied = vec![false; messages.len()];
    let mut earliest = messages.len();
    for (index, need) in needs.iter().enumerate().rev() {
        is_tied[index] = earliest < index;
        if let Need::BackTo(start) = need {
            earliest = earliest.min(*start);
            is_tied[index] = true;
        }
    }

    let mut reply_is_tied = false;
    for ((message, need), is_tied) in messages.iter_mut().zip(needs).zip(is_tied) {
        if message.role() != Role::Tool {
            reply_is_tied = is_tied;
        }
        if let Need::AsyncCall(tool) = need {
            // The name lets rules for that tool reach a result that stands far from its call.
            *message = message.reread(|envelope| {
                envelope.tie = Tie::AsyncCall;
                envelope.name = Some(tool.into());
            });
        } else if is_tied || reply_is_tied && matches!(need, Need::AdjacentCall) {
            *message = message.reread(|envelope| envelope.tie = Tie::Previous);
        }
    }
}

/// What the messages so far have left open.
#[derive(Default)]
struct Scan<'a> {
    calls: HashMap<&'a str, OpenCall<'a>>,
    /// The message that holds each piece of hosted work, by its ids.
    hosted: HashMap<String, usize>,
    /// The newest message that is no result, and whether it holds a reference.
    opener: usize,
    has_reference: bool,
    /// The newest message that is no instruction.
    speaker: Option<usize>,
    /// The newest user message, and the newest one that has a reply. No tie reaches past the latter.
    request: usize,
    answered_request: usize,
}

struct OpenCall<'a> {
    message: usize,
    tool: &'a str,
    is_async: bool,
    has_result: bool,
}

impl<'a> Scan<'a> {
    fn need(&mut self, messages: &'a [Message], index: usize) -> Need {
        let message = &messages[index];
        if message.role().is_instruction() {
            self.opener = index;
            let speaker = self.speaker.filter(|_| message.is_turn_scoped());
            return speaker.map_or(Need::Nothing, Need::BackTo);
        }
        self.speaker = Some(index);
        if message.role() == Role::Tool {
            return self.need_of_result(message, index);
        }
        if message.role() == Role::Assistant {
            self.answered_request = self.request;
        }
        let items = items(message);
        self.opener = index;
        self.has_reference = items.iter().any(is_reference);
        let async_items = items.iter().filter(|item| item["async"] == true);
        let async_ids: HashSet<&str> = async_items.map(|item| string(item, "call_id")).collect();
        for call in message.tool_calls() {
            let open = OpenCall {
                message: index,
                tool: call.name(),
                is_async: async_ids.contains(call.id()),
                has_result: false,
            };
            self.calls.insert(call.id(), open);
        }
        let starts = items.iter().filter_map(|item| self.follow(item, index));
        let start = starts.min();
        let is_joined = message.envelope().placement == Placement::Joined;
        if message.role() == Role::User && start.is_none() && !is_joined {
            self.request = index;
        }
        start.map_or(Need::Nothing, Need::BackTo)
    }

    /// Notes an item's ids, and gives the message in which the work that it carries on began.
    fn follow(&mut self, item: &Value, index: usize) -> Option<usize> {
        let is_output = string(item, "type").ends_with("_output");
        let links = LINKS.into_iter().chain(is_output.then_some("/call_id"));
        let start = links
            .filter_map(|link| self.hosted.get(item.pointer(link)?.as_str()?).copied())
            .filter(|&start| (self.answered_request..index).contains(&start))
            .min();
        if !is_output {
            for id in ["id", "call_id"]
                .iter()
                .filter_map(|key| item[key].as_str())
            {
                self.hosted.insert(id.to_owned(), index);
            }
        }
        start
    }

    fn need_of_result(&mut self, result: &Message, index: usize) -> Need {
        let is_anthropic = result.dialect() == Dialect::Anthropic;
        let Some(call) = self.calls.get_mut(result.tool_call_id().unwrap_or("")) else {
            if is_anthropic {
                return Need::Nothing;
            }
            let item = result.to_json();
            let stands_alone = item["type"] == "function_call_output" && item["call_id"].is_null();
            if self.has_reference || stands_alone || !is_of_client_tool(&item) {
                return Need::BackTo(index.saturating_sub(1));
            }
            return Need::Nothing;
        };
        let is_first = !std::mem::replace(&mut call.has_result, true);
        let is_adjacent = call.message == self.opener;
        if is_first && is_adjacent {
            call.is_async |= is_anthropic && is_running(result);
            Need::AdjacentCall
        } else if call.is_async {
            Need::AsyncCall(call.tool.to_owned())
        } else if is_first && !is_anthropic && call.message >= self.answered_request {
            Need::BackTo(call.message)
        } else {
            Need::Nothing
        }
    }
}

/// Whether an Anthropic result leaves its call open for more.
fn is_running(result: &Message) -> bool {
    result.json_text().contains(r#""status":"running""#)
        && result.to_json()["content"][0]["status"] == "running"
}

/// The items or blocks of a message, unless a glance shows that none of them can matter here.
fn items(message: &Message) -> Vec<Value> {
    let is_other = |part: &Part| matches!(part, Part::Other(_));
    let may_matter = message.parts().iter().any(is_other)
        || message.tool_calls().iter().any(|call| !call.needs_result())
        || message.json_text().contains(r#""caller":"#);
    if !may_matter {
        return Vec::new();
    }
    let json = message.to_json();
    match message.dialect() {
        Dialect::Anthropic => list(&json["content"]).to_vec(),
        _ => list(&json).to_vec(),
    }
}
