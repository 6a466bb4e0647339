//! A tensor with its data, on the host.

use std::iter::zip;
use std::ops::{Deref, Range};
use std::sync::Arc;

use gputest_runtime::__private::{fork, zeroed};
use gputest_runtime::prelude::*;

use super::element::ElementType;
use super::layout::{Layout, Shape};
use super::threads::for_each_part;
use crate::bound::format;
use crate::param::with_type;

/// Fills the gaps of a tensor that is only read. A run of it is NaN in every float type and as any
/// block's scale, so reading a gap spoils a result even if a factor of zero follows.
const UNREADABLE: u8 = 0xff;

/// Fills the gaps of a tensor that is also written. NaN would not show a change, since arithmetic
/// leaves it NaN.
const UNWRITABLE: f64 = -1234.0;

/// About how many values of a large tensor one thread writes at a time, with a generator of their own.
const VALUES_PER_PART: usize = 1 << 18;

/// Drawing a value takes about as long as this many steps of a dot product.
const STEPS_PER_VALUE: usize = 8;

/// Fills a row, given a generator and the row's number.
pub type FillRow<'a> = &'a (dyn Fn(&mut Rng, usize, &mut [f64]) + Sync);

/// `value`, unless it is subnormal in some type: a device may flush those, and no tolerance here
/// allows for that.
#[inline]
pub fn normal(value: f64) -> f64 {
    // No type has larger subnormals than f16.
    let smallest = format::F16.least_normal;
    if value.abs() < smallest && value != 0.0 {
        smallest.copysign(value)
    } else {
        value
    }
}

/// A tensor on the host: a [`Layout`], to which it dereferences, and the buffer that it lies in.
///
/// Whatever the layout leaves out of the buffer is a gap, which a kernel must not read or write.
#[derive(Clone, Debug)]
pub struct HostTensor {
    layout: Layout,
    /// The buffer, padded to [`Layout::words`]. Its items are wide enough to align any scalar, and
    /// a clone shares it until one is written. It is empty only [`without_data`](Self::without_data).
    data: Arc<Vec<u64>>,
}

impl HostTensor {
    /// A tensor for a kernel to read, whose values are still to be written.
    pub(crate) fn new(layout: Layout) -> Self {
        // Zeroed memory costs nothing until it is touched, which the values' own threads can do.
        let mut data = zeroed(layout.words() / 2);
        let first_gap = if layout.fills_its_buffer() {
            layout.buffer_size
        } else {
            0
        };
        bytemuck::cast_slice_mut(&mut data)[first_gap..].fill(UNREADABLE);
        Self {
            layout,
            data: Arc::new(data),
        }
    }

    /// A tensor of scalars for a kernel to change in place, whose values are still to be written.
    pub(crate) fn for_work_in_place(layout: Layout) -> Self {
        let mut tensor = Self::new(layout);
        let scalar = layout.element.expect_scalar();
        with_type!(scalar, T => tensor.scalars_mut().fill(T::nearest(UNWRITABLE)));
        tensor
    }

    /// A tensor whose buffer is handed over apart from it.
    pub(crate) fn without_data(layout: Layout) -> Self {
        Self {
            layout,
            data: Arc::default(),
        }
    }

    /// A copy in memory of its own.
    pub(crate) fn unshared(&self) -> Self {
        Self {
            layout: self.layout,
            data: Arc::new(self.data.to_vec()),
        }
    }

    /// The same tensor, with NaN or -1 in every place, so that a result which is not written shows.
    pub(crate) fn poisoned(&self) -> Self {
        let mut poisoned = Self::new(self.layout);
        poisoned.bytes_mut().fill(UNREADABLE);
        poisoned
    }

    /// A dense tensor of these `values`.
    #[cfg(test)]
    pub(crate) fn from_slice<T: Number>(shape: Shape, values: &[T]) -> Self {
        let mut tensor = Self::new(Layout::dense(ElementType::Scalar(T::SCALAR_TYPE), shape));
        tensor.scalars_mut().copy_from_slice(values);
        tensor
    }

    /// Another tensor in the same buffer.
    pub(crate) fn viewed_as(mut self, layout: Layout) -> Self {
        self.set_layout(layout);
        self
    }

    /// Makes it another tensor in the same buffer.
    pub(crate) fn set_layout(&mut self, layout: Layout) {
        assert_eq!(
            layout.buffer_size, self.layout.buffer_size,
            "a view lies in the buffer of its tensor"
        );
        self.layout = layout;
    }

