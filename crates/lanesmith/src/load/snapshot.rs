//! What a load took from the machine, kept so that the same load can be made on another.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Entries = BTreeMap<String, Vec<u8>>;

/// Files and the output of tools, by key. Clones share their entries. The default keeps nothing.
///
/// It is how the Python package pickles a module, and no part of the library's interface.
#[derive(Clone, Debug, Default)]
pub struct Snapshot(Option<Arc<Mutex<Entries>>>);

impl Snapshot {
    /// Answers from `entries`, and adds to them whatever else a load needs.
    pub fn new(entries: Entries) -> Self {
        Self(Some(Arc::new(Mutex::new(entries))))
    }

    /// Everything so far.
    pub fn entries(&self) -> Entries {
        self.lock().map(|entries| entries.clone()).unwrap_or_default()
    }

    /// The files that were read and the listings that were made, by the names that messages give them.
    #[cfg(feature = "cli")]
    pub(crate) fn sources(&self) -> impl Iterator<Item = (String, Vec<u8>)> {
        self.entries().into_iter().filter_map(|(key, bytes)| match key.split_once(' ')? {
            ("file", name) => Some((name.to_owned(), bytes)),
            ("listing", name) => Some((format!("{name} (disassembled)"), bytes)),
            _ => None,
        })
    }

    pub(crate) fn is_kept(&self) -> bool {
        self.0.is_some()
    }

    /// The entry for `key`, from `fetch` if there is none yet.
    pub(crate) fn get<E>(&self, key: String, fetch: impl FnOnce() -> Result<Vec<u8>, E>) -> Result<Vec<u8>, E> {
        let Some(mut entries) = self.lock() else { return fetch() };
        if !entries.contains_key(&key) {
            entries.insert(key.clone(), fetch()?);
        }
        Ok(entries[&key].clone())
    }

    fn lock(&self) -> Option<MutexGuard<'_, Entries>> {
        Some(self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
