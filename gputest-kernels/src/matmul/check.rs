//! Running a product on the device, and judging it.

use std::convert::identity;

use gputest_runtime::prelude::*;

use super::data::{self, Fill, OFF_CENTRE, SMALL_INTEGER};
use super::plan::ProductDispatches;
use super::product::MulMat;
use super::tiling::{Path, Tiling};
use super::{device, reference, source};
use crate::bound::{Arithmetic, format};
use crate::tensor::{self, ElementType, Tensor};

/// The product for [`MulMatCheck::check_f32_sum`].
pub const OVERFLOWS_F16: MulMat = MulMat {
    type_a: ElementType::F16,
    type_b: ElementType::F16,
    ..MulMat::plain(3, 1, 4096)
};

/// A product, and the path on which it is checked.
///
/// Each check takes the kernel's WGSL, so that the `planted` suite can give it a broken one.
#[derive(Clone, Copy, Debug)]
pub struct MulMatCheck {
    product: MulMat,
    /// Without one, the product takes the best path that the device offers.
    path: Option<Path>,
}

impl MulMatCheck {
    /// Checks the product on the best path that the device offers.
    pub fn on_best_path(product: MulMat) -> Self {
        Self {
            product,
            path: None,
        }
    }

    /// Checks the product on this path.
    pub fn on_path(product: MulMat, path: Path) -> Self {
        Self {
            product,
            path: Some(path),
        }
    }

    /// What it needs of a device. Panics at parameters that make no sense.
    pub fn requirements(&self) -> Requirements {
        device::requirements(&self.product, self.path)
    }

    /// The kernel that it runs on this device.
    pub fn wgsl(&self, gpu: &Gpu) -> String {
        source::files(&self.product, &self.tiling(gpu))
    }

