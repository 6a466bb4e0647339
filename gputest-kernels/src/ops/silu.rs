//! `SILU`: each element times its logistic sigmoid.

use gputest_runtime::prelude::*;

use super::access;
use super::catalog::Catalog;
use super::launch::{self, BLOCK};
use super::view::View;
use crate::bound::{Arithmetic, Estimate};
use crate::param::FloatType;
use crate::tensor::{FULL_AXIS, Layout, Shape, repeated};

/// The parameters of `SILU`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Silu {
    /// The type of the input and the result.
    pub r#type: FloatType,
    /// Their shape.
    pub ne_a: Shape,
    /// Whether the input is a view into a larger tensor.
    pub v: bool,
}

#[gputest(name("SILU"), cases(cases()), requires_with(Silu::requirements))]
fn silu(gpu: &Gpu, silu: &Silu) {
    silu.check(gpu, &silu.wgsl());
}

fn cases() -> Vec<Case<Silu>> {
    let row = |len| Silu::plain([len, 1, 1, 1]);
    let view = |ne_a| Silu {
        v: true,
        ..Silu::plain(ne_a)
    };
    let catalog = Catalog {
        smoke: vec![row(4097), view([7, 5, 3, 2])],
        extended: vec![
            row(1),
            row(BLOCK - 1),
            row(BLOCK),
            row(BLOCK + 1),
            view([1, 9, 1, 4]),
        ],
        regression: vec![view([130, 1, 3, 1]), Silu::plain([1, 1, 300, 300])],
        perf: vec![
            Silu::plain([14_336, 512, 1, 1]),
            Silu::plain([14_336, 2048, 1, 1]),
        ],
    };
    let mut catalog = catalog.in_both_types(|case, r#type| Silu { r#type, ..case });
    catalog
        .extended
        .extend([row(4097), view([7, 5, 3, 2])].map(|case| Silu {
            r#type: FloatType::Bf16,
            ..case
        }));
    // Two workgroups more than an axis of a dispatch holds, so that the second row overshoots.
    catalog
        .regression
        .push(Silu::plain([BLOCK, FULL_AXIS + 2, 1, 1]));
    catalog.into_cases()
}

impl Silu {
    /// The kernel's source.
    pub fn wgsl(&self) -> String {
        let kernel = concat!(include_str!("silu.wgsl"), include_str!("view.wgsl"));
        access::join(kernel, self.r#type, &[("x", self.r#type)])
    }

    /// A dense case in f32.
    pub const fn plain(ne_a: Shape) -> Self {
        Self {
            r#type: FloatType::F32,
            ne_a,
            v: false,
        }
    }

    fn view(&self) -> View {
        let larger = if self.v { [3, 2, 5, 4] } else { [1; 4] };
        let parent = Layout::dense(self.r#type, repeated(self.ne_a, larger));
        View::new(parent.corner(self.ne_a), false)
    }

    fn requirements(&self) -> Requirements {
        self.view().requirements(&[])
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        let view = self.view();
        let mut rng = gpu.rng();
        // Cubes, so that many lie where the curve bends, and some past the range of `exp`.
        let uploaded = view.upload(gpu, |_, row| {
            row.fill_with(|| 150.0 * rng.uniform(-1.0..1.0).powi(3));
        });
        let kernel = uploaded.kernel(gpu, wgsl);
        let workgroups = view.layout.len().div_ceil(BLOCK);
        launch::dispatch(gpu, &kernel, workgroups, view.bytes());
        uploaded.judge(access::arithmetic(self.r#type), |_, mut row| {
            row.map(reference)
        });
    }
}

#[inline(always)]
fn reference(x: f64) -> Estimate {
    let one = Arithmetic::F32.exact(1.0);
    // For a negative x, the kernel multiplies both sides of this fraction by exp(x). The one
    // exponential then stands above and below, and its error has the same effect as here.
    let sigmoid = one / (one + Arithmetic::F32.exact(-x).exp());
    sigmoid.weight(1).times(x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reference_has_known_values() {
        let ln_3 = 3_f64.ln();
        for (x, y) in [
            (0.0, 0.0),
            (ln_3, 0.75 * ln_3),
            (-ln_3, -0.25 * ln_3),
            (150.0, 150.0),
        ] {
            assert!((reference(x).value - y).abs() < 1e-15, "{x}");
        }
    }
}
