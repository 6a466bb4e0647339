//! Where a tensor's elements lie in its buffer.

use super::element::ElementType;

/// Sizes or coordinates on four axes, the innermost first.
pub type Shape = [usize; 4];

/// The most blocks in one buffer, which keeps every index in a kernel within `u32`.
const MAX_BLOCKS: usize = 1 << 30;

/// A tensor's type, its shape and its place in a buffer, as ggml describes them.
///
/// Places count bytes, since padding need not be whole blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub element: ElementType,
    /// How many values it has along each axis. A row is whole blocks.
    pub shape: Shape,
    /// The bytes from a block to the next one along each axis.
    pub strides: Shape,
    /// The bytes before its first block.
    pub offset: usize,
    /// The size of its buffer in bytes, with the gaps that a view leaves.
    pub buffer_size: usize,
}

impl Layout {
    /// The axes in their usual order.
    pub const IN_ORDER: Shape = [0, 1, 2, 3];

    /// A tensor that fills its buffer, row after row. Panics at one that cannot exist.
    pub fn dense(element: impl Into<ElementType>, shape: Shape) -> Self {
        Self::permuted(element.into(), shape, Self::IN_ORDER)
    }

    /// A tensor that fills its buffer, and stores its axes in `order`, the innermost first. Panics
    /// at one that cannot exist.
    pub fn permuted(element: ElementType, shape: Shape, order: Shape) -> Self {
        assert_not_empty(shape);
        let is_permutation = Self::IN_ORDER.iter().all(|axis| order.contains(axis));
        assert!(
            is_permutation,
            "{order:?} is no order of the axes: use each of 0 to 3 once"
        );
        let mut in_blocks = shape;
        in_blocks[0] /= element.block_len();
        // Sizes come from the command line, so their product may overflow.
        let blocks = in_blocks.into_iter().fold(1, usize::saturating_mul);
        assert!(
            blocks <= MAX_BLOCKS,
            "a tensor of shape {shape:?} needs over 2^30 elements"
        );
        let mut strides = [0; 4];
        let mut size = element.block_bytes();
        for axis in order {
            strides[axis] = size;
            size *= in_blocks[axis];
        }
        Self {
            element,
            shape,
            strides,
            offset: 0,
            buffer_size: size,
        }
    }

    /// A view of its first corner. Panics at an empty one.
    pub fn corner(self, shape: Shape) -> Self {
        assert_not_empty(shape);
        Self { shape, ..self }
    }

    /// The same view, moved so many `bytes` further into its buffer.
    pub fn moved_by(self, bytes: usize) -> Self {
        Self {
            offset: self.offset + bytes,
            ..self
        }
    }

    /// The same view, in a buffer that ends with its last block.
    pub fn trimmed(self) -> Self {
        let last_row = self.row_start(self.shape.map(|size| size - 1));
        let last_block = last_row + (self.blocks_in_row() - 1) * self.strides[0];
        Self {
            buffer_size: last_block + self.element.block_bytes(),
            ..self
        }
    }

    /// A dense tensor of the same type and shape.
    pub fn without_gaps(&self) -> Self {
        Self::dense(self.element, self.shape)
    }

    /// How many values it has.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The size of its values, without any gap.
    pub fn bytes(&self) -> usize {
        self.element.bytes(self.len())
    }

    /// The length of its buffer in 32-bit words, with room to read the last four at once.
    pub fn words(&self) -> usize {
        self.buffer_size.div_ceil(16) * 4
    }

    fn blocks_in_row(&self) -> usize {
        self.shape[0] / self.element.block_len()
    }

    /// Its shape with the outermost axis first, as reports want it.
    pub fn row_major(&self) -> Shape {
        let [x, y, z, w] = self.shape;
        [w, z, y, x]
    }

    /// The coordinates of each row's first element, in the order of a dense tensor.
    pub fn rows(&self) -> impl Iterator<Item = Shape> + use<> {
        let [_, rows, planes, batches] = self.shape;
        (0..batches)
            .flat_map(move |w| (0..planes).flat_map(move |z| (0..rows).map(move |y| [0, y, z, w])))
    }

