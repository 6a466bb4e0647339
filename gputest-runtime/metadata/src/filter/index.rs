//! Finding, among many terms, the few that may match a case.
//!
//! A term is filed under a path of clues: things that must hold of a case for the term to match it.
//! A case follows only the branches whose clue holds of it, so its cost does not grow with the
//! number of terms. Clues never rule a match out wrongly, and [`Term::fit`] has the last word.

use std::collections::{BTreeSet, HashMap};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Pattern, Term};
use crate::catalog::Signature;
use crate::name::Name;
use crate::value;

/// The most paths for one term, each of whose alternatives in braces needs its own.
const MOST_PATHS: usize = 256;

/// Stands for the family among the keys, none of which is empty.
const FAMILY: &str = "";

/// Terms, each under a number of the caller's choosing.
#[derive(Clone, Debug)]
pub struct TermIndex {
    /// The first is the root.
    nodes: Vec<Node>,
    /// From a node, by a key's number and a clue about its value, to the next node.
    edges: HashMap<(usize, usize, Clue), usize>,
    keys: Vec<String>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// The terms whose path ends here.
    terms: Vec<usize>,
    /// The kinds of edge that leave it: a key's number, and the length of the part that the value
    /// must hold, or `None` for the whole value.
    probes: BTreeSet<(usize, Option<usize>)>,
}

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
        let mut waiting = vec![0];
        let mut children = Vec::new();
        while let Some(node) = waiting.pop() {
            found.extend(&self.nodes[node].terms);
            for &(key, length) in &self.nodes[node].probes {
                let value = match self.keys[key].as_str() {
                    FAMILY => Some(name.family),
                    key => name.get(key).or_else(|| signature.default_of(key)),
                };
                let Some(value) = value else { continue };
                let follow = |clue| self.edges.get(&(node, key, clue)).copied();
                match length {
                    None => children.extend(follow(Clue::is(value))),
                    Some(length) => {
                        let parts = value.as_bytes().windows(length);
                        children.extend(parts.map(Clue::holds).filter_map(follow));
                    }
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

    fn add(&mut self, number: usize, term: &Term) {
        let params = term.params.iter().flatten();
        let mut patterns: Vec<_> = params
            .map(|(key, pattern)| (key.as_str(), pattern))
            .collect();
        patterns.push((FAMILY, &term.family));
        // So that terms share their paths whatever order they give their keys in.
        patterns.sort_by_key(|(key, _)| *key);

        let mut ends = vec![0];
        for (key, pattern) in patterns {
            let Some(choices) = choices(pattern, MOST_PATHS / ends.len()) else {
                continue;
            };
            let key = self.key_number(key);
            for start in std::mem::take(&mut ends) {
                for clues in &choices {
                    ends.push(
                        clues
                            .iter()
                            .fold(start, |node, clue| self.child(node, key, *clue)),
                    );
                }
            }
        }
        for end in ends {
            self.nodes[end].terms.push(number);
        }
    }

    fn key_number(&mut self, key: &str) -> usize {
        self.keys
            .iter()
            .position(|known| known == key)
            .unwrap_or_else(|| {
                self.keys.push(key.to_owned());
                self.keys.len() - 1
            })
    }

    /// The node that this clue leads to from `node`, which is made if it is new.
    fn child(&mut self, node: usize, key: usize, clue: Clue) -> usize {
        *self.edges.entry((node, key, clue)).or_insert_with(|| {
            let length = match clue {
                Clue::Is(_) => None,
                Clue::Holds { length, .. } => Some(length),
            };
            self.nodes[node].probes.insert((key, length));
            self.nodes.push(Node::default());
            self.nodes.len() - 1
        })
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

/// The clues of each way to match `pattern`, unless there are more than `most` ways.
fn choices(pattern: &Pattern, most: usize) -> Option<Vec<Vec<Clue>>> {
    const WILDCARDS: [char; 2] = ['*', '?'];
    let clues = |glob: &String| {
        if !glob.contains(WILDCARDS) {
            return vec![Clue::is(glob)];
        }
        let parts = glob.split(WILDCARDS).filter(|part| !part.is_empty());
        parts.map(|part| Clue::holds(part.as_bytes())).collect()
    };
    Some(pattern.alternatives(most)?.iter().map(clues).collect())
}

/// Equal for any two values that are the [same](value::same).
fn hash_by_value(text: &str) -> u64 {
    if let Some(items) = value::items(text) {
        let add = |hash, item| xxh3_64_with_seed(&hash_by_value(item).to_le_bytes(), hash);
        return items.fold(0, add);
    }
    match value::number(text) {
        // Adding zero takes the sign from a zero, which has none as an integer.
        Some(number) => (number + 0.0).to_bits(),
        None => xxh3_64(text.as_bytes()),
    }
}
