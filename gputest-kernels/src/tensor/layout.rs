//! Where a tensor's elements lie in its buffer.

use super::element::ElementType;

/// Sizes or coordinates on four axes, the innermost first.
pub type Shape = [usize; 4];

/// The most blocks in one buffer, which keeps every index in a kernel within `u32`.
const MAX_BLOCKS: usize = 1 << 30;

const MOVES_BLOCKS: &str = "quantized blocks run along the first axis, so that must stay the first";

/// A tensor's type, its shape and its place in a buffer, as ggml describes them.
///
/// Places count bytes, since padding need not be whole blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// The type of its values.
    pub element: ElementType,
    /// How many values it has along each axis, the innermost first. A row is whole blocks.
    pub shape: Shape,
    /// The bytes from a block to the next one along each axis.
    pub strides: Shape,
    /// The bytes before its first block.
    pub offset: usize,
    /// The size of its buffer in bytes, with the gaps that a view leaves.
    pub buffer_size: usize,
    /// The number of its buffer. Tensors of one call that have the same number share that.
    pub buffer_id: usize,
}

impl Layout {
    /// The axes in their usual order.
    pub(crate) const IN_ORDER: Shape = [0, 1, 2, 3];

    /// A tensor that fills its buffer, row after row. Panics at one that cannot exist.
    pub(crate) fn dense(element: impl Into<ElementType>, shape: Shape) -> Self {
        Self::permuted(element.into(), shape, Self::IN_ORDER)
    }

