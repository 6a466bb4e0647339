//! Pairing results that come in no fixed order with their expected elements.
//!
//! Sorting both sides is enough for an exact comparison. Under a tolerance it is not: two vectors
//! whose first components are close can sort either way, and a result can be close to several
//! expected elements. So what sorting leaves over is paired by searching for augmenting paths, which
//! finds as many pairs as there can be.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::RangeInclusive;

use super::judge::{Bounds, Judge};
use super::scalar_type::ScalarType;
use super::tolerance::Tolerance;
use super::values::Values;

/// One scalar of every element: a lane of a vector, or of a struct's member.
pub(crate) struct Component<'a> {
    /// The member that it belongs to, such as `.position`, or else nothing.
    pub member: &'a str,
    /// It has one scalar for each expected element, and one tolerance, which has no flaw.
    pub judge: Judge<'a>,
    pub found: Values<'a>,
}

/// Which result stands for which expected element. No index is in two pairs.
pub(crate) struct Pairing {
    /// For each result, the index of its expected element.
    pub expected_of: Vec<Option<usize>>,
    /// For each expected element, the index of its result.
    pub found_of: Vec<Option<usize>>,
}

/// The sort keys of one component.
struct Keys {
    expected: Vec<u64>,
    found: Vec<u64>,
}

/// Results that a search may still visit, each as its key in the leading component and its index.
type Unvisited = BTreeSet<(u64, usize)>;

