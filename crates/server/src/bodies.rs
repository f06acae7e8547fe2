//! Reading a request's body within limits of size, time and memory.

use std::pin::pin;
use std::time::Duration;

use axum::body::Body;
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;
use hyper::body::Body as _;

use crate::admission::estimate::Estimate;
use crate::app::App;
use crate::failure::{Code, Failure, Outcome};

/// How long a client may send nothing in the middle of a request.
pub(crate) const STALL: Duration = Duration::from_secs(30);
/// This much of a body is read without a reservation, so a small one never waits for slow uploads.
const UNRESERVED_BYTES: usize = 64 << 10;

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

/// A body, once the memory to work on it is reserved for the current request.
pub(crate) async fn whole(
    app: &App,
    headers: &HeaderMap,
    body: Body,
) -> Outcome<(Bytes, Estimate)> {
    if headers
        .get(CONTENT_ENCODING)
        .is_some_and(|encoding| encoding != "identity")
    {
        let advice = "the body is compressed: send it with no Content-Encoding";
        return Err(Code::UnsupportedMediaType.because(advice));
    }
    let announced = body.size_hint().exact().map(|length| length as usize);
    let mut pieces = pin!(pieces(body, app.body_bytes)?);
    let (mut bytes, mut room) = (Vec::new(), None);
    while let Some(piece) = pieces.try_next().await? {
        let length = bytes.len() + piece.len();
        let admit = async {
            app.admission.check_body(announced.unwrap_or(length))?;
            // The whole size is reserved at once: bodies that each held a part could deadlock.
            if length > UNRESERVED_BYTES && room.is_none() {
                let most = announced.unwrap_or(app.body_bytes);
                room = Some(app.admission.for_body(most).await?);
                bytes.reserve_exact(announced.map_or(0, |all| all - bytes.len()));
            }
            Outcome::Ok(())
        };
        if let Err(refusal) = admit.await {
            // A client that is cut off while it sends would not see why.
            while let Ok(Some(_)) = pieces.try_next().await {}
            return Err(refusal);
        }
        bytes.extend_from_slice(&piece);
    }
    bytes.shrink_to_fit();
    let estimate = Estimate::of_body(&bytes);
    app.admission.reserve(estimate.peak).await?;
    Ok((bytes.into(), estimate))
}
