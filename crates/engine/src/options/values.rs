//! Reading a setting's value from JSON as its flag is read from text.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::Error;

pub(super) fn invalid(cause: impl Display) -> Error {
    ctxmem_context::Error::Setting(cause.to_string()).into()
}

/// A string or a number, parsed as the flag's text would be. An object stands for `key=value,…`.
pub fn parsed<'de, D, T>(from: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: Display>,
{
    let text = match Value::deserialize(from)? {
        Value::Null => return Ok(None),
        Value::String(text) => text,
        Value::Object(fields) => {
            let pairs = fields.iter().map(|(key, value)| format!("{key}={value}"));
            Vec::from_iter(pairs).join(",")
        }
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(D::Error::custom)
}
