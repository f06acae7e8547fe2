//! Checkpoints, going back and forking.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::flags::Database;
use crate::views::{Output, conversations};

#[derive(Args)]
pub(super) struct Checkpoint {
    /// The conversation
    name: String,
    /// The checkpoint's name [default: a new one]
    checkpoint: Option<String>,
}

impl Checkpoint {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let conversation = database.conversation(&self.name).await?;
        let checkpoint = conversation.checkpoint(self.checkpoint.as_deref()).await?;
        output.show(&checkpoint, conversations::checkpoint)
    }
}

#[derive(Args)]
pub(super) struct Checkpoints {
    /// The conversation
    name: String,
}

impl Checkpoints {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let checkpoints = database
            .conversation(&self.name)
            .await?
            .checkpoints()
            .await?;
        output.list(
            &checkpoints,
            "there are no checkpoints",
            conversations::checkpoint,
        )
    }
}

#[derive(Args)]
pub(super) struct Back {
    /// The conversation
    name: String,
    /// The checkpoint
    checkpoint: String,
}

impl Back {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let Self { name, checkpoint } = self;
        let user = database.user().await?;
        let went = user.open(name).await?.go_back(checkpoint).await?;
        conversations::report_later_memories(&user, &went).await?;
        let (info, kept) = (went.conversation.info().await?, went.set_aside);
        let done = json!({"conversation": info, "set_aside": kept});
        output.show(&done, |_| {
            format!("{name} is back at {checkpoint}; all that it held is kept as {kept}")
        })
    }
}

#[derive(Args)]
pub(super) struct Fork {
    /// The conversation
    name: String,
    /// The checkpoint to fork from [default: the end]
    checkpoint: Option<String>,
    /// The new conversation's name [default: a new one]
    #[arg(long, value_name = "NAME", alias = "name")]
    into: Option<String>,
}

impl Fork {
    pub(super) async fn run(&self, database: &Database, output: Output) -> Result<()> {
        let conversation = database.conversation(&self.name).await?;
        let fork = conversation
            .fork(self.checkpoint.as_deref(), self.into.as_deref())
            .await?;
        output.show(&fork.info().await?, conversations::line)
    }
}
