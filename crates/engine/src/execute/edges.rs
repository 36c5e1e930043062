//! The exits of a thread's traces, and which traces have been found to suit each.

use std::sync::Arc;

use super::Trace;
use crate::compile::Link;
use crate::graph::NodeId;
use crate::schedule::{Meeting, Wave};
use crate::trace::{Entry, Exit, Knowledge, MaskKind, Plan};

/// The exit by which a wave last left a trace, which says what is known about its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    exit: u64,
    /// The lanes that were active then.
    mask: u64,
}

impl Origin {
    pub const UNKNOWN: Self = Self { exit: u64::MAX, mask: 0 };
}

/// How a wave comes to a trace.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub exit: Option<u32>,
    /// Whether lanes are active that were not at the exit. What it knew about active lanes then no longer holds.
    has_new_lanes: bool,
}

impl Arrival {
    /// With the lanes that were active at the exit.
    pub fn by(exit: u32) -> Self {
        Self { exit: Some(exit), has_new_lanes: false }
    }

    /// What an edge remembers of a trace that suits this arrival.
    #[inline(always)]
    fn pass(self, trace: &Trace) -> u32 {
        trace.version << 1 | u32::from(self.has_new_lanes)
    }
}

struct Edge {
    exit: Arc<Exit>,
    /// The passes of the latest traces that were found to assume no more than the exit knows.
    admitted_to: [u32; 8],
}

#[derive(Default)]
pub struct Edges {
    /// By the exit's number. Those of other threads' traces leave gaps.
    edges: Vec<Option<Edge>>,
    /// How many have been flushed. An [`Origin`] counts them too, so that an old one names no new exit.
    flushed: u64,
}

impl Edges {
    pub fn add(&mut self, plan: &Plan) {
        for exit in plan.exits() {
            self.edges.resize_with(self.edges.len().max(exit.number as usize + 1), || None);
            self.edges[exit.number as usize] = Some(Edge { exit: exit.clone(), admitted_to: Default::default() });
        }
    }

    #[inline(always)]
    fn edge(&self, number: u32) -> &Edge {
        self.edges[number as usize].as_ref().expect("a wave takes only the exits of its thread's traces")
    }

    pub fn flush(&mut self) {
        self.flushed += self.edges.drain(..).len() as u64;
    }

    #[inline(always)]
    pub fn exit(&self, number: u32) -> &Exit {
        &self.edge(number).exit
    }

    #[inline(always)]
    pub fn origin(&self, exit: u32, mask: u64) -> Origin {
        Origin { exit: self.flushed + u64::from(exit), mask }
    }

    #[inline(always)]
    pub fn arrival(&self, wave: &Wave) -> Arrival {
        let number = wave.origin.exit.wrapping_sub(self.flushed);
        let has_new_lanes = wave.path.mask & !wave.origin.mask != 0;
        Arrival { exit: (number < self.edges.len() as u64).then_some(number as u32), has_new_lanes }
    }

    /// What is known on arrival with that kind of mask.
    pub fn knowledge(&self, arrival: Arrival, kind: MaskKind) -> Knowledge {
        let Some(known) = arrival.exit.map(|exit| &self.exit(exit).way.known) else { return Knowledge::default() };
        match kind {
            MaskKind::Full if !arrival.has_new_lanes => known.for_full_mask(),
            MaskKind::Partial if !arrival.has_new_lanes => known.clone(),
            _ => known.in_all_lanes(),
        }
    }

    #[inline(always)]
    pub fn is_admitted(&self, arrival: Arrival, trace: &Trace) -> bool {
        match arrival.exit {
            Some(exit) => self.edge(exit).admitted_to.contains(&arrival.pass(trace)),
            None => trace.assumed.iter().next().is_none(),
        }
    }

    /// Notes that the trace suits the arrival, and lets compiled code that comes the same way go straight to it.
    pub fn admit(&mut self, arrival: Arrival, entry: Entry, trace: &Trace) {
        if let Some(exit) = arrival.exit.filter(|_| !self.is_admitted(arrival, trace))
            && let Some(Edge { admitted_to, .. }) = &mut self.edges[exit as usize]
        {
            admitted_to.rotate_right(1);
            admitted_to[0] = arrival.pass(trace);
        }
        self.link(arrival, entry, trace);
    }

    /// Links the waves that come by no exit to a trace that has just been compiled. They have no edge that would notice.
    pub fn link_start(&self, entry: Entry, trace: &Trace) {
        let arrival = Arrival { exit: None, has_new_lanes: true };
        if !entry.is_wary && self.is_admitted(arrival, trace) {
            self.link(arrival, entry, trace);
        }
    }

    fn link(&self, arrival: Arrival, entry: Entry, trace: &Trace) {
        if let Some(compiled) = &trace.compiled {
            self.links(arrival, entry).into_iter().flatten().for_each(|link| compiled.receive(link));
        }
    }

    /// The links that a trace may take if it suits this arrival.
    fn links(&self, arrival: Arrival, Entry { head, kind, .. }: Entry) -> [Option<Link>; 3] {
        let Some(exit) = arrival.exit else {
            return [(head == NodeId::PROLOGUE && kind != MaskKind::Empty).then_some(Link::start(kind)), None, None];
        };
        let (route, is_partial) = (self.exit(exit).way.route, kind == MaskKind::Partial);
        let is_target = route.is_some_and(|route| route.to == head);
        let is_behind = route.and_then(|route| route.split).is_some_and(|split| split.behind.0 == head);
        let joins = route.filter(|_| is_partial && arrival.has_new_lanes).and_then(|route| match route.meeting {
            None if route.yields && is_target => Some(Link::merged(exit)),
            None => route.yields.then(|| Link::resumed(exit, head.index())),
            Some(meeting) => (meeting == Meeting::END).then(|| Link::resumed(exit, head.index())),
        });
        [is_target.then(|| Link::after(exit, kind)), joins, (is_behind && is_partial).then(|| Link::behind(exit))]
    }
}
