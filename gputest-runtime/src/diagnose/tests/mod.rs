//! Reports on buffers that are made up on the host. `tests/faults` has those of real kernels.

mod chance;
mod layout;
mod places;
mod values;

use gputest_metadata::diagnostic::{Diagnostic, Label};

use super::{Input, Writer, WrongBuffer};
use crate::check::poison::Poison;
use crate::check::{Bounds, Element, Judge, Layout, Rng, Tolerance, Values};

/// An output `y` with wrong values, and how it came about.
struct Example<'a> {
    layout: Layout,
    shape: Vec<usize>,
    expected: Values<'a>,
    found: Values<'a>,
    tolerance: Tolerance,
    inputs: Vec<Input<'a>>,
    writer: Writer,
    is_sanitized: bool,
}

impl<'a> Example<'a> {
    /// An output that is compared exactly, and was written by 2 workgroups of 64.
    fn new<T: Element>(shape: &[usize], expected: &'a [T], found: &'a [T]) -> Self {
        Self {
            layout: Layout::of::<T>(),
            shape: shape.to_vec(),
            expected: Values::of(expected),
            found: Values::of(found),
            tolerance: Tolerance::exact(),
            inputs: Vec::new(),
            writer: Writer {
                entry_point: "main".into(),
                workgroups: [2, 1, 1],
                workgroup_size: [64, 1, 1],
                uniforms: Vec::new(),
                remarks: Vec::new(),
                shares_memory: false,
                bound: Vec::new(),
            },
            is_sanitized: false,
        }
    }

    /// Adds an input that the writer had bound.
    fn with_input<T: Element>(mut self, name: &str, values: &'a [T]) -> Self {
        let id = self.inputs.len();
        let values = Values::of(values);
        self.writer.bound.push(id);
        self.inputs.push(Input {
            id,
            subject: format!("input `{name}`"),
            name: Some(name.to_owned()),
            shape: vec![values.len()],
            values,
        });
        self
    }

    fn within(mut self, tolerance: Tolerance) -> Self {
        self.tolerance = tolerance;
        self
    }

    /// The report, which is empty if every value is right.
    fn report(&self) -> Diagnostic {
        let judge = Judge {
            layout: self.layout,
            expected: self.expected,
            bounds: Bounds::Same(self.tolerance),
            origin: 0,
        };
        let poison = Some(Poison::First.bits(self.layout.scalar));
        let wrong = judge.wrong(0, self.found, poison);
        if wrong.is_empty() {
            return Diagnostic::default();
        }
        let buffer = WrongBuffer {
            subject: "output `y`",
            shape: &self.shape,
            layout: self.layout,
            found: self.found,
            judge: Some(judge),
            wrong: &wrong,
            poison,
            initial: None,
            inputs: &self.inputs,
            writer: Some(&self.writer),
            exposed: false,
            is_sanitized: self.is_sanitized,
        };
        buffer.diagnose()
    }
}

/// The texts of a report's entries with that label.
fn texts(report: &Diagnostic, label: Label) -> Vec<&str> {
    let details = report.details.iter();
    let labelled = details.filter(|detail| detail.label == label);
    labelled.map(|detail| detail.text.as_str()).collect()
}

/// The id of the pattern that has a guess after it.
fn guessed(report: &Diagnostic) -> Option<&str> {
    let mut pairs = report.details.windows(2);
    let pair = pairs.find(|pair| pair[1].label == Label::Help && pair[1].id.is_none())?;
    pair[0].id.as_deref()
}

fn noise(len: usize, seed: u64) -> Vec<f32> {
    Rng::new(seed).values(len, -1.0..1.0)
}

fn table<T>(len: usize, value_at: impl FnMut(usize) -> T) -> Vec<T> {
    (0..len).map(value_at).collect()
}
