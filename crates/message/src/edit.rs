//! Edits that change one thing in a message and keep every other field.

use serde_json::Value;

use crate::wire::content::{self, CACHE_MARKS};
use crate::wire::{self, anthropic, chat, hosted, responses};
use crate::{Dialect, Message, Part, Role};

impl Message {
    /// Replaces all content, images too, with `text`.
    ///
    /// Calls and thinking stay, and a cache mark on replaced content moves to the new text. The
    /// finished work of hosted tools goes, with the Responses reasoning that led to it. A shell
    /// result keeps its outcomes. A computer or tool search result has no place for text and does
    /// not change.
    #[must_use]
    pub fn with_text(&self, text: impl AsRef<str>) -> Self {
        let is_reply = self.dialect() == Dialect::OpenAiResponses && self.role() == Role::Assistant;
        let has_other = self
            .parts()
            .iter()
            .any(|part| matches!(part, Part::Other(_)));
        let bare = if is_reply && has_other {
            self.edited(hosted::remove_finished_calls)
        } else {
            self.clone()
        };
        bare.with_contents(|contents| {
            let mut text = text.as_ref();
            for content in contents {
                replace(content, std::mem::take(&mut text), self.text_block_type());
            }
        })
    }

    /// Puts `text` first: before a blank line in string content, as a part of its own in a list.
    ///
    /// An Anthropic user message always gets a part. Its clients send one message now as a string
    /// and now as a block with a cache mark, and the two must stay the same prompt.
    #[must_use]
    pub fn with_leading_text(&self, text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        if text.is_empty() {
            return self.clone();
        }
        let wants_blocks = self.dialect() == Dialect::Anthropic && self.role() == Role::User;
        self.with_contents(|contents| {
            if let Some(content) = contents.into_iter().next() {
                if let Some(old) = content
                    .as_str()
                    .filter(|old| wants_blocks && !old.is_empty())
                {
                    *content = content::text_block(self.text_block_type(), old);
                }
                prepend(content, text, self.text_block_type());
            }
        })
    }

    /// Removes the first `byte_len` bytes of [`text`](Self::text), and the parts that this empties.
    ///
    /// It undoes [`with_leading_text`](Self::with_leading_text) when `byte_len` is the growth of
    /// the text, separator included. A character that the cut would split goes whole.
    #[must_use]
    pub fn without_leading_text(&self, byte_len: usize) -> Self {
        if byte_len == 0 || self.text().is_empty() {
            return self.clone();
        }
        self.with_contents(|contents| {
            let mut remaining = byte_len;
            for content in contents {
                remove_leading(content, &mut remaining);
            }
        })
    }

    /// The message with new arguments, as JSON text, for the calls at these indexes. An index that
    /// has no call is ignored.
    ///
    /// Where the dialect wants a JSON object and the text is not one, it becomes the value of a
    /// field named `input`.
    #[must_use]
    pub fn with_arguments_of_calls(
        &self,
        changes: impl IntoIterator<Item = (usize, impl AsRef<str>)>,
    ) -> Self {
        let mut changes = changes.into_iter().peekable();
        if changes.peek().is_none() {
            return self.clone();
        }
        self.edited(|json| {
            let mut slots = match self.dialect() {
                Dialect::OpenAiChat => chat::arguments_mut(json),
                Dialect::OpenAiResponses => responses::arguments_mut(json),
                Dialect::Anthropic => anthropic::arguments_mut(json),
            };
            for (index, text) in changes {
                if let Some(Some(slot)) = slots.get_mut(index) {
                    **slot = arguments_like(slot, text.as_ref(), self.dialect());
                }
            }
        })
    }

    /// Removes Claude's `thinking` and `redacted_thinking` blocks; `None` if that leaves nothing.
    pub fn without_signed_thinking(&self) -> Option<Self> {
        if !self.has_signed_thinking() {
            return Some(self.clone());
        }
        let bare = self.edited(|json| {
            if let Some(Value::Array(blocks)) = json.get_mut("content") {
                blocks.retain(|block| !content::is_signed_thinking(block));
            }
        });
        (!bare.parts().is_empty() || !bare.tool_calls().is_empty()).then_some(bare)
    }

