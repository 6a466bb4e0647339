//! Where the wrong elements lie: in which part of the buffer, or at which inputs.

mod axis;
mod conditions;
mod figures;
mod region;

use self::axis::{ALL_BUT_FIRST, Axis, Groups};
use self::region::{RANGE, Region};
use crate::check::scalar_type::ScalarType;
use crate::check::values::Values;
use crate::diagnose::candidate::{Candidate, THRESHOLD_BITS, cost_of_choosing};
use crate::diagnose::observations::{Observations, largest_by, median, spread};

/// About how many scalars are visited over all the planes that a buffer without a shape might have.
const MOST_VISITED: usize = 1 << 22;

/// Narrower rows than this are told as a period, unless the test declared them.
const NARROWEST_ASSUMED_ROW: usize = 5;

/// What it costs, in bits, to ignore the shape that the test gave.
const FLAT_COST: f64 = 2.0;

/// What a mere range costs, in bits, in rows that are only assumed. Some range fits in any of them.
const ASSUMED_RANGE_COST: f64 = 8.0;

/// The bits that a region of one axis must have to be joined with those of the other axes.
const JOINING_BITS: f64 = 3.0;

/// A report names no more components than this.
const MOST_COMPONENTS: usize = 8;

/// How many elements are looked at to see what the right ones have in common.
const RIGHT_SAMPLE_LEN: usize = 1024;

/// Fewer right elements than this are alike by chance.
const FEWEST_ALIKE: usize = 8;

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let buffer = seen.buffer;
    if buffer.wrong.len() == seen.len() || only_constants_are_right(seen) {
        return Vec::new();
    }
    let mut regions = along_axes(seen, buffer.element_shape());
    let visited_per_plane = buffer.wrong.len().max(seen.len() / 4);
    let plane_count = (MOST_VISITED / visited_per_plane).max(1);
    for &plane in seen.planes.iter().take(plane_count) {
        if plane.is_declared {
            regions.extend(figures::regions(seen, plane));
            for mut region in along_axes(seen, &[buffer.element_count()]) {
                region.cost += FLAT_COST;
                regions.push(region);
            }
        } else if plane.columns >= NARROWEST_ASSUMED_ROW {
            let mut in_plane = along_axes(seen, &[plane.rows, plane.columns]);
            in_plane.extend(figures::regions(seen, plane));
            for mut region in in_plane {
                region.cost += plane.cost;
                if region.id == RANGE {
                    region.cost += ASSUMED_RANGE_COST;
                }
                region.fact += &plane.assumption();
                regions.push(region);
            }
        }
    }
    regions.extend(conditions::regions(seen));
    if starts_as_a_copy(seen) {
        for region in regions
            .iter_mut()
            .filter(|region| region.id == ALL_BUT_FIRST)
        {
            region.guess = None;
        }
    }
    let regions = regions.into_iter();
    regions
        .filter_map(|region| region.into_candidate(seen))
        .collect()
}

/// Whether nearly all the right elements hold one value, as those under a mask do. They would be
/// right whatever the fault, so their places say nothing about it.
fn only_constants_are_right(seen: &Observations<'_>) -> bool {
    if seen.written.is_empty() {
        return false;
    }
    let wrong = seen.buffer.wrong;
    let mut right = spread(seen.len(), RIGHT_SAMPLE_LEN);
    right.retain(|index| wrong.binary_search(index).is_err());
    // In a buffer that is mostly one value, a few wrong elements still have a telling place.
    if right.len() < FEWEST_ALIKE || wrong.len() * 8 < seen.len() {
        return false;
    }
    let values: Vec<f64> = right.iter().map(|&index| seen.expected(index)).collect();
    let median = median(values.iter().copied());
    let alike = values.iter().filter(|&&value| value == median).count();
    let is_spared = !seen.sampled().any(|index| seen.expected(index) == median);
    is_spared && alike * 10 >= values.len() * 9
}

/// Whether a good part of the results before the first wrong one are just an input. That is so at
/// the first position of causal attention, a rotation or a scan, which nearly any fault spares.
fn starts_as_a_copy(seen: &Observations<'_>) -> bool {
    let start = spread(seen.buffer.wrong[0].div_ceil(4), FEWEST_ALIKE);
    let is_copy_of = |values: Values<'_>| {
        let is_same = |&index: &usize| {
            index < values.len()
                && (values.get(index) - seen.found(index)).abs() <= seen.slack(index)
        };
        start.iter().all(is_same)
    };
    let sources = seen.inputs.iter().map(|input| input.values);
    !seen.written.is_empty() && sources.chain(seen.buffer.initial).any(is_copy_of)
}