    /// Whether the two lie in the same buffer, which neither has written to since.
    pub(crate) fn shares_memory_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.data, &other.data)
    }

    /// The whole buffer, with its gaps. It is aligned to 8 bytes.
    ///
    /// # Panics
    /// If it is a call's output, or the input of work in place. The closure is given those bytes.
    #[inline]
    #[track_caller]
    pub fn bytes(&self) -> &[u8] {
        assert!(
            !self.data.is_empty(),
            "this tensor lies in the output's buffer: take its bytes from the closure's second \
             argument, or decline a call that `is_in_place`"
        );
        &bytemuck::cast_slice(&self.data)[..self.layout.buffer_size]
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        let data = Arc::make_mut(&mut self.data);
        &mut bytemuck::cast_slice_mut(data)[..self.layout.buffer_size]
    }

    /// The whole buffer, as the tensor's own type `T`.
    ///
    /// # Panics
    /// If it has another type.
    #[track_caller]
    pub fn scalars<T: Number>(&self) -> &[T] {
        assert!(
            self.layout.element == ElementType::Scalar(T::SCALAR_TYPE),
            "the tensor holds {}, and not {}",
            self.layout.element.name(),
            T::TYPE_NAME
        );
        bytemuck::cast_slice(self.bytes())
    }

    pub(crate) fn scalars_mut<T: Number>(&mut self) -> &mut [T] {
        assert_eq!(self.layout.element, ElementType::Scalar(T::SCALAR_TYPE));
        bytemuck::cast_slice_mut(self.bytes_mut())
    }

    /// The whole buffer and its padding.
    pub(crate) fn padded<T: Number>(&self) -> &[T] {
        bytemuck::cast_slice(&self.data)
    }

    /// Writes the values of the row with these coordinates to `values`, which is as long as a row.
    pub(crate) fn read_row(&self, row: Shape, values: &mut [f64]) {
        if values.is_empty() {
            return;
        }
        let element = self.layout.element;
        let bytes = &self.bytes()[self.layout.row_start(row)..];
        if self.layout.has_contiguous_rows() {
            element.decode(&bytes[..element.bytes(values.len())], values);
            return;
        }
        let blocks = bytes.chunks(self.layout.strides[0]);
        for (values, block) in zip(values.chunks_mut(element.block_len()), blocks) {
            element.decode(&block[..element.block_bytes()], values);
        }
    }

    /// Its values, decoded, in the order of a dense tensor.
    pub fn values(&self) -> Vec<f64> {
        let width = self.layout.shape[0];
        let mut values = vec![0.0; self.layout.len()];
        for (number, row) in self.layout.rows().enumerate() {
            self.read_row(row, &mut values[number * width..][..width]);
        }
        values
    }

    /// Writes every row of a tensor of scalars. The values are made [`normal`].
    pub(crate) fn write_rows(&mut self, rng: &mut Rng, fill: FillRow<'_>) {
        let layout = self.layout;
        if layout.is_empty() {
            return;
        }
        let count = layout.row_count();
        let rows_per_part = VALUES_PER_PART.div_ceil(layout.shape[0]);
        if count <= rows_per_part || !layout.fills_its_buffer() {
            write_some_rows(&layout, 0..count, self.bytes_mut(), 0, rng, fill);
            return;
        }
        // The generators are seeded in order, so that the data does not depend on the threads.
        let values_per_part = rows_per_part * layout.shape[0];
        let part_bytes = layout.element.bytes(values_per_part);
        let mut parts = Vec::new();
        for (index, bytes) in self.bytes_mut().chunks_mut(part_bytes).enumerate() {
            parts.push((index, bytes, fork(rng)));
        }
        let steps = values_per_part * STEPS_PER_VALUE;
        for_each_part(&mut parts, steps, |(index, bytes, rng)| {
            let first = *index * rows_per_part;
            let rows = first..count.min(first + rows_per_part);
            write_some_rows(&layout, rows, bytes, *index * part_bytes, rng, fill);
        });
    }

    /// Copies the blocks of a `dense` tensor of the same type and shape to their places.
    pub(crate) fn copy_from(&mut self, dense: &Self) {
        let layout = self.layout;
        assert_eq!(dense.layout, layout.without_gaps());
        if layout.fills_its_buffer() {
            self.data = Arc::clone(&dense.data);
            return;
        }
        let row_bytes = layout.element.bytes(layout.shape[0]);
        let run_bytes = if layout.has_contiguous_rows() {
            row_bytes
        } else {
            layout.element.block_bytes()
        };
        let buffer = self.bytes_mut();
        for (row, source) in zip(layout.rows(), dense.bytes().chunks(row_bytes)) {
            for (index, run) in source.chunks(run_bytes).enumerate() {
                let start = layout.row_start(row) + index * layout.strides[0];
                buffer[start..][..run_bytes].copy_from_slice(run);
            }
        }
    }
}

