//! The data of a call's inputs, as an op draws it.

use gputest_runtime::prelude::*;

use super::call::{Call, OUTPUT_BUFFER};
use crate::bound::Arithmetic;
use crate::bound::format::{self, Format};
use crate::tensor::{self, Fill, HostTensor, Layout};

/// The buffers of a call, and what an op needs to know in order to fill them. They keep their
/// contents from one round to the next.
pub struct Inputs {
    pub call: Call<Layout>,
    pub arithmetic: Arithmetic,
    /// Whether the case asks for infinities and the like.
    pub special: bool,
    pub round: usize,
    rng: Rng,
    buffers: Vec<HostTensor>,
}

impl Inputs {
    pub fn new(call: Call<Layout>, arithmetic: Arithmetic, special: bool, rng: Rng) -> Self {
        let mut buffers = Vec::new();
        for layout in call.buffers() {
            if layout.buffer_id == OUTPUT_BUFFER && !layout.fills_its_buffer() {
                buffers.push(HostTensor::for_work_in_place(layout));
            } else {
                buffers.push(HostTensor::new(layout));
            }
        }
        Self {
            call,
            arithmetic,
            special,
            round: 0,
            rng,
            buffers,
        }
    }

    /// Whether some tensor or some step is in f16, whose range the data must then keep within.
    pub fn passes_through_f16(&self) -> bool {
        let is_half = |format: &Format| format.scalar == format::F16.scalar;
        let mut tensors = self.call.tensors();
        is_half(self.arithmetic.format)
            || is_half(self.arithmetic.accumulator)
            || tensors.any(|tensor| is_half(Format::of(tensor.element.decoded_scalar())))
    }

    /// Writes each input of scalars that has this `name`. `fill` is given each row's number.
    pub fn fill(&mut self, name: &str, fill: impl Fn(&mut Rng, usize, &mut [f64]) + Sync) {
        self.write(name, |rng, tensor| tensor.write_rows(rng, &fill));
    }

    /// Draws each input that has this `name`, whatever its type.
    pub fn draw(&mut self, name: &str, fill: Fill) {
        self.write(name, |rng, tensor| {
            let dense = tensor::draw(rng, tensor, fill);
            tensor.copy_from(&dense);
        });
    }

    /// Lets `write` change each input that has this `name`.
    pub fn write(&mut self, name: &str, mut write: impl FnMut(&mut Rng, &mut HostTensor)) {
        for (own_name, layout) in self.call.inputs() {
            if own_name == name && !layout.is_empty() {
                let buffer = &mut self.buffers[layout.buffer_id];
                buffer.set_layout(*layout);
                write(&mut self.rng, buffer);
            }
        }
    }

    /// The call, with the data as it is now.
    pub fn snapshot(&self) -> Call<HostTensor> {
        self.call
            .map(|layout| self.buffers[layout.buffer_id].clone().viewed_as(*layout))
    }
}

/// Puts each of `values` at a random place in `row`, while that leaves most of it alone.
pub fn sprinkle(rng: &mut Rng, row: &mut [f64], values: &[f64]) {
    if values.is_empty() {
        return;
    }
    let first = rng.below(values.len());
    let count = values.len().min(row.len().div_ceil(4));
    for &value in values.iter().cycle().skip(first).take(count) {
        row[rng.below(row.len())] = value;
    }
}
