//! Adding tools to a request's own.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::layout::Layout;

/// Two lists that are written as one.
pub(super) struct Chained<'a>(pub &'a [Value], pub &'a [Value]);

impl Serialize for Chained<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().chain(self.1))
    }
}

/// The list of the client's own functions, where that is in the first item, as Codex has it.
pub(super) fn in_first_item(layout: &mut Layout) -> Option<&mut Vec<Value>> {
    let item = layout.entries.first_mut()?.json_mut()?;
    if item["type"] != "additional_tools" {
        return None;
    }
    let listed = item.get_mut("tools")?.as_array_mut()?;
    let is_default = |tool: &Value| tool["type"] == "namespace" && tool["name"] == "functions";
    match listed.iter().position(is_default) {
        Some(index) => listed[index].get_mut("tools")?.as_array_mut(),
        None => Some(listed),
    }
}
