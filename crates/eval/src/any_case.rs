//! Reading the names of enum variants in any letter case, since people type them.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use toml::Value;

/// For `#[serde(deserialize_with)]` on a field in which every string is such a name.
pub(crate) fn any_case<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<T, D::Error> {
    let mut value = Value::deserialize(deserializer)?;
    lower(&mut value);
    value.try_into().map_err(D::Error::custom)
}

fn lower(value: &mut Value) {
    match value {
        Value::String(name) => name.make_ascii_lowercase(),
        Value::Array(items) => items.iter_mut().for_each(lower),
        Value::Table(table) => table.iter_mut().for_each(|(_, item)| lower(item)),
        _ => {}
    }
}
