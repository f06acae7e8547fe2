//! The chat's slash commands.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use ctxmem_context::{Context, Handle, Receipt, StatePart, WorkingState};
use ctxmem_engine::memory::{LongTermMemory, Note, Order};
use ctxmem_engine::{Brief, Portion, Reference, put_aside};
use ctxmem_message::Role;

use super::room::Room;
use super::state_file;
use crate::files;
use crate::terminal::{self, aside};
use crate::views::conversations::{self, Aside, Match, Shown};
use crate::views::memories;

const COMMANDS: &str = include_str!("commands.txt");
const NEXT_MESSAGE: &str = "…";
const LISTED: usize = 10;
const LISTED_MEMORIES: usize = 50;
/// How far back `/pin` looks for the user's last message.
const LAST_TURN: usize = 100;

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
                .show(&self.last_context().await?.receipt, receipt),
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

    fn memory(&self) -> Result<&LongTermMemory> {
        self.session
            .memory()
            .context("this chat was started with --no-memory")
    }

    async fn last_context(&mut self) -> Result<Context> {
        let info = self.session.conversation().info().await?;
        Ok(match &self.context {
            Some((revision, context)) if *revision == info.revision => context.clone(),
            _ if info.fresh_start == info.messages => {
                self.session.context_for(NEXT_MESSAGE).await?
            }
            _ => self.session.context().await?,
        })
    }

    async fn show_context(&mut self) -> Result<()> {
        let messages = self.last_context().await?.messages;
        let json: Vec<_> = messages.iter().map(|message| message.to_json()).collect();
        let lines = messages
            .iter()
            .map(|message| format!("[{}]\n{}\n", message.role(), message.text()));
        self.output.show(&json, |_| lines.collect())
    }

    async fn history(&self, count: Option<&str>) -> Result<()> {
        let count = count
            .map_or(Ok(LISTED), str::parse)
            .ok()
            .with_context(|| format!("usage: {}", usage("history")))?;
        let conversation = self.session.conversation();
        let len = conversation.info().await?.messages;
        let first = len.saturating_sub(count);
        let shown = Shown::all(first, &conversation.messages(first..len).await?);
        self.output
            .list(&shown, "nothing has been said", Shown::view)
    }

    async fn search(&self, query: &str) -> Result<()> {
        let search = self.agent.engine().search();
        let found = search
            .conversations(&self.user, None, query, LISTED)
            .await?;
        let matches: Vec<Match> = found.into_iter().map(Match::from).collect();
        self.output
            .list(&matches, "no message matches", Match::view)?;
        let portion = Portion::Matching(query.to_owned());
        for info in self.session.conversation().artifacts().await? {
            let reference = Reference::of_artifact(&info);
            if !self
                .session
                .read(&reference, &portion)
                .await?
                .text
                .is_empty()
            {
                aside(format_args!(
                    "{} matches too: /expand {reference} {query}",
                    info.name
                ));
            }
        }
        Ok(())
    }

    async fn expand(&self, rest: &str) -> Result<()> {
        let (reference, portion) = match (rest.parse::<Reference>(), rest.split_once(' ')) {
            (Err(_), Some((handle, part))) => {
                let matching = || Portion::Matching(part.trim().into());
                (
                    handle.parse()?,
                    Portion::lines(part).unwrap_or_else(|_| matching()),
                )
            }
            (whole, _) => (whole?, Portion::Whole),
        };
        let reading = self.session.read(&reference, &portion).await?;
        reading.notice.iter().for_each(aside);
        self.output.show(&reading, |reading| reading.text.clone())
    }

    async fn memories(&self, query: Option<&str>) -> Result<()> {
        let (memory, filter) = (self.memory()?, self.memory()?.current());
        let found = match query {
            Some(query) => {
                let scored = memory.search(query, &filter, LISTED).await?;
                scored.into_iter().map(|scored| scored.memory).collect()
            }
            None => {
                memory
                    .list(&filter, Order::Newest, 0, LISTED_MEMORIES)
                    .await?
            }
        };
        if found.len() == LISTED_MEMORIES {
            aside(format_args!(
                "the newest {LISTED_MEMORIES}; `ctxmem mem list` has them all"
            ));
        }
        self.output.list(&found, "no memories", memories::line)
    }

    async fn forget(&mut self, rest: &str) -> Result<()> {
        let id = rest
            .replace("--purge", "")
            .trim()
            .trim_start_matches('#')
            .parse()?;
        let purge = rest.contains("--purge");
        let forgotten = self.memory()?.forget(id, purge).await?;
        self.context = None;
        self.output.show(&forgotten, |forgotten| {
            memories::forgotten(forgotten, purge)
        })
    }

    async fn state(&mut self, rest: &str) -> Result<()> {
        let mut state = self.session.state().await?;
        // "To do" and "next step" are two words.
        let names = rest
            .match_indices(' ')
            .take(2)
            .map(|(at, _)| rest.split_at(at));
        let (word, text) = names
            .filter(|(name, _)| StatePart::named(name).is_some())
            .last()
            .unwrap_or((rest, ""));
        let new_goal = match (word, StatePart::named(word).filter(|_| !text.is_empty())) {
            ("", _) => None,
            ("edit", _) => state_file::edit(&mut self.session).await?,
            ("clear", _) => self.session.set_state(&WorkingState::default()).await?,
            (_, Some(part)) => {
                match part {
                    StatePart::Goal | StatePart::Next => state.set(part, text),
                    StatePart::Done => state.finish(text),
                    _ => _ = state.add(part, text),
                }
                self.session.set_state(&state).await?
            }
            _ => bail!("usage: {}", usage("state")),
        };
        let state = self.session.state().await?;
        match state.is_empty() && !self.output.json {
            true => aside("the state is empty: `/state goal TEXT` or `/state edit` starts it"),
            false => self.output.show(&state, ToString::to_string)?,
        }
        self.suggest(new_goal);
        Ok(())
    }

    async fn pin(&mut self, number: Option<&str>, pinned: bool) -> Result<()> {
        let conversation = self.session.conversation();
        let index = match number {
            Some(number) => {
                let handle =
                    format!("m{}", number.trim_start_matches(['m', '#'])).parse::<Handle>();
                let range = handle
                    .ok()
                    .map(|handle| handle.range())
                    .filter(|range| range.len() == 1);
                range
                    .context("give one message's number, as /history shows it")?
                    .start
            }
            None => {
                let len = conversation.info().await?.messages;
                let first = len.saturating_sub(LAST_TURN);
                let newest = conversation.messages(first..len).await?;
                let last = newest
                    .iter()
                    .rposition(|message| message.role() == Role::User);
                first + last.context("you have said nothing yet")?
            }
        };
        self.session.set_pinned(index, pinned).await?;
        let (number, negation) = (index + 1, if pinned { "" } else { "no longer " });
        let done = serde_json::json!({"message": number, "pinned": pinned});
        self.output
            .show(&done, |_| format!("m{number} is {negation}pinned"))
    }

    async fn pins(&self) -> Result<()> {
        let conversation = self.session.conversation();
        let mut shown = Vec::new();
        for index in conversation.pins().await? {
            shown.extend(Shown::all(
                index,
                &conversation.messages(index..index + 1).await?,
            ));
        }
        self.output.list(&shown, "nothing is pinned", Shown::view)
    }

    async fn aside(&mut self, path: Option<&str>) -> Result<()> {
        let conversation = self.session.conversation();
        let earlier = conversation.artifacts().await?;
        let (name, content) = match (path, &self.refused) {
            (Some(path), _) => (
                files::label(&file(path)?),
                files::text_as_it_is(&file(path)?)?,
            ),
            (None, Some(refused)) => (
                format!("pasted text {}", earlier.len() + 1),
                refused.clone(),
            ),
            (None, None) => {
                let all: Vec<Aside> = earlier.into_iter().map(Aside::from).collect();
                return self.output.list(&all, "nothing was put aside", Aside::view);
            }
        };
        let info = put_aside(conversation, &name, None, &content).await?;
        self.refused.take_if(|_| path.is_none());
        self.output.show(&Aside::from(info), Aside::view)
    }

    async fn back(&mut self, checkpoint: Option<&str>) -> Result<()> {
        let conversation = self.session.conversation();
        let Some(checkpoint) = checkpoint else {
            let all = conversation.checkpoints().await?;
            return self
                .output
                .list(&all, "there are no checkpoints", conversations::checkpoint);
        };
        let went = conversation.go_back(checkpoint).await?;
        aside(format_args!(
            "all that was said is kept as {}",
            went.set_aside
        ));
        conversations::report_later_memories(&self.user, &went).await?;
        self.carry_on_in(went.conversation.name()).await
    }

    async fn carry_on_in(&mut self, name: &str) -> Result<()> {
        let session = self.agent.resume(self.user.name(), name).await?;
        self.move_to(session, true).await
    }

    async fn start_new(&mut self, name: Option<&str>) -> Result<()> {
        let mut state = WorkingState::default();
        self.new_goal
            .iter()
            .for_each(|goal| state.set(StatePart::Goal, goal));
        let session = self.session.follow_with(name, &state).await?;
        self.move_to(session, false).await
    }

    async fn hand_off(&mut self, name: Option<&str>) -> Result<()> {
        let hand_off = self.session.hand_off().await?;
        let next = hand_off
            .start(&self.user, name, Some(self.session.conversation()))
            .await?;
        conversations::report_gaps(&hand_off);
        self.output
            .show(&hand_off, |hand_off| hand_off.state.to_string())?;
        let session = self.agent.resume(self.user.name(), next.name()).await?;
        self.move_to(session, hand_off.new_task_at.is_none()).await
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

fn receipt(receipt: &Receipt) -> String {
    let mut text = receipt.to_string();
    let mut row = |source: String, words: &str, why: &str| {
        text += &format!("\n  {source:<12} {} {why}", terminal::cell(words, 60));
    };
    for memory in &receipt.memories {
        row(format!("#{}", memory.id), &memory.text, &memory.why);
    }
    for fact in receipt.facts.iter().take(LISTED) {
        row(fact.handle.to_string(), &fact.text, fact.kind.as_str());
    }
    for quote in receipt.quotes.iter().take(LISTED) {
        row(quote.handle.to_string(), &quote.text, &quote.why);
    }
    text
}
