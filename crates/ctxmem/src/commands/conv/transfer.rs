//! Conversations in, out and away.

use anyhow::Result;
use clap::{Args, ValueEnum};
use ctxmem_engine::Archive;
use ctxmem_message::{Dialect, MAX_INPUT_BYTES, Rendered};

use crate::flags::{Database, Input, archive, project_name};
use crate::views::{Output, conversations, counted};
use crate::{files, terminal};

#[derive(Args)]
pub(super) struct Import {
    /// The conversation's name [default: the archive's or the file's]
    #[arg(long)]
    name: Option<String>,
    /// The project that it belongs to
    #[arg(long, value_name = "NAME", value_parser = project_name)]
    project: Option<String>,
    #[command(flatten)]
    input: Input,
}

impl Import {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let file = &self.input.file;
        let bytes = files::bytes(file, MAX_INPUT_BYTES)?;
        let (transaction, conversation);
        match archive(&bytes, file)? {
            Some(archive) => {
                transaction = database.new_user().await?.transaction()?;
                conversation = archive
                    .restore(transaction.user(), self.name.as_deref())
                    .await?;
            }
            None => {
                let messages = self
                    .input
                    .format_flags
                    .parse(&bytes, file)?
                    .messages()
                    .to_vec();
                let stem = file.file_stem().filter(|_| !files::is_stdin(file));
                let name = self.name.as_deref().or(stem.and_then(|stem| stem.to_str()));
                transaction = database.new_user().await?.transaction()?;
                conversation = transaction.user().import(name, messages).await?;
            }
        }
        if self.project.is_some() {
            conversation.set_project(self.project.as_deref()).await?;
        }
        transaction.commit().await?;
        output.show(&conversation.info().await?, |info| {
            let messages = counted(info.messages, "message", "messages");
            format!("imported {}: {messages}, {} tokens", info.name, info.tokens)
        })
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Shape {
    /// OpenAI Chat messages, with their timestamps and pins
    Openai,
    /// OpenAI Responses items
    Responses,
    /// Anthropic messages
    Anthropic,
    /// Everything, for `conv import`: messages as they came, state, checkpoints, what was put aside
    Archive,
}

#[derive(Args)]
pub(super) struct Export {
    /// The conversation
    name: String,
    /// The shape of the JSON
    #[arg(long, default_value = "openai")]
    format: Shape,
    /// Restore the passages that were forgotten but not purged
    #[arg(long)]
    with_forgotten: bool,
}

impl Export {
    pub(super) async fn run(&self, database: &Database) -> Result<()> {
        let conversation = database.conversation(&self.name).await?;
        let archive = Archive::of(&conversation, self.with_forgotten).await?;
        let in_dialect = |dialect| Rendered::array(archive.messages(), dialect).to_pretty();
        let json = match self.format {
            Shape::Openai => serde_json::to_string_pretty(&archive.to_chat_json())?,
            Shape::Responses => in_dialect(Dialect::OpenAiResponses),
            Shape::Anthropic => in_dialect(Dialect::Anthropic),
            Shape::Archive => serde_json::to_string_pretty(&archive)?,
        };
        if matches!(self.format, Shape::Openai) && !archive.is_plain_chat() {
            terminal::report(
                "note: this shape cannot hold all of the conversation; --format archive does",
            );
        }
        Ok(terminal::print(json)?)
    }
}

#[derive(Args)]
pub(super) struct Delete {
    /// The conversation
    name: String,
    /// Keep what was learned from it, unless that holds only there
    #[arg(long)]
    keep_memories: bool,
}

impl Delete {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let conversation = database.conversation(&self.name).await?;
        let deleted = if self.keep_memories {
            conversation.delete_keeping_memories().await?
        } else {
            conversation.delete().await?
        };
        let branches = counted(deleted.conversations.len() - 1, "branch", "branches");
        conversations::show_deleted(output, &self.name, &branches, &deleted)
    }
}

#[derive(Args)]
pub(super) struct Rename {
    /// The conversation
    name: String,
    /// Its new name
    new_name: String,
}

impl Rename {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let renamed = database
            .conversation(&self.name)
            .await?
            .rename(&self.new_name)
            .await?;
        output.show(&renamed.info().await?, conversations::line)
    }
}
