//! Tool calls.

use serde_json::{Map, Value};

/// A model's request to run a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) arguments: String,
    pub(crate) kind: CallKind,
    /// The item type of a Responses built-in call, such as `shell_call`.
    pub(crate) built_in: Option<Box<str>>,
    pub(crate) needs_result: bool,
    /// Boxed, since few calls have any.
    pub(crate) extra_fields: Option<Box<Map<String, Value>>>,
}

/// How a call is written, which decides how its result must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CallKind {
    /// Arguments are JSON inside a string.
    Function,
    /// Arguments are a JSON value, so their key order means nothing.
    Structured,
    /// Arguments are free text.
    Custom,
    /// OpenAI's `function_call` field, which has no id.
    Legacy,
}

impl ToolCall {
    /// A function call whose `arguments` are JSON text.
    pub fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            arguments: arguments.into(),
            kind: CallKind::Function,
            built_in: None,
            needs_result: true,
            extra_fields: None,
        }
    }

    /// Keeps what a provider added to an OpenAI Chat call, such as Gemini's `extra_content`, to be
    /// sent back with it. The standard fields among `fields` are ignored.
    #[must_use]
    pub fn with_extra_fields<'a>(
        mut self,
        fields: impl IntoIterator<Item = (&'a String, &'a Value)>,
    ) -> Self {
        let standard = ["id", "index", "type", "function", "custom"];
        let extra: Map<String, Value> = fields
            .into_iter()
            .filter(|(key, _)| !standard.contains(&key.as_str()))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        self.extra_fields = (!extra.is_empty()).then(|| Box::new(extra));
        self
    }

    /// What a provider added to an OpenAI Chat call.
    pub fn extra_fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.extra_fields.iter().flat_map(|fields| fields.iter())
    }

    /// Whether the provider refuses a conversation that goes on without this call's result. Not so
    /// for an asynchronous call, and not known for a type of call that is newer than this code.
    pub fn needs_result(&self) -> bool {
        self.needs_result
    }

    /// The id that the result repeats. For a legacy `function_call`, the function's name.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// JSON text, or free text for a custom tool. Models also write JSON that does not parse.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// Whether the provider refuses arguments of another shape, as for the Responses built-in tools.
    pub fn has_fixed_shape(&self) -> bool {
        self.built_in.is_some()
    }
}