/// The regions of each axis of `shape` and of the lanes, and the best of each taken together.
fn along_axes(seen: &Observations<'_>, shape: &[usize]) -> Vec<Region> {
    let long_axes: Vec<usize> = (0..shape.len()).filter(|&axis| shape[axis] > 1).collect();
    let mut by_axis = Vec::new();
    for (position, &axis) in long_axes.iter().enumerate() {
        let axes_inside = long_axes.len() - 1 - position;
        let noun = match axes_inside {
            0 if long_axes.len() == 1 => "element".to_owned(),
            0 => "column".to_owned(),
            1 => "row".to_owned(),
            _ => format!("axis-{axis} slice"),
        };
        let stride = shape[axis + 1..].iter().product::<usize>() * seen.buffer.layout.lanes;
        let mut groups = groups_along(seen, long_axes.len(), axes_inside);
        if axes_inside > 0 {
            // A workgroup may loop along a row, but one that spans rows has a grid to match.
            groups.retain(|groups| groups.are_tiles_of(shape[axis]));
        }
        let mut regions = Axis {
            noun: &noun,
            len: shape[axis],
            wrong: &wrong_positions(seen, stride, shape[axis]),
            groups: &groups,
            has_f16: seen.has_scalars_of(ScalarType::F16),
            is_unwritten: seen.untouched.len() == seen.buffer.wrong.len(),
            is_of_rows: axes_inside > 0,
            shares_memory: seen.shares_memory(),
        }
        .regions();
        for region in &mut regions {
            region.size *= seen.len() / shape[axis];
        }
        by_axis.push(regions);
    }
    by_axis.push(Vec::from_iter(components(seen)));
    let joined = join_best(seen, &by_axis);
    by_axis.into_iter().flatten().chain(joined).collect()
}

/// The positions that have a wrong scalar, on an axis of `len` positions that lie `stride` apart.
fn wrong_positions(seen: &Observations<'_>, stride: usize, len: usize) -> Vec<usize> {
    let mut is_wrong = vec![false; len];
    for index in seen.buffer.wrong {
        is_wrong[index / stride % len] = true;
    }
    (0..len).filter(|&position| is_wrong[position]).collect()
}

/// How the workgroups might lie along the one of `axes` axes that has `axes_inside` after it.
fn groups_along(seen: &Observations<'_>, axes: usize, axes_inside: usize) -> Vec<Groups> {
    let Some(writer) = seen.buffer.writer else {
        return Vec::new();
    };
    let covers_buffer = writer.invocations() >= seen.buffer.element_count();
    let along = |dimension: usize| Groups {
        size: writer.workgroup_size[dimension] as usize,
        count: writer.workgroups[dimension] as usize,
        covers_buffer,
    };
    match axes_inside {
        0 if axes == 1 => vec![Groups {
            size: writer.group_len(),
            count: writer.group_count(),
            covers_buffer,
        }],
        // Kernels differ in whether x counts columns or rows.
        0 | 1 => vec![along(0), along(1)],
        _ => vec![along(2)],
    }
}

/// The part that the best regions of several axes have in common.
fn join_best(seen: &Observations<'_>, by_axis: &[Vec<Region>]) -> Option<Region> {
    let mut parts = Vec::new();
    for regions in by_axis {
        let best = largest_by(regions, |region| region.bits(seen));
        parts.extend(best.filter(|region| region.bits(seen) >= JOINING_BITS));
    }
    let [first, others @ ..] = &parts[..] else {
        return None;
    };
    if others.is_empty() {
        return None;
    }
    let mut joined = Region::clone(first);
    for part in others {
        joined.size = (joined.size as u128 * part.size as u128 / seen.len() as u128) as usize;
        joined.cost += part.cost;
        joined.fact += &format!(", and {}", part.fact);
        // The guess of one axis would not account for the bounds on the other.
        if part.id != joined.id {
            joined.id = RANGE;
            joined.guess = None;
        }
    }
    Some(joined)
}

/// The components of a vector, or the words of a struct, that hold every wrong scalar.
fn components(seen: &Observations<'_>) -> Option<Region> {
    let layout = seen.buffer.layout;
    if layout.lanes == 1 {
        return None;
    }
    let lanes = wrong_positions(seen, 1, layout.lanes);
    if lanes.len() == layout.lanes || lanes.len() > MOST_COMPONENTS {
        return None;
    }
    let word = layout.scalar.size();
    let name = |lane: &usize| {
        if layout.opaque {
            format!("{}..{}", lane * word, (lane + 1) * word)
        } else {
            lane.to_string()
        }
    };
    let names: Vec<String> = lanes.iter().map(name).collect();
    let noun = if layout.opaque { "bytes" } else { "component" };
    let fact = format!("only {noun} {} of an element", names.join(", "));
    let size = seen.buffer.element_count() * lanes.len();
    let cost = lanes.len() as f64 * cost_of_choosing(layout.lanes);
    let mut region = Region::new("component", size, cost, fact);
    if layout.opaque {
        // Nothing else in a report says which bytes of a struct are wrong, so this is always told.
        region.cost -= (THRESHOLD_BITS + 1.0 - region.bits(seen)).max(0.0);
    }
    let guess = "check the code for that field or component; a shader does not write padding, as \
                 after a `vec3`";
    Some(region.guess(guess))
}
