//! Feeding a conversation's messages to the log, the picks and the state of the work.

use ctxmem_message::{Message, ToolCall};
use serde::{Deserialize, Serialize};

use crate::Place;
use crate::log::{Kind, Log};
use crate::picks::Picks;
use crate::tools::{Call, Effect, Reply, Status, Tools};
use crate::typed::without_blocks;
use crate::work::Work;

/// All that is kept of the messages so far. Give it the messages in order. Its size is bounded,
/// whatever their number.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Digest {
    /// The newest turns.
    pub log: Log,
    /// The user's best-scored sentences, from all turns.
    pub picks: Picks,
    /// What the tool calls did.
    pub work: Work,
}

impl Digest {
    /// The log will hold about `max_bytes` of the user's words, and as much of the assistant's.
    pub fn new(max_bytes: usize) -> Self {
        Self {
            log: Log::new(max_bytes),
            picks: Picks::default(),
            work: Work::default(),
        }
    }

    /// Takes in a user's message, which opens a turn.
    pub fn user(&mut self, place: Place, name: Option<&str>, text: &str) {
        let text = without_blocks(text);
        if text.is_empty() {
            return;
        }
        self.record(place, name, Kind::Request, &text);
        self.work.start_turn();
    }

    /// Takes in what the assistant said, beside tool calls or as an answer.
    pub fn assistant(&mut self, place: Place, name: Option<&str>, text: &str, has_calls: bool) {
        if text.trim().is_empty() {
            return;
        }
        let is_final = !has_calls;
        self.record(place, name, Kind::Outcome { is_final }, text);
        self.work.steps.note(place, text);
    }

    /// Adds an entry to the log as it is, such as one from an earlier log.
    pub fn record(&mut self, place: Place, name: Option<&str>, kind: Kind, text: &str) {
        if matches!(kind, Kind::Request | Kind::Refusal { .. }) {
            self.picks.read(place, name, text);
        }
        self.log.push(place, name, kind, text);
    }

    /// Takes in a call with its result, which stands at `place`. `text` is as much of the result
    /// as may be read.
    pub fn call(
        &mut self,
        tools: &Tools,
        place: Place,
        call: &ToolCall,
        result: &Message,
        text: &str,
    ) {
        let call = Call::new(tools, call);
        let reply = Reply::read(&call, result, text);
        match (reply.status, call.effect) {
            (Status::Refused, _) => {
                let (call, words) = (call.to_string(), reply.output.trim());
                return self.record(place, None, Kind::Refusal { call }, words);
            }
            (Status::Done(_), Some(Effect::Question)) => {
                self.record(place, None, Kind::Answer, &reply.answers());
            }
            (Status::Done(_), Some(Effect::Plan)) => {
                let plan = call.text("plan").unwrap_or(&reply.output);
                self.record(place, None, Kind::Plan, plan);
            }
            _ => {}
        }
        self.work.apply(place, &call, &reply);
    }
}
