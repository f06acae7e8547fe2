//! `ctxmem stats`.

use anyhow::Result;
use clap::Args;
use ctxmem_engine::SavingsReport;
use ctxmem_engine::memory::parse_time_zone;
use ctxmem_store::{RequestFilter, Stats as Whole, User, UserStats};
use jiff::{Span, Timestamp};
use serde::Serialize;

use crate::flags::{Database, PriceTable};
use crate::views::{Output, savings};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  ctxmem stats\n  ctxmem stats --days 7 --timezone Europe/Lisbon\n  ctxmem stats --user ana --json"
)]
pub(crate) struct Stats {
    /// Add up the savings of this many days, today included [default: all that is logged]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..))]
    days: Option<u16>,
    /// Add up the savings of this project alone
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Where days start: a name such as Europe/Lisbon, or an offset such as -08:00
    #[arg(
        long,
        value_name = "ZONE",
        default_value = "UTC",
        allow_hyphen_values = true
    )]
    timezone: String,
    #[command(flatten)]
    prices: PriceTable,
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

#[derive(Serialize)]
struct WithSavings<T> {
    #[serde(flatten)]
    stored: T,
    savings: SavingsReport,
}

impl Stats {
    pub(crate) async fn run(&self) -> Result<()> {
        let store = self.database.open().await?;
        if !self.database.names_a_user() {
            let names = store.users().await?;
            let users = names.iter().map(|name| store.user(name));
            let users = users.collect::<Result<Vec<_>, _>>()?;
            return self.show(store.stats().await?, &users, whole).await;
        }
        let user = self.database.user_name();
        let users = [store.user(user)?];
        let stats = users[0].stats().await?;
        let view = |of: &OfUser| format!("{:<15}{user}\n{}", "user", counts(&of.stats));
        self.show(OfUser { user, stats }, &users, view).await
    }

    async fn show<T: Serialize>(
        &self,
        stored: T,
        users: &[User],
        view: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        let zone = parse_time_zone(&self.timezone)?;
        let mut filter = RequestFilter {
            project: self.project.clone(),
            ..RequestFilter::default()
        };
        if let Some(days) = self.days {
            let today = zone.to_datetime(Timestamp::now()).date();
            let first = today.checked_sub(Span::new().try_days(i64::from(days) - 1)?)?;
            filter.since = Some(zone.to_timestamp(first.at(0, 0, 0, 0))?);
        }
        let savings = SavingsReport::read_all(users, &filter, &self.prices.read()?, &zone).await?;
        self.output.show(&WithSavings { stored, savings }, |all| {
            view(&all.stored) + &savings::report(&all.savings)
        })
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
