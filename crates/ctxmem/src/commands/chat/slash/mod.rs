//! The chat's slash commands.

mod keeping;
mod looking;
mod moving;
mod remembering;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use ctxmem_engine::Brief;
use ctxmem_engine::memory::Note;

use super::room::Room;
use crate::files;
use crate::views::conversations;

const COMMANDS: &str = include_str!("commands.txt");
const LISTED: usize = 10;

pub(super) fn names() -> Vec<&'static str> {
    let mut names: Vec<&str> = COMMANDS
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    names.dedup();
    names
}

pub(super) enum Typed<'a> {
    /// Its name in lower case, and the rest of the line.
    Command(String, &'a str),
    Message(&'a str),
}

/// Paths, code comments and pasted text may start with a slash too, and are messages.
pub(super) fn read(line: &str) -> Typed<'_> {
    let trimmed = line.trim();
    let (word, rest) = trimmed
        .split_once(char::is_whitespace)
        .unwrap_or((trimmed, ""));
    let word = word.to_lowercase();
    let is_known = |word: &str| names().contains(&word);
    if word.strip_prefix('/').is_some_and(is_known) {
        return Typed::Message(&trimmed[1..]);
    }
    let is_name =
        |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic() || c == '?');
    match word.strip_prefix('/').filter(is_name) {
        Some(name) if is_known(&word) || !trimmed.contains('\n') => {
            Typed::Command(name.to_owned(), rest.trim())
        }
        _ => Typed::Message(line),
    }
}

impl Room {
    pub(super) async fn command(&mut self, name: &str, rest: &str) -> Result<()> {
        let given = Some(rest).filter(|rest| !rest.is_empty());
        let needed = || given.with_context(|| format!("usage: {}", usage(name)));
        match name {
            "help" | "?" => self
                .output
                .show(&COMMANDS.lines().collect::<Vec<_>>(), |_| COMMANDS.into()),
            "receipt" => self
                .output
                .show(&self.last_context().await?.receipt, looking::receipt),
            "context" => self.show_context().await,
            "history" => self.history(given).await,
            "search" => self.search(needed()?).await,
            "expand" => self.expand(needed()?).await,
            "memories" | "memory" | "mem" => self.memories(given).await,
            "remember" => {
                let decision = self.memory()?.add(Note::new(needed()?)).await?;
                self.output.show(&decision, ToString::to_string)
            }
            "forget" => self.forget(needed()?).await,
            "erase" => self.erase(needed()?).await,
            "state" => self.state(rest).await,
            "settle" => {
                let state = self.session.settle(given.as_slice()).await?;
                self.context = None;
                self.output.show(&state, ToString::to_string)
            }
            "pin" => self.pin(given, true).await,
            "unpin" => self.pin(Some(needed()?), false).await,
            "pins" => self.pins().await,
            "aside" => self.aside(given).await,
            "delegate" => {
                let brief: Brief = files::text(&file(needed()?)?)?.parse()?;
                self.output
                    .show(&self.session.delegate(&brief).await?, ToString::to_string)
            }
            "checkpoint" => {
                let checkpoint = self.session.conversation().checkpoint(given).await?;
                self.output.show(&checkpoint, conversations::checkpoint)
            }
            "back" => self.back(given).await,
            "fork" => {
                let fork = self.session.conversation().fork(given, None).await?;
                self.carry_on_in(fork.name()).await
            }
            "new" => self.start_new(given).await,
            "handoff" => self.hand_off(given).await,
            _ => {
                bail!(
                    "there is no command /{name}: /help lists them; to send such text, put it in quotes"
                )
            }
        }
    }
}

fn usage(name: &str) -> String {
    let about = |line: &&str| line[1..].split(' ').next() == Some(name);
    COMMANDS
        .lines()
        .filter(about)
        .collect::<Vec<_>>()
        .join("\n       ")
}

/// A path as it is typed or dropped on a terminal.
fn file(typed: &str) -> Result<PathBuf> {
    let path = Path::new(typed.trim_matches(['"', '\'']));
    anyhow::ensure!(!files::is_stdin(path), "standard input is the chat's own");
    let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
    Ok(in_home.map_or(path.to_owned(), |(rest, home)| home.join(rest)))
}
