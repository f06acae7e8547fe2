//! What is worked out about a message before it is stored.

use ctxmem_budget::Counter;
use ctxmem_message::{MAX_DEPTH, Message, Role};
use ctxmem_recall::Entry;
use ctxmem_recall::Searchable;
use ctxmem_text::Analyzer;

use crate::limits::{self, MESSAGE_BYTES};
use crate::{Error, Result};

const TITLE_CHARACTERS: usize = 60;

pub(crate) struct Prepared {
    pub(crate) message: Message,
    pub(crate) json: String,
    pub(crate) entry: Vec<u8>,
    pub(crate) tokens: usize,
    /// A passage in it is forgotten.
    pub(crate) is_hidden: bool,
}

impl Prepared {
    pub(crate) fn new(message: Message, analyzer: &mut Analyzer) -> Result<Self> {
        Ok(Self {
            json: encode(&message)?,
            entry: entry(&message, analyzer).to_bytes(),
            tokens: Counter::default().message(&message).total(),
            is_hidden: false,
            message,
        })
    }

    pub(crate) fn all(messages: Vec<Message>) -> Result<Vec<Self>> {
        let mut analyzer = Analyzer::default();
        let prepare = |message| Self::new(message, &mut analyzer);
        messages.into_iter().map(prepare).collect()
    }
}

pub(crate) fn entry(message: &Message, analyzer: &mut Analyzer) -> Entry {
    Entry::new(Searchable::of(message).turn(), analyzer)
}

pub(crate) fn encode(message: &Message) -> Result<String> {
    let unfit = |cause| Error::invalid("a message", format!("cannot be stored: {cause}"));
    limits::check_bytes("a message", message.text().len(), MESSAGE_BYTES)?;
    let json = serde_json::to_string(message).map_err(unfit)?;
    limits::check_bytes("a message", json.len(), MESSAGE_BYTES)?;
    // JSON can be written deeper than it can be read.
    if json.matches(['[', '{']).nth(MAX_DEPTH).is_some() {
        serde_json::from_str::<Message>(&json).map_err(unfit)?;
    }
    Ok(json)
}

pub(crate) fn decode(json: &str) -> Result<Message> {
    serde_json::from_str(json)
        .map_err(|cause| Error::damaged(format_args!("a message cannot be read: {cause}")))
}

/// The title that `message` would give its conversation.
pub(crate) fn title(message: &Message) -> Option<String> {
    let searchable = (message.role() == Role::User).then(|| Searchable::of(message))?;
    let words = (searchable.text()).split(|c: char| c.is_whitespace() || c.is_control());
    let spaced = (words.filter(|word| !word.is_empty())).flat_map(|w| " ".chars().chain(w.chars()));
    let mut characters = spaced.skip(1);
    let title: String = characters.by_ref().take(TITLE_CHARACTERS).collect();
    match characters.next() {
        Some(_) => Some(format!("{}…", title.trim_end())),
        None => (!title.is_empty()).then_some(title),
    }
}
