//! The cost of messages and of whole requests.

use ctxmem_message::{Message, Part};
use serde_json::Value;

use crate::images::{ImageRule, Size};
use crate::models::{Family, ToolRule};
use crate::{Cost, Tokenizer, opaque, tools};

// The first three are from OpenAI's cookbook.
const MESSAGE: usize = 3;
const NAME: usize = 1;
const REPLY_PRIMING: usize = 3;
/// No provider gives this figure. It allows for a message header addressed to the tool.
const CALL: usize = 8;

/// Prices requests: a tokenizer, and a model's rules for images and tools. It is cheap to clone.
#[derive(Debug, Clone)]
pub struct Counter {
    tokenizer: Tokenizer,
    images: ImageRule,
    tools: ToolRule,
}

impl Counter {
    /// Counts with this tokenizer, and prices images and tools as GPT-4o does.
    pub fn new(tokenizer: Tokenizer) -> Self {
        Self {
            tokenizer,
            images: ImageRule::GPT_4O,
            tools: ToolRule::GPT_4O,
        }
    }

    /// The tokenizer and the rules of this model. See [`Tokenizer::for_model`].
    pub fn for_model(model: &str) -> Self {
        Self::new(Tokenizer::for_model(model)).with_model(model)
    }

    /// Prices images and tools as this model does. The tokenizer stays.
    #[must_use]
    pub(crate) fn with_model(self, model: &str) -> Self {
        let family = Family::of(model);
        Self {
            images: family.images,
            tools: family.tools,
            ..self
        }
    }

    /// Counts with another tokenizer, such as a calibrated one. The model's rules stay.
    #[must_use]
    pub fn with_tokenizer(self, tokenizer: Tokenizer) -> Self {
        Self { tokenizer, ..self }
    }

    /// The tokenizer that counts text.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The tokens in a bare text.
    pub fn text(&self, text: &str) -> usize {
        self.tokenizer.count(text)
    }

    /// What a message adds to a request.
    pub fn message(&self, message: &Message) -> Cost {
        let mut cost = Cost {
            framing: self.framing(message),
            ..Cost::default()
        };
        for call in message.tool_calls() {
            cost.calls += self.text(call.name()) + self.text(call.arguments());
        }
        for part in message.parts() {
            match part {
                Part::Text(text) => cost.text += self.text(text),
                Part::Image(image) => {
                    let size = image.base64().and_then(Size::of_base64);
                    cost.images += self.images.cost(size, image.detail());
                }
                Part::Thinking(thinking) => {
                    // The encrypted form holds the whole reasoning; the text may be a summary.
                    let encrypted = opaque::encrypted(thinking.opaque_len());
                    cost.thinking += self.text(thinking.text()).max(encrypted);
                }
                Part::Other(block) => {
                    let (kind, json) = (block.kind(), block.json());
                    cost.other += opaque::block(&self.tokenizer, self.images, kind, json);
                }
                _ => {}
            }
        }
        cost
    }

    /// The [`framing`](Cost::framing) of a message alone, which needs no count of its content.
    pub fn framing(&self, message: &Message) -> usize {
        MESSAGE
            + self.text(message.role().as_str())
            + message.name().map_or(0, |name| NAME + self.text(name))
            + message.tool_call_id().map_or(0, |id| self.text(id))
            + message.tool_calls().len() * self.tokenizer.with_margin(CALL)
    }

    /// What tool definitions add to a request, in the shape of Chat, Responses or Anthropic.
    pub fn tools(&self, tools: &[Value]) -> usize {
        tools::cost(self.tools, &self.tokenizer, tools)
    }

    /// The tokens that open the reply, paid once in each request.
    pub fn reply_priming(&self) -> usize {
        REPLY_PRIMING
    }

    /// The size of a whole prompt: messages, tool definitions and the opening of the reply.
    pub fn request(&self, messages: &[Message], tools: &[Value]) -> usize {
        let messages: Cost = messages.iter().map(|message| self.message(message)).sum();
        messages.total() + self.tools(tools) + self.reply_priming()
    }
}

impl Default for Counter {
    fn default() -> Self {
        Self::new(Tokenizer::default())
    }
}