    /// A tensor that fills its buffer, and stores its axes in `order`, the innermost first. Panics
    /// at one that cannot exist.
    pub(crate) fn permuted(element: ElementType, shape: Shape, order: Shape) -> Self {
        assert_not_empty(shape);
        assert_is_order(order);
        assert_whole_blocks(element, shape[0]);
        assert!(order[0] == 0 || !element.is_quantized(), "{MOVES_BLOCKS}");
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
            buffer_id: 0,
        }
    }

    /// A view of its first corner. Panics at an empty one.
    pub(crate) fn corner(self, shape: Shape) -> Self {
        assert_not_empty(shape);
        assert_whole_blocks(self.element, shape[0]);
        Self { shape, ..self }
    }

    /// The corner of a dense tensor that is so many `times` as large on each axis, in a buffer that
    /// ends with the view.
    pub(crate) fn view(element: impl Into<ElementType>, shape: Shape, times: Shape) -> Self {
        Self::dense(element, repeated(shape, times))
            .corner(shape)
            .trimmed()
    }

    /// The same values with axis `i` moved to `places[i]`, as `ggml_permute` does.
    pub(crate) fn with_axes_at(self, places: Shape) -> Self {
        assert_is_order(places);
        assert!(
            places[0] == 0 || !self.element.is_quantized(),
            "{MOVES_BLOCKS}"
        );
        let mut moved = self;
        for (axis, place) in places.into_iter().enumerate() {
            moved.shape[place] = self.shape[axis];
            moved.strides[place] = self.strides[axis];
        }
        moved
    }

    /// The same values with the first two axes swapped.
    pub(crate) fn transposed(self) -> Self {
        self.with_axes_at([1, 0, 2, 3])
    }

    /// A tensor with its axes in the same order, whose offset and outer strides are odd numbers of
    /// blocks. Nothing in it is aligned to more than a block. Each gap grows by an even number of
    /// `extra` blocks.
    pub(crate) fn with_odd_strides(self, extra: usize) -> Self {
        let mut order = Self::IN_ORDER;
        order.sort_by_key(|&axis| self.strides[axis]);
        let mut in_blocks = self.shape;
        in_blocks[0] = self.blocks_in_row();
        let block_bytes = self.element.block_bytes();
        let mut odd = self;
        let mut blocks: usize = 1;
        for axis in order {
            odd.strides[axis] = blocks * block_bytes;
            blocks = (blocks * in_blocks[axis] + 1 + extra) | 1;
            assert!(blocks <= MAX_BLOCKS, "odd strides need over 2^30 elements");
        }
        odd.offset = (3 + extra) * block_bytes;
        odd.buffer_size = odd.offset + blocks * block_bytes;
        odd
    }

    /// The same memory as a tensor of scalars, in which a row of blocks is a row of bytes.
    pub(crate) fn as_stored(self) -> Self {
        if !self.element.is_quantized() {
            return self;
        }
        let mut stored = self;
        stored.element = ElementType::Scalar(self.element.stored_scalar());
        stored.shape[0] = self.element.bytes(self.shape[0]);
        stored.strides[0] = 1;
        stored
    }

    /// The same view, moved so many `bytes` further into its buffer.
    pub(crate) fn moved_by(self, bytes: usize) -> Self {
        Self {
            offset: self.offset + bytes,
            ..self
        }
    }

    /// The same view, in a buffer that ends with its last block.
    pub(crate) fn trimmed(self) -> Self {
        let last_row = self.row_start(self.shape.map(|size| size - 1));
        let last_block = last_row + (self.blocks_in_row() - 1) * self.strides[0];
        Self {
            buffer_size: last_block + self.element.block_bytes(),
            ..self
        }
    }

    /// A dense tensor of the same type and shape.
    pub(crate) fn without_gaps(&self) -> Self {
        Self::dense(self.element, self.shape)
    }

    /// How many values it has.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether it has no values, as an operand of `CONCAT` may.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many rows it has.
    pub fn row_count(&self) -> usize {
        self.shape[1..].iter().product()
    }

    /// Whether it starts its buffer, and its rows follow each other in order with no gap.
    pub fn is_dense(&self) -> bool {
        let mut size = self.element.bytes(self.shape[0]);
        for axis in 1..4 {
            if self.shape[axis] > 1 && self.strides[axis] != size {
                return false;
            }
            size *= self.shape[axis];
        }
        self.offset == 0 && self.has_contiguous_rows()
    }

    /// Whether it is dense, and its buffer holds nothing else.
    pub(crate) fn fills_its_buffer(&self) -> bool {
        self.is_dense() && self.size() == self.buffer_size
    }

    /// Its strides in blocks, which for a scalar type are elements.
    ///
    /// # Panics
    /// If one is not whole blocks, as the padding of a quantized matrix need not be.
    #[track_caller]
    pub fn block_strides(&self) -> [u32; 4] {
        let mut strides = [0; 4];
        for (blocks, bytes) in strides.iter_mut().zip(self.strides) {
            *blocks = self.whole_blocks(bytes);
        }
        strides
    }

    /// Its offset in blocks, which for a scalar type are elements.
    ///
    /// # Panics
    /// If it is not whole blocks.
    #[track_caller]
    pub fn block_offset(&self) -> u32 {
        self.whole_blocks(self.offset)
    }

    #[track_caller]
    fn whole_blocks(&self, bytes: usize) -> u32 {
        let block_bytes = self.element.block_bytes();
        assert!(
            bytes.is_multiple_of(block_bytes),
            "{bytes} bytes are not whole blocks of {}: count in bytes, or decline the case",
            self.element.name()
        );
        (bytes / block_bytes) as u32
    }

    /// The size of its values, without any gap.
    pub(crate) fn size(&self) -> usize {
        self.element.bytes(self.len())
    }

    /// The length of its buffer in 32-bit words, with room to read the last four at once.
    pub(crate) fn words(&self) -> usize {
        self.buffer_size.div_ceil(16).max(1) * 4
    }

    fn blocks_in_row(&self) -> usize {
        self.shape[0] / self.element.block_len()
    }

    /// Its shape with the outermost axis first, as reports want it.
    pub(crate) fn row_major(&self) -> Shape {
        let [x, y, z, w] = self.shape;
        [w, z, y, x]
    }

    /// The coordinates of each row's first element, in the order of a dense tensor.
    pub fn rows(&self) -> impl Iterator<Item = Shape> + use<> {
        let [_, rows, planes, batches] = self.shape;
        (0..batches)
            .flat_map(move |w| (0..planes).flat_map(move |z| (0..rows).map(move |y| [0, y, z, w])))
    }

    /// The coordinates of the row that has this number among [`Self::rows`].
    #[inline]
    pub(crate) fn row(&self, number: usize) -> Shape {
        let [_, rows, planes, _] = self.shape;
        let plane = number / rows;
        [0, number % rows, plane % planes, plane / planes]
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
    pub(crate) fn is_aligned(&self, bytes: usize) -> bool {
        // The stride of an axis of one row is never used.
        let are_strides_aligned =
            (1..4).all(|axis| self.shape[axis] == 1 || self.strides[axis].is_multiple_of(bytes));
        self.has_contiguous_rows()
            && are_strides_aligned
            && self.offset.is_multiple_of(bytes)
            && self.element.bytes(self.shape[0]).is_multiple_of(bytes)
    }

    /// Its strides, in the units that kernels count.
    pub(crate) fn kernel_strides(&self) -> [u32; 4] {
        vec4(self.strides.map(|bytes| bytes / self.element.alignment()))
    }

    /// Its offset, in the units that kernels count.
    pub(crate) fn kernel_offset(&self) -> u32 {
        (self.offset / self.element.alignment()) as u32
    }
}

fn assert_is_order(order: Shape) {
    assert!(
        Layout::IN_ORDER.iter().all(|axis| order.contains(axis)),
        "{order:?} is no order of the axes: use each of 0 to 3 once"
    );
}

fn assert_whole_blocks(element: ElementType, width: usize) {
    let block_len = element.block_len();
    assert!(
        width.is_multiple_of(block_len),
        "{} has blocks of {block_len} values, so a row cannot have {width}",
        element.name()
    );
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
            [layout.len(), layout.size(), layout.words()],
            [192, 108, 28]
        );
    }

    #[test]
    fn odd_strides_keep_the_order_of_the_axes() {
        let odd = Layout::dense(F32, [4, 3, 2, 1])
            .transposed()
            .with_odd_strides(0);
        assert_eq!(odd.shape, [3, 4, 2, 1]);
        assert_eq!(odd.block_strides(), [5, 1, 17, 35]);
        assert_eq!(odd.block_offset(), 3);
        assert!(!odd.is_dense() && odd.without_gaps().is_dense());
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
