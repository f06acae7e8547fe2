//! Listing, exporting and deleting users.

use std::sync::Arc;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use ctxmem_store::{Deleted, UserStats};
use http::header::CONTENT_TYPE;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::{Path, Query};
use super::paging::{Page, Paging};
use super::{download, shapes};
use crate::access::Grant;
use crate::app::App;
use crate::failure::Outcome;

#[derive(Serialize, ToSchema)]
#[schema(as = User)]
pub(super) struct Listed {
    name: String,
    #[schema(value_type = shapes::Stored)]
    stored: UserStats,
}

/// List the users who have stored anything and whom the key covers, by name
#[utoipa::path(get, path = "/api/users", params(Paging), responses((status = OK, description = "A page.", body = Page<Listed>)))]
pub(super) async fn list_users(
    State(app): State<Arc<App>>,
    Extension(grant): Extension<Grant>,
    Query(paging): Query<Paging>,
) -> Outcome<Json<Page<Listed>>> {
    let (range, store) = (paging.range()?, app.agent.store());
    let mut names = store.users().await?;
    names.retain(|name| grant.user(Some(name.clone())).is_ok());
    let mut listed = Vec::new();
    for name in names.into_iter().skip(range.start).take(range.len()) {
        let stored = store.user(&name)?.stats().await?;
        listed.push(Listed { name, stored });
    }
    Ok(Json(paging.page(listed)))
}

/// Export all that a user has stored, in the form that `ctxmem import` reads
#[utoipa::path(get, path = "/api/users/{name}/export", params(("name" = String, Path)), responses((status = OK, description = "JSON Lines.", body = String, content_type = "application/x-ndjson")))]
pub(super) async fn export_user(
    State(app): State<Arc<App>>,
    Extension(grant): Extension<Grant>,
    Path(name): Path<String>,
) -> Outcome<impl IntoResponse> {
    let (name, store) = (grant.user(Some(name))?, app.agent.store().clone());
    let export = |pipe| async move { Ok(store.export(Some(&name), pipe).await?) };
    let body = download::body(export).await?;
    Ok(([(CONTENT_TYPE, "application/x-ndjson")], body))
}

/// Delete a user, with all their conversations and memories
#[utoipa::path(delete, path = "/api/users/{name}", params(("name" = String, Path)), responses((status = OK, description = "They are deleted.", body = shapes::Deleted)))]
pub(super) async fn delete_user(
    State(app): State<Arc<App>>,
    Extension(grant): Extension<Grant>,
    Path(name): Path<String>,
) -> Outcome<Json<Deleted>> {
    let user = app.agent.store().user(&grant.user(Some(name))?)?;
    // On a worker, so that the caches are emptied even if the client hangs up.
    let shared = app.clone();
    let delete = async move || {
        let deleted = user.delete().await?;
        shared.evict(&deleted);
        shared.agent.clear_caches();
        Ok(Json(deleted))
    };
    app.workers.fit(delete).await
}
