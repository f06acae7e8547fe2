//! Reading a conversation from bytes.

mod body;
mod decode;
mod detect;
mod error;
mod list;
mod logs;
mod normalise;
mod notes;
mod resent;
mod source;
mod ties;

use std::borrow::Cow;

pub use self::error::{ChatSummary, ReadError};
use self::list::List;
use self::notes::note_count;
pub use self::resent::ParsedRequest;
use self::source::Piece;
use crate::transcript::Shape;
use crate::{Dialect, Format, MAX_INPUT_BYTES, Transcript, limits};
pub use decode::text as decode_text;

/// Choices for [`Transcript::parse_with`].
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    chat: Option<String>,
    format: Option<Format>,
}

impl ReadOptions {
    /// Picks one chat of an export by its number (from 1), its id, its title or a part of that.
    #[must_use]
    pub fn chat(mut self, selector: impl Into<String>) -> Self {
        self.chat = Some(selector.into());
        self
    }

    /// Reads the input as this format or dialect, whatever it looks like.
    #[must_use]
    pub fn format(mut self, format: impl Into<Format>) -> Self {
        self.format = Some(format.into());
        self
    }
}

impl Transcript {
    /// Reads a conversation, and tells its format from its content.
    pub fn parse(bytes: &[u8]) -> Result<Self, ReadError> {
        Self::parse_with(bytes, &ReadOptions::default())
    }

    /// Reads a conversation in a given format, or one chat of an export.
    pub fn parse_with(bytes: &[u8], options: &ReadOptions) -> Result<Self, ReadError> {
        let mut notes = Vec::new();
        let text = checked_text(bytes, options, &mut notes)?;
        let transcript = read(&text, options, &mut List::default(), &mut notes)?;
        finish(transcript, options, notes)
    }

    /// As [`parse_with`](Self::parse_with), for a client that sends its history with each request.
    /// The messages that start `earlier` too, byte for byte, are shared with it and not read again.
    /// Gives what to pass as `earlier` with the next request.
    pub fn parse_request(
        bytes: &[u8],
        dialect: Dialect,
        earlier: Option<&ParsedRequest>,
    ) -> Result<(Self, ParsedRequest), ReadError> {
        let (options, mut notes) = (&ReadOptions::default().format(dialect), Vec::new());
        let text = checked_text(bytes, options, &mut notes)?;
        let (transcript, list) = match earlier.and_then(|it| it.read_next(&text, dialect)) {
            Some(resumed) => resumed,
            None => {
                let mut list = List::default();
                (read(&text, options, &mut list, &mut notes)?, list)
            }
        };
        let transcript = finish(transcript, options, notes)?;
        Ok((transcript, ParsedRequest::new(text.into(), dialect, list)))
    }
}

/// The input as text that is within the limits, and that a JSON parser accepts.
fn checked_text<'a>(
    bytes: &'a [u8],
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Cow<'a, str>, ReadError> {
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(ReadError::TooLarge { bytes: bytes.len() });
    }
    if bytes.starts_with(b"PK\x03\x04") {
        let advice = "this is a ZIP archive; unpack it first (a ChatGPT export has conversations.json inside)";
        return Err(ReadError::Unrecognised(advice.into()));
    }
    let mut text = decode::text(bytes)?;
    let repaired = decode::repair_surrogates(&mut text);
    note_count(
        notes,
        "halves of a surrogate pair replaced with U+FFFD",
        repaired,
    );

    if let Err(refusal) = limits::check_values(&text) {
        // The chats of an export are parsed one at a time.
        limits::check_values_to_depth(&text, 2)?;
        if !is_export(&text, options) {
            return Err(refusal);
        }
    }
    Ok(text)
}

/// The list of a request body is read into `list`.
fn read(
    text: &str,
    options: &ReadOptions,
    list: &mut List,
    notes: &mut Vec<String>,
) -> Result<Transcript, ReadError> {
    // Trying the two usual shapes first spares them one pass over the text.
    let whole = Piece::whole(text);
    if let Ok(items) = whole.items() {
        return records(&items, Shape::Array, options);
    }
    match whole.fields() {
        Ok(fields) if detect::is_body(&fields, options.format) => {
            body::read(fields, options.format, list)
        }
        _ => document(Piece::top_level(text, notes)?, options),
    }
}

fn finish(
    mut transcript: Transcript,
    options: &ReadOptions,
    mut notes: Vec<String>,
) -> Result<Transcript, ReadError> {
    limits::check_messages(&transcript.messages)?;
    if options.chat.is_some() && transcript.format != Format::ChatGpt {
        notes.push("the input is one conversation, so the choice of a chat has no effect".into());
    }
    transcript.notes.splice(0..0, notes);
    Ok(transcript)
}

fn is_export(text: &str, options: &ReadOptions) -> bool {
    let chats = Piece::whole(text).items().unwrap_or_default();
    let detected = || detect::format_of_records(&chats[..1]);
    !chats.is_empty() && options.format.unwrap_or_else(detected) == Format::ChatGpt
}

fn document(pieces: Vec<Piece<'_>>, options: &ReadOptions) -> Result<Transcript, ReadError> {
    match pieces[..] {
        [] => Err(ReadError::Empty),
        [only] if only.is_array() => records(&only.items()?, Shape::Array, options),
        [only] if only.is_object() => match only.fields()? {
            fields if detect::is_body(&fields, options.format) => {
                body::read(fields, options.format, &mut List::default())
            }
            _ => records(&pieces, Shape::Lines, options),
        },
        [first, ..] if first.is_object() => records(&pieces, Shape::Lines, options),
        _ => Err(ReadError::Unrecognised(
            "expected one array of messages, one request body, or JSON Lines with an object on each line".into(),
        )),
    }
}

fn records(
    records: &[Piece<'_>],
    shape: Shape,
    options: &ReadOptions,
) -> Result<Transcript, ReadError> {
    let format = options
        .format
        .unwrap_or_else(|| detect::format_of_records(records));
    match format {
        Format::ClaudeCode => logs::claude_code::read(records),
        Format::Codex => logs::codex::read(records),
        Format::ChatGpt => logs::chatgpt::read(records, options.chat.as_deref()),
        Format::OpenAiChat | Format::OpenAiResponses | Format::Anthropic => {
            let mut notes = Vec::new();
            let messages = List::default().read(records, format.dialect(), &mut notes)?;
            Ok(Transcript {
                format,
                shape,
                messages,
                model: None,
                notes,
            })
        }
    }
}
