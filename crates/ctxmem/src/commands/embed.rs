//! `ctxmem embed`.

use anyhow::{Result, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use crate::flags::{Database, SearchFlags};
use crate::terminal;
use crate::views::counted;

const BAR: &str = "{wide_bar} {human_pos}/{human_len} {eta}";

#[derive(Args)]
#[command(after_help = "Examples:
  ctxmem conv import conversations.json --user ana && ctxmem embed --user ana

`serve`, `chat` and `mcp` do this in the background. It may be stopped, and carries on from there.")]
pub(crate) struct Embed {
    #[command(flatten)]
    database: Database,
    #[command(flatten)]
    search_flags: SearchFlags,
}

impl Embed {
    pub(crate) async fn run(&self) -> Result<()> {
        let user = self.database.user().await?;
        let search = self.search_flags.for_memory(false).await?;
        let style = ProgressStyle::with_template(BAR)?;
        let bar = ProgressBar::no_length().with_style(style);
        let show = |done: usize, all: usize| {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        };
        let done = search.embed_all(&user, show).await;
        bar.finish_and_clear();
        ensure!(
            search.embedder().is_some(),
            "there is no model to embed with: run `ctxmem fetch`, or give --embedder"
        );
        let done = counted(done?, "message or memory", "messages and memories");
        Ok(terminal::print(format_args!("embedded {done}"))?)
    }
}
