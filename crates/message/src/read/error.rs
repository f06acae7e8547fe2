//! Why an input cannot be read.

use crate::{Format, MAX_DEPTH, MAX_INPUT_BYTES};

/// Why an input cannot be read. Lines, columns and messages count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// There is nothing but white space.
    #[error("the input is empty")]
    Empty,
    /// The input is larger than [`MAX_INPUT_BYTES`].
    #[error("the input has {bytes} bytes, and the limit is {MAX_INPUT_BYTES} (512 MiB)")]
    TooLarge {
        /// Its size.
        bytes: usize,
    },
    /// The input is over one of the [`limits`](crate::limits).
    #[error("{what} is over the limit of {limit} {unit}: split it, or leave a part out")]
    OverLimit {
        /// The part that is too large.
        what: &'static str,
        /// The largest allowed.
        limit: usize,
        /// What the limit counts.
        unit: &'static str,
    },
    /// Something nests deeper than [`MAX_DEPTH`].
    #[error("line {line}: JSON is nested more than {MAX_DEPTH} levels deep")]
    TooDeep {
        /// Where the message, record or field starts.
        line: usize,
    },
    /// The bytes are not text.
    #[error("line {line}: the text is neither UTF-8 nor UTF-16; save the file as UTF-8")]
    Encoding {
        /// The first line that cannot be decoded.
        line: usize,
    },
    /// The text is not JSON.
    #[error("line {line}, column {column}: not valid JSON: {cause}")]
    Json {
        /// The line.
        line: usize,
        /// The byte in that line.
        column: usize,
        /// What the parser found.
        cause: String,
    },
    /// A message is malformed.
    #[error("message {number} (line {line}): {cause}")]
    Message {
        /// Its place in the input's list.
        number: usize,
        /// Where it starts.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// A record of a log, or a field of a request body, is malformed.
    #[error("line {line}: {cause}")]
    Record {
        /// Where it starts.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// The input is not a conversation in a known format, or not in the one asked for.
    #[error("not a conversation: {0}")]
    Unrecognised(String),
    /// A log in which nothing was said.
    #[error("not a conversation: read as a {0}, it holds no messages")]
    EmptyLog(Format),
    /// An export holds several chats, and the options do not single one out.
    #[error(
        "{problem}; choose one with --chat and its number, id or title:{}",
        table(chats)
    )]
    ChatNotChosen {
        /// Why none was chosen.
        problem: String,
        /// The chats to choose from.
        chats: Vec<ChatSummary>,
    },
}

/// One chat of an export.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChatSummary {
    /// Its place in the export, from 1.
    pub number: usize,
    /// Its id; empty if it has none.
    pub id: String,
    /// Its title; empty if it has none.
    pub title: String,
    /// How many messages it gives when read.
    pub messages: usize,
}

fn table(chats: &[ChatSummary]) -> String {
    let row = |chat: &ChatSummary| {
        let (number, title, count) = (chat.number, &chat.title, chat.messages);
        let plural = if count == 1 { "" } else { "s" };
        // Quoted, so that control characters in a title do not reach a terminal.
        format!("\n{number:>4}  {title:?} ({count} message{plural})")
    };
    chats.iter().map(row).collect()
}
