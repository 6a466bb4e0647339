//! The input and result of an op that maps rows to rows: a view, perhaps changed in place.

use gputest_runtime::prelude::*;

use super::buffers::{self, AnyBuffer, ResultBuffer};
use super::expected::{AllowedError, AllowedErrors, Expected, ExpectedRow};
use super::launch;
use crate::bound::Arithmetic;
use crate::tensor::{Layout, Shape, Tensor, vec4};

/// Where an op's input lies, and whether its result replaces it.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub layout: Layout,
    in_place: bool,
}

/// The uniform that `view.wgsl` declares.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[bytemuck(crate = "bytemuck")]
#[repr(C)]
struct Args {
    shape: [u32; 4],
    strides: [u32; 4],
    offset: u32,
}

impl View {
    /// The view with this `layout`, whose rows must be contiguous.
    pub fn new(layout: Layout, in_place: bool) -> Self {
        Self {
            // The rest of the parent would only cost memory.
            layout: layout.trimmed(),
            in_place,
        }
    }

    /// What a device needs for the input, the result and the op's `other` tensors.
    pub fn requirements(&self, other: &[Layout]) -> Requirements {
        let mut tensors = vec![self.layout];
        tensors.extend(other);
        if !self.in_place {
            tensors.push(self.layout.without_gaps());
        }
        launch::requirements(&tensors)
    }

    /// The size of the input and the result together.
    pub fn bytes(&self) -> usize {
        2 * self.layout.bytes()
    }

    /// Makes the buffers. `draw` is given each row's number, and fills it.
    #[track_caller]
    pub fn upload(self, gpu: &Gpu, mut draw: impl FnMut(usize, &mut [f64])) -> UploadedView {
        let mut input = if self.in_place {
            Tensor::for_work_in_place(self.layout)
        } else {
            Tensor::new(self.layout)
        };
        input.write_rows(&mut draw);

        let source;
        let result;
        if self.in_place {
            result = buffers::in_place(gpu, &input);
            // The kernel ignores its input, but the binding must still be filled.
            source = buffers::placeholder(gpu, self.layout.element);
        } else {
            source = buffers::input(gpu, &input);
            result = buffers::output(gpu, self.layout.without_gaps());
        }
        UploadedView {
            view: self,
            input,
            source,
            result,
        }
    }
}

/// A [`View`] with its data, on the host and on the device.
pub struct UploadedView {
    view: View,
    input: Tensor,
    source: Box<dyn AnyBuffer>,
    result: Box<dyn ResultBuffer>,
}

impl UploadedView {
    /// Compiles `wgsl`, which holds `view.wgsl`, and fills the bindings that file declares.
    #[track_caller]
    pub fn kernel(&self, gpu: &Gpu, wgsl: &str) -> Kernel {
        let layout = self.view.layout;
        let args = Args {
            shape: vec4(layout.shape),
            strides: layout.kernel_strides(),
            offset: layout.kernel_offset(),
        };
        let mut kernel = launch::kernel(gpu, wgsl);
        kernel = self.source.bind_to(kernel);
        kernel = self.result.bind_to(kernel);
        kernel
            .constant("IN_PLACE", u8::from(self.view.in_place))
            .uniform(&args)
    }

    /// Judges every element of the result and, in place, that the gaps are as they were.
    ///
    /// `reference` is given each row with its coordinates, and replaces the elements that the op
    /// computes. The others must be exact.
    #[track_caller]
    pub fn judge(self, arithmetic: Arithmetic, mut reference: impl FnMut(Shape, ExpectedRow<'_>)) {
        let layout = self.view.layout;
        let element_size = layout.element.block_bytes();
        let result_layout = if self.view.in_place {
            layout
        } else {
            layout.without_gaps()
        };
        let len = result_layout.buffer_size / element_size;
        let mut values = vec![0.0; len];
        // Zero is `AllowedError::NONE`, and zeroed memory need not be filled.
        let mut errors: Vec<AllowedError> = bytemuck::zeroed_vec(len);
        if len > layout.len() {
            // The gaps must still hold what they were uploaded with.
            layout.element.decode(self.input.bytes(), &mut values);
        }
        for coordinates in layout.rows() {
            let start = result_layout.row_start(coordinates) / element_size;
            let row = ExpectedRow {
                values: &mut values[start..][..layout.shape[0]],
                errors: &mut errors[start..][..layout.shape[0]],
            };
            self.input.read_row(coordinates, row.values);
            reference(coordinates, row);
        }
        // Reading the result back takes memory too.
        drop(self.input);
        self.result.assert_matches(Expected {
            values,
            errors: AllowedErrors::Each(arithmetic, errors),
        });
    }
}
