//! Splits JSON text into pieces that are parsed one at a time, so that the whole input is never a
//! tree in memory, and each piece knows its line.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::ReadError;
use super::decode::last_line;
use crate::{MAX_DEPTH, limits, wire};

/// A stretch of the input.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    input: &'a str,
    pub(super) text: &'a str,
}

impl<'a> Piece<'a> {
    pub(super) fn whole(input: &'a str) -> Self {
        Self { input, text: input }
    }

    /// The values that follow each other in the input: one for JSON, many for JSON Lines.
    pub(super) fn top_level(
        input: &'a str,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Self>, ReadError> {
        let whole = Self::whole(input);
        let mut stream = serde_json::Deserializer::from_str(input).into_iter::<&RawValue>();
        let mut pieces = Vec::new();
        let mut end = 0;
        while let Some(value) = stream.next() {
            let rest = whole.part(&input[end..]);
            match value {
                Ok(raw) => pieces.push(whole.part(raw.get())),
                Err(_) if !pieces.is_empty() && rest.is_half_written_line() => {
                    let line = rest.part(rest.text.trim()).line();
                    notes.push(format!("line {line} is half written and was skipped"));
                    break;
                }
                Err(error) if pieces.is_empty() => return Err(whole.syntax_error(&error)),
                Err(error) => {
                    return Err(rest
                        .broken_line()
                        .unwrap_or_else(|| whole.syntax_error(&error)));
                }
            }
            end = stream.byte_offset();
        }
        Ok(pieces)
    }

    fn is_half_written_line(self) -> bool {
        let line = self.text.trim();
        !line.contains('\n')
            && serde_json::from_str::<&RawValue>(line).is_err_and(|error| error.is_eof())
    }

    /// The fault in the first line. The parser itself notices a line cut short only in the next.
    fn broken_line(self) -> Option<ReadError> {
        let line = self.part(self.text.trim_start().lines().next()?);
        let opens_indented_value = matches!(line.text.trim_end(), "{" | "[");
        line.parse::<&RawValue>()
            .err()
            .filter(|_| !opens_indented_value)
    }

    fn part(self, text: &'a str) -> Self {
        Self { text, ..self }
    }

    /// Where it starts in the input, in bytes.
    pub(super) fn offset(self) -> usize {
        self.text.as_ptr().addr() - self.input.as_ptr().addr()
    }

    fn before(self) -> &'a str {
        &self.input[..self.offset()]
    }

    /// Counts from the start of the input, so it is for errors and single notes only.
    pub(super) fn line(self) -> usize {
        last_line(self.before().as_bytes())
    }

    pub(super) fn is_array(self) -> bool {
        self.text.starts_with('[')
    }

    pub(super) fn is_object(self) -> bool {
        self.text.starts_with('{')
    }

    pub(super) fn items(self) -> Result<Vec<Self>, ReadError> {
        let items: Vec<&RawValue> = self.parse()?;
        Ok(items.into_iter().map(|raw| self.part(raw.get())).collect())
    }

    pub(super) fn fields(self) -> Result<Vec<(String, Self)>, ReadError> {
        let Fields(fields) = self.parse()?;
        Ok(fields
            .into_iter()
            .map(|(key, raw)| (key, self.part(raw.get())))
            .collect())
    }

    pub(super) fn value(self) -> Result<Value, ReadError> {
        limits::check_record(self.text).map_err(|cause| self.error(cause.to_string()))?;
        match serde_json::from_str(self.text) {
            Ok(value) if wire::depth(&value) <= MAX_DEPTH => Ok(value),
            Err(error) if !error.to_string().starts_with("recursion limit") => {
                Err(self.syntax_error(&error))
            }
            _ => Err(ReadError::TooDeep { line: self.line() }),
        }
    }

    pub(super) fn error(self, cause: impl Into<String>) -> ReadError {
        ReadError::Record {
            line: self.line(),
            cause: cause.into(),
        }
    }

    fn parse<T: Deserialize<'a>>(self) -> Result<T, ReadError> {
        serde_json::from_str(self.text).map_err(|error| self.syntax_error(&error))
    }

    fn syntax_error(self, error: &serde_json::Error) -> ReadError {
        let indent = match error.line() {
            1 => self.before().rsplit('\n').next().map_or(0, str::len),
            _ => 0,
        };
        let text = error.to_string();
        let cause = match text.rsplit_once(" at line ") {
            _ if error.is_eof() => "it ends in the middle of a value",
            Some((cause, _)) => cause,
            None => &text,
        };
        ReadError::Json {
            line: self.line() + error.line().saturating_sub(1),
            column: (indent + error.column()).max(1),
            cause: cause.to_owned(),
        }
    }
}

/// An object's fields in their order, with the values left unparsed.
struct Fields<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
