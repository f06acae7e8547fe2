//! Putting OpenAI Chat's tool calls together from the deltas of a stream.

use serde_json::{Map, Value, json};

use super::extra_fields;

/// The tool calls of one reply so far.
#[derive(Default)]
pub struct ToolCalls(Vec<PartialCall>);

/// One call so far. What has not arrived yet is empty.
#[derive(Default)]
pub struct PartialCall {
    index: Option<u64>,
    /// Its id, its type and whatever a provider adds.
    pub(super) fields: Map<String, Value>,
    pub(super) name: String,
    pub(super) arguments: String,
}

impl ToolCalls {
    /// The calls, in the order in which they began.
    pub fn all(&self) -> &[PartialCall] {
        &self.0
    }

    /// Takes in an entry of a delta's `tool_calls`, and gives the place of the call it belongs to.
    pub fn add_delta(&mut self, delta: &Value) -> usize {
        match self.continued(delta) {
            Some(place) => {
                self.0[place].add(delta);
                place
            }
            None => self.start(delta),
        }
    }

    pub(super) fn start(&mut self, delta: &Value) -> usize {
        let mut call = PartialCall {
            index: delta["index"].as_u64(),
            ..PartialCall::default()
        };
        call.add(delta);
        self.0.push(call);
        self.0.len() - 1
    }

    /// The call that a delta adds to. Servers leave out the index, the id or both, or give every
    /// call the index 0.
    fn continued(&self, delta: &Value) -> Option<usize> {
        let (index, id) = (delta["index"].as_u64(), non_empty(&delta["id"]));
        let at_index = |call: &PartialCall| index.is_none() || call.index == index;
        let has_id = |call: &PartialCall| at_index(call) && id.is_some() && call.id() == id;
        if let Some(place) = self.0.iter().rposition(has_id) {
            return Some(place);
        }
        let place = self.0.iter().rposition(at_index)?;
        let last = &self.0[place];
        let is_named_again = non_empty(&delta["function"]["name"]).is_some()
            && !last.name.is_empty()
            || delta["custom"]["name"].is_string();
        let starts_another = is_named_again && (id.is_some() || index.is_none());
        (!starts_another).then_some(place)
    }
}

impl PartialCall {
    /// The function's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it calls a custom tool, which takes free text and has no function.
    pub fn is_custom(&self) -> bool {
        self.fields.contains_key("custom")
    }

    /// The call as a message holds it.
    pub fn to_json(&self) -> Value {
        let mut fields = self.fields.clone();
        fields.entry("type").or_insert("function".into());
        if !self.is_custom() {
            let function = json!({"name": self.name, "arguments": self.arguments});
            fields.insert("function".into(), function);
        }
        fields.into()
    }

    pub(super) fn id(&self) -> Option<&str> {
        self.fields.get("id").and_then(non_empty)
    }

    fn add(&mut self, delta: &Value) {
        for (key, value) in delta.as_object().into_iter().flatten() {
            match key.as_str() {
                "index" | "function" => {}
                "id" | "type" if self.fields.contains_key(key) => {}
                _ => extra_fields::merge(&mut self.fields, key, value),
            }
        }
        // Some servers repeat the name with each piece.
        if let Some(name) = non_empty(&delta["function"]["name"])
            && name != self.name
        {
            self.name += name;
        }
        match &delta["function"]["arguments"] {
            Value::Null => {}
            Value::String(piece) => self.arguments += piece,
            parsed => self.arguments += &parsed.to_string(),
        }
    }
}

pub(super) fn non_empty(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
