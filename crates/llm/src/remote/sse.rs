//! Server-sent events, from bytes that may be split anywhere.
//!
//! Beyond the standard, it limits the size of an event and keeps one that the stream leaves open.

use crate::{Error, Result};

const MAX_EVENT_BYTES: usize = 4 * 1024 * 1024;

#[derive(Default)]
pub(crate) struct Event {
    pub(super) is_error: bool,
    pub(crate) data: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Parser {
    line: Vec<u8>,
    event: Event,
    after_cr: bool,
}

impl Parser {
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
    pub(super) fn finish(mut self) -> Option<Event> {
        self.end_line();
        self.end_event()
    }

    fn end_line(&mut self) {
        let line = self
            .line
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&self.line);
        // llama.cpp has sent its errors in a field of their own.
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
