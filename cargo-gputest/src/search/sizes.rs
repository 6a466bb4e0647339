//! Which numbers of a test are sizes, and which values each may take.
//!
//! A number may as well choose a mode, and a value that its author never meant would then give a false
//! finding. So it counts as a size only if the test's data grows with it.

use std::collections::BTreeSet;

use gputest_metadata::domain::Domain;
use gputest_metadata::trial::Answer;

use super::point::{Function, Point, Slot};
use super::{Care, Tester};
use crate::error::Error;

/// Where the author states no domain, no size is larger than this.
const LARGEST_SIZE: u64 = u32::MAX as u64;

const WIDEST_FILTER: u64 = 31;

/// A slot is tried in up to so many cases, while the test refuses its new values.
const MOST_CASES_FOR_A_SLOT: usize = 3;

/// A number follows a size only if the two are equal at so many values, which chance does not give.
const VALUES_IN_COMMON: usize = 3;

/// One number that a search may change.
#[derive(Clone, Debug)]
pub struct Size {
    /// It has several if all declared cases give them the same value, as the sides of a square.
    pub slots: Vec<Slot>,
    /// Numbers that are often equal to it and never larger, such as how much of a row is rotated. One
    /// that is equal to it in a case stays so.
    followers: Vec<Slot>,
    /// The data grows as this power of it.
    pub power: i32,
    /// The values that the attribute allows, if it says.
    stated: Option<Domain>,
}

impl Size {
    pub fn get(&self, point: &Point) -> Option<u64> {
        point.get(self.slots[0])
    }

    /// The slots of `point` that change with it.
    pub fn slots_in(&self, point: &Point) -> Vec<Slot> {
        let mut slots = self.followers.clone();
        slots.retain(|&slot| point.get(slot) == self.get(point));
        slots.extend(&self.slots);
        slots
    }

    pub fn set(&self, point: &mut Point, value: u64) {
        for slot in self.slots_in(point) {
            point.set(slot, value);
        }
    }

    /// The values that it may take in `point`: those like the ones of the declared cases which differ
    /// from `point` only in their `sizes`.
    pub fn domain(&self, point: &Point, function: &Function, sizes: &[Self]) -> Domain {
        if let Some(stated) = &self.stated {
            return stated.clone();
        }
        let own = variant(point, sizes);
        let declared = function.declared.iter();
        let mut alike: Vec<_> = declared.filter(|it| variant(it, sizes) == own).collect();
        if alike.is_empty() {
            alike.extend(&function.declared);
        }
        alike.push(point);
        suggested_by(alike.into_iter().filter_map(|it| self.get(it)))
    }
}

/// The values of a case without its sizes.
pub fn variant(point: &Point, sizes: &[Size]) -> Vec<String> {
    let mut blank = point.clone();
    for slot in sizes.iter().flat_map(|size| size.slots_in(point)) {
        blank.set(slot, "_");
    }
    blank.values
}

