//! A message's JSON, search entry and token count, computed before the write lock is taken.

use ctxmem_budget::Counter;
use ctxmem_message::{MAX_DEPTH, Message, Role};
use ctxmem_recall::{Entry, Searchable};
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
    Entry::new(Searchable::of(message).document(), analyzer)
}

pub(crate) fn encode(message: &Message) -> Result<String> {
    let unfit = |cause| Error::invalid("a message", format!("cannot be stored: {cause}"));
    limits::check_bytes("a message", message.text().len(), MESSAGE_BYTES)?;
    let json = serde_json::to_string(message).map_err(unfit)?;
    limits::check_bytes("a message", json.len(), MESSAGE_BYTES)?;
    // serde_json writes any depth but limits what it reads, so deep nesting is tried now.
    if json.matches(['[', '{']).nth(MAX_DEPTH).is_some() {
        serde_json::from_str::<Message>(&json).map_err(unfit)?;
    }
    Ok(json)
}

/// The title that `message` would give its conversation.
pub(crate) fn title(message: &Message) -> Option<String> {
    let searchable = (message.role() == Role::User).then(|| Searchable::of(message))?;
    let words = searchable
        .text()
        .split(|c: char| c.is_whitespace() || c.is_control());
    let words = words.filter(|word| !word.is_empty());
    let spaced = words.flat_map(|word| " ".chars().chain(word.chars()));
    let mut characters = spaced.skip(1);
    let title: String = characters.by_ref().take(TITLE_CHARACTERS).collect();
    match characters.next() {
        Some(_) => Some(format!("{}…", title.trim_end())),
        None => (!title.is_empty()).then_some(title),
    }
}