    /// The byte at which the row with these coordinates starts.
    #[inline]
    pub fn row_start(&self, [_, y, z, w]: Shape) -> usize {
        self.offset + y * self.strides[1] + z * self.strides[2] + w * self.strides[3]
    }

    /// Whether the blocks of a row lie side by side.
    #[inline]
    pub fn has_contiguous_rows(&self) -> bool {
        self.strides[0] == self.element.block_bytes()
    }

    /// Whether each row is contiguous, and made of aligned runs of that many `bytes`.
    pub fn is_aligned(&self, bytes: usize) -> bool {
        // The stride of an axis of one row is never used.
        let are_strides_aligned =
            (1..4).all(|axis| self.shape[axis] == 1 || self.strides[axis].is_multiple_of(bytes));
        self.has_contiguous_rows()
            && are_strides_aligned
            && self.offset.is_multiple_of(bytes)
            && self.element.bytes(self.shape[0]).is_multiple_of(bytes)
    }

    /// Its strides, in the units that kernels count.
    pub fn kernel_strides(&self) -> [u32; 4] {
        vec4(self.strides.map(|bytes| bytes / self.element.alignment()))
    }

    /// Its offset, in the units that kernels count.
    pub fn kernel_offset(&self) -> u32 {
        (self.offset / self.element.alignment()) as u32
    }
}

fn assert_not_empty(shape: Shape) {
    assert!(
        !shape.contains(&0),
        "a tensor of shape {shape:?} is empty: sizes start at 1"
    );
}

/// `shape` repeated `times` on each axis. [`Layout`] refuses a result that saturates.
pub fn repeated(shape: Shape, times: Shape) -> Shape {
    std::array::from_fn(|axis| shape[axis].saturating_mul(times[axis]))
}

/// Sizes or strides of a [`Layout`], for a `vec4<u32>`.
pub fn vec4(values: Shape) -> [u32; 4] {
    values.map(|value| value as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    const F32: ElementType = ElementType::F32;

    #[test]
    fn a_view_skips_the_rest_of_its_parent() {
        let layout = Layout::permuted(F32, [4, 3, 2, 1], [0, 2, 1, 3]).corner([2, 3, 2, 1]);
        assert_eq!(layout.kernel_strides(), [1, 8, 4, 24]);
        assert_eq!(layout.buffer_size, 4 * 24);
        let starts: Vec<_> = layout.rows().map(|row| layout.row_start(row) / 4).collect();
        assert_eq!(starts, [0, 8, 16, 4, 12, 20]);
    }

    #[test]
    fn a_trimmed_buffer_ends_with_its_view() {
        let parent = Layout::dense(F32, [4, 3, 5, 1]);
        let view = parent.corner([2, 2, 2, 1]).moved_by(8).trimmed();
        let starts: Vec<_> = view.rows().map(|row| view.row_start(row) / 4).collect();
        assert_eq!(starts, [2, 6, 14, 18]);
        assert_eq!(view.buffer_size, 4 * 20);
    }

    #[test]
    fn a_quantized_row_steps_by_blocks() {
        let layout = Layout::dense(ElementType::Q4_0, [64, 3, 1, 1]);
        assert_eq!(layout.strides, [18, 36, 108, 108]);
        assert_eq!(
            [layout.len(), layout.bytes(), layout.words()],
            [192, 108, 28]
        );
    }

    #[test]
    fn impossible_tensors_are_refused() {
        for (shape, order) in [
            ([1, 0, 1, 1], Layout::IN_ORDER),
            ([usize::MAX; 4], Layout::IN_ORDER),
            ([MAX_BLOCKS + 1, 1, 1, 1], Layout::IN_ORDER),
            ([1; 4], [0, 1, 1, 3]),
        ] {
            assert!(std::panic::catch_unwind(|| Layout::permuted(F32, shape, order)).is_err());
        }
        assert_eq!(Layout::dense(F32, [MAX_BLOCKS, 1, 1, 1]).len(), MAX_BLOCKS);
    }
}
