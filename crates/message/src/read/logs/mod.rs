//! Logs and exports of chat clients. These are only read, and come out as OpenAI Chat messages.

pub(super) mod chatgpt;
pub(super) mod claude_code;
pub(super) mod codex;
mod codex_script;
mod dialogue;

use serde_json::Value;

use super::source::Piece;
use super::{ReadError, normalise};
use crate::wire::{content, list};
use crate::{LocalTime, Part};

/// A record of a log, and its time.
fn parse_record(piece: Piece<'_>) -> Result<(Value, Option<LocalTime>), ReadError> {
    let record = piece.value()?;
    if !record.is_object() {
        return Err(piece.error("a record of a log must be an object"));
    }
    let time = normalise::time(&record["timestamp"]).map_err(|cause| piece.error(cause))?;
    Ok((record, time))
}

fn parts_of(content: &Value) -> Vec<Part> {
    list(content).iter().filter_map(content::part).collect()
}

/// What stands between `<tag>` and `</tag>`.
fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0)
}

/// The name of the tag that `text` opens with. Clients wrap their own additions in tags.
fn opening_tag(text: &str) -> Option<&str> {
    Some(text.trim_start().strip_prefix('<')?.split_once('>')?.0)
}
