//! Commands that show the context and the past.

use anyhow::{Context as _, Result};
use ctxmem_context::{Context, Receipt};
use ctxmem_engine::{Portion, Reference};

use super::syntax::{LISTED, usage};
use crate::commands::chat::repl::Repl;
use crate::terminal::{self, aside};
use crate::views::conversations::{Match, Shown};

/// Stands for the user's message in a context that has none yet.
const NEXT_MESSAGE: &str = "…";

impl Repl {
    pub(super) async fn last_context(&mut self) -> Result<Context> {
        let info = self.session.conversation().info().await?;
        Ok(match &self.context {
            Some((revision, context)) if *revision == info.revision => context.clone(),
            _ if info.fresh_start == info.messages => {
                self.session.context_for(NEXT_MESSAGE).await?
            }
            _ => self.session.context().await?,
        })
    }

    pub(super) async fn show_context(&mut self) -> Result<()> {
        let messages = self.last_context().await?.messages;
        let json: Vec<_> = messages.iter().map(|message| message.to_json()).collect();
        let lines = messages
            .iter()
            .map(|message| format!("[{}]\n{}\n", message.role(), message.text()));
        self.output.show(&json, |_| lines.collect())
    }

    pub(super) async fn history(&self, count: Option<&str>) -> Result<()> {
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

    pub(super) async fn search(&self, query: &str) -> Result<()> {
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

    pub(super) async fn expand(&self, rest: &str) -> Result<()> {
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
        if let Some(notice) = &reading.notice {
            aside(notice);
        }
        self.output.show(&reading, |reading| reading.text.clone())
    }
}

pub(super) fn receipt(receipt: &Receipt) -> String {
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