    /// Runs `change` on the values that hold content. A Responses reply or shell result has several.
    fn with_contents(&self, change: impl FnOnce(Vec<&mut Value>)) -> Self {
        self.edited(|json| match self.dialect() {
            Dialect::OpenAiChat => change(Vec::from_iter(wire::slot(json, "content"))),
            Dialect::Anthropic => change(Vec::from_iter(anthropic::content_mut(json))),
            Dialect::OpenAiResponses => responses::edit_contents(json, self.role(), change),
        })
    }

    fn text_block_type(&self) -> &'static str {
        match (self.dialect(), self.role()) {
            (Dialect::OpenAiResponses, Role::Assistant) => "output_text",
            (Dialect::OpenAiResponses, _) => "input_text",
            _ => "text",
        }
    }
}

/// `text` as the kind of value that the `old` arguments were.
fn arguments_like(old: &Value, text: &str, dialect: Dialect) -> Value {
    if old.is_object() || dialect == Dialect::Anthropic {
        return wire::arguments_object(text);
    }
    let parsed = old.is_array().then(|| wire::reparse(text));
    parsed
        .filter(|new| new.is_array() && wire::depth(new) <= crate::MAX_DEPTH)
        .unwrap_or_else(|| text.into())
}

fn replace(content: &mut Value, text: &str, block_type: &str) {
    let Value::Array(blocks) = content else {
        *content = text.into();
        return;
    };
    let is_unpaired = hosted::unpaired(blocks);
    let stays = |block: &Value| {
        content::is_signed_thinking(block) || anthropic::is_call(block) || is_unpaired(block)
    };
    let position = blocks.iter().position(|block| !stays(block));
    let position = position.unwrap_or_else(|| after_thinking(blocks));
    let (kept, replaced): (Vec<Value>, Vec<Value>) = blocks.drain(..).partition(stays);
    *blocks = kept;

    let mut block = content::text_block(block_type, text);
    if let Some(Value::Object(old)) = replaced.iter().find(|old| content::text_of(old).is_some()) {
        // These point into the old text.
        let stale = ["text", "citations", "annotations", "logprobs"];
        for (key, value) in old.iter().filter(|(key, _)| !stale.contains(&key.as_str())) {
            wire::set(&mut block, key, value.clone());
        }
    }
    for key in CACHE_MARKS {
        if let Some(mark) = replaced.iter().rev().find_map(|old| old.get(key)) {
            wire::set(&mut block, key, mark.clone());
        }
    }
    // Anthropic refuses an empty text block; a Responses item with an id needs its list.
    if !text.is_empty() || block_type == "output_text" {
        blocks.insert(position, block);
    } else if blocks.is_empty() {
        *content = "".into();
    }
}

fn prepend(content: &mut Value, text: &str, block_type: &str) {
    let block = || content::text_block(block_type, text);
    match content {
        Value::Array(blocks) => blocks.insert(after_thinking(blocks), block()),
        Value::String(old) if !old.is_empty() => *old = format!("{text}\n\n{old}"),
        Value::String(_) | Value::Null => *content = text.into(),
        single => *single = Value::Array(vec![block(), single.take()]),
    }
}

/// Anthropic wants a reply's thinking before all else.
fn after_thinking(blocks: &[Value]) -> usize {
    blocks
        .iter()
        .take_while(|block| content::is_signed_thinking(block))
        .count()
}

fn remove_leading(content: &mut Value, remaining: &mut usize) {
    let mut survives = |block: &mut Value| match content::text_mut(block) {
        Some(text) if *remaining > 0 && !text.is_empty() => {
            let cut = text.ceil_char_boundary(*remaining);
            // The line break that joins parts counts as well.
            *remaining = remaining.saturating_sub(text.len() + 1);
            text.drain(..cut);
            !text.is_empty()
        }
        _ => true,
    };
    let is_left = match &mut *content {
        Value::Array(blocks) => {
            blocks.retain_mut(survives);
            !blocks.is_empty()
        }
        single => survives(single),
    };
    if !is_left {
        *content = "".into();
    }
}
