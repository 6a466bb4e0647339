//! Running a case on a device.

use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use gputest_runtime::prelude::*;
use gputest_runtime::{Buffer, ScalarType};

use super::call::{Call, OUTPUT_BUFFER};
use super::expected::Results;
use super::trial::{Problem, Trial, shape_in_reports};
use crate::bound::Arithmetic;
use crate::param::with_type;
use crate::tensor::{HostTensor, Layout};

/// A tensor on the case's device: a [`Layout`], to which it dereferences, and its buffer.
///
/// An input's buffer is padded to a multiple of 16 bytes. The case fails if it changes.
#[derive(Clone)]
pub struct DeviceTensor {
    layout: Layout,
    buffer: Rc<dyn AnyBuffer>,
}

impl DeviceTensor {
    /// The whole buffer, for a library's own pipelines. The tensor starts at its layout's offset.
    #[track_caller]
    pub fn buffer(&self) -> &wgpu::Buffer {
        self.buffer.raw()
    }
}

impl Deref for DeviceTensor {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}

impl fmt::Debug for DeviceTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.layout.fmt(f)
    }
}

/// Lets a [`Kernel`] bind the whole buffer of a tensor.
pub trait BindTensor: sealed::Sealed {
    /// As [`Kernel::bind`].
    #[must_use]
    fn bind_tensor(self, tensor: &DeviceTensor) -> Self;

    /// As [`Kernel::bind_at`].
    #[must_use]
    fn bind_tensor_at(self, group: u32, binding: u32, tensor: &DeviceTensor) -> Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for gputest_runtime::Kernel {}
}

impl BindTensor for Kernel {
    fn bind_tensor(self, tensor: &DeviceTensor) -> Self {
        tensor.buffer.bind_to(self, None)
    }

    fn bind_tensor_at(self, group: u32, binding: u32, tensor: &DeviceTensor) -> Self {
        tensor.buffer.bind_to(self, Some((group, binding)))
    }
}

/// A buffer of any scalar type.
trait AnyBuffer {
    fn bind_to(&self, kernel: Kernel, place: Option<(u32, u32)>) -> Kernel;

    #[track_caller]
    fn raw(&self) -> &wgpu::Buffer;
}

impl<T, R> AnyBuffer for Buffer<T, R> {
    fn bind_to(&self, kernel: Kernel, place: Option<(u32, u32)>) -> Kernel {
        match place {
            Some((group, binding)) => kernel.bind_at(group, binding, self),
            None => kernel.bind(self),
        }
    }

    fn raw(&self) -> &wgpu::Buffer {
        self.buffer()
    }
}

trait OutputBuffer: AnyBuffer + Results {}

impl<B: AnyBuffer + Results> OutputBuffer for B {}

/// An input's buffer, with the data that it was made from.
struct Uploaded {
    source: HostTensor,
    buffer: Rc<dyn AnyBuffer>,
}

/// Has `run` compute each round of a case, and judges the results.
#[track_caller]
pub fn check(
    gpu: &Gpu,
    problem: Problem<'_>,
    arithmetic: Arithmetic,
    run: &mut dyn FnMut(&Call<DeviceTensor>),
) {
    let mut trial = Trial::new(problem, arithmetic, gpu.rng());
    let mut uploaded: Vec<Uploaded> = Vec::new();
    for _ in 0..trial.rounds() {
        let call = trial.next_round();
        let output = make_output(gpu, &call, &trial.label("out"));
        // Weights that a round leaves as they were are not uploaded again.
        uploaded.retain(|old| {
            call.tensors()
                .any(|new| new.shares_memory_with(&old.source))
        });
        for (name, input) in call.inputs() {
            let is_there = uploaded
                .iter()
                .any(|old| old.source.buffer_id == input.buffer_id);
            if input.buffer_id != OUTPUT_BUFFER && !is_there {
                uploaded.push(upload(gpu, input, &trial.label(name)));
            }
        }
        run(&call.map(|tensor| {
            let input = uploaded
                .iter()
                .find(|old| old.source.buffer_id == tensor.buffer_id);
            let buffer = match input {
                Some(input) => Rc::clone(&input.buffer),
                None => output.clone(),
            };
            DeviceTensor {
                layout: **tensor,
                buffer,
            }
        }));
        let verdict = trial.expect().judge(&*output, arithmetic);
        gpu.check(verdict.is_ok(), verdict.err().unwrap_or_default());
    }
}

#[track_caller]
fn upload(gpu: &Gpu, tensor: &HostTensor, label: &str) -> Uploaded {
    let buffer: Rc<dyn AnyBuffer> = with_type!(tensor.element.stored_scalar(), T => {
        Rc::new(gpu.input(tensor.padded::<T>()).label(label))
    });
    Uploaded {
        source: tensor.clone(),
        buffer,
    }
}

#[track_caller]
fn make_output(gpu: &Gpu, call: &Call<HostTensor>, label: &str) -> Rc<dyn OutputBuffer> {
    let scalar = call.output.element.stored_scalar();
    let shape = shape_in_reports(&call.output);
    let mut start = call.output.clone();
    if !call.is_in_place() && start.fills_its_buffer() {
        // To store a type that WGSL lacks, a kernel reads the word around it, which the sanitizer
        // forbids in an output.
        if scalar.size() >= 4 || scalar == ScalarType::F16 {
            let len = start.len();
            return with_type!(scalar, T => Rc::new(gpu.output::<T>(len).shape(shape).label(label)));
        }
        start = start.poisoned();
    }
    with_type!(scalar, T => {
        let buffer = gpu.in_out::<T>(bytemuck::cast_slice(start.bytes()));
        Rc::new(buffer.shape(shape).label(label))
    })
}
