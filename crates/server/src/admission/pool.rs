//! A number of bytes that requests reserve parts of.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A permit stands for this many bytes, since only a `u32` of them can be asked for.
const UNIT: usize = 1 << 10;

/// Reservations are granted in order. Large ones queue apart and leave an eighth free, so that
/// small ones do not wait behind them.
pub(super) struct Pool {
    all: Arc<Semaphore>,
    large: Arc<Semaphore>,
    units: usize,
}

/// Bytes that go back to their pool when this is dropped.
pub(crate) struct Reservation {
    all: OwnedSemaphorePermit,
    large: Option<OwnedSemaphorePermit>,
}

impl Pool {
    pub(super) fn new(bytes: usize) -> Self {
        let units = (bytes / UNIT).min(u32::MAX as usize);
        Self {
            all: Arc::new(Semaphore::new(units)),
            large: Arc::new(Semaphore::new(units - units / 8)),
            units,
        }
    }

    /// The most that can be reserved at once.
    pub(super) fn max_bytes(&self) -> usize {
        (self.units - self.units / 8) * UNIT
    }

    pub(super) fn reserved_bytes(&self) -> usize {
        (self.units - self.all.available_permits()) * UNIT
    }

    /// Waits for `bytes`, or for [`max_bytes`](Self::max_bytes) if that is less.
    pub(super) async fn reserve(&self, bytes: usize) -> Option<Reservation> {
        let units = bytes.min(self.max_bytes()).div_ceil(UNIT);
        let take =
            async |from: &Arc<Semaphore>| from.clone().acquire_many_owned(units as u32).await.ok();
        let mut large = None;
        if units > self.units / 64 {
            large = Some(take(&self.large).await?);
        }
        let all = take(&self.all).await?;
        Some(Reservation { all, large })
    }
}

impl Reservation {
    pub(super) fn bytes(&self) -> usize {
        self.all.num_permits() * UNIT
    }

    /// Gives back what is over `bytes`.
    pub(super) fn shrink_to(&mut self, bytes: usize) {
        let spare = self.bytes().saturating_sub(bytes) / UNIT;
        drop(self.all.split(spare));
        drop(self.large.as_mut().map(|large| large.split(spare)));
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::Pool;

    const MIB: usize = 1 << 20;

    #[tokio::test]
    async fn large_reservations_wait_for_each_other_and_small_ones_pass_them() {
        let pool = Pool::new(64 * MIB);
        let mut first = pool.reserve(usize::MAX).await.unwrap();
        assert_eq!(first.bytes(), 56 * MIB);
        let mut second = pin!(pool.reserve(30 * MIB));
        assert!(second.as_mut().now_or_never().is_none());

        let small = [(); 8].map(|()| pool.reserve(MIB).now_or_never().unwrap());
        assert!(pool.reserve(1).now_or_never().is_none());
        drop(small);
        first.shrink_to(26 * MIB);
        let second = second.now_or_never().unwrap();
        assert_eq!(pool.reserved_bytes(), 56 * MIB);
        drop((first, second));
        assert_eq!(pool.reserved_bytes(), 0);
    }
}
