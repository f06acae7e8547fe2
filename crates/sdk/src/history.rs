//! The conversation that a caller has handed over so far.

use ctxmem_message::{ReadError, ReadOptions, Transcript};

use crate::{Error, ErrorKind};

/// Added messages are read again with all before them, since the dialect and what a message means
/// depend on the whole. So a history gives the same context however it arrived.
pub(crate) struct History {
    options: ReadOptions,
    /// The items of the JSON array, without its brackets. `None` if the input was not an array.
    items: Option<String>,
    /// `None` until all that was added has been read.
    transcript: Option<Transcript>,
}

impl History {
    pub(crate) fn new(options: ReadOptions) -> Self {
        Self {
            options,
            items: Some(String::new()),
            transcript: None,
        }
    }

    /// Takes `input` in place of all that it holds, unless that cannot be read.
    pub(crate) fn replace(&mut self, input: &[u8]) -> Result<(), Error> {
        let items = std::str::from_utf8(input).ok().and_then(items_of);
        self.transcript = match items {
            Some("") => None,
            _ => Some(Transcript::parse_with(input, &self.options)?),
        };
        self.items = items.map(String::from);
        Ok(())
    }

    /// Appends the messages of a JSON array, unless they cannot be read.
    pub(crate) fn extend(&mut self, json: &str) -> Result<(), Error> {
        let new = items_of(json);
        let new = new.ok_or_else(|| ErrorKind::Input.because("expected a list of messages"))?;
        let Some(items) = &mut self.items else {
            return Err(ErrorKind::Input.because(
                "messages can be added to a list, but not to a request or a file: update with all of it",
            ));
        };
        if new.is_empty() {
            return Ok(());
        }
        Transcript::parse_with(json.as_bytes(), &self.options)?;
        if !items.is_empty() {
            items.push(',');
        }
        items.push_str(new);
        self.transcript = None;
        Ok(())
    }

    /// All of it, or `None` if there are no messages yet.
    pub(crate) fn transcript(&mut self) -> Result<Option<&Transcript>, ReadError> {
        if let (None, Some(items)) = (&self.transcript, &self.items)
            && !items.is_empty()
        {
            let json = format!("[{items}]");
            self.transcript = Some(Transcript::parse_with(json.as_bytes(), &self.options)?);
        }
        Ok(self.transcript.as_ref())
    }
}

fn items_of(json: &str) -> Option<&str> {
    Some(json.trim().strip_prefix('[')?.strip_suffix(']')?.trim())
}
