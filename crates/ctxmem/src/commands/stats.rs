//! `ctxmem stats`.

use anyhow::Result;
use clap::Args;
use ctxmem_store::{Stats as Whole, UserStats};
use serde::Serialize;

use crate::flags::Database;
use crate::views::Output;

#[derive(Args)]
#[command(after_help = "Examples:\n  ctxmem stats\n  ctxmem stats --user ana --json")]
pub(crate) struct Stats {
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    database: Database,
}

#[derive(Serialize)]
struct OfUser<'a> {
    user: &'a str,
    #[serde(flatten)]
    stats: UserStats,
}

impl Stats {
    pub(crate) async fn run(&self) -> Result<()> {
        let store = self.database.open().await?;
        if !self.database.names_a_user() {
            return self.output.show(&store.stats().await?, whole);
        }
        let user = self.database.user_name();
        let stats = store.user(user)?.stats().await?;
        let view = |of: &OfUser| format!("{:<15}{user}\n{}", "user", counts(&of.stats));
        self.output.show(&OfUser { user, stats }, view)
    }
}

fn whole(stats: &Whole) -> String {
    let path = stats.path.as_ref().map(|path| path.display().to_string());
    let file = path
        .or(stats.server.clone())
        .map_or("none yet".into(), |place| {
            let (kibibytes, version) = (stats.bytes >> 10, stats.schema_version);
            format!("{place} ({kibibytes} KiB, schema {version})")
        });
    let (users, counts) = (stats.users, counts(&stats.totals));
    format!("{:<15}{file}\n{:<15}{users}\n{counts}", "database", "users")
}

fn counts(stats: &UserStats) -> String {
    let rows = [
        ("conversations", stats.conversations, ""),
        ("messages", stats.messages, ""),
        ("tokens", stats.tokens, ""),
        ("checkpoints", stats.checkpoints, ""),
        ("put aside", stats.artifacts, ""),
        (
            "memories",
            stats.memories,
            " (superseded and expired ones included)",
        ),
        (
            "hidden",
            stats.hidden,
            " (messages with a passage that is forgotten, but not purged)",
        ),
    ];
    let row =
        |(name, count, note)| format!("{name:<15}{count}{}\n", if count > 0 { note } else { "" });
    rows.map(row).concat()
}
