//! The text of a wrong result.

use std::fmt::Write;

use super::judge::Judge;
use super::kind::{Kind, Values};

/// The last dispatch that could write a buffer.
#[derive(Clone, Debug)]
pub(crate) struct Writer {
    pub entry_point: String,
    pub workgroups: [u32; 3],
    pub workgroup_size: [u32; 3],
    /// What is odd about how its buffers were bound.
    pub remarks: Vec<String>,
}

/// A buffer that failed its check, and all that might explain why. Indices count scalars.
pub(crate) struct Mismatch<'a> {
    /// Such as ``output `y` ``.
    pub subject: &'a str,
    /// With the lanes of a vector as the last axis.
    pub shape: &'a [usize],
    pub found: Values<'a>,
    /// `None` when the buffer was only read.
    pub judge: Option<Judge<'a>>,
    /// In order, and not empty.
    pub wrong: &'a [usize],
    pub poison: Option<u64>,
    /// What an in-out buffer started with.
    pub initial: Option<Values<'a>>,
    /// The inputs with as many values as this buffer, by name.
    pub inputs: &'a [(String, Values<'a>)],
    pub writer: Option<&'a Writer>,
    /// Whether the test had the raw buffer, so that anything may have written it.
    pub exposed: bool,
}

impl Mismatch<'_> {
    pub fn render(&self) -> String {
        let (kind, count) = (self.found.kind, self.wrong.len());
        let mut text = format!(
            "{} ({}{:?}): {count} of {} elements {} wrong",
            self.subject,
            kind.name(),
            self.shape,
            self.found.len(),
            if count == 1 { "is" } else { "are" },
        );
        let mut line = |key: &str, value: &str| {
            let _ = write!(text, "\n  {key:<9} {}", value.replace('\n', "\n            "));
        };
        line("first:", &self.element(self.wrong[0]));
        if let Some(worst) = self.worst().filter(|&worst| worst != self.wrong[0]) {
            line("worst:", &self.element(worst));
        }
        if let Some(writer) = self.writer {
            let by = |[x, y, z]: [u32; 3]| format!("{x}x{y}x{z}");
            let (count, size) = (by(writer.workgroups), by(writer.workgroup_size));
            line("kernel:", &format!("`{}`, {count} workgroups of {size}", writer.entry_point));
            writer.remarks.iter().for_each(|remark| line("note:", remark));
        }
        text
    }

    pub(super) fn is_poison(&self, index: usize) -> bool {
        Some(self.found.bits(index)) == self.poison
    }

    /// The written element that is the most ULPs off, with NaN worse than any number.
    fn worst(&self) -> Option<usize> {
        let judge = self.judge?;
        let written = self.wrong.iter().rev().filter(|&&index| !self.is_poison(index));
        let ulps = written.map(|&index| {
            let (error, gap) = judge.error(index, self.found.bits(index));
            (index, (error / gap).abs())
        });
        ulps.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    pub(super) fn coordinates(&self, mut index: usize) -> Vec<usize> {
        let mut coordinates = self.shape.to_vec();
        for extent in coordinates.iter_mut().rev() {
            (index, *extent) = (index / *extent, index % *extent);
        }
        coordinates
    }

    fn element(&self, index: usize) -> String {
        let (kind, bits) = (self.found.kind, self.found.bits(index));
        let mut text = format!("{:?}", self.coordinates(index));
        if self.shape.len() > 1 {
            text += &format!(" (index {index})");
        }
        if let Some(Judge { expected, .. }) = self.judge {
            let (own, value) = (expected.bits(index), expected.get(index));
            let rounded = if expected.kind == kind { own } else { kind.nearest(value) };
            text += &format!(" expected {} ({}),", exact(expected.kind, own), hex(kind, rounded));
        }
        let found = if self.is_poison(index) { "poison".to_owned() } else { exact(kind, bits) };
        text += &format!(" found {found} ({})", hex(kind, bits));
        if let Some(judge) = self.judge.filter(|_| !self.is_poison(index)) {
            let (error, gap) = judge.error(index, bits);
            if error.is_finite() && !judge.layout.opaque {
                text += &format!("\noff by {}", rough(error));
                if kind.is_float() {
                    text += &format!(" = {} ULP", rough(error / gap));
                }
                text += &format!("; tolerance: {}", judge.tolerance(index));
            }
        }
        let inputs: Vec<_> = (self.inputs.iter().take(4))
            .map(|(name, input)| format!("{name} is {}", exact(input.kind, input.bits(index))))
            .collect();
        if !inputs.is_empty() {
            text += &format!("\nat that index, {}", inputs.join(", "));
        }
        text
    }
}

/// The report for an input that no longer holds what was uploaded.
pub(crate) fn changed_input(subject: &str, before: Values<'_>, after: Values<'_>) -> String {
    let mut changed = (0..before.len()).filter(|&index| before.bits(index) != after.bits(index));
    let first = changed.next().unwrap_or_default();
    let [was, is] = [before, after].map(|values| {
        format!(
            "{} ({})",
            exact(values.kind, values.bits(first)),
            hex(values.kind, values.bits(first))
        )
    });
    format!(
        "{subject} was modified: {} of {} elements changed\n  first:    [{first}] was {was}, is {is}\n  \
         help:     check the order of the bindings; a kernel that works in place needs `gpu.in_out`",
        changed.count() + 1,
        before.len(),
    )
}

/// A value with all the digits that tell it from its neighbours.
pub(super) fn exact(kind: Kind, bits: u64) -> String {
    match kind.integer(bits) {
        Some(integer) => integer.to_string(),
        None if kind == Kind::F64 => format!("{:?}", kind.value(bits)),
        None => format!("{:?}", kind.value(bits) as f32),
    }
}

fn hex(kind: Kind, bits: u64) -> String {
    format!("0x{bits:0digits$x}", digits = 2 * kind.size())
}

/// A measure, to four digits.
pub(super) fn rough(x: f64) -> String {
    let rounded: f64 = format!("{x:.3e}").parse().unwrap_or(x);
    match x.abs() {
        1e3..1e7 => format!("{x:.0}"),
        0.0 | 1e-3..1e3 => format!("{rounded}"),
        _ => format!("{rounded:e}"),
    }
}
