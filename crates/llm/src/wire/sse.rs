//! The one reader of server-sent events.
//!
//! Beyond the standard, it reads llama.cpp's `error:` field, limits the size of an event, and keeps
//! one that the stream leaves open.

use crate::{Error, Result};

const MAX_EVENT_BYTES: usize = 4 * 1024 * 1024;

#[derive(Default)]
pub(crate) struct Event {
    pub(crate) is_error: bool,
    pub(crate) data: Vec<u8>,
}

/// Reads server-sent events from bytes that may be split anywhere.
#[derive(Default)]
pub struct Events {
    line: Vec<u8>,
    event: Event,
    after_cr: bool,
}

impl Events {
    /// The data of each event that `bytes` completes.
    pub fn push(&mut self, mut bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let events = std::iter::from_fn(|| self.next(&mut bytes).transpose());
        events.map(|event| Ok(event?.data)).collect()
    }

    /// Takes bytes from the front of `input` up to the end of the next event, or all of them.
    pub(crate) fn next(&mut self, input: &mut &[u8]) -> Result<Option<Event>> {
        while let Some((&byte, rest)) = input.split_first() {
            *input = rest;
            let after_cr = std::mem::replace(&mut self.after_cr, byte == b'\r');
            match byte {
                b'\n' if after_cr => {}
                b'\n' | b'\r' if self.line.is_empty() => {
                    if let Some(event) = self.end_event() {
                        return Ok(Some(event));
                    }
                }
                b'\n' | b'\r' => self.end_line(),
                _ if self.line.len() + self.event.data.len() >= MAX_EVENT_BYTES => {
                    return Err(Error::TooLarge {
                        limit: MAX_EVENT_BYTES,
                        unit: "bytes in one event",
                    });
                }
                _ => self.line.push(byte),
            }
        }
        Ok(None)
    }

    /// The event that was open when the stream ended, which may be cut short.
    pub(crate) fn finish(mut self) -> Option<Event> {
        self.end_line();
        self.end_event()
    }

    fn end_line(&mut self) {
        let line = self
            .line
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&self.line);

        let error = line.strip_prefix(b"error:");
        if let Some(data) = line.strip_prefix(b"data:").or(error) {
            self.event.is_error |= error.is_some();
            self.event.data.extend_from_slice(data);
            self.event.data.push(b'\n');
        } else if let Some(name) = line.strip_prefix(b"event:") {
            self.event.is_error |= name.trim_ascii() == b"error";
        }
        self.line.clear();
    }

    fn end_event(&mut self) -> Option<Event> {
        let Event { is_error, data } = std::mem::take(&mut self.event);
        let data = data.trim_ascii().to_vec();
        (is_error || !data.is_empty()).then_some(Event { is_error, data })
    }
}
