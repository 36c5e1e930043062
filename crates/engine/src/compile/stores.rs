//! The last value that a run gives each row. Most rows get many, and only the last is stored.

use super::micro::V;

#[derive(Clone, Copy)]
pub struct Store {
    pub row: u32,
    pub value: V,
    /// How many instructions come before it.
    pub position: usize,
}

#[derive(Default)]
pub struct Stores {
    stores: Vec<Store>,
    /// By row: one more than the index of its store, or 0.
    places: Vec<u32>,
}

impl Stores {
    pub fn value(&self, row: u32) -> Option<V> {
        Some(self.stores[self.places.get(row as usize)?.checked_sub(1)? as usize].value)
    }

    pub fn note(&mut self, store: Store) {
        let row = store.row as usize;
        if self.places.len() <= row {
            self.places.resize(row + 1, 0);
        }
        if let Some(earlier) = self.places[row].checked_sub(1) {
            self.stores[earlier as usize] = store;
        } else {
            self.stores.push(store);
            self.places[row] = self.stores.len() as u32;
        }
    }

    /// Takes those to `live` rows out, in order of position.
    pub fn take(&mut self, live: impl Fn(u32) -> bool) -> Vec<Store> {
        let mut stores = std::mem::take(&mut self.stores);
        stores.iter().for_each(|store| self.places[store.row as usize] = 0);
        stores.retain(|store| live(store.row));
        stores.sort_by_key(|store| store.position);
        stores
    }
}
