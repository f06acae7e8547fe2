//! Keeping the server within its memory: a request reserves what it will need, or waits.

pub(crate) mod estimate;
mod pool;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use http_body_util::BodyExt;

use self::pool::Pool;
pub(crate) use self::pool::Reservation;
use crate::failure::{Code, Failure, Outcome};

/// How the memory setting is divided, in bytes.
pub(crate) struct Shares {
    /// Requests being worked on, and what they leave running.
    work: usize,
    /// Bodies that are arriving, or waiting for their turn.
    bodies: usize,
    pub relay: usize,
    pub sessions: usize,
    pub vectors: usize,
}

impl Shares {
    pub(crate) fn of(memory: usize) -> Self {
        let part = memory / 32;
        Self {
            work: 20 * part,
            bodies: 3 * part,
            relay: 6 * part,
            sessions: 2 * part,
            vectors: part,
        }
    }
}

pub(crate) struct Admission {
    work: Pool,
    bodies: Pool,
    max_wait: Duration,
}

/// What one request has reserved. It goes back once the response is sent, and all the work that
/// the request started has ended.
#[derive(Clone, Default)]
pub(crate) struct Held(Arc<Mutex<Vec<Reservation>>>);

tokio::task_local! {
    static HELD: Held;
}

impl Held {
    pub(crate) fn current() -> Self {
        HELD.try_with(Self::clone).unwrap_or_default()
    }

    /// `work`, as a part of this request wherever it is run.
    pub(crate) fn scope<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        HELD.scope(self, work)
    }

    fn reservations(&self) -> MutexGuard<'_, Vec<Reservation>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Gives each request its [`Held`].
pub(crate) async fn hold(request: Request, next: Next) -> Response {
    let held = Held::default();
    let response = held.clone().scope(next.run(request)).await;
    // Unlike `map_frame`, this keeps the body's length.
    let until_sent = move |error| {
        let _held = &held;
        error
    };
    response.map(|body| Body::new(body.map_err(until_sent)))
}

/// Gives back what the current request holds over `bytes`.
pub(crate) fn shrink_to(mut bytes: usize) {
    for reservation in Held::current().reservations().iter_mut() {
        reservation.shrink_to(bytes);
        bytes = bytes.saturating_sub(reservation.bytes());
    }
}

impl Admission {
    pub(crate) fn new(shares: &Shares, max_wait: Duration) -> Self {
        Self {
            work: Pool::new(shares.work),
            bodies: Pool::new(shares.bodies),
            max_wait,
        }
    }

    pub(crate) fn reserved_bytes(&self) -> usize {
        self.work.reserved_bytes() + self.bodies.reserved_bytes()
    }

    /// Room to read a body of at most this size into.
    pub(crate) async fn for_body(&self, bytes: usize) -> Outcome<Reservation> {
        self.wait(&self.bodies, bytes).await
    }

    /// Refuses a body whose size alone shows that it could never be worked on.
    pub(crate) fn check_body(&self, bytes: usize) -> Outcome<()> {
        self.check(bytes.saturating_mul(estimate::PER_BYTE))
    }

    /// Reserves memory for the current request, which is refused if it could never have that much.
    pub(crate) async fn reserve(&self, bytes: usize) -> Outcome<()> {
        self.check(bytes)?;
        self.reserve_up_to(bytes).await
    }

    /// The same for work that may well need less, which at worst waits until it is alone.
    pub(crate) async fn reserve_up_to(&self, bytes: usize) -> Outcome<()> {
        let held = Held::current();
        let own: usize = held.reservations().iter().map(Reservation::bytes).sum();
        let bytes = bytes.min(self.work.max_bytes().saturating_sub(own));
        let reservation = self.wait(&self.work, bytes).await?;
        held.reservations().push(reservation);
        Ok(())
    }

    fn check(&self, bytes: usize) -> Outcome<()> {
        if bytes <= self.work.max_bytes() {
            return Ok(());
        }
        let (needed, allowed) = (bytes.div_ceil(1 << 20), self.work.max_bytes() >> 20);
        Err(Code::TooLarge.because(format_args!(
            "the request may need {needed} MiB of memory, and one can have {allowed}: \
             make it smaller, or raise the server's --max-memory"
        )))
    }

    async fn wait(&self, pool: &Pool, bytes: usize) -> Outcome<Reservation> {
        let waited = tokio::time::timeout(self.max_wait, pool.reserve(bytes)).await;
        waited.ok().flatten().ok_or_else(busy)
    }
}

fn busy() -> Failure {
    Code::Unavailable.because("other requests are using the server's memory: try again shortly")
}
