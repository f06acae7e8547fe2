//! Where the tokens of a request go.

use ctxmem_message::{Message, Role, ToolCall};
use serde::Serialize;
use serde_json::Value;

use crate::{Cost, Counter};

const LARGEST_SHOWN: usize = 5;

/// The cost of a request, seen from several sides.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Breakdown {
    /// The tokenizer's name.
    pub tokenizer: String,
    /// The margin that the counts include, if they are an estimate.
    pub margin: Option<f64>,
    /// The whole request.
    pub total: usize,
    /// Tool definitions, each role, and the tokens that start the reply. These add up to the total.
    pub by_role: Vec<Share>,
    /// The messages by kind of content.
    pub by_content: Cost,
    /// Tool results by the tool's name, largest first.
    pub by_tool: Vec<Share>,
    /// The largest messages, named like `m12 user` and counted from 1.
    pub largest: Vec<Share>,
}

/// One line of a [`Breakdown`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Share {
    /// What is counted.
    pub name: String,
    /// How many messages or definitions.
    pub count: usize,
    /// What they cost.
    pub tokens: usize,
}

impl Counter {
    /// Where the tokens of [`Counter::request`] go.
    pub fn breakdown(&self, messages: &[Message], tools: &[Value]) -> Breakdown {
        let share = |name: &str, count, tokens| Share {
            name: name.to_owned(),
            count,
            tokens,
        };
        let mut by_role = Vec::new();
        if !tools.is_empty() {
            by_role.push(share("tool definitions", tools.len(), self.tools(tools)));
        }
        let (mut by_tool, mut largest) = (Vec::new(), Vec::new());
        let mut by_content = Cost::default();
        let mut calls: &[ToolCall] = &[];
        for (number, message) in (1..).zip(messages) {
            let cost = self.message(message);
            by_content += cost;
            add(&mut by_role, message.role().as_str(), cost.total());
            let mut name = format!("m{number} {}", message.role());
            if message.role() != Role::Tool {
                calls = message.tool_calls();
            } else if let Some(call) = calls
                .iter()
                .find(|call| Some(call.id()) == message.tool_call_id())
            {
                add(&mut by_tool, call.name(), cost.total());
                name = format!("{name} {}", call.name());
            }
            largest.push(share(&name, 1, cost.total()));
        }
        by_role.push(share("start of the reply", 1, self.reply_priming()));
        for shares in [&mut by_tool, &mut largest] {
            shares.sort_by_key(|share| std::cmp::Reverse(share.tokens));
        }
        largest.truncate(LARGEST_SHOWN);
        Breakdown {
            tokenizer: self.tokenizer().name().to_owned(),
            margin: self.tokenizer().margin(),
            total: by_role.iter().map(|share| share.tokens).sum(),
            by_role,
            by_content,
            by_tool,
            largest,
        }
    }
}

fn add(shares: &mut Vec<Share>, name: &str, tokens: usize) {
    match shares.iter_mut().find(|share| share.name == name) {
        Some(share) => (share.count, share.tokens) = (share.count + 1, share.tokens + tokens),
        None => shares.push(Share {
            name: name.to_owned(),
            count: 1,
            tokens,
        }),
    }
}
