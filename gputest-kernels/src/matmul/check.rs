//! Running a product on the device, and judging it.

use gputest_runtime::prelude::*;

use super::data::{self, Data, OFF_CENTRE, SMALL};
use super::format::Format;
use super::operand::Operand;
use super::plan::Plan;
use super::product::MulMat;
use super::tiling::{Path, Tiling};
use super::{reference, source};
use crate::tensor;

/// WGSL may round to either neighbour, so this is a whole gap.
const F16_ROUNDING: f64 = 1.0 / 1024.0;

impl MulMat {
    /// The product for [`check_f32_sum`](Self::check_f32_sum).
    pub const OVERFLOWS_F16: Self = Self {
        type_a: Format::F16,
        type_b: Format::F16,
        ..Self::plain(3, 1, 4096)
    };

    /// The kernel that it runs on this device.
    pub fn wgsl(&self, gpu: &Gpu, path: Option<Path>) -> String {
        source::files(self, &self.tiling(gpu, path))
    }

    /// Runs `wgsl` in the kernel's place, and judges its results twice.
    pub fn check(&self, gpu: &Gpu, path: Option<Path>, wgsl: &str) {
        gpu.note(format!("path: {:?}", self.tiling(gpu, path).path).to_lowercase());
        self.check_reals(gpu, path, wgsl);
        self.check_integers(gpu, path, wgsl);
    }

    /// Within the bound of a sum in f32, of terms whose factors may have been rounded to f16.
    pub fn check_reals(&self, gpu: &Gpu, path: Option<Path>, wgsl: &str) {
        let tiling = self.tiling(gpu, path);
        let [a, b] = self.draw(gpu, [Data::Reals; 2]);
        let out = self.run(gpu, &tiling, wgsl, [&a, &b]);
        // A bf16 has fewer bits than an f16, and these lie within the range of f16.
        let rounded = [self.type_a, self.type_b].map(|format| {
            tiling.path == Path::Cooperative && !matches!(format, Format::F16 | Format::Bf16)
        });
        let growth: f64 = rounded
            .iter()
            .map(|&is| 1.0 + f64::from(is) * F16_ROUNDING)
            .product();
        let magnitudes = reference::product(self, [&a, &b], f64::abs);
        out.assert_close_each(reference::product(self, [&a, &b], |value| value), |index| {
            Tolerance::sum::<f32>(self.terms(), magnitudes[index] * growth)
                + Tolerance::absolute(magnitudes[index] * (growth - 1.0))
        });
    }

    /// Exactly: f16 holds every operand, and f32 every partial sum.
    fn check_integers(&self, gpu: &Gpu, path: Option<Path>, wgsl: &str) {
        let largest = [SMALL, self.largest_integer_in_b()];
        let [a, b] = self.draw(gpu, largest.map(|largest| Data::Integers { largest }));
        let out = self.run(gpu, &self.tiling(gpu, path), wgsl, [&a, &b]);
        out.assert_eq(reference::product(self, [&a, &b], |value| value));
    }

    /// On terms that f16 holds, whose partial sums overflow it, and whose total is small.
    pub fn check_f32_sum(&self, gpu: &Gpu, path: Option<Path>, wgsl: &str) {
        let [a, b] = self.operands().map(|operand| operand.values());
        let a = vec![f16::nearest(16.0); a];
        let mut b = [2250.0, 2250.0, -2250.0, -2250.0]
            .map(f16::nearest)
            .repeat(b / 4);
        // The other terms cancel, and a total of zero would pass a kernel that adds up nothing.
        b[self.k - 1] = f16::nearest(-2248.0);
        let inputs = [&a, &b].map(|values| bytemuck::cast_slice(values));
        let out = self.run(gpu, &self.tiling(gpu, path), wgsl, inputs);
        out.assert_eq(vec![32_f32; out.len()]);
    }

    /// A and B, as dense tensors.
    fn draw(&self, gpu: &Gpu, data: [Data; 2]) -> [Vec<u8>; 2] {
        let operands = self.operands();
        let ranges = [OFF_CENTRE, self.src1];
        [0, 1].map(|i| {
            data::draw(
                &mut gpu.rng(),
                operands[i].format,
                data[i],
                ranges[i],
                operands[i].values(),
            )
        })
    }

    fn run(&self, gpu: &Gpu, tiling: &Tiling, wgsl: &str, dense: [&[u8]; 2]) -> Output<f32> {
        let ([a, b], result) = (self.operands(), self.output());
        let placed = [(a, dense[0]), (b, dense[1])];
        let inputs = Vec::from_iter(
            placed
                .chunks(if self.src_overlap { 2 } else { 1 })
                .map(|together| upload(gpu, together)),
        );
        let (a, b) = (&inputs[0], &inputs[inputs.len() - 1]);
        let out = gpu
            .output(result.stored)
            .shape(result.row_major())
            .label("out");

        let plan = Plan::new(self, tiling);
        let kernel = gpu.kernel(&source::specialize(wgsl, self, tiling));
        let mut kernel = kernel
            .bind_at(0, 0, a)
            .bind_at(0, 1, b)
            .uniform_at(0, 2, &plan.args);
        let [packed, sums] =
            [plan.pack, plan.gather].map(|pass| pass.map(|pass| gpu.scratch::<f32>(pass.words)));
        kernel = kernel
            .bind_at(0, 3, sums.as_ref().unwrap_or(&out))
            .bind_at(0, 4, &out);
        if let Some(packed) = &packed {
            kernel = kernel.bind_at(0, 5, packed).bind_at(0, 6, packed);
        }
        gpu.timed(self.work(), || {
            for (entry_point, workgroups) in plan.dispatches() {
                kernel
                    .clone()
                    .entry_point(entry_point)
                    .dispatch(tensor::grid(workgroups));
            }
        });
        out
    }

    fn work(&self) -> Work {
        let outputs = self.output().stored as u64;
        let inputs: u64 = self
            .operands()
            .iter()
            .map(|operand| operand.bytes() as u64)
            .sum();
        Work::flops(2 * outputs * self.terms() as u64).and_bytes(inputs + 4 * outputs)
    }
}

/// One buffer with these operands in their places. What they leave out is NaN in every format.
fn upload(gpu: &Gpu, operands: &[(Operand, &[u8])]) -> Input<u32> {
    let mut words = vec![u32::MAX; operands[0].0.words()];
    for (operand, dense) in operands {
        operand.place(dense, bytemuck::cast_slice_mut(&mut words));
    }
    gpu.input(&words)
}
