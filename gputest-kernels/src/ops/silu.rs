//! `SILU`: each element times its logistic sigmoid.

use gputest_runtime::prelude::*;

use super::launch::{self, BLOCK};
use super::operand::View;
use super::slack::{Slack, ULP};
use super::{access, catalog};
use crate::tensor::{ElementType, FULL_AXIS, Shape, TensorElement, repeated, with_element};

/// The parameters of `SILU`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Silu {
    /// Of the input and the result.
    pub r#type: ElementType,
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
    let mut tiers = [
        vec![row(4097), view([7, 5, 3, 2])],
        vec![
            row(1),
            row(BLOCK - 1),
            row(BLOCK),
            row(BLOCK + 1),
            view([1, 9, 1, 4]),
        ],
        vec![view([130, 1, 3, 1]), Silu::plain([1, 1, 300, 300])],
        vec![
            Silu::plain([14_336, 512, 1, 1]),
            Silu::plain([14_336, 2048, 1, 1]),
        ],
    ]
    .map(|tier| catalog::in_both_types(tier, |case, r#type| Silu { r#type, ..case }));
    tiers[1].extend([row(4097), view([7, 5, 3, 2])].map(|case| Silu {
        r#type: ElementType::Bf16,
        ..case
    }));
    // Two workgroups more than an axis of a dispatch holds, so that the second row overshoots.
    tiers[2].push(Silu::plain([BLOCK, FULL_AXIS + 2, 1, 1]));
    catalog::tiers(tiers)
}

impl Silu {
    /// The kernel.
    pub fn wgsl(&self) -> String {
        let kernel = concat!(include_str!("silu.wgsl"), include_str!("operand.wgsl"));
        access::join(kernel, self.r#type, &[("x", self.r#type)])
    }

    /// Dense, in f32.
    pub const fn plain(ne_a: Shape) -> Self {
        Self {
            r#type: ElementType::F32,
            ne_a,
            v: false,
        }
    }

    fn view(&self) -> View {
        let larger = if self.v { [3, 2, 5, 4] } else { [1; 4] };
        View::new(self.ne_a, repeated(self.ne_a, larger), 0, false)
    }

    fn requirements(&self) -> Requirements {
        self.view().requirements(self.r#type, &[])
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        with_element!(self.r#type, T => self.check_as::<T>(gpu, wgsl));
    }

    fn check_as<T: TensorElement>(&self, gpu: &Gpu, wgsl: &str) {
        let (view, mut rng) = (self.view(), gpu.rng());
        // Cubes, so that many lie where the curve bends, and some past the range of `exp`.
        let operand = view.upload::<T>(gpu, |_, row| {
            row.fill_with(|| 150.0 * rng.uniform(-1.0..1.0).powi(3));
        });
        let workgroups = view.dense().stored.div_ceil(BLOCK);
        launch::dispatch(gpu, &operand.kernel(gpu, wgsl), workgroups, operand.bytes());
        operand.judge(|_, row, slacks| {
            for (value, slack) in std::iter::zip(row, slacks) {
                (*value, *slack) = reference(*value);
            }
        });
    }
}

fn reference(x: f64) -> (f64, Option<Slack>) {
    let sigmoid = 1.0 / (1.0 + (-x).exp());
    // `exp` has 3 + 2|x| ULP, of which the share 1 - sigmoid reaches the result. Then a sum, a
    // product and a quotient. A flushed exponential is still multiplied by x.
    let ulps = (3.0 + 2.0 * x.abs()) * (1.0 - sigmoid) + 4.5;
    (
        x * sigmoid,
        Slack::of(x.abs() * (sigmoid * ulps * ULP + f64::from(f32::MIN_POSITIVE))),
    )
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
            assert!((reference(x).0 - y).abs() < 1e-15, "{x}");
        }
    }
}
