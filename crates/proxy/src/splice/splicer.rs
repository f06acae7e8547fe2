//! What the splicers of all formats share.

use serde_json::{Map, Value};

/// Rewrites the events of a stream, each of which is a JSON object.
pub(crate) trait Splicer: Send + Sync {
    /// What the client gets for an event. `may_continue` says whether there can be another round.
    fn take(&mut self, event: Value, may_continue: bool) -> Vec<Value>;

    /// What the model said in this round.
    fn end_round(&mut self) -> Said;
}

/// One round of the model's, with the proxy's own calls still in it.
pub(crate) struct Said {
    /// A list of messages or items.
    pub messages: Value,
    /// Whether the calls are to be answered in another round.
    pub continues: bool,
}

impl Said {
    pub(super) fn new(messages: Value, continues: bool) -> Self {
        Self {
            messages,
            continues,
        }
    }
}

pub(super) fn is_lookup(name: &Value) -> bool {
    name.as_str().is_some_and(ctxmem_engine::tools::is_lookup)
}

/// Replaces a field that is there. Unlike indexing, it takes whatever an upstream may send.
pub(super) fn replace(object: &mut Value, name: &str, value: impl Into<Value>) {
    if let Some(field) = object.get_mut(name) {
        *field = value.into();
    }
}

/// Adds a piece of text to a field.
pub(super) fn append(object: &mut Map<String, Value>, name: &str, piece: &Value) {
    match (object.get_mut(name), piece) {
        (Some(Value::String(text)), Value::String(piece)) => *text += piece,
        (_, Value::String(_)) => _ = object.insert(name.to_owned(), piece.clone()),
        _ => {}
    }
}

/// The usage of the rounds that the client does not see, but pays for.
#[derive(Default)]
pub(crate) struct HiddenUsage {
    total: Value,
    is_left_out: bool,
}

impl HiddenUsage {
    /// A coding agent takes a reply's usage for the size of its context, and would compact on a sum.
    pub(crate) fn new(is_for_coding_agent: bool) -> Self {
        Self {
            total: Value::Null,
            is_left_out: is_for_coding_agent,
        }
    }

    pub(crate) fn add(&mut self, usage: &Value) {
        if !self.is_left_out {
            sum(&mut self.total, usage);
        }
    }

    /// Adds it to the `usage` of a reply or an event that has one.
    pub(crate) fn include_in(&self, reply: &mut Value) {
        if let Some(usage) = reply.get_mut("usage").filter(|usage| usage.is_object()) {
            sum(usage, &self.total);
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
