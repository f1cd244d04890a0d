//! Values that many threads want and only one should work out.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::sys::lock;

pub(crate) struct Once<K, V>(Mutex<BTreeMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Once<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Ord, V: Clone> Once<K, V> {
    pub fn has(&self, key: &K) -> bool {
        lock(&self.0).contains_key(key)
    }

    /// The first caller for a key runs `make`. Only callers for the same key wait for it.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(lock(&self.0).entry(key).or_default());
        cell.get_or_init(make).clone()
    }
}
