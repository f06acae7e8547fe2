//! Making one reply out of several rounds, with the proxy's own tool calls taken out.
//!
//! A round goes on only if all its calls are the proxy's: one of the client's has to be answered in
//! the same request as the others, and only the client can do that.

mod anthropic;
mod chat;
mod responses;

use ctxmem_engine::Relay;
use ctxmem_message::Dialect;
use serde_json::{Map, Value};

/// Rewrites the events of a stream, each of which is a JSON object.
pub(super) trait Splicer: Send + Sync {
    /// What the client gets for an event. `may_go_on` says whether there can be another round.
    fn take(&mut self, event: Value, may_go_on: bool) -> Vec<Value>;

    /// What the model said in this round, if its calls are to be answered.
    fn end_round(&mut self) -> Option<Value>;
}

pub(super) fn for_stream(dialect: Dialect) -> Box<dyn Splicer> {
    match dialect {
        Dialect::Anthropic => Box::<anthropic::Stream>::default(),
        Dialect::OpenAiResponses => Box::<responses::Stream>::default(),
        _ => Box::<chat::Stream>::default(),
    }
}

/// What the model said in a whole `reply`, if its calls are to be answered. Otherwise the reply is
/// made fit for the client.
pub(super) fn whole(dialect: Dialect, reply: &mut Value, may_go_on: bool) -> Option<Value> {
    match dialect {
        Dialect::Anthropic => anthropic::whole(reply, may_go_on),
        Dialect::OpenAiResponses => responses::whole(reply, may_go_on),
        _ => chat::whole(reply, may_go_on),
    }
}

fn is_lookup(name: &Value) -> bool {
    name.as_str().is_some_and(Relay::is_lookup)
}

/// Replaces a field that is there. Unlike indexing, it takes whatever an upstream may send.
fn replace(object: &mut Value, name: &str, value: impl Into<Value>) {
    if let Some(field) = object.get_mut(name) {
        *field = value.into();
    }
}

/// Adds a piece of text to a field.
fn append(object: &mut Map<String, Value>, name: &str, piece: &Value) {
    match (object.get_mut(name), piece) {
        (Some(Value::String(text)), Value::String(piece)) => *text += piece,
        (_, Value::String(_)) => _ = object.insert(name.to_owned(), piece.clone()),
        _ => {}
    }
}

/// The usage of the rounds that the client does not see, but pays for.
#[derive(Default)]
pub(super) struct Spent(Value);

impl Spent {
    pub(super) fn add(&mut self, usage: &Value) {
        sum(&mut self.0, usage);
    }

    /// Adds it to the `usage` of a reply or an event that has one.
    pub(super) fn include_in(&self, reply: &mut Value) {
        if let Some(usage) = reply.get_mut("usage").filter(|usage| usage.is_object()) {
            sum(usage, &self.0);
        }
    }
}

fn sum(total: &mut Value, more: &Value) {
    match (total, more) {
        (Value::Object(total), Value::Object(more)) => {
            for (name, more) in more {
                sum(total.entry(name).or_insert(Value::Null), more);
            }
        }
        (total @ Value::Number(_), Value::Number(more)) => {
            *total = match total.as_u64().zip(more.as_u64()) {
                Some((count, more)) => count.saturating_add(more).into(),
                None => total
                    .as_f64()
                    .zip(more.as_f64())
                    .map(|(cost, more)| cost + more)
                    .into(),
            };
        }
        (total @ Value::Null, more) => *total = more.clone(),
        _ => {}
    }
}
