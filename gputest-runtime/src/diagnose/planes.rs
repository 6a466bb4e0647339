//! The ways to see a buffer as rows and columns, whether or not its test gave it a shape.

use super::candidate::cost_of_choosing;
use super::{Writer, WrongBuffer};

/// How many ways are tried on a buffer that has no shape.
const MOST_PLANES: usize = 64;

/// The cost, in bits, of a plane that agrees with the dispatch or with an input.
const SUPPORTED_COST: f64 = 2.0;

/// What a plane costs beyond its choice, if nothing speaks for it: the buffer may have no rows at all.
const UNSUPPORTED_COST: f64 = 6.0;

/// The last two axes of a buffer, in elements.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plane {
    pub rows: usize,
    pub columns: usize,
    /// Whether the test gave it, with `shape`.
    pub is_declared: bool,
    /// What it costs, in bits, to assume it.
    pub cost: f64,
}

impl Plane {
    /// The last two axes of the buffer's own shape that are longer than 1.
    pub fn declared(buffer: &WrongBuffer<'_>) -> Option<Self> {
        let extents = buffer.element_shape().iter().rev();
        let mut long = extents.filter(|&&extent| extent > 1);
        let columns = *long.next()?;
        let rows = *long.next()?;
        Some(Self {
            rows,
            columns,
            is_declared: true,
            cost: 0.0,
        })
    }

    /// The declared plane, or else the ways to factor the buffer's length, the likeliest first.
    pub fn all(buffer: &WrongBuffer<'_>) -> Vec<Self> {
        if let Some(declared) = Self::declared(buffer) {
            return vec![declared];
        }
        let len = buffer.element_count();
        let mut widths = Vec::new();
        // From the square root down, since long and thin planes are the rarest.
        for divisor in (2..=len.isqrt()).rev() {
            if len.is_multiple_of(divisor) {
                widths.extend([len / divisor, divisor]);
            }
        }
        widths.dedup();
        let mut planes = Vec::new();
        for &columns in &widths {
            let mut plane = Self {
                rows: len / columns,
                columns,
                is_declared: false,
                cost: UNSUPPORTED_COST + cost_of_choosing(widths.len()),
            };
            let fits_writer = buffer.writer.is_some_and(|writer| plane.fits(writer));
            if fits_writer || plane.fits_an_input(buffer) {
                plane.cost = SUPPORTED_COST;
            }
            planes.push(plane);
        }
        planes.sort_by(|left, right| left.cost.total_cmp(&right.cost));
        planes.truncate(MOST_PLANES);
        planes
    }

    /// Whether the dispatch has a workgroup for each row, or a grid that just covers the plane.
    fn fits(self, writer: &Writer) -> bool {
        let covers = |axis: usize, extent: usize| {
            let size = writer.workgroup_size[axis].max(1) as usize;
            extent.div_ceil(size) == writer.workgroups[axis] as usize
        };
        // An invocation for each element is what a buffer without rows gets too.
        let is_flat = writer.group_len() == self.columns && writer.invocations_along(1) == 1;
        (writer.group_count() == self.rows && !is_flat)
            || (covers(0, self.columns) && covers(1, self.rows))
            || (covers(0, self.rows) && covers(1, self.columns))
    }

    /// Whether an input is one such row, or was declared with such rows.
    fn fits_an_input(self, buffer: &WrongBuffer<'_>) -> bool {
        let mut inputs = buffer.inputs.iter();
        inputs.any(|input| input.shape.last() == Some(&self.columns))
    }

    /// The words that a fact needs at its end if it rests on this plane.
    pub fn assumption(self) -> String {
        if self.is_declared {
            return String::new();
        }
        format!(", if the buffer is {} rows of {}", self.rows, self.columns)
    }
}
