//! Listing, showing, searching and expanding.

use anyhow::{Context, Result};
use clap::Args;
use ctxmem_engine::{Portion, Reference};
use ctxmem_store::ConversationInfo;
use serde::Serialize;

use crate::flags::{Database, SearchFlags};
use crate::terminal;
use crate::views::Output;
use crate::views::conversations::{self, Match, Shown};

#[derive(Args)]
pub(super) struct List {
    /// The most to list [default: all]
    #[arg(short = 'n', long)]
    limit: Option<usize>,
}

impl List {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let user = database.user().await?;
        let all = user
            .conversations(0, self.limit.unwrap_or(usize::MAX))
            .await?;
        let none = format!("{} has no conversations", user.name());
        output.list(&all, &none, conversations::line)
    }
}

#[derive(Args)]
pub(super) struct Show {
    /// The conversation
    name: String,
    /// Only this many of the newest messages
    #[arg(short = 'n', long, value_name = "COUNT")]
    last: Option<usize>,
}

#[derive(Serialize)]
struct Whole {
    conversation: ConversationInfo,
    messages: Vec<Shown>,
}

impl Show {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let stored = database.conversation(&self.name).await?;
        let conversation = stored.info().await?;
        let first = conversation
            .messages
            .saturating_sub(self.last.unwrap_or(usize::MAX));
        let messages = Shown::all(first, &stored.messages(first..conversation.messages).await?);
        output.show(
            &Whole {
                conversation,
                messages,
            },
            |whole| {
                let messages: Vec<String> = whole.messages.iter().map(Shown::view).collect();
                format!(
                    "{}\n\n{}",
                    conversations::line(&whole.conversation),
                    messages.join("\n")
                )
            },
        )
    }
}

#[derive(Args)]
pub(super) struct Search {
    /// Plain text: no word or sign is an operator
    #[arg(allow_hyphen_values = true)]
    query: String,
    /// Search this conversation only
    #[arg(short, long, value_name = "NAME")]
    conversation: Option<String>,
    /// The most matches to print
    #[arg(short = 'n', long, default_value = "10")]
    limit: usize,
    #[command(flatten)]
    search_flags: SearchFlags,
}

impl Search {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let user = database.user().await?;
        let search = self.search_flags.for_command(false).await?;
        let within = self.conversation.as_deref();
        let found = search
            .conversations(&user, within, &self.query, self.limit)
            .await?;
        let matches: Vec<Match> = found.into_iter().map(Match::from).collect();
        output.list(&matches, "nothing matches", Match::view)
    }
}

#[derive(Args)]
pub(super) struct Expand {
    /// The conversation, or both it and the handle as a search prints them: NAME/m12.kqa
    name: String,
    /// A handle, such as m12.kqa, m3-40, a2 or a2.v1
    handle: Option<Reference>,
    /// Only these lines, such as 20-60
    #[arg(long, value_name = "RANGE", value_parser = Portion::lines)]
    lines: Option<Portion>,
    /// Only the lines that match, and their neighbours
    #[arg(
        long,
        value_name = "TEXT",
        conflicts_with = "lines",
        allow_hyphen_values = true
    )]
    search: Option<String>,
}

impl Expand {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let expected = "give a conversation and a handle, as `NAME m12` or as `NAME/m12`";
        let (reference, name) = match &self.handle {
            Some(handle) => (handle.clone(), self.name.clone()),
            None => {
                let both: Reference = self.name.parse().ok().context(expected)?;
                let name = both.conversation().context(expected)?.to_owned();
                (both, name)
            }
        };
        let portion = self
            .lines
            .clone()
            .or(self.search.clone().map(Portion::Matching));
        let user = database.user().await?;
        let conversation = user.open(&name).await?;
        let reading = reference
            .read(&user, &conversation, &portion.unwrap_or_default())
            .await?;
        if output.json {
            return output.show(&reading, |_| String::new());
        }
        if let Some(notice) = &reading.notice {
            terminal::report(format_args!("note: {notice}"));
        }
        Ok(terminal::print_original(&reading.text)?)
    }
}