    /// Runs `wgsl` on reals, which show lost precision, and on integers, which show a lost term.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        let path = self.tiling(gpu).path;
        gpu.note(format!("path: {path:?}").to_lowercase());
        self.check_reals(gpu, wgsl);
        self.check_integers(gpu, wgsl);
    }

    /// Requires results within the bound of a sum in f32, whose terms' factors may have been
    /// rounded to f16.
    pub fn check_reals(&self, gpu: &Gpu, wgsl: &str) {
        let product = &self.product;
        let [a, b] = self.draw(gpu, Fill::Reals, Fill::Reals);
        let out = self.run(gpu, wgsl, &a, &b);

        let factors = [product.type_a, product.type_b].map(ElementType::decoded_scalar);
        let arithmetic = arithmetic(self.tiling(gpu).path);
        let tolerance = arithmetic.dot_product(product.terms(), factors);
        // Terms may cancel, so the error of a sum grows with their magnitudes and not with its own.
        let magnitudes = reference::multiply(product, &a, &b, f64::abs);
        let expected = reference::multiply(product, &a, &b, identity);
        out.assert_close_each(expected, |index| tolerance(magnitudes[index]));
    }

    /// Requires exact results, on integers for which f16 holds every operand, and f32 every partial
    /// sum.
    fn check_integers(&self, gpu: &Gpu, wgsl: &str) {
        let a_fill = Fill::Integers {
            largest: SMALL_INTEGER,
        };
        let b_fill = Fill::Integers {
            largest: self.product.largest_integer_in_b(),
        };
        let [a, b] = self.draw(gpu, a_fill, b_fill);
        let out = self.run(gpu, wgsl, &a, &b);
        out.assert_eq(reference::multiply(&self.product, &a, &b, identity));
    }

    /// Requires the exact sum of terms that f16 holds, whose partial sums overflow it, and whose
    /// total is small.
    pub fn check_f32_sum(&self, gpu: &Gpu, wgsl: &str) {
        let [a_layout, b_layout] = self.product.operands();
        // Each term is 36,000 in magnitude, so two of one sign are past f16's 65,504.
        let a = vec![f16::nearest(16.0); a_layout.len()];
        let pattern = [2250.0, 2250.0, -2250.0, -2250.0].map(f16::nearest);
        let mut b = pattern.repeat(b_layout.len() / 4);
        // The other terms cancel, and a total of zero would pass a kernel that adds up nothing.
        b[self.product.k - 1] = f16::nearest(-2248.0);
        let a = Tensor::from_slice(a_layout.shape, &a);
        let b = Tensor::from_slice(b_layout.shape, &b);
        let out = self.run(gpu, wgsl, &a, &b);
        out.assert_eq(vec![32_f32; out.len()]);
    }

    fn tiling(&self, gpu: &Gpu) -> Tiling {
        device::tiling(gpu, &self.product, self.path)
    }

    /// Draws A and B, as dense tensors.
    fn draw(&self, gpu: &Gpu, a_fill: Fill, b_fill: Fill) -> [Tensor; 2] {
        let [a_layout, b_layout] = self.product.operands();
        let b_range = self.product.src1;
        let a = data::draw(&mut gpu.rng(), a_layout.without_gaps(), a_fill, OFF_CENTRE);
        let b = data::draw(&mut gpu.rng(), b_layout.without_gaps(), b_fill, b_range);
        [a, b]
    }

    /// Puts A and B in their places, and gives their two buffers, or the one that they share.
    fn upload(&self, gpu: &Gpu, a: &Tensor, b: &Tensor) -> Vec<Input<u32>> {
        let [a_layout, b_layout] = self.product.operands();
        let mut inputs = Vec::new();
        let mut placed = Tensor::new(a_layout);
        placed.copy_from(a);
        if self.product.src_overlap {
            placed = placed.view(b_layout);
        } else {
            inputs.push(gpu.input(placed.words()));
            placed = Tensor::new(b_layout);
        }
        placed.copy_from(b);
        inputs.push(gpu.input(placed.words()));
        inputs
    }

    /// Multiplies two dense tensors on the device.
    fn run(&self, gpu: &Gpu, wgsl: &str, a: &Tensor, b: &Tensor) -> Output<f32> {
        let tiling = self.tiling(gpu);
        let inputs = self.upload(gpu, a, b);
        // These are the same buffer if the inputs overlap.
        let a_buffer = &inputs[0];
        let b_buffer = &inputs[inputs.len() - 1];
        let result = self.product.output();
        let out = gpu
            .output(result.len())
            .shape(result.row_major())
            .label("out");

        let dispatches = ProductDispatches::new(&self.product, &tiling);
        let kernel = gpu.kernel(&source::specialize(wgsl, &self.product, &tiling));
        let mut kernel = kernel
            .bind_at(0, 0, a_buffer)
            .bind_at(0, 1, b_buffer)
            .uniform_at(0, 2, &dispatches.args);
        let packed = dispatches.pack.map(|pass| gpu.scratch::<f32>(pass.words));
        let sums = dispatches.gather.map(|pass| gpu.scratch::<f32>(pass.words));
        // If nothing gathers the sums, they are the output.
        let sums_buffer = sums.as_ref().unwrap_or(&out);
        kernel = kernel.bind_at(0, 3, sums_buffer).bind_at(0, 4, &out);
        if let Some(packed) = &packed {
            // `pack` writes it through one binding, and `multiply` reads it through the other.
            kernel = kernel.bind_at(0, 5, packed).bind_at(0, 6, packed);
        }

        let entry_points = dispatches.entry_points();
        gpu.timed(self.work(), || {
            for &(entry_point, workgroups) in &entry_points {
                let pass = kernel.clone().entry_point(entry_point);
                pass.dispatch(tensor::grid(workgroups));
            }
        });
        out
    }

    fn work(&self) -> Work {
        let [a, b] = self.product.operands();
        let outputs = self.product.output().len() as u64;
        // Each term is a multiplication and an addition.
        let flops = 2 * outputs * self.product.terms() as u64;
        let bytes = a.bytes() as u64 + b.bytes() as u64 + 4 * outputs;
        Work::flops(flops).and_bytes(bytes)
    }
}

/// How the kernels of a path compute.
fn arithmetic(path: Path) -> Arithmetic {
    match path {
        Path::Vector | Path::Tiled => Arithmetic::F32,
        Path::Cooperative => Arithmetic {
            narrows_factors_to: Some(&format::F16),
            ..Arithmetic::F32
        },
    }
}
