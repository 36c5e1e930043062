//! A graph's nodes, which threads have in common until one of them finds more code.

use std::ops::{Deref, DerefMut};

use super::Node;

/// A `Cow` would tie the lifetime of all that holds it to one exact length.
pub enum Nodes<'a> {
    Lent(&'a [Node<'a>]),
    Own(Vec<Node<'a>>),
}

impl<'a> Nodes<'a> {
    #[inline]
    pub fn own(&mut self) -> &mut Vec<Node<'a>> {
        if let Self::Lent(nodes) = self {
            *self = Self::Own(nodes.to_vec());
        }
        let Self::Own(nodes) = self else { unreachable!("they have just been copied") };
        nodes
    }
}

impl<'a> Deref for Nodes<'a> {
    type Target = [Node<'a>];

    #[inline]
    fn deref(&self) -> &[Node<'a>] {
        match self {
            Self::Lent(nodes) => nodes,
            Self::Own(nodes) => nodes,
        }
    }
}

impl DerefMut for Nodes<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.own()
    }
}
