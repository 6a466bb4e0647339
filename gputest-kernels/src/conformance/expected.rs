//! What a reference says of an op's result, and judging a result by that.

use std::iter::zip;
use std::ops::Range;

use gputest_runtime::__private::{assert_buffer_within, assert_host_values_within, zeroed};
use gputest_runtime::prelude::*;
use gputest_runtime::{Buffer, HostValues, role};

use crate::bound::format::{Format, most};
use crate::bound::{Arithmetic, Estimate};
use crate::tensor::{HostTensor, Layout, Shape};

/// Says what is wrong with a result of indices, if anything is.
pub type IndexCheck = Box<dyn Fn(&[i32]) -> Result<(), String> + Send>;

/// What a result must be.
pub enum Expected {
    /// One value for each place of the output's buffer.
    Values(ExpectedValues),
    /// Any indices that meet the op's definition.
    Indices(IndexCheck),
}

/// What a whole buffer should hold. At first, that is what it held before the call.
pub struct ExpectedValues {
    layout: Layout,
    values: Vec<f64>,
    /// How far off each value may be before it is stored. Zero is for one that must be exact. They are
    /// `f32`, since a large tensor has tens of millions.
    errors: Vec<f32>,
}

impl ExpectedValues {
    pub fn new(output: &HostTensor, is_in_place: bool) -> Self {
        let layout = output.as_stored();
        let len = layout.buffer_size / layout.element.block_bytes();
        let mut values = zeroed(len);
        if is_in_place || !layout.fills_its_buffer() {
            layout.element.decode(output.bytes(), &mut values);
        }
        Self {
            layout,
            values,
            errors: zeroed(len),
        }
    }

    /// The row of the output with these coordinates.
    #[inline]
    pub fn row(&mut self, coordinates: Shape) -> ExpectedRow<'_> {
        ExpectedRow::new(
            &self.layout,
            coordinates,
            0,
            &mut self.values,
            &mut self.errors,
        )
    }

    /// Parts the rows into runs of so many, for threads to fill in. Rows that do not follow each other
    /// in the buffer all stay in one.
    pub fn parts(&mut self, rows_per_part: usize) -> Vec<ExpectedPart<'_>> {
        let layout = &self.layout;
        let count = layout.row_count();
        if !layout.fills_its_buffer() || layout.is_empty() {
            return vec![ExpectedPart {
                rows: 0..count,
                layout,
                start: 0,
                values: &mut self.values,
                errors: &mut self.errors,
            }];
        }
        let len = rows_per_part * layout.shape[0];
        let chunks = zip(self.values.chunks_mut(len), self.errors.chunks_mut(len));
        let mut parts = Vec::new();
        for (index, (values, errors)) in chunks.enumerate() {
            let first_row = index * rows_per_part;
            parts.push(ExpectedPart {
                rows: first_row..count.min(first_row + rows_per_part),
                layout,
                start: index * len,
                values,
                errors,
            });
        }
        parts
    }

    /// The values of the whole buffer.
    #[cfg(test)]
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

/// Some rows of a result.
pub struct ExpectedPart<'a> {
    /// Their numbers.
    pub rows: Range<usize>,
    layout: &'a Layout,
    /// The place in the buffer at which the two slices start.
    start: usize,
    values: &'a mut [f64],
    errors: &'a mut [f32],
}

impl ExpectedPart<'_> {
    /// The one of its rows with these coordinates.
    #[inline]
    pub fn row(&mut self, coordinates: Shape) -> ExpectedRow<'_> {
        ExpectedRow::new(
            self.layout,
            coordinates,
            self.start,
            self.values,
            self.errors,
        )
    }
}

/// One row of a result, for a reference to fill in.
pub struct ExpectedRow<'a> {
    values: &'a mut [f64],
    errors: &'a mut [f32],
    step: usize,
    /// The output's format, unless it holds integers.
    format: Option<&'static Format>,
}

impl<'a> ExpectedRow<'a> {
    /// Finds a row in slices that start at the place `first` of the buffer.
    #[inline]
    fn new(
        layout: &Layout,
        coordinates: Shape,
        first: usize,
        values: &'a mut [f64],
        errors: &'a mut [f32],
    ) -> Self {
        let element = layout.element;
        let start = layout.row_start(coordinates) / element.block_bytes() - first;
        Self {
            values: &mut values[start..],
            errors: &mut errors[start..],
            step: layout.strides[0] / element.block_bytes(),
            format: (!element.is_integer()).then(|| Format::of(element.decoded_scalar())),
        }
    }

    /// Sets one element to what the op computes.
    #[inline(always)]
    pub fn set(&mut self, column: usize, result: Estimate) {
        self.set_within(column, result.value, result.error);
    }

    /// Sets one or more elements to the same `result`.
    #[inline(always)]
    pub fn set_all(&mut self, columns: Range<usize>, result: Estimate) {
        self.set(columns.start, result);
        let value = self.values[columns.start * self.step];
        let error = self.errors[columns.start * self.step];
        for column in columns.start + 1..columns.end {
            self.values[column * self.step] = value;
            self.errors[column * self.step] = error;
        }
    }

    /// Sets one element to `value`, from which it may be `error` away before it is stored.
    #[inline(always)]
    pub fn set_within(&mut self, column: usize, value: f64, error: f64) {
        let is_exact = match self.format {
            Some(format) => error == 0.0 && format.holds(value) && !format.is_subnormal(value),
            None => true,
        };
        let allowed = if is_exact || !value.is_finite() {
            0.0
        } else if error.is_nan() {
            // The judge refuses this, as it should: no bound could be derived.
            f32::INFINITY
        } else {
            // An `f32` would round a smaller error coarsely, or even to zero.
            most(error, f32::MIN_POSITIVE.into()) as f32
        };
        self.values[column * self.step] = value;
        self.errors[column * self.step] = allowed;
    }
}

/// A result of any scalar type, on a device or on the host.
pub trait Results {
    /// Judges every element.
    #[track_caller]
    fn assert_matches(&self, expected: &ExpectedValues, arithmetic: Arithmetic);

    /// Gives its elements, which are `i32`.
    #[track_caller]
    fn indices(&self) -> Vec<i32>;
}

impl<T: Number, R: role::Written> Results for Buffer<T, R> {
    fn assert_matches(&self, expected: &ExpectedValues, arithmetic: Arithmetic) {
        let bounds = arithmetic.stored_with(&expected.errors);
        assert_buffer_within(self, &expected.values, &bounds);
    }

    fn indices(&self) -> Vec<i32> {
        bytemuck::cast_vec(self.read())
    }
}

impl<T: Number> Results for HostValues<T> {
    fn assert_matches(&self, expected: &ExpectedValues, arithmetic: Arithmetic) {
        let bounds = arithmetic.stored_with(&expected.errors);
        assert_host_values_within(self, &expected.values, &bounds);
    }

    fn indices(&self) -> Vec<i32> {
        bytemuck::cast_vec(self.read())
    }
}

impl Expected {
    /// Fails the case at a wrong value. What is wrong with indices is returned.
    #[track_caller]
    pub fn judge(&self, results: &dyn Results, arithmetic: Arithmetic) -> Result<(), String> {
        match self {
            Self::Values(expected) => {
                results.assert_matches(expected, arithmetic);
                Ok(())
            }
            Self::Indices(check) => check(&results.indices()),
        }
    }
}
