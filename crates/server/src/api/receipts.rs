//! The receipts of the contexts that were sent.

use axum::Json;
use ctxmem_message::Timestamp;
use ctxmem_store::StoredReceipt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::extract::{Acting, Path, Query};
use super::paging::{Page, Paging};
use crate::failure::{Code, Outcome};
use crate::receipts::{Details, Figures};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Within {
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
#[utoipa::path(get, path = "/api/receipts", params(Within, Paging), responses((status = OK, description = "A page.", body = Page<ReceiptEntry>)))]
pub(super) async fn list_receipts(
    Acting(user): Acting,
    Query(within): Query<Within>,
    Query(paging): Query<Paging>,
) -> Outcome<Json<Page<ReceiptEntry>>> {
    let range = paging.range()?;
    let stored = user
        .receipts(within.conversation.as_deref(), range.start, range.len())
        .await?;
    let entries: Vec<_> = stored.into_iter().map(entry).collect::<Outcome<_>>()?;
    Ok(Json(paging.page(entries)))
}

/// Read a receipt
#[utoipa::path(get, path = "/api/receipts/{id}", params(("id" = String, Path)), responses((status = OK, description = "The receipt.", body = ReceiptRecord)))]
pub(super) async fn get_receipt(
    Acting(user): Acting,
    Path(id): Path<String>,
) -> Outcome<Json<ReceiptRecord>> {
    let stored = user.receipt(&id).await?;
    Ok(Json(ReceiptRecord {
        details: read(&stored)?,
        entry: entry(stored)?,
    }))
}
