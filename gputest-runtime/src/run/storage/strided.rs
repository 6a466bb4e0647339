//! A tensor at an offset, or with strides, in a larger buffer whose other elements are guards.

use std::ops::Range;

use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::outcome::{Failure, FailureKind};

use super::guards;
use crate::check::poison::Poison;
use crate::check::text;
use crate::device::{Context, check_size};
use crate::ledger::{Purpose, Record};

/// The fewest guards after the last element: as many as a workgroup has invocations by default.
const FEWEST_GUARDS_AFTER: usize = 256;

/// Where the elements of a strided tensor are in its buffer, and what surrounds them.
pub(crate) struct StridedStorage {
    /// For each element, in row-major order, its index in the buffer.
    positions: Vec<usize>,
    element_size: usize,
    /// What the buffer starts with, guards included.
    pub initial: Vec<u8>,
    /// What a report says about where the elements lie.
    pub remark: String,
}

impl StridedStorage {
    /// Lays out `elements`, which belong to `record`, with the first at `offset`.
    pub fn new(
        context: &Context,
        record: &Record,
        elements: &[u8],
        offset: usize,
        strides: &[usize],
        poison: Poison,
    ) -> Result<Self, Failure> {
        let shape = element_shape(record);
        if strides.len() != shape.len() {
            let problem = format!("has the shape {shape:?}, but was given the strides {strides:?}");
            return Err(record
                .misuse(&problem)
                .help("give one stride for each axis, and call `shape` before `strided`"));
        }
        let element_size = record.layout.size();
        let len = buffer_len(&shape, offset, strides);
        check_size(
            &format_args!("{}, with its guards,", record.subject()),
            len.saturating_mul(element_size as u128),
            "max_buffer_size",
            context.limits.max_buffer_size,
        )?;
        let len = len as usize;

        let positions = positions(&shape, offset, strides);
        if has_repeats(&positions, len) {
            let problem = format!(
                "has the shape {shape:?}, so the strides {strides:?} put two elements in one place"
            );
            return Err(record
                .misuse(&problem)
                .help("widen the strides; to broadcast along an axis, give it an extent of 1"));
        }
        let mut initial = guards::fill(record, poison, len);
        for (position, element) in positions.iter().zip(elements.chunks(element_size)) {
            initial[position * element_size..][..element_size].copy_from_slice(element);
        }

        let mut remark = format!("lies at offset {offset} with strides {strides:?}, among guards");
        if record.purpose == Purpose::Input {
            let scalar = record.layout.scalar;
            let guard = text::exact(scalar, guards::input_guard(scalar, poison));
            remark += &format!(" that hold {guard}");
        }
        Ok(Self {
            positions,
            element_size,
            initial,
            remark,
        })
    }

    /// Picks the elements from all that was `found` in the buffer. It fails if a guard has changed.
    pub fn elements_in(&self, mut found: Vec<u8>, record: &Record) -> Result<Vec<u8>, Failure> {
        let mut elements = Vec::with_capacity(record.bytes());
        for &position in &self.positions {
            let bytes = self.bytes_at(position);
            elements.extend_from_slice(&found[bytes.clone()]);
            // With every element put back, any difference that is left is in a guard.
            found[bytes.clone()].copy_from_slice(&self.initial[bytes]);
        }
        if found == self.initial {
            return Ok(elements);
        }
        let report = self.report_changed_guards(record, &found);
        Err(Failure::of(FailureKind::WrongValue, report))
    }

    /// Where in the buffer that byte lies which has this `offset` when the elements are side by side.
    pub fn offset_of(&self, offset: usize) -> usize {
        self.bytes_at(self.positions[offset / self.element_size])
            .start
            + offset % self.element_size
    }

    fn bytes_at(&self, position: usize) -> Range<usize> {
        position * self.element_size..(position + 1) * self.element_size
    }

    /// `found` differs from what was uploaded, and only in guards.
    fn report_changed_guards(&self, record: &Record, found: &[u8]) -> Diagnostic {
        let mut changed = Vec::new();
        for position in 0..found.len() / self.element_size {
            let bytes = self.bytes_at(position);
            if found[bytes.clone()] != self.initial[bytes] {
                changed.push(position);
            }
        }
        let subject = record.subject();
        let mut report = Diagnostic::new(format!(
            "{subject} was written outside its elements: {} of its guards changed",
            changed.len()
        ));
        let first = self.bytes_at(changed[0]);
        let was = describe_element(record, &self.initial[first.clone()]);
        let is = describe_element(record, &found[first]);
        report.push(
            Label::First,
            format!("index {} of the buffer was {was}, is {is}", changed[0]),
        );
        report.push(Label::Pattern, self.describe_places(&changed));
        report.push(
            Label::Help,
            "check the kernel's offset and strides, and that it stops at the end of each axis",
        );
        match record.writer() {
            Some(writer) => writer.describe(&mut report),
            None => report.push(Label::Note, format!("{subject} {}", self.remark)),
        }
        report
    }

    /// How many of the `changed` guards lie before, between and after the elements.
    fn describe_places(&self, changed: &[usize]) -> String {
        let Some((&first, &last)) = self.positions.first().zip(self.positions.last()) else {
            return "the tensor is empty".to_owned();
        };
        let before = changed.partition_point(|&position| position < first);
        let after = changed.len() - changed.partition_point(|&position| position < last);
        let between = changed.len() - before - after;
        format!(
            "{before} before its first element (index {first}), {between} in its gaps, and {after} \
             after its last (index {last})"
        )
    }
}

/// A record's shape, without the axis that the lanes of a vector make.
fn element_shape(record: &Record) -> Vec<usize> {
    let mut shape = record.shape();
    if record.layout.lanes > 1 {
        shape.pop();
    }
    shape
}

/// How many elements the buffer needs, guards included. It saturates if the strides are absurd.
fn buffer_len(shape: &[usize], offset: usize, strides: &[usize]) -> u128 {
    let mut last = offset as u128;
    for (&extent, &stride) in shape.iter().zip(strides) {
        last = last.saturating_add(extent.saturating_sub(1) as u128 * stride as u128);
    }
    // One step too many along any axis must still land in the buffer.
    let largest_stride = strides.iter().copied().max().unwrap_or(0);
    let guards_after = largest_stride.max(FEWEST_GUARDS_AFTER) as u128;
    // Four elements of any type end on a whole word, as a buffer must.
    let len = last.saturating_add(1 + guards_after);
    len.checked_next_multiple_of(4).unwrap_or(u128::MAX)
}

/// The index in the buffer of each element, in row-major order.
fn positions(shape: &[usize], offset: usize, strides: &[usize]) -> Vec<usize> {
    if shape.contains(&0) {
        return Vec::new();
    }
    let mut positions = vec![offset];
    for (&extent, &stride) in shape.iter().zip(strides) {
        let starts = std::mem::take(&mut positions);
        for start in starts {
            positions.extend((0..extent).map(|index| start + index * stride));
        }
    }
    positions
}

fn has_repeats(positions: &[usize], buffer_len: usize) -> bool {
    let mut is_taken = vec![false; buffer_len];
    for &position in positions {
        if is_taken[position] {
            return true;
        }
        is_taken[position] = true;
    }
    false
}

fn describe_element(record: &Record, bytes: &[u8]) -> String {
    let values = record.values(bytes);
    let mut numbers = Vec::new();
    for lane in 0..values.len() {
        numbers.push(text::exact(values.scalar, values.bits(lane)));
    }
    match &numbers[..] {
        [only] => only.clone(),
        _ => format!("[{}]", numbers.join(", ")),
    }
}
