//! The report of a wrong result: what is wrong, and the patterns that point at why.
//!
//! `observations` gathers what is known of a failure, each of the `detectors` scores its
//! explanations against that, `rank` decides which of them are shown, and `report` words the rest.

mod candidate;
mod dependence;
mod detectors;
mod map;
mod observations;
mod planes;
mod rank;
mod report;
#[cfg(test)]
mod tests;
mod unordered;

use std::fmt::Display;
use std::sync::Arc;

use gputest_metadata::diagnostic::{Diagnostic, Label};

pub(crate) use self::report::{changed_input, note_needs_zeros};
pub(crate) use self::unordered::WrongElements;
use crate::check::judge::Judge;
use crate::check::values::{Layout, Values};

/// The last dispatch that could write a buffer.
#[derive(Clone)]
pub(crate) struct Writer {
    pub entry_point: String,
    pub workgroups: [u32; 3],
    pub workgroup_size: [u32; 3],
    /// Its uniforms and immediates, which are decoded only when they are printed.
    pub uniforms: Vec<Arc<dyn Display + Send + Sync>>,
    /// What is odd about how its buffers were bound.
    pub remarks: Vec<String>,
    /// Whether its invocations can see each other's writes: it uses workgroup memory, or it both
    /// reads and writes one storage buffer.
    pub shares_memory: bool,
    /// The ids of the buffers that its entry point uses.
    pub bound: Vec<usize>,
}

impl Writer {
    /// Adds to a report what ran, and with which values.
    pub fn describe(&self, report: &mut Diagnostic) {
        let extents = |[x, y, z]: [u32; 3]| format!("{x}x{y}x{z}");
        let kernel = format!(
            "`{}`, {} workgroups of {}",
            self.entry_point,
            extents(self.workgroups),
            extents(self.workgroup_size)
        );
        report.push(Label::Kernel, kernel);
        for uniform in &self.uniforms {
            report.push(Label::Uniform, uniform.to_string());
        }
        for remark in &self.remarks {
            report.push(Label::Note, remark);
        }
    }

    /// How many invocations one workgroup has.
    fn group_len(&self) -> usize {
        saturating_product(self.workgroup_size)
    }

    /// How many workgroups the dispatch has.
    fn group_count(&self) -> usize {
        saturating_product(self.workgroups)
    }

    /// How many invocations the dispatch has.
    fn invocations(&self) -> usize {
        self.group_len().saturating_mul(self.group_count())
    }

    /// How many invocations the dispatch has along x, y or z.
    fn invocations_along(&self, axis: usize) -> usize {
        (self.workgroups[axis] as usize).saturating_mul(self.workgroup_size[axis] as usize)
    }
}

fn saturating_product(factors: [u32; 3]) -> usize {
    let factors = factors.iter().map(|&factor| factor as usize);
    factors.fold(1, usize::saturating_mul)
}

/// One of a case's inputs.
pub(crate) struct Input<'a> {
    /// Counts the buffers of a case, from 0.
    pub id: usize,
    /// Such as ``input `x` ``.
    pub subject: String,
    /// Such as `x`, if it has been labelled or bound.
    pub name: Option<String>,
    /// Its extents, in scalars.
    pub shape: Vec<usize>,
    pub values: Values<'a>,
}

/// A buffer that failed its check, and all that might explain why. Indices count scalars.
pub(crate) struct WrongBuffer<'a> {
    /// Such as ``output `y` ``.
    pub subject: &'a str,
    /// Its extents, with the lanes of a vector as the last axis.
    pub shape: &'a [usize],
    pub layout: Layout,
    pub found: Values<'a>,
    /// What it should hold, or `None` when the buffer was only read.
    pub judge: Option<Judge<'a>>,
    /// The indices of its wrong values, in order. There is at least one.
    pub wrong: &'a [usize],
    pub poison: Option<u64>,
    /// What an in-out buffer started with.
    pub initial: Option<Values<'a>>,
    /// The case's inputs, oldest first.
    pub inputs: &'a [Input<'a>],
    pub writer: Option<&'a Writer>,
    /// Whether the test had the raw buffer, so that a library's pipelines may have written it.
    pub exposed: bool,
    /// Whether the run has `--sanitize`.
    pub is_sanitized: bool,
}

impl WrongBuffer<'_> {
    /// Reports what is wrong, with the patterns that stand out from chance.
    pub fn diagnose(&self) -> Diagnostic {
        let seen = observations::Observations::of(self);
        let patterns = rank::choose(&detectors::run_all(&seen));
        report::describe(&seen, &patterns)
    }

    fn is_poison(&self, index: usize) -> bool {
        Some(self.found.bits(index)) == self.poison
    }

    /// Whether a scalar holds what it did before any kernel ran.
    fn is_untouched(&self, index: usize) -> bool {
        let is_as_uploaded = |initial: Values<'_>| initial.bits(index) == self.found.bits(index);
        self.is_poison(index) || self.initial.is_some_and(is_as_uploaded)
    }

    /// How many elements it has. A vector is one element.
    fn element_count(&self) -> usize {
        self.found.len() / self.layout.lanes
    }

    /// Its extents, in elements.
    fn element_shape(&self) -> &[usize] {
        &self.shape[..self.shape.len() - usize::from(self.layout.lanes > 1)]
    }

    fn coordinates(&self, index: usize) -> Vec<usize> {
        let mut coordinates = vec![0; self.shape.len()];
        let mut rest = index;
        for (coordinate, extent) in coordinates.iter_mut().zip(self.shape).rev() {
            *coordinate = rest % extent;
            rest /= extent;
        }
        coordinates
    }
}
