//! What the readers share: parsing JSON and its fields, and counting what is left out.

use std::collections::BTreeMap;

use ctxmem_message::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub(super) const NO_EVIDENCE: &str = "questions left out for want of evidence";

/// How often each thing was left out or repaired.
#[derive(Default)]
pub(super) struct Notes(BTreeMap<&'static str, usize>);

impl Notes {
    pub(super) fn count(&mut self, what: &'static str) {
        *self.0.entry(what).or_default() += 1;
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let line = |(what, count)| format!("{what}: {count}");
        self.0.iter().map(line).collect()
    }
}

pub(super) fn from_json<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    // serde would fill a struct from an array too.
    if !json.trim_start().starts_with('{') {
        return Err("expected a JSON object".into());
    }
    serde_json::from_str(json).map_err(|error| cause(&error))
}

/// The error without serde's line number, which counts from the start of the record.
pub(super) fn cause(error: &serde_json::Error) -> String {
    let whole = error.to_string();
    let what = whole.rsplit_once(" at line ").map_or(&*whole, |cut| cut.0);
    if error.is_eof() {
        "the JSON stops short: it is half written, or one case runs over several lines".into()
    } else if error.is_syntax() {
        format!("not valid JSON: {what} at column {}", error.column())
    } else {
        what.to_owned()
    }
}

/// Text that may be written as a number. It is empty for `null`.
#[derive(Default)]
pub(super) struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            Value::Null => Ok(Self::default()),
            Value::Array(_) | Value::Object(_) => Err(D::Error::custom(
                "expected text or a number, not a list or an object",
            )),
            scalar => Ok(Self(scalar.to_string())),
        }
    }
}

/// Neither public set names a time zone, so its times are taken as UTC.
pub(super) fn time(text: &str, format: &str, example: &str) -> Result<Timestamp, String> {
    DateTime::strptime(format, text.trim())
        .and_then(|civil| Offset::UTC.to_timestamp(civil))
        .or_else(|_| ctxmem_message::parse_timestamp(text))
        .map_err(|_| format!("{text:?} is not a time like {example:?}"))
}

pub(super) fn question(text: String) -> Result<String, String> {
    match text.trim() {
        "" => Err("the query is empty".into()),
        _ => Ok(text),
    }
}