/// The sizes that keep to what these have in common.
pub fn suggested_by(values: impl Iterator<Item = u64>) -> Domain {
    let values: BTreeSet<u64> = values.filter(|&value| value > 0).collect();
    let least = values.first().copied().unwrap_or(1);
    // Two values, of which one is 1, have a pattern by chance.
    let is_telling = values.len() >= 3 || (values.len() == 2 && least > 1);
    if is_telling && values.iter().all(|value| value.is_power_of_two()) {
        let greatest = values.last().copied().unwrap_or(1).max(LARGEST_SIZE);
        return Domain::List(
            (least.ilog2()..=greatest.ilog2())
                .map(|power| 1 << power)
                .collect(),
        );
    }

    let mut first = values
        .iter()
        .copied()
        .reduce(greatest_common_divisor)
        .unwrap_or(1);
    if values.len() < 2 {
        first = 1 << first.trailing_zeros();
    }
    // People like round numbers, and no kernel needs a multiple of five.
    while first.is_multiple_of(5) {
        first /= 5;
    }
    // Small odd numbers are often a filter's widths. Larger ones are chosen to be awkward.
    let is_small_and_odd = |&value: &u64| value % 2 == 1 && value <= WIDEST_FILTER;
    let are_odd = is_telling && values.iter().all(is_small_and_odd);
    let step = if are_odd {
        first.saturating_mul(2)
    } else {
        first
    };
    let greatest = values.last().copied().unwrap_or(1).max(LARGEST_SIZE);
    Domain::Steps {
        first,
        step,
        count: (greatest - first) / step + 1,
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}

/// Finds the sizes of a function, by running some of `cases` with larger numbers. The cheapest cases
/// should come first. `example` is the answer for any case of it.
pub fn survey(
    function: &Function,
    cases: &[Point],
    example: &Answer,
    tester: &mut dyn Tester,
) -> Result<Vec<Size>, Error> {
    let mut sizes = Vec::new();
    let Some(first) = cases.first() else {
        return Ok(sizes);
    };
    let has_domain_or_pin = |slot: &Slot| {
        let key = &function.signature.keys[slot.key].name;
        example.observed.domains.contains_key(key)
    };
    for slots in tied_slots(first, function) {
        let key = &function.signature.keys[slots[0].key].name;
        let stated = match example.observed.domains.get(key) {
            Some(None) => continue,
            Some(Some(stated)) => Some(stated.clone()),
            None => None,
        };
        let mut followers = followers_of(slots[0], first, function);
        followers.retain(|slot| !slots.contains(slot) && !has_domain_or_pin(slot));
        let mut size = Size {
            slots,
            followers,
            power: 1,
            stated,
        };
        let power = measure_power(&size, function, cases, tester)?;
        if power.is_some() || size.stated.is_some() {
            size.power = power.unwrap_or(1);
            sizes.push(size);
        }
    }
    // A size is varied on its own.
    let own: Vec<Slot> = sizes.iter().flat_map(|it| it.slots.clone()).collect();
    for size in &mut sizes {
        size.followers.retain(|slot| !own.contains(slot));
    }
    Ok(sizes)
}

/// The keys whose whole numbers might have been sizes, but keep their declared values.
pub fn unvaried_keys(function: &Function, sizes: &[Size]) -> Vec<String> {
    let mut indices = BTreeSet::new();
    for case in &function.declared {
        // 0 and 1 alone are a switch.
        let large = case
            .slots()
            .into_iter()
            .filter(|&it| case.get(it) > Some(1));
        indices.extend(large.map(|slot| slot.key));
    }
    for size in sizes {
        for slot in size.slots.iter().chain(&size.followers) {
            indices.remove(&slot.key);
        }
    }
    let keys = &function.signature.keys;
    indices.iter().map(|&it| keys[it].name.clone()).collect()
}

/// The slots of `point` that are often equal to `leader` in the declared cases, and never larger.
fn followers_of(leader: Slot, point: &Point, function: &Function) -> Vec<Slot> {
    let mut slots = point.slots();
    slots.retain(|&slot| {
        let mut in_common = BTreeSet::new();
        for case in &function.declared {
            if case.get(slot) > case.get(leader) {
                return false;
            }
            if case.get(slot) == case.get(leader) {
                in_common.extend(case.get(slot));
            }
        }
        in_common.len() >= VALUES_IN_COMMON
    });
    slots
}

/// The slots of `point`, with those together that have several declared values and always the same.
fn tied_slots(point: &Point, function: &Function) -> Vec<Vec<Slot>> {
    let declared = |slot| function.declared.iter().map(move |case| case.get(slot));
    let mut groups: Vec<Vec<Slot>> = Vec::new();
    for slot in point.slots() {
        let varies = declared(slot).collect::<BTreeSet<_>>().len() > 1;
        let is_twin = |group: &&mut Vec<Slot>| varies && declared(group[0]).eq(declared(slot));
        match groups.iter_mut().find(is_twin) {
            Some(group) => group.push(slot),
            None => groups.push(vec![slot]),
        }
    }
    groups
}

/// The power of `size` as which the data grows, or `None` if it does not grow.
fn measure_power(
    size: &Size,
    function: &Function,
    cases: &[Point],
    tester: &mut dyn Tester,
) -> Result<Option<i32>, Error> {
    let declared = function.declared.iter().filter_map(|case| size.get(case));
    let domain = size
        .stated
        .clone()
        .unwrap_or_else(|| suggested_by(declared));
    let mut tried = BTreeSet::new();
    for case in cases {
        let Some(value) = size.get(case) else {
            continue;
        };
        if tried.len() == MOST_CASES_FOR_A_SLOT || tester.is_out_of_time() {
            break;
        }
        // A value that was refused in one case would most likely be refused in the next.
        if !tried.insert(value) {
            continue;
        }
        let smaller = domain.at_least(value.max(1).saturating_mul(2));
        let larger = domain.at_least(smaller.saturating_mul(2));
        let mut run_with = |value| {
            let mut point = case.clone();
            size.set(&mut point, value);
            tester.run(&function.name(&point), Care::default())
        };
        let of_smaller = run_with(smaller)?;
        if of_smaller.observed.bytes == 0 {
            continue;
        }
        let of_larger = run_with(larger)?;
        // A case that fails may stop before it has made all of its data.
        if of_smaller.record.kind != of_larger.record.kind {
            continue;
        }
        let growth = of_larger.observed.bytes as f64 / of_smaller.observed.bytes as f64;
        if growth <= 1.0 {
            return Ok(None);
        }
        let power = growth.ln() / (larger as f64 / smaller as f64).ln();
        return Ok(Some(((power - 0.1).ceil() as i32).clamp(1, 3)));
    }
    Ok(None)
}
