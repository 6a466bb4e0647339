//! Where a tensor's elements lie in its buffer.

use gputest_runtime::Number;

/// Sizes or coordinates on four axes, the innermost first.
pub type Shape = [usize; 4];

/// The most elements in one buffer, which keeps every index in a kernel within `u32`.
const MAX_ELEMENTS: usize = 1 << 30;

/// A tensor's shape and strides, in elements.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub shape: Shape,
    pub strides: Shape,
    /// The length of its buffer, with any elements that a view leaves out.
    pub stored: usize,
}

impl Layout {
    /// The axes in their usual order.
    pub const IN_ORDER: Shape = [0, 1, 2, 3];

    /// With no gaps.
    pub fn dense(shape: Shape) -> Self {
        Self::view(shape, [1; 4], Self::IN_ORDER)
    }

    /// The first corner of a parent that is `larger` times the size on each axis, and that stores
    /// the axes in `order`, the innermost first. Panics at a tensor that cannot exist.
    pub fn view(shape: Shape, larger: Shape, order: Shape) -> Self {
        assert!(
            !shape.contains(&0),
            "a tensor of shape {shape:?} is empty: sizes start at 1"
        );
        let is_permutation = Self::IN_ORDER.iter().all(|axis| order.contains(axis));
        assert!(
            is_permutation,
            "{order:?} is no order of the axes: use each of 0 to 3 once"
        );
        let (mut strides, mut stored) = ([0; 4], 1_usize);
        for axis in order {
            strides[axis] = stored;
            stored = stored
                .saturating_mul(shape[axis])
                .saturating_mul(larger[axis]);
        }
        assert!(
            stored <= MAX_ELEMENTS,
            "a tensor of shape {shape:?} needs over 2^30 elements"
        );
        Self {
            shape,
            strides,
            stored,
        }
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

    /// Where the element with these coordinates lies.
    #[inline]
    pub fn index(&self, at: Shape) -> usize {
        std::iter::zip(at, self.strides)
            .map(|(at, stride)| at * stride)
            .sum()
    }

    /// The row that starts at `start`, widened for a reference.
    pub fn row<T: Number>(&self, buffer: &[T], start: Shape) -> Vec<f64> {
        let elements = buffer[self.index(start)..].iter().step_by(self.strides[0]);
        elements
            .take(self.shape[0])
            .map(|&element| element.widen())
            .collect()
    }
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

    #[test]
    fn a_view_skips_the_rest_of_its_parent() {
        let layout = Layout::view([2, 3, 2, 1], [2, 1, 1, 1], [0, 2, 1, 3]);
        assert_eq!((layout.strides, layout.stored), ([1, 8, 4, 24], 24));
        let buffer: Vec<u32> = (0..24).collect();
        let firsts: Vec<_> = layout
            .rows()
            .map(|start| layout.row(&buffer, start)[0])
            .collect();
        assert_eq!(firsts, [0.0, 8.0, 16.0, 4.0, 12.0, 20.0]);
        let transposed = Layout::view([2, 3, 1, 1], [1; 4], [1, 0, 2, 3]);
        assert_eq!(transposed.row(&buffer, [0, 1, 0, 0]), [1.0, 4.0]);
    }

    #[test]
    fn impossible_tensors_are_refused() {
        for (shape, order) in [
            ([1, 0, 1, 1], Layout::IN_ORDER),
            ([usize::MAX; 4], Layout::IN_ORDER),
            ([MAX_ELEMENTS + 1, 1, 1, 1], Layout::IN_ORDER),
            ([1; 4], [0, 1, 1, 3]),
        ] {
            assert!(std::panic::catch_unwind(|| Layout::view(shape, [1; 4], order)).is_err());
        }
        assert_eq!(Layout::dense([MAX_ELEMENTS, 1, 1, 1]).stored, MAX_ELEMENTS);
    }
}
