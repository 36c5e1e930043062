//! Lets a launch's threads translate and compile for each other.
//!
//! They start on the same code at the same time, so they want the same plans. One makes a plan for all, and the others
//! meanwhile compile the plans before it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::compile::{Image, Pages, compile};
use crate::graph::{Graph, NodeId};
use crate::threads::{Task, spin_until};
use crate::trace::{Counters, Entry, Knowledge, Plan};

/// All that decides a plan, among threads whose graphs are unchanged copies of one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub entry: Entry,
    pub assumed: Knowledge,
}

/// A plan, and its host code once some thread has made that.
pub struct Piece {
    pub plan: Arc<Plan>,
    head: NodeId,
    image: Task<Arc<Image>>,
}

impl Piece {
    pub fn new(plan: Plan, head: NodeId) -> Arc<Self> {
        Arc::new(Self { plan: Arc::new(plan), head, image: Task::default() })
    }

    pub fn is_compiled(&self) -> bool {
        self.image.result().is_some()
    }

    fn compile(&self, graph: &Graph) -> Arc<Image> {
        Arc::new(compile(&self.plan, self.head, graph))
    }
}

/// It gives nothing if its maker's graph changed on the way, since the plan then suits no other.
type Order = Task<Option<Arc<Piece>>>;

#[derive(Default)]
pub struct Workshop {
    pub counters: Counters,
    orders: Mutex<FxHashMap<Recipe, Arc<Order>>>,
    /// Pieces for a waiting thread to compile.
    backlog: Mutex<VecDeque<Arc<Piece>>>,
    pages: Mutex<Pages>,
}

impl Workshop {
    /// The piece for a recipe: another thread's, or else what `make` gives. The graph must be as it was lent.
    pub fn piece<'g>(
        &self,
        recipe: Recipe,
        graph: &mut Graph<'g>,
        mut make: impl FnMut(&mut Graph<'g>) -> Arc<Piece>,
    ) -> Arc<Piece> {
        let order = lock(&self.orders).entry(recipe).or_default().clone();
        let mut own = None;
        let mut fill = |graph: &mut Graph<'g>| Some(own.insert(make(graph)).clone()).filter(|_| graph.is_as_lent());
        order.try_to_do(|| fill(graph));
        while spin_until(|| order.result().is_some() || self.compile_one(graph)) && order.result().is_none() {}
        order.finish(|| fill(graph)).clone().or(own).unwrap_or_else(|| make(graph))
    }

    /// Offers a piece that is likely to be wanted as host code.
    pub fn offer(&self, piece: &Arc<Piece>) {
        lock(&self.backlog).push_back(piece.clone());
    }

    /// Says whether the backlog had a piece.
    fn compile_one(&self, graph: &Graph) -> bool {
        let piece = self.backlog.try_lock().ok().and_then(|mut backlog| backlog.pop_front());
        piece.map(|piece| piece.image.try_to_do(|| piece.compile(graph))).is_some()
    }

    /// The pieces' images, installed if the system allows it. This thread does what no other has taken on.
    pub fn images<'p>(&self, pieces: &'p [Arc<Piece>], graph: &Graph) -> Vec<&'p Arc<Image>> {
        pieces.iter().for_each(|piece| _ = piece.image.try_to_do(|| piece.compile(graph)));
        spin_until(|| pieces.iter().all(|piece| piece.is_compiled()));
        let images: Vec<_> = pieces.iter().map(|piece| piece.image.finish(|| piece.compile(graph))).collect();
        if !images.iter().all(|image| image.is_installed()) {
            Image::install(&images, &mut lock(&self.pages));
        }
        images
    }
}

/// It stays awake, since waking takes longer than any thread holds one of these.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    let mut guard = None;
    spin_until(|| {
        guard = mutex.try_lock().ok();
        guard.is_some()
    });
    guard.unwrap_or_else(|| mutex.lock().unwrap_or_else(PoisonError::into_inner))
}
