//! How much is stored, and how the server is set up.

use std::sync::Arc;

use axum::extract::State;
use axum::{Extension, Json};
use ctxmem_context::strategy;
use ctxmem_message::Timestamp;
use ctxmem_store::{MemoryStats, UserStats};
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::ActingUser;
use super::shapes;
use crate::access::Grant;
use crate::app::App;
use crate::failure::Outcome;

#[derive(Serialize, ToSchema)]
pub(super) struct Stats {
    user: String,
    #[schema(value_type = shapes::Stored)]
    stored: UserStats,
    #[schema(value_type = shapes::MemoryCounts)]
    memories: MemoryStats,
    /// Null unless the key covers every user.
    database: Option<DatabaseStats>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct DatabaseStats {
    bytes: u64,
    schema_version: u32,
    users: usize,
    #[schema(value_type = shapes::Stored)]
    totals: UserStats,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Setup {
    version: &'static str,
    /// Whom the request acts for.
    user: String,
    /// The users that the key may name, or null for anyone.
    users: Option<Vec<String>>,
    /// For requests that name none.
    budget: usize,
    strategy: String,
    strategies: Vec<String>,
    /// The model that answers `/api/chat`, or null for the offline model.
    model: Option<String>,
    /// Where the proxy forwards.
    upstream: Option<String>,
    /// sqlite or postgres.
    database: &'static str,
    /// Whether there is long-term memory.
    memory: bool,
    /// The largest body that the server reads.
    max_body_bytes: usize,
}

/// Count what is stored
#[utoipa::path(get, path = "/api/stats", responses((status = OK, description = "The counts.", body = Stats)))]
pub(super) async fn stats(
    State(app): State<Arc<App>>,
    Extension(grant): Extension<Grant>,
    ActingUser(user): ActingUser,
) -> Outcome<Json<Stats>> {
    let whole = match grant.users() {
        None => Some(app.agent.store().stats().await?),
        Some(_) => None,
    };
    Ok(Json(Stats {
        user: user.name().to_owned(),
        stored: user.stats().await?,
        memories: user.memories().stats(Timestamp::now()).await?,
        database: whole.map(|whole| DatabaseStats {
            bytes: whole.bytes,
            schema_version: whole.schema_version,
            users: whole.users,
            totals: whole.totals,
        }),
    }))
}

/// Read the server's defaults
#[utoipa::path(get, path = "/api/server", responses((status = OK, description = "The set-up.", body = Setup)))]
pub(super) async fn server(
    State(app): State<Arc<App>>,
    Extension(grant): Extension<Grant>,
    ActingUser(user): ActingUser,
) -> Json<Setup> {
    let (settings, client) = (app.agent.settings(), app.agent.engine().client());
    Json(Setup {
        version: env!("CARGO_PKG_VERSION"),
        user: user.name().to_owned(),
        users: grant.users().map(<[_]>::to_vec),
        budget: settings.budget(),
        strategy: settings.strategy().name().to_owned(),
        strategies: strategy::all()
            .iter()
            .map(|known| known.name().to_owned())
            .collect(),
        model: (!client.is_offline()).then(|| client.model().to_owned()),
        upstream: app
            .upstream
            .as_ref()
            .map(|upstream| upstream.endpoint().to_owned()),
        database: if app.agent.store().is_postgres() {
            "postgres"
        } else {
            "sqlite"
        },
        max_body_bytes: app.body_bytes,
        memory: app.agent.memory_of(&user).is_some(),
    })
}