/// Writes the `rows` with these numbers to `bytes`, which start at `offset` in the tensor's buffer.
fn write_some_rows(
    layout: &Layout,
    rows: Range<usize>,
    bytes: &mut [u8],
    offset: usize,
    rng: &mut Rng,
    fill: FillRow<'_>,
) {
    let mut values = vec![0.0; layout.shape[0]];
    with_type!(layout.element.expect_scalar(), T => {
        let buffer: &mut [T] = bytemuck::cast_slice_mut(bytes);
        let step = layout.strides[0] / size_of::<T>();
        for number in rows {
            fill(rng, number, &mut values);
            let start = (layout.row_start(layout.row(number)) - offset) / size_of::<T>();
            let rounded = values.iter().map(|&value| T::nearest(normal(value)));
            // Without a step, the loop is vectorised.
            if step == 1 {
                for (value, place) in zip(rounded, &mut buffer[start..]) {
                    *place = value;
                }
            } else {
                for (value, place) in zip(rounded, buffer[start..].iter_mut().step_by(step)) {
                    *place = value;
                }
            }
        }
    });
}

impl Deref for HostTensor {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row_of(tensor: &HostTensor, y: usize) -> Vec<f64> {
        let mut values = vec![0.0; tensor.shape[0]];
        tensor.read_row([0, y, 0, 0], &mut values);
        values
    }

    #[test]
    fn rows_are_read_and_written_across_a_transposed_buffer() {
        let layout = Layout::permuted(ElementType::F32, [2, 3, 1, 1], [1, 0, 2, 3]);
        let mut written = HostTensor::new(layout);
        written.write_rows(&mut Rng::new(0), &|_, y, row| {
            row.copy_from_slice(&[y as f64 + 1.0, y as f64 + 4.0])
        });
        assert_eq!(written.scalars::<f32>(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert_eq!(row_of(&written, 1), [2.0, 5.0]);

        let mut copied = HostTensor::new(layout);
        copied.copy_from(&HostTensor::from_slice(
            layout.shape,
            &[1_f32, 4.0, 2.0, 5.0, 3.0, 6.0],
        ));
        assert_eq!(copied.bytes(), written.bytes());
    }

    #[test]
    fn a_large_tensor_has_every_row_in_its_place_and_no_data_twice() {
        let rows = 3 * VALUES_PER_PART / 1000;
        let mut tensor = HostTensor::new(Layout::dense(ElementType::F32, [1000, rows, 1, 1]));
        tensor.write_rows(&mut Rng::new(0), &|rng, number, row| {
            row.fill_with(|| rng.uniform(1.0..2.0));
            row[0] = number as f64;
        });
        let mut seen = std::collections::BTreeSet::new();
        for (number, row) in tensor.scalars::<f32>().chunks(1000).enumerate() {
            assert_eq!(row[0], number as f32);
            assert!(seen.insert([row[1].to_bits(), row[999].to_bits()]));
        }
    }

    #[test]
    fn a_gap_reads_as_nan_in_every_type() {
        for element in ElementType::of_weights() {
            let parent = Layout::dense(element, [256, 2, 1, 1]);
            let tensor = HostTensor::new(parent.corner([256, 1, 1, 1])).viewed_as(parent);
            assert!(row_of(&tensor, 1).iter().all(|x| x.is_nan()), "{element:?}");
        }
    }

    #[test]
    fn the_padding_after_a_dense_tensor_is_a_gap() {
        let tensor = HostTensor::from_slice([1; 4], &[7_u32]);
        assert_eq!(tensor.padded::<u32>(), [7, u32::MAX, u32::MAX, u32::MAX]);
    }

    #[test]
    fn work_in_place_has_gaps_that_arithmetic_would_change() {
        let layout = Layout::dense(ElementType::F32, [2, 1, 1, 1]).corner([1; 4]);
        let mut tensor = HostTensor::for_work_in_place(layout);
        tensor.write_rows(&mut Rng::new(0), &|_, _, row| row.fill(1.0));
        assert_eq!(tensor.scalars::<f32>(), [1.0, -1234.0]);
    }
}
