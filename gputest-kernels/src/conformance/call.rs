//! An operation with its tensors.

use gputest_runtime::prelude::*;

use super::operation::Operation;
use crate::tensor::{self, Layout};

/// The number of the buffer that holds the output.
pub const OUTPUT_BUFFER: usize = 0;

/// What a kernel is asked to do: an operation, its inputs and its output.
///
/// `T` is a bare [`Layout`] before a case runs, and then a [`DeviceTensor`](super::DeviceTensor) or
/// a [`HostTensor`](super::HostTensor), which both dereference to their layout.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call<T> {
    /// What is computed.
    pub operation: Operation,
    /// Where the result goes. The rest of its buffer must stay as it is.
    pub output: T,
    /// How much work that is, for `gpu.timed`.
    pub work: Work,
    inputs: Vec<(&'static str, T)>,
    is_in_place: bool,
}

impl<T> Call<T> {
    /// The input that [`Operation`] calls `name`, or the first of several.
    ///
    /// # Panics
    /// If the call has none.
    #[track_caller]
    pub fn input(&self, name: &str) -> &T {
        let Some(input) = self.optional_input(name) else {
            let names: Vec<_> = self.inputs().map(|(name, _)| name).collect();
            panic!(
                "this call has no input `{name}`: it has {}",
                names.join(", ")
            );
        };
        input
    }

    /// The input of this name, if the call has one.
    pub fn optional_input(&self, name: &str) -> Option<&T> {
        let (_, input) = self.inputs().find(|(own_name, _)| *own_name == name)?;
        Some(input)
    }

    /// Every input, with its name.
    pub fn inputs(&self) -> impl Iterator<Item = (&'static str, &T)> {
        self.inputs.iter().map(|(name, input)| (*name, input))
    }

    /// The output, and then every input.
    pub fn tensors(&self) -> impl Iterator<Item = &T> {
        let inputs = self.inputs.iter().map(|(_, input)| input);
        [&self.output].into_iter().chain(inputs)
    }

    /// Whether the output is the first input, which it replaces. WGSL may then bind only one of them.
    pub fn is_in_place(&self) -> bool {
        self.is_in_place
    }

    /// The same call with other tensors. The output is converted first.
    pub(crate) fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Call<U> {
        let output = convert(&self.output);
        let inputs = self.inputs().map(|(name, input)| (name, convert(input)));
        Call {
            operation: self.operation,
            output,
            work: self.work,
            inputs: inputs.collect(),
            is_in_place: self.is_in_place,
        }
    }
}

impl Call<Layout> {
    /// A call with no inputs yet. Its work is the size of all its tensors, unless that is replaced.
    pub(crate) fn new(operation: Operation, output: Layout) -> Self {
        Self {
            operation,
            output,
            work: Work::bytes(output.size() as u64),
            inputs: Vec::new(),
            is_in_place: false,
        }
    }

    /// A call whose output has the type and shape of its first input, and may replace that.
    pub(crate) fn like(
        operation: Operation,
        name: &'static str,
        x: Layout,
        in_place: bool,
    ) -> Self {
        if !in_place {
            return Self::new(operation, x.without_gaps()).with(name, x);
        }
        let mut call = Self::new(operation, x).with_in(OUTPUT_BUFFER, name, x);
        call.is_in_place = true;
        call
    }

    /// Adds an input in a buffer of its own.
    pub(crate) fn with(self, name: &'static str, input: Layout) -> Self {
        let buffer = self.buffers().len();
        self.with_in(buffer, name, input)
    }

    pub(crate) fn with_optional(self, name: &'static str, input: Option<Layout>) -> Self {
        match input {
            Some(input) => self.with(name, input),
            None => self,
        }
    }

    /// Adds an input in the buffer of the one before it.
    pub(crate) fn with_sharing(self, name: &'static str, input: Layout) -> Self {
        let (_, last) = self.inputs[self.inputs.len() - 1];
        self.with_in(last.buffer_id, name, input)
    }

    fn with_in(mut self, buffer_id: usize, name: &'static str, input: Layout) -> Self {
        self.inputs.push((name, Layout { buffer_id, ..input }));
        self.work = Work::bytes(self.bytes());
        self
    }

    fn bytes(&self) -> u64 {
        self.tensors().map(|tensor| tensor.size() as u64).sum()
    }

    /// Counts a multiplication and an addition for each of so many `terms`.
    pub(crate) fn with_terms(mut self, terms: usize) -> Self {
        self.work = Work::flops(2 * terms as u64).and_bytes(self.bytes());
        self
    }

    /// Gives odd strides and an odd offset to each input that shares its buffer with no other.
    /// No two get the same, so a kernel cannot take those of one for another's.
    pub(crate) fn with_odd_strides(mut self) -> Self {
        let buffers: Vec<usize> = self.inputs().map(|(_, input)| input.buffer_id).collect();
        for (number, (_, input)) in self.inputs.iter_mut().enumerate() {
            let sharers = buffers.iter().filter(|&&buffer| buffer == input.buffer_id);
            if sharers.count() == 1 && !input.is_empty() {
                *input = input.with_odd_strides(2 * number);
            }
        }
        if self.is_in_place {
            self.output = self.inputs[0].1;
        }
        self
    }

    /// For each buffer in turn, the first tensor that lies in it.
    pub(crate) fn buffers(&self) -> Vec<Layout> {
        let mut buffers = Vec::new();
        for tensor in self.tensors() {
            if tensor.buffer_id == buffers.len() {
                buffers.push(*tensor);
            }
        }
        buffers
    }

    /// What a device needs in order to hold and bind its tensors, and some `scratch`.
    pub(crate) fn requirements(&self, scratch: &[Layout]) -> Requirements {
        let buffers = [self.buffers().as_slice(), scratch].concat();
        // With this, a worker opens one device for the cases of every type.
        tensor::requirements(&buffers).optional(f16::FEATURES)
    }
}
