//! The input and result of an op that maps rows to rows: a view, perhaps changed in place.

use std::iter::zip;

use gputest_runtime::prelude::*;

use super::destination::Destination;
use super::launch;
use super::slack::Slack;
use crate::tensor::{self, ElementType, Layout, Shape, TensorElement, vec4};

/// Fills what a view leaves out, so that reading or changing any of it shows.
const GAP: f64 = -1234.0;

/// Where an op's input lies, and whether its result replaces it.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// With `stored` counted from the start of the buffer.
    pub layout: Layout,
    offset: usize,
    in_place: bool,
}

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Args {
    shape: [u32; 4],
    strides: [u32; 4],
    offset: u32,
}

impl View {
    /// `shape`, from element `offset` of a dense `parent`. Panics at a tensor that cannot exist.
    pub fn new(shape: Shape, parent: Shape, offset: usize, in_place: bool) -> Self {
        let layout = Layout {
            shape: Layout::dense(shape).shape,
            ..Layout::dense(parent)
        };
        // The buffer ends with the view: the rest of the parent would only cost memory.
        let stored = offset + layout.index(shape.map(|size| size - 1)) + 1;
        Self {
            layout: Layout { stored, ..layout },
            offset,
            in_place,
        }
    }

    /// The shape of the view, with no gaps.
    pub fn dense(&self) -> Layout {
        Layout::dense(self.layout.shape)
    }

    /// What a device needs for the input, the result and the op's `other` tensors.
    pub fn requirements(
        &self,
        r#type: ElementType,
        other: &[(ElementType, Layout)],
    ) -> Requirements {
        let mut tensors = [&[(r#type, self.layout)], other].concat();
        tensors.extend((!self.in_place).then(|| (r#type, self.dense())));
        launch::requirements(&tensors)
    }

    /// Makes the buffers. `draw` is given each row's number, and fills it.
    #[track_caller]
    pub fn upload<T: TensorElement>(
        self,
        gpu: &Gpu,
        mut draw: impl FnMut(usize, &mut [f64]),
    ) -> Operand<T> {
        let mut buffer = vec![T::nearest(GAP); self.layout.stored];
        let mut row = vec![0.0; self.layout.shape[0]];
        for (number, at) in self.layout.rows().enumerate() {
            draw(number, &mut row);
            for (element, &value) in zip(&mut buffer[self.start(at)..], &row) {
                *element = tensor::normal(value);
            }
        }
        let buffers = if self.in_place {
            Buffers::InPlace(gpu.in_out(&buffer))
        } else {
            Buffers::Apart(gpu.input(&buffer), Destination::new(gpu, self.dense()))
        };
        Operand {
            view: self,
            buffers,
        }
    }

    fn start(&self, row: Shape) -> usize {
        self.offset + self.layout.index(row)
    }
}

/// A [`View`] on the device.
pub struct Operand<T> {
    view: View,
    buffers: Buffers<T>,
}

enum Buffers<T> {
    Apart(Input<T>, Destination<T>),
    InPlace(InOut<T>),
}

impl<T: TensorElement> Operand<T> {
    /// The size of the input and the result together.
    pub fn bytes(&self) -> usize {
        2 * self.view.dense().stored * size_of::<T>()
    }

    /// Compiles `wgsl`, which holds `operand.wgsl`, and fills the bindings that file declares.
    #[track_caller]
    pub fn kernel(&self, gpu: &Gpu, wgsl: &str) -> Kernel {
        let View {
            layout,
            offset,
            in_place,
        } = self.view;
        let kernel = launch::kernel(gpu, wgsl);
        let kernel = match &self.buffers {
            Buffers::Apart(x, out) => out.bind_to(kernel.bind(x)),
            Buffers::InPlace(both) => kernel.bind(&gpu.scratch::<T>(1)).bind(both),
        };
        let (shape, strides) = (vec4(layout.shape), vec4(layout.strides));
        let args = Args {
            shape,
            strides,
            offset: offset as u32,
        };
        kernel
            .constant("IN_PLACE", u8::from(in_place))
            .uniform(&args)
    }

    /// Judges every element of the result and, in place, that the gaps are as they were.
    ///
    /// `reference` is given each row's coordinates and values. It replaces those that the op
    /// computes, and sets how far off each may be before it is stored. The others must be exact.
    #[track_caller]
    pub fn judge(&self, mut reference: impl FnMut(Shape, &mut [f64], &mut [Option<Slack>])) {
        let View {
            layout, in_place, ..
        } = self.view;
        let (input, len) = match &self.buffers {
            Buffers::Apart(x, _) => (x.host(), self.view.dense().stored),
            Buffers::InPlace(both) => (both.host(), both.len()),
        };
        let mut expected = vec![T::nearest(GAP).widen(); len];
        let mut slacks = vec![None; len];
        let width = layout.shape[0];
        for (number, at) in layout.rows().enumerate() {
            let source = self.view.start(at);
            let result = if in_place { source } else { number * width };
            let row = &mut expected[result..][..width];
            zip(&mut *row, &input[source..]).for_each(|(wide, element)| *wide = element.widen());
            reference(at, row, &mut slacks[result..][..width]);
        }
        let tolerance =
            |index: usize| slacks[index].map_or(Tolerance::exact(), Slack::tolerance::<T>);
        match &self.buffers {
            Buffers::Apart(_, out) => out.assert_close_each(expected, tolerance),
            Buffers::InPlace(both) => both.assert_close_each(expected, tolerance),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_ends_with_its_view() {
        let view = View::new([2, 2, 2, 1], [4, 3, 5, 1], 2, false);
        let starts: Vec<_> = view.layout.rows().map(|at| view.start(at)).collect();
        assert_eq!((starts, view.layout.stored), (vec![2, 6, 14, 18], 20));
    }
}
