//! The launches that run a dispatch's workgroups in some order.

use std::ops::Range;

use gputest_metadata::variation::Order;
use gputest_sanitizer::probes::Launch;

use crate::check::Rng;

/// So many workgroups come first, each in a launch of its own. The rest share as many launches again.
const LONE_WORKGROUPS: u64 = 32;

/// The launches for `all` workgroups, in the order in which they run.
pub(super) fn launches(order: Order, all: [u32; 3], rng: &mut Rng) -> Vec<Launch> {
    let count = all.into_iter().map(u64::from).product();
    let ranges = match order {
        Order::Any => std::iter::once(0..count).collect(),
        Order::Reversed => reversed(count),
        Order::Shuffled => shuffled(count, rng),
    };
    let boxes = ranges.into_iter().map(|range| Launch::covering(range, all));
    boxes.flatten().collect()
}

fn reversed(count: u64) -> Vec<Range<u64>> {
    let rest = count.saturating_sub(LONE_WORKGROUPS);
    let mut ranges = Vec::new();
    for part in 0..LONE_WORKGROUPS {
        ranges.push(rest * part / LONE_WORKGROUPS..rest * (part + 1) / LONE_WORKGROUPS);
    }
    ranges.extend((rest..count).map(|number| number..number + 1));
    ranges.reverse();
    ranges
}

/// One workgroup at random from each of some equal parts, and then what is left on either side of it.
fn shuffled(count: u64, rng: &mut Rng) -> Vec<Range<u64>> {
    let parts = count.min(LONE_WORKGROUPS);
    let mut lone = Vec::new();
    let mut rest = Vec::new();
    let mut end_of_last = 0;
    for part in 0..parts {
        let start = count * part / parts;
        let length = count * (part + 1) / parts - start;
        let chosen = start + rng.bits() % length;
        lone.push(chosen..chosen + 1);
        rest.push(end_of_last..chosen);
        end_of_last = chosen + 1;
    }
    rest.push(end_of_last..count);
    rng.shuffle(&mut lone);
    rng.shuffle(&mut rest);
    [lone, rest].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_workgroup_runs_once() {
        for count in [1, 2, 31, 32, 33, 64, 65, 1000] {
            for ranges in [reversed(count), shuffled(count, &mut Rng::new(count))] {
                assert_eq!(ranges[0].clone().count(), 1);
                let mut numbers: Vec<_> = ranges.into_iter().flatten().collect();
                assert!(count <= 2 || !numbers.is_sorted());
                numbers.sort_unstable();
                assert_eq!(numbers, Vec::from_iter(0..count));
            }
        }
    }
}
