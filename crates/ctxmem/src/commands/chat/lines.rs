//! Where the user's lines come from: a line editor, a pipe or flags.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{BufRead, IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Config, Editor, Helper, Highlighter, Hinter};

use crate::terminal;

const PROMPT: &str = "you> ";
const MAX_LINE_BYTES: usize = 32 << 20;

/// The terminal is gone, so asking again would not help.
#[derive(Debug, thiserror::Error)]
#[error("cannot read from the terminal: {0}")]
pub(super) struct Broken(ReadlineError);

pub(super) enum Lines {
    /// Its history stays in memory: in a file, it would keep what the user has had forgotten.
    Editor(Box<Editor<Typing, MemHistory>>),
    Piped {
        number: usize,
        waiting: VecDeque<String>,
    },
    Given(std::vec::IntoIter<String>),
}

impl Lines {
    pub(super) fn new(given: &[String], commands: Vec<&'static str>) -> Result<Self> {
        if !given.is_empty() {
            return Ok(Self::Given(Vec::from(given).into_iter()));
        }
        if !std::io::stdin().is_terminal() {
            return Ok(Self::Piped {
                number: 0,
                waiting: VecDeque::new(),
            });
        }
        let config = Config::builder().auto_add_history(true).build();
        let mut editor = Editor::with_history(config, MemHistory::new()).map_err(Broken)?;
        editor.set_helper(Some(Typing {
            commands,
            carried_on: RefCell::default(),
        }));
        Ok(Self::Editor(Box::new(editor)))
    }

    pub(super) fn is_terminal(&self) -> bool {
        matches!(self, Self::Editor(_))
    }

    /// The next line, or nothing at the end of the input.
    pub(super) fn next(&mut self) -> Result<Option<String>> {
        match self {
            Self::Given(lines) => Ok(lines.next()),
            Self::Piped { number, waiting } => {
                *number += 1;
                if waiting.is_empty() {
                    let read =
                        piped_line().with_context(|| format!("standard input, line {number}"))?;
                    // A lone carriage return ends a line too.
                    waiting.extend(
                        read.iter()
                            .flat_map(|read| read.split('\r'))
                            .map(String::from),
                    );
                }
                Ok(waiting.pop_front())
            }
            Self::Editor(editor) => match editor.readline(PROMPT) {
                Ok(line) => Ok(editor.helper().map(|typing| typing.joined(line))),
                Err(ReadlineError::Eof) => Ok(None),
                Err(ReadlineError::Interrupted) => {
                    terminal::aside("/quit or Ctrl-D leaves");
                    Ok(Some(String::new()))
                }
                Err(error) => Err(Broken(error).into()),
            },
        }
    }
}

fn piped_line() -> Result<Option<String>> {
    let mut bytes = Vec::new();
    let mut limited = std::io::stdin().lock().take(MAX_LINE_BYTES as u64 + 1);
    limited.read_until(b'\n', &mut bytes)?;
    ensure!(
        bytes.len() <= MAX_LINE_BYTES,
        "it is over the limit of {} MiB",
        MAX_LINE_BYTES >> 20
    );
    let line = ctxmem_message::decode_text(&bytes)
        .ok()
        .filter(|line| !line.contains('\0'));
    let line = line.context("it is not UTF-8 text")?;
    let bare = line.trim_end_matches(['\r', '\n']);
    Ok((!bytes.is_empty()).then(|| bare.to_owned()))
}

/// Completes slash commands, and carries a line on after a backslash.
#[derive(Helper, Highlighter, Hinter)]
pub(super) struct Typing {
    commands: Vec<&'static str>,
    /// Where Enter was pressed after a backslash. Those in pasted text are the text's own.
    carried_on: RefCell<Vec<usize>>,
}

impl Typing {
    fn joined(&self, mut line: String) -> String {
        for at in self.carried_on.take().into_iter().rev() {
            if line.get(at..at + 2) == Some("\\\n") {
                line.remove(at);
            }
        }
        line
    }
}

impl Completer for Typing {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &rustyline::Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..end];
        let fitting = self
            .commands
            .iter()
            .filter(|name| !typed.is_empty() && name.starts_with(typed));
        Ok((0, fitting.map(ToString::to_string).collect()))
    }
}

impl Validator for Typing {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let Some(before) = context.input().strip_suffix('\\') else {
            return Ok(ValidationResult::Valid(None));
        };
        self.carried_on.borrow_mut().push(before.len());
        Ok(ValidationResult::Incomplete)
    }
}
