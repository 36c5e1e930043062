//! Lets a launch's threads compile for each other.
//!
//! They start on the same code at the same time, so they have the same plans and want them compiled at once.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::compile::Image;
use crate::threads::spin_until;
use crate::trace::{Entry, Knowledge};

/// All that decides a plan, among threads whose graphs are unchanged copies of one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub entry: Entry,
    pub assumed: Knowledge,
    pub first_exit: u32,
}

#[derive(Default)]
pub struct Workshop(Mutex<FxHashMap<Recipe, Arc<Order>>>);

#[derive(Default)]
pub struct Order {
    is_taken: AtomicBool,
    image: OnceLock<Arc<Image>>,
}

impl Workshop {
    pub fn order(&self, recipe: Recipe) -> Arc<Order> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(recipe).or_default().clone()
    }
}

/// The image for each order. This thread makes those that no other has taken, and waits for the rest.
pub fn fill(orders: &[&Order], make: impl Fn(usize) -> Image) -> Vec<Arc<Image>> {
    for (at, order) in orders.iter().enumerate().filter(|(_, order)| !order.is_taken.swap(true, Relaxed)) {
        order.image.get_or_init(|| make(at).into());
    }
    spin_until(|| orders.iter().all(|order| order.image.get().is_some()));
    orders.iter().enumerate().map(|(at, order)| order.image.get_or_init(|| make(at).into()).clone()).collect()
}
