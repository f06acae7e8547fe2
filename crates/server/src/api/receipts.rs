//! The receipts of the contexts that were sent.

use axum::Json;
use ctxmem_message::Timestamp;
use ctxmem_store::StoredReceipt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::extract::{ActingUser, Path, Query};
use super::paging::{Page, Paging};
use super::shapes;
use crate::failure::{Code, Outcome};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ReceiptQuery {
    /// Lists this conversation's alone.
    conversation: Option<String>,
}

/// The figures of one context.
#[derive(Serialize, ToSchema)]
pub(super) struct ReceiptEntry {
    id: String,
    conversation: String,
    #[schema(value_type = String, format = DateTime)]
    created: Timestamp,
    #[serde(flatten)]
    #[schema(inline)]
    figures: Figures,
}

/// Where a context was sent from.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Source {
    Proxy,
    Chat,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Figures {
    #[schema(inline)]
    source: Source,
    /// The model that the request named.
    model: Option<String>,
    strategy: String,
    budget: usize,
    /// The size of the context.
    tokens: usize,
    /// The size of the whole conversation.
    original_tokens: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Details {
    #[schema(value_type = shapes::Receipt)]
    receipt: Value,
    /// The model's text, once it has ended.
    reply: Option<String>,
    /// The usage as it was reported.
    #[schema(value_type = Option<Object>)]
    usage: Option<Value>,
}

/// One context, and what came of it.
#[derive(Serialize, ToSchema)]
pub(super) struct ReceiptRecord {
    #[serde(flatten)]
    entry: ReceiptEntry,
    #[serde(flatten)]
    #[schema(inline)]
    details: Details,
}

fn read<T: DeserializeOwned>(stored: &StoredReceipt) -> Outcome<T> {
    serde_json::from_str(&stored.body).map_err(|cause| {
        Code::Internal.because(format_args!(
            "the receipt {} is damaged: {cause}",
            stored.id
        ))
    })
}

fn entry(stored: StoredReceipt) -> Outcome<ReceiptEntry> {
    let figures = read(&stored)?;
    Ok(ReceiptEntry {
        id: stored.id,
        conversation: stored.conversation,
        created: stored.created,
        figures,
    })
}

/// List receipts, newest first
#[utoipa::path(get, path = "/api/receipts", params(ReceiptQuery, Paging), responses((status = OK, description = "A page.", body = Page<ReceiptEntry>)))]
pub(super) async fn list_receipts(
    ActingUser(user): ActingUser,
    Query(asked): Query<ReceiptQuery>,
    Query(paging): Query<Paging>,
) -> Outcome<Json<Page<ReceiptEntry>>> {
    let range = paging.range()?;
    let stored = user
        .receipts(asked.conversation.as_deref(), range.start, range.len())
        .await?;
    let entries: Vec<_> = stored.into_iter().map(entry).collect::<Outcome<_>>()?;
    Ok(Json(paging.page(entries)))
}

/// Read a receipt
#[utoipa::path(get, path = "/api/receipts/{id}", params(("id" = String, Path)), responses((status = OK, description = "The receipt.", body = ReceiptRecord)))]
pub(super) async fn get_receipt(
    ActingUser(user): ActingUser,
    Path(id): Path<String>,
) -> Outcome<Json<ReceiptRecord>> {
    let stored = user.receipt(&id).await?;
    Ok(Json(ReceiptRecord {
        details: read(&stored)?,
        entry: entry(stored)?,
    }))
}
