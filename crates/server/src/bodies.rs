//! Reading a request's body within limits of size and time.

use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;
use hyper::body::Body as _;

use crate::failure::{Code, Failure, Outcome};

/// How long a client may send nothing in the middle of a request.
pub(crate) const STALL: Duration = Duration::from_secs(30);

/// The pieces of a body as they arrive. One that announces too much is refused unread.
pub(crate) fn pieces(body: Body, limit: usize) -> Outcome<impl Stream<Item = Outcome<Bytes>>> {
    let too_large =
        move || Code::TooLarge.because(format_args!("the body is over the limit of {limit} bytes"));
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let start = (body.into_data_stream(), limit);
    Ok(stream::try_unfold(
        start,
        move |(mut body, left)| async move {
            let next = tokio::time::timeout(STALL, body.next())
                .await
                .map_err(|_| {
                    Code::RequestTimeout.because(format_args!("the body stalled for {STALL:?}"))
                })?;
            let Some(piece) = next else {
                return Ok(None);
            };
            let piece = piece
                .map_err(|cause| Failure::invalid(format_args!("the body broke off: {cause}")))?;
            let left = left.checked_sub(piece.len()).ok_or_else(too_large)?;
            Ok(Some((piece, (body, left))))
        },
    ))
}

pub(crate) async fn whole(headers: &HeaderMap, body: Body, limit: usize) -> Outcome<Bytes> {
    if headers
        .get(CONTENT_ENCODING)
        .is_some_and(|encoding| encoding != "identity")
    {
        let advice = "the body is compressed: send it with no Content-Encoding";
        return Err(Code::UnsupportedMediaType.because(advice));
    }
    let pieces: Vec<Bytes> = pieces(body, limit)?.try_collect().await?;
    Ok(pieces.concat().into())
}