impl Pairing {
    /// Makes as many pairs as possible, in each of which every one of the `components` passes.
    pub fn find(components: &[Component<'_>]) -> Self {
        let mut keys: Vec<Keys> = components.iter().map(Component::keys).collect();
        let is_exact = components.iter().all(Component::is_exact);
        let leading = if is_exact { 0 } else { most_varied(&keys) };
        keys.swap(0, leading);

        let mut pairing = Self {
            expected_of: vec![None; keys[0].found.len()],
            found_of: vec![None; keys[0].expected.len()],
        };
        pairing.pair_in_sorted_order(components, &keys);
        if is_exact || !pairing.expected_of.contains(&None) {
            return pairing;
        }

        let mut unvisited: Unvisited = keys[0].found.iter().copied().zip(0..).collect();
        for expected in pairing.missing() {
            pairing.augment(expected, components, &components[leading], &mut unvisited);
        }
        pairing
    }

    /// The expected elements that have no result.
    pub fn missing(&self) -> Vec<usize> {
        unpaired(&self.found_of)
    }

    /// The results that have no expected element.
    pub fn extra(&self) -> Vec<usize> {
        unpaired(&self.expected_of)
    }

    pub fn is_complete(&self) -> bool {
        !self.expected_of.contains(&None) && !self.found_of.contains(&None)
    }

    fn pair_in_sorted_order(&mut self, components: &[Component<'_>], keys: &[Keys]) {
        let expected_keys: Vec<&[u64]> = keys.iter().map(|keys| &keys.expected[..]).collect();
        let found_keys: Vec<&[u64]> = keys.iter().map(|keys| &keys.found[..]).collect();
        let mut expected_in_order = sorted_indices(&expected_keys).into_iter().peekable();
        let mut found_in_order = sorted_indices(&found_keys).into_iter().peekable();
        while let Some(&expected) = expected_in_order.peek()
            && let Some(&found) = found_in_order.peek()
        {
            if all_accept(components, expected, found) {
                self.expected_of[found] = Some(expected);
                self.found_of[expected] = Some(found);
                expected_in_order.next();
                found_in_order.next();
            } else if compare_keys(&expected_keys, expected, &found_keys, found).is_lt() {
                expected_in_order.next();
            } else {
                found_in_order.next();
            }
        }
    }

    /// Gives the expected element `start` a result, if other pairs can make way for that.
    fn augment(
        &mut self,
        start: usize,
        components: &[Component<'_>],
        leading: &Component<'_>,
        unvisited: &mut Unvisited,
    ) {
        let mut queue = VecDeque::from([start]);
        let mut visited = Vec::new();
        let mut reached_from = HashMap::new();
        while let Some(expected) = queue.pop_front() {
            let near = leading.keys_near(expected);
            let candidates: Vec<(u64, usize)> = unvisited
                .range((*near.start(), 0)..=(*near.end(), usize::MAX))
                .filter(|&&(_, found)| all_accept(components, expected, found))
                .copied()
                .collect();
            for (key, found) in candidates {
                reached_from.insert(found, expected);
                let Some(holder) = self.expected_of[found] else {
                    self.shift_pairs(found, &reached_from);
                    unvisited.extend(visited);
                    return;
                };
                unvisited.remove(&(key, found));
                visited.push((key, found));
                queue.push_back(holder);
            }
        }
        // What a failed search has visited leads to no free result, so later searches skip it.
    }

    /// Walks back from a `free` result, and gives each expected element the result that it reached.
    fn shift_pairs(&mut self, free: usize, reached_from: &HashMap<usize, usize>) {
        let mut next = Some(free);
        while let Some(found) = next {
            let expected = reached_from[&found];
            self.expected_of[found] = Some(expected);
            next = self.found_of[expected].replace(found);
        }
    }
}

impl Component<'_> {
    fn is_exact(&self) -> bool {
        matches!(self.judge.bounds, Bounds::Same(tolerance) if tolerance == Tolerance::exact())
    }

    fn keys(&self) -> Keys {
        let scalar = self.found.scalar;
        let expected = self.judge.expected;
        let mut keys = Keys {
            expected: Vec::with_capacity(expected.len()),
            found: Vec::with_capacity(self.found.len()),
        };
        for index in 0..expected.len() {
            let rounded = if expected.scalar == scalar {
                expected.bits(index)
            } else {
                scalar.nearest(expected.get(index))
            };
            keys.expected.push(sort_key(scalar, rounded));
        }
        for index in 0..self.found.len() {
            keys.found.push(sort_key(scalar, self.found.bits(index)));
        }
        keys
    }

    /// A range that has the key of every value which passes for the expected one at `index`.
    fn keys_near(&self, index: usize) -> RangeInclusive<u64> {
        let scalar = self.found.scalar;
        let key_of = |value: f64| sort_key(scalar, scalar.nearest(value));
        let expected = self.judge.expected.get(index);
        if !expected.is_finite() {
            return key_of(expected)..=key_of(expected);
        }
        let tolerance = self.judge.tolerance(index);
        let spacing = scalar.spacing();
        let mut reach = tolerance.allowance(expected, spacing.outward(expected));
        if tolerance.may_flush() && scalar.is_float() {
            reach += spacing.least_normal();
        }
        // These sums round, and so does a 64-bit integer that is taken as an `f64`.
        reach += 4.0 * f64::EPSILON * (reach + expected.abs());
        key_of(expected - reach)..=key_of(expected + reach)
    }
}

fn all_accept(components: &[Component<'_>], expected: usize, found: usize) -> bool {
    components.iter().all(|component| {
        component
            .judge
            .accepts(expected, component.found.bits(found))
    })
}

fn unpaired(partners: &[Option<usize>]) -> Vec<usize> {
    let indices = 0..partners.len();
    indices.filter(|&index| partners[index].is_none()).collect()
}

/// The component with the most distinct expected values, which leaves a search the fewest candidates.
fn most_varied(keys: &[Keys]) -> usize {
    if keys.len() == 1 {
        return 0;
    }
    let count_distinct = |index: &usize| {
        let mut distinct = keys[*index].expected.clone();
        distinct.sort_unstable();
        distinct.dedup();
        distinct.len()
    };
    (0..keys.len()).max_by_key(count_distinct).unwrap_or(0)
}

/// The indices of elements in ascending order, given the keys of each of their components.
fn sorted_indices(keys: &[&[u64]]) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..keys[0].len()).collect();
    indices.sort_by(|&left, &right| compare_keys(keys, left, keys, right));
    indices
}

fn compare_keys(
    left_keys: &[&[u64]],
    left: usize,
    right_keys: &[&[u64]],
    right: usize,
) -> Ordering {
    let left = left_keys.iter().map(|component| component[left]);
    let right = right_keys.iter().map(|component| component[right]);
    left.cmp(right)
}

/// A number that sorts as the value with these bits does. Both zeros have one key, and so do all NaNs.
fn sort_key(scalar: ScalarType, bits: u64) -> u64 {
    const SIGN: u64 = 1 << 63;
    if let Some(integer) = scalar.integer(bits) {
        let offset = if scalar.is_signed_integer() { SIGN } else { 0 };
        return (integer + i128::from(offset)) as u64;
    }
    let value = scalar.value(bits);
    if value.is_nan() {
        u64::MAX
    } else if value < 0.0 {
        !value.to_bits()
    } else {
        value.to_bits() | SIGN
    }
}
