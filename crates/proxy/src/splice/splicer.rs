//! What the splicers of all formats share.

use serde_json::{Map, Value};

/// Rewrites the events of a stream, each of which is a JSON object.
pub(crate) trait Splicer: Send + Sync {
    /// What the client gets for an event. `may_continue` says whether there can be another round.
    fn take(&mut self, event: Value, may_continue: bool) -> Vec<Value>;

    /// What the model said in this round, if its calls are to be answered.
    fn end_round(&mut self) -> Option<Value>;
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
pub(crate) struct HiddenUsage(Value);

impl HiddenUsage {
    pub(crate) fn add(&mut self, usage: &Value) {
        sum(&mut self.0, usage);
    }

    /// Adds it to the `usage` of a reply or an event that has one.
    pub(crate) fn include_in(&self, reply: &mut Value) {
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
