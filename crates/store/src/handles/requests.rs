//! A user's request log.

use super::user::User;
use crate::limits::{NAME_BYTES, check_bytes};
use crate::tables::{requests, users};
use crate::{LoggedRequest, RequestFilter, RequestOrigin, Result, names};

impl User {
    /// Logs a request. The newest [`LOGGED_REQUESTS`](crate::limits::LOGGED_REQUESTS) are kept.
    ///
    /// Its conversation is the one that `origin` names. With none, its question and the message of
    /// its error are not stored, since no deletion would reach them.
    pub async fn add_request(
        &self,
        request: LoggedRequest,
        origin: Option<RequestOrigin>,
    ) -> Result<()> {
        let add = move |db: &_, owner| match owner {
            users::NOBODY => Ok(()),
            _ => requests::add(db, owner, &request, origin),
        };
        // A user who had a conversation and is gone has been deleted, and must not come back.
        if origin.is_some() {
            self.0.write(add).await
        } else {
            self.0.add(add).await
        }
    }

    /// Sets the outcome, the error and the figures of a request, if it is in the log.
    pub async fn update_request(
        &self,
        request: LoggedRequest,
        origin: Option<RequestOrigin>,
    ) -> Result<()> {
        let update = move |db: &_, owner| requests::update(db, owner, &request, origin);
        self.0.write(update).await
    }

    /// The request with this id, or [`Error::NoSuchRequest`](crate::Error::NoSuchRequest).
    pub async fn request(&self, id: &str) -> Result<LoggedRequest> {
        let id = names::checked("the request's id", id)?;
        self.0.read(|db, owner| requests::get(db, owner, id)).await
    }

    /// A page of the requests that match, newest first.
    pub async fn requests(
        &self,
        filter: &RequestFilter,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<LoggedRequest>> {
        self.fold_page(filter, [offset, limit], Vec::new(), Vec::push)
            .await
    }

    /// Adds every request that matches to `sum`, newest first. It runs off the async runtime.
    pub async fn fold_requests<T: Send + 'static>(
        &self,
        filter: &RequestFilter,
        sum: T,
        add: impl FnMut(&mut T, LoggedRequest) + Send + 'static,
    ) -> Result<T> {
        self.fold_page(filter, [0, usize::MAX], sum, add).await
    }

    async fn fold_page<T: Send + 'static>(
        &self,
        filter: &RequestFilter,
        page: [usize; 2],
        mut sum: T,
        mut add: impl FnMut(&mut T, LoggedRequest) + Send + 'static,
    ) -> Result<T> {
        let text = filter.text.as_deref().unwrap_or_default();
        check_bytes("the text to look for", text.len(), NAME_BYTES)?;
        let filter = filter.clone();
        let fold = move |db: &_, owner| {
            requests::each(db, owner, &filter, page, |request| add(&mut sum, request))?;
            Ok(sum)
        };
        self.0.read(fold).await
    }
}
