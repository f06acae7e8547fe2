//! A turn's row in the request log.

use ctxmem_engine::SentContext;
use ctxmem_message::Timestamp;
use ctxmem_store::{
    ConversationInfo, LoggedRequest, RequestOrigin, RequestOutcome, RequestSource, User,
};

use crate::failure::{Code, Failure};

pub(super) struct TurnLog {
    user: User,
    row: LoggedRequest,
    origin: RequestOrigin,
}

impl TurnLog {
    /// `before` is the conversation of this `id` as the turn finds it.
    pub(super) fn new(
        user: &User,
        id: u64,
        before: &ConversationInfo,
        model: &str,
        message: &str,
    ) -> Self {
        let row = LoggedRequest {
            id: SentContext::new_id(),
            created: Timestamp::now(),
            source: Some(RequestSource::Chat),
            project: before.project.clone(),
            model: Some(model.to_owned()),
            question: Some(message.trim().to_owned()),
            ..LoggedRequest::default()
        };
        let origin = RequestOrigin {
            conversation: id,
            revision: before.revision,
        };
        let user = user.clone();
        Self { user, row, origin }
    }

    pub(super) async fn answered(mut self, sent: &SentContext) {
        let (row, receipt) = (&mut self.row, &sent.receipt);
        row.id.clone_from(&sent.id);
        (row.outcome, row.status) = (RequestOutcome::Answered, Some(200));
        (row.budget, row.tokens) = (Some(receipt.budget), Some(receipt.tokens));
        row.original_tokens = Some(receipt.original_tokens);
        self.write().await;
    }

    pub(super) async fn failed(mut self, failure: &Failure) {
        let (row, code) = (&mut self.row, failure.code);
        row.outcome = match code {
            Code::RequestTimeout => RequestOutcome::Cancelled,
            Code::UpstreamFailed | Code::UpstreamTimeout | Code::Internal => RequestOutcome::Failed,
            _ => RequestOutcome::Refused,
        };
        if row.outcome != RequestOutcome::Cancelled {
            row.status = Some(code.status().as_u16().into());
            (row.code, row.error) = (Some(code.name()), Some(failure.to_string()));
        }
        self.write().await;
    }

    async fn write(self) {
        if let Err(cause) = self.user.add_request(self.row, Some(self.origin)).await {
            tracing::warn!("a turn was not logged: {cause}");
        }
    }
}
