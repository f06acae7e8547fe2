//! Printing a reply and its tool calls as they stream.

use std::io::Write;

use ctxmem_engine::Event;

use crate::terminal::{self, aside, cell};

const TOOL_WIDTH: usize = 100;

#[derive(Default)]
pub(super) struct Screen {
    is_json: bool,
    is_mid_line: bool,
    /// The first failed write. It is reported after the turn, so that the turn is still stored.
    pub failure: Option<std::io::Error>,
}

impl Screen {
    pub(super) fn new(is_json: bool) -> Self {
        Self {
            is_json,
            ..Self::default()
        }
    }

    pub(super) fn show(&mut self, event: Event<'_>) {
        match event {
            Event::Text(text) if !self.is_json && !text.is_empty() => self.write(text),
            Event::Tool(call) => {
                self.end_line();
                aside(
                    cell(&format!("{} {}", call.name(), call.arguments()), TOOL_WIDTH).trim_end(),
                );
            }
            _ => {}
        }
    }

    pub(super) fn end_line(&mut self) {
        if self.is_mid_line {
            self.write("\n");
        }
    }

    fn write(&mut self, text: &str) {
        self.is_mid_line = !text.ends_with('\n');
        let mut out = std::io::stdout().lock();
        let written = out.write_all(terminal::harmless(text).as_bytes());
        self.failure = self
            .failure
            .take()
            .or(written.and_then(|()| out.flush()).err());
    }
}
