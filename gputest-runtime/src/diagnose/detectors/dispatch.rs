//! Unwritten elements that the size of the dispatch accounts for.

use crate::diagnose::Writer;
use crate::diagnose::candidate::{Candidate, Evidence};
use crate::diagnose::observations::Observations;
use crate::diagnose::planes::Plane;

const ID: &str = "short-dispatch";

const ROUND_UP: &str = "dispatch more workgroups: round their number up, with `div_ceil`";
const FAR_SHORT: &str = "the dispatch ends there: check its count against `@workgroup_size`, and \
                         against how many elements each invocation should handle";
const SWAPPED: &str = "the dispatch would cover the buffer with x and y swapped: check which of \
                       them counts rows";

/// How many elements an invocation commonly handles, in all or along one axis.
const ELEMENTS_PER_INVOCATION: [usize; 5] = [1, 2, 4, 8, 16];

pub(super) fn detect(seen: &Observations<'_>) -> Vec<Candidate> {
    let Some(writer) = seen.buffer.writer else {
        return Vec::from_iter(no_writer(seen));
    };
    if writer.workgroups.contains(&0) {
        let fact = "the dispatch had no workgroups";
        return vec![Candidate::new("no-workgroups", Evidence::CERTAIN, fact).guess(ROUND_UP)];
    }
    let mut candidates = Vec::from_iter(too_short(seen, writer));
    if writer.invocations_along(1) > 1 || Plane::declared(seen.buffer).is_some() {
        for &plane in &seen.planes {
            candidates.extend(too_small_for_plane(seen, writer, plane));
        }
    }
    candidates
}

fn no_writer(seen: &Observations<'_>) -> Option<Candidate> {
    if !seen.buffer.exposed {
        let fact = "no dispatch had this buffer bound for writing";
        let guess = "check the order of the bindings, and that the entry point uses this one as \
                     `read_write`";
        return Some(Candidate::new("never-bound", Evidence::CERTAIN, fact).guess(guess));
    }
    if seen.untouched.len() < seen.len() {
        return None;
    }
    let fact = "nothing reached this buffer";
    let guess = "check that the library's commands were submitted, and what they bind";
    Some(Candidate::new("never-reached", Evidence::CERTAIN, fact).guess(guess))
}

/// Whether the untouched scalars are about as many as the `uncovered` elements have.
fn are_as_many(seen: &Observations<'_>, uncovered: usize) -> bool {
    let scalars = uncovered * seen.buffer.layout.lanes;
    // Some elements of an in-out buffer may be right without being written.
    seen.untouched.len() <= scalars && seen.untouched.len() * 8 > scalars * 7
}

/// Finds that the writing ends just where the invocations or the workgroups do.
fn too_short(seen: &Observations<'_>, writer: &Writer) -> Option<Candidate> {
    let elements = seen.buffer.element_count();
    let reached = seen.untouched[0] / seen.buffer.layout.lanes;
    if !are_as_many(seen, elements - reached) {
        return None;
    }
    let invocations = writer.invocations();
    let groups = writer.group_count();
    let is_reached_with = |each: &usize| invocations.saturating_mul(*each) == reached;
    let fact = match ELEMENTS_PER_INVOCATION.into_iter().find(is_reached_with) {
        Some(1) => format!("the dispatch has {invocations} invocations for {elements} elements"),
        Some(each) => format!(
            "the dispatch has {invocations} invocations, which at {each} each cover {reached} of \
             {elements} elements"
        ),
        None if reached == groups && groups > 1 => {
            format!("the dispatch has {groups} workgroups for {elements} elements")
        }
        None => return None,
    };
    let lacks_one_workgroup = elements - reached <= reached / groups;
    let guess = if lacks_one_workgroup {
        ROUND_UP
    } else {
        FAR_SHORT
    };
    Some(Candidate::new(ID, Evidence::CERTAIN, fact).guess(guess))
}

/// Finds that just the elements outside the dispatch's rectangle are unwritten.
fn too_small_for_plane(
    seen: &Observations<'_>,
    writer: &Writer,
    plane: Plane,
) -> Option<Candidate> {
    let Plane { rows, columns, .. } = plane;
    let along_x = writer.invocations_along(0);
    let along_y = writer.invocations_along(1);
    for each in ELEMENTS_PER_INVOCATION {
        // Kernels differ in whether x counts columns or rows.
        for (across, down) in [(along_x, along_y), (along_y, along_x)] {
            let width = across.saturating_mul(each);
            let height = down.saturating_mul(each);
            if !is_unwritten_outside(seen, plane, width, height) {
                continue;
            }
            let mut fact = format!("the dispatch is {across} invocations wide and {down} high");
            if each > 1 {
                fact += &format!(", at {each}x{each} elements each");
            }
            fact += &format!(", for {columns} columns and {rows} rows");
            let guess = if width >= rows && height >= columns {
                SWAPPED
            } else {
                "the dispatch does not cover the buffer: check its counts along x and y against \
                 `@workgroup_size`, and round them up with `div_ceil`"
            };
            let evidence = Evidence::CERTAIN.less(plane.cost);
            return Some(Candidate::new(ID, evidence, fact).guess(guess));
        }
    }
    None
}

fn is_unwritten_outside(
    seen: &Observations<'_>,
    plane: Plane,
    width: usize,
    height: usize,
) -> bool {
    let Plane { rows, columns, .. } = plane;
    let plane_count = seen.buffer.element_count() / (rows * columns);
    let uncovered = rows * columns - rows.min(height) * columns.min(width);
    let is_outside = |index: &usize| {
        let element = index / seen.buffer.layout.lanes;
        element % columns >= width || element / columns % rows >= height
    };
    are_as_many(seen, uncovered * plane_count) && seen.untouched.iter().all(is_outside)
}
