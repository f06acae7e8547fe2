//! Stored things and results as lines for people. The commands and the chat share them.

pub(crate) mod comparison;
pub(crate) mod conversations;
pub(crate) mod memories;
pub(crate) mod run;
pub(crate) mod savings;

use anyhow::Result;
use clap::Args;
use ctxmem_message::Timestamp;
use ctxmem_text::one_line;
use serde::Serialize;

use crate::terminal;

#[derive(Args, Clone, Copy)]
pub(crate) struct Output {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// In a chat, each JSON document takes one line.
    #[arg(skip)]
    pub on_one_line: bool,
}

impl Output {
    /// Prints `data` as JSON, or else its `view`.
    pub(crate) fn show<T: Serialize>(
        self,
        data: &T,
        view: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        let text = if !self.json {
            terminal::harmless(view(data).trim_end())
        } else if self.on_one_line {
            serde_json::to_string(data)?
        } else {
            serde_json::to_string_pretty(data)?
        };
        terminal::print(text)?;
        Ok(())
    }

    /// Prints a list. That it is empty goes to standard error, so that a pipe gets no line.
    pub(crate) fn list<T: Serialize>(
        self,
        items: &[T],
        none: &str,
        line: impl Fn(&T) -> String,
    ) -> Result<()> {
        if items.is_empty() && !self.json {
            terminal::report(none);
            return Ok(());
        }
        self.show(&items, |items| {
            items.iter().map(|item| line(item) + "\n").collect()
        })
    }
}

/// To the minute, in UTC as everywhere else.
fn minute(time: Timestamp) -> String {
    time.strftime("%F %R").to_string()
}

pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
