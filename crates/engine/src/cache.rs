//! A cache that counts bytes.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lru::LruCache;

/// Holds values up to a total size, and drops those that were used longest ago. A value larger
/// than the whole cache is not kept.
pub struct Cache<K, V>(Mutex<Entries<K, V>>);

struct Entries<K, V> {
    sized: LruCache<K, (V, usize)>,
    bytes: usize,
    limit: usize,
}

impl<K: Hash + Eq, V> Cache<K, V> {
    /// An empty cache of at most `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self(Mutex::new(Entries {
            sized: LruCache::unbounded(),
            bytes: 0,
            limit,
        }))
    }

    /// Changes the limit, and drops what is over it.
    pub fn set_limit(&self, limit: usize) {
        let mut entries = self.entries();
        entries.limit = limit;
        entries.evict();
    }

    /// The size of all that it holds.
    pub fn bytes(&self) -> usize {
        self.entries().bytes
    }

    /// Keeps a value of this size, in place of any under the same key.
    pub fn put(&self, key: K, value: V, bytes: usize) {
        self.entries().put(key, value, bytes);
    }

    /// Takes a value out.
    pub fn take(&self, key: &K) -> Option<V> {
        self.entries().take(key)
    }

    /// Drops the values whose keys are not to be kept.
    pub fn retain(&self, keep: impl Fn(&K) -> bool)
    where
        K: Clone,
    {
        let mut entries = self.entries();
        let keys = entries.sized.iter().map(|(key, _)| key);
        for key in Vec::from_iter(keys.filter(|key| !keep(key)).cloned()) {
            entries.take(&key);
        }
    }

    /// A clone of a value.
    pub(crate) fn get(&self, key: &K) -> Option<V>
    where
        V: Clone,
    {
        let mut entries = self.entries();
        entries.sized.get(key).map(|(value, _)| value.clone())
    }

    /// A clone of a value, which is made and kept at this size if there is none.
    pub fn get_or_put(&self, key: K, bytes: usize, make: impl FnOnce() -> V) -> V
    where
        V: Clone,
    {
        let mut entries = self.entries();
        if let Some((value, _)) = entries.sized.get(&key) {
            return value.clone();
        }
        let value = make();
        entries.put(key, value.clone(), bytes);
        value
    }

    fn entries(&self) -> MutexGuard<'_, Entries<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<K: Hash + Eq, V> Entries<K, V> {
    fn take(&mut self, key: &K) -> Option<V> {
        let (value, bytes) = self.sized.pop(key)?;
        self.bytes -= bytes;
        Some(value)
    }

    fn put(&mut self, key: K, value: V, bytes: usize) {
        self.take(&key);
        if bytes <= self.limit {
            self.bytes += bytes;
            self.sized.put(key, (value, bytes));
            self.evict();
        }
    }

    fn evict(&mut self) {
        while self.bytes > self.limit
            && let Some((_, (_, freed))) = self.sized.pop_lru()
        {
            self.bytes -= freed;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Cache;

    #[test]
    fn the_least_recently_used_make_room_and_an_oversized_value_displaces_nothing() {
        let cache = Cache::new(100);
        cache.put('a', 1, 40);
        cache.put('b', 2, 40);
        assert_eq!(cache.get_or_put('a', 1, || 9), 1);
        cache.put('c', 3, 40);
        cache.put('d', 4, 101);
        let held = || ['a', 'b', 'c', 'd'].map(|key| cache.get(&key));
        assert_eq!(
            (held(), cache.bytes()),
            ([Some(1), None, Some(3), None], 80)
        );

        cache.put('a', 5, 101);
        assert_eq!((held(), cache.bytes()), ([None, None, Some(3), None], 40));
        cache.put('b', 6, 10);
        cache.retain(|key| *key != 'b');
        assert_eq!((held(), cache.bytes()), ([None, None, Some(3), None], 40));
        cache.set_limit(39);
        assert_eq!((held(), cache.bytes()), ([None; 4], 0));
    }
}
