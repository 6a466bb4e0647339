//! Finding, among many terms, the few that may match a case.
//!
//! A term is filed under a path of clues: things that must hold of a case for the term to match it.
//! A case follows only the branches whose clue holds of it, so its cost does not grow with the
//! number of terms. Clues never rule a match out wrongly, and [`Term::fit`] has the last word.

use std::collections::{BTreeSet, HashMap};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Term;
use crate::catalog::Signature;
use crate::name::Name;
use crate::value;

/// The most paths for one term, each of whose alternatives in braces needs its own.
const MOST_PATHS: usize = 256;

/// Stands for the family among the keys, none of which is empty.
const FAMILY: &str = "";

/// The index of the node where every path starts.
const ROOT: usize = 0;

/// Terms, each under a number of the caller's choosing.
#[derive(Clone, Debug)]
pub struct TermIndex {
    nodes: Vec<Node>,
    /// The node that each edge leads to.
    edges: HashMap<Edge, usize>,
    /// The keys that terms have, which are known by their index here.
    keys: Vec<String>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// The terms whose path ends here.
    terms: Vec<usize>,
    /// The kinds of edge that leave it.
    edge_kinds: BTreeSet<EdgeKind>,
}

/// A step that a case takes from a node if a clue holds of its value for a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Edge {
    from: usize,
    key: usize,
    clue: Clue,
}

/// This tells a case which clues to work out from its values, so that it can look edges up and need
/// not try each one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct EdgeKind {
    key: usize,
    /// The length of the part that the value must hold, or `None` for the whole value.
    part_length: Option<usize>,
}

/// Something that must hold of a value.
///
/// Texts are held as hashes. Two that collide only cost a needless [`Term::fit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Clue {
    Is(u64),
    Holds { part: u64, length: usize },
}

impl TermIndex {
    /// Several terms may share a number.
    pub fn new<'a>(terms: impl IntoIterator<Item = (usize, &'a Term)>) -> Self {
        let mut index = Self {
            nodes: vec![Node::default()],
            edges: HashMap::new(),
            keys: Vec::new(),
        };
        for (number, term) in terms {
            index.add(number, term);
        }
        index
    }

    /// The numbers, in order, of the terms that match the case called `name`, and of a few others.
    pub fn candidates(&self, name: &str, signature: &Signature) -> Vec<usize> {
        let name = Name::split(name);
        let mut found = Vec::new();
        let mut waiting = vec![ROOT];
        let mut children = Vec::new();
        while let Some(node) = waiting.pop() {
            found.extend(&self.nodes[node].terms);
            for kind in &self.nodes[node].edge_kinds {
                let value = match self.keys[kind.key].as_str() {
                    FAMILY => Some(name.family),
                    key => name.get(key).or_else(|| signature.default_of(key)),
                };
                if let Some(value) = value {
                    self.follow_edges(node, *kind, value, &mut children);
                }
            }
            // A value may hold one part twice.
            children.sort_unstable();
            children.dedup();
            waiting.append(&mut children);
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Adds to `children` each node that `value` reaches from `from` by an edge of this kind.
    fn follow_edges(&self, from: usize, kind: EdgeKind, value: &str, children: &mut Vec<usize>) {
        let mut follow = |clue| {
            let edge = Edge {
                from,
                key: kind.key,
                clue,
            };
            if let Some(&child) = self.edges.get(&edge) {
                children.push(child);
            }
        };
        match kind.part_length {
            None => follow(Clue::is(value)),
            Some(length) => {
                for part in value.as_bytes().windows(length) {
                    follow(Clue::holds(part));
                }
            }
        }
    }

    fn add(&mut self, number: usize, term: &Term) {
        let mut patterns = vec![(FAMILY, &term.family)];
        for (key, pattern) in term.params.iter().flatten() {
            patterns.push((key, pattern));
        }
        // So that terms share their paths whatever order they give their keys in.
        patterns.sort_by_key(|(key, _)| *key);

        let mut path_ends = vec![ROOT];
        for (key, pattern) in patterns {
            // Leaving a pattern out only makes the term a candidate for more cases.
            let Some(alternatives) = pattern.alternatives(MOST_PATHS / path_ends.len()) else {
                continue;
            };
            let key = self.key_number(key);
            for start in std::mem::take(&mut path_ends) {
                for alternative in &alternatives {
                    let mut node = start;
                    for clue in clues_of(alternative) {
                        node = self.child(Edge {
                            from: node,
                            key,
                            clue,
                        });
                    }
                    path_ends.push(node);
                }
            }
        }
        for end in path_ends {
            self.nodes[end].terms.push(number);
        }
    }

    fn key_number(&mut self, key: &str) -> usize {
        if let Some(number) = self.keys.iter().position(|known| known == key) {
            return number;
        }
        self.keys.push(key.to_owned());
        self.keys.len() - 1
    }

    /// The node that `edge` leads to, which is made if it is new.
    fn child(&mut self, edge: Edge) -> usize {
        if let Some(&child) = self.edges.get(&edge) {
            return child;
        }
        let part_length = match edge.clue {
            Clue::Is(_) => None,
            Clue::Holds { length, .. } => Some(length),
        };
        let kind = EdgeKind {
            key: edge.key,
            part_length,
        };
        self.nodes[edge.from].edge_kinds.insert(kind);
        let child = self.nodes.len();
        self.nodes.push(Node::default());
        self.edges.insert(edge, child);
        child
    }
}

impl Clue {
    fn is(value: &str) -> Self {
        Self::Is(hash_by_value(value))
    }

    fn holds(part: &[u8]) -> Self {
        Self::Holds {
            part: xxh3_64(part),
            length: part.len(),
        }
    }
}

/// What must hold of a value for it to match a pattern that has no braces.
fn clues_of(pattern: &str) -> Vec<Clue> {
    const WILDCARDS: [char; 2] = ['*', '?'];
    if !pattern.contains(WILDCARDS) {
        return vec![Clue::is(pattern)];
    }
    pattern
        .split(WILDCARDS)
        .filter(|part| !part.is_empty())
        .map(|part| Clue::holds(part.as_bytes()))
        .collect()
}

/// A hash that is equal for any two values that are the [same](value::same).
fn hash_by_value(text: &str) -> u64 {
    if let Some(items) = value::items(text) {
        let mut hash = 0;
        for item in items {
            hash = xxh3_64_with_seed(&hash_by_value(item).to_le_bytes(), hash);
        }
        return hash;
    }
    match value::number(text) {
        // Adding zero takes the sign from a zero, which has none as an integer.
        Some(number) => (number + 0.0).to_bits(),
        None => xxh3_64(text.as_bytes()),
    }
}
