//! The matrix kernels, as one implementation of `MUL_MAT` and `MUL_MAT_ID`.

use gputest_runtime::prelude::*;

use super::plan::ProductDispatches;
use super::product::Product;
use super::tiling::{Path, Tiling};
use super::{device, source};
use crate::conformance::{Arithmetic, BindTensor, Op, ScalarType};
use crate::tensor;

/// The keys of the product for [`ProductCheck::check_f32_sum`].
pub const OVERFLOWS_F16: &str =
    "type_a=f16,type_b=f16,m=3,n=1,k=4096,bs=[1,1],nr=[1,1],per=[0,1,2,3]";

/// A case of a product, and the path on which it is checked.
///
/// Each check takes the kernel's WGSL, so that the `planted` suite can give it a broken one.
#[derive(Clone, Copy, Debug)]
pub struct ProductCheck<O> {
    op: O,
    product: Product,
    path: Option<Path>,
}

impl<O: Op> ProductCheck<O> {
    /// Without a `path`, the product takes the best that the device offers. Panics at keys that make
    /// no sense.
    pub fn new(op: &O, path: Option<Path>) -> Self {
        Self {
            op: *op,
            product: Product::of(&op.call()),
            path,
        }
    }

    /// What it needs of a device.
    pub fn requirements(&self) -> Requirements {
        device::requirements(&self.product, self.path)
    }

    /// The kernel that it runs on this device.
    pub fn wgsl(&self, gpu: &Gpu) -> String {
        source::files(&self.product, &self.tiling(gpu))
    }

    /// Runs `wgsl` in the kernel's place, and judges its results.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        let path = self.tiling(gpu).path;
        gpu.note(format!("path: {path:?}").to_lowercase());
        let arithmetic = match path {
            Path::Vector | Path::Tiled => Arithmetic::F32,
            Path::Cooperative => Arithmetic::F32.rounding_factors_to(ScalarType::F16),
        };
        self.op.check(gpu, arithmetic, |call| {
            let mut kernel = self
                .kernel(gpu, wgsl)
                .bind_tensor_at(0, 0, call.input("a"))
                .bind_tensor_at(0, 1, call.input("b"));
            if let Some(ids) = call.optional_input("ids") {
                let [slot, token, ..] = ids.block_strides();
                kernel = kernel.bind_tensor_at(0, 7, ids).uniform_at(
                    0,
                    8,
                    &[slot, token, ids.block_offset()],
                );
            }
            let bind_output =
                |kernel: Kernel, binding| kernel.bind_tensor_at(0, binding, &call.output);
            self.dispatch(gpu, kernel, &bind_output, call.work);
        });
    }

    /// Requires the exact sum of terms that f16 holds, whose partial sums overflow it, and whose
    /// total is small.
    pub fn check_f32_sum(&self, gpu: &Gpu, wgsl: &str) {
        let Product { m, k, .. } = self.product;
        // Each term is 36,000 in magnitude, so two of one sign are past f16's 65,504.
        let a = vec![f16::nearest(16.0); m * k];
        let pattern = [2250.0, 2250.0, -2250.0, -2250.0].map(f16::nearest);
        let mut b = pattern.repeat(k / 4);
        // The other terms cancel, and a total of zero would pass a kernel that adds up nothing.
        b[k - 1] = f16::nearest(-2248.0);
        let out = gpu.output::<f32>(m);
        let kernel = self
            .kernel(gpu, wgsl)
            .bind_at(0, 0, &gpu.input(&a))
            .bind_at(0, 1, &gpu.input(&b));
        self.dispatch(
            gpu,
            kernel,
            &|kernel, binding| kernel.bind_at(0, binding, &out),
            self.op.call().work,
        );
        out.assert_eq(vec![32_f32; m]);
    }

    fn tiling(&self, gpu: &Gpu) -> Tiling {
        device::tiling(gpu, &self.product, self.path)
    }

    fn kernel(&self, gpu: &Gpu, wgsl: &str) -> Kernel {
        gpu.kernel(&source::specialize(wgsl, &self.product, &self.tiling(gpu)))
    }

    /// Runs a `kernel` that has its inputs. `bind_output` gives it the output at a binding.
    fn dispatch(
        &self,
        gpu: &Gpu,
        kernel: Kernel,
        bind_output: &dyn Fn(Kernel, u32) -> Kernel,
        work: Work,
    ) {
        let dispatches = ProductDispatches::new(&self.product, &self.tiling(gpu));
        let mut kernel = bind_output(kernel, 4).uniform_at(0, 2, &dispatches.args);
        kernel = match dispatches.gather {
            Some(pass) => kernel.bind_at(0, 3, &gpu.scratch::<f32>(pass.words)),
            // If nothing gathers the sums, they are the output.
            None => bind_output(kernel, 3),
        };
        if let Some(pass) = dispatches.pack {
            // `pack` writes it through one binding, and `multiply` reads it through the other.
            let packed = gpu.scratch::<f32>(pass.words);
            kernel = kernel.bind_at(0, 5, &packed).bind_at(0, 6, &packed);
        }
        let entry_points = dispatches.entry_points();
        gpu.timed(work, || {
            for &(entry_point, workgroups) in &entry_points {
                let pass = kernel.clone().entry_point(entry_point);
                pass.dispatch(tensor::grid(workgroups));
            }
        });
    }
}
