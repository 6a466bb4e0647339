//! `RMS_NORM`: each row divided by its root mean square.

use gputest_runtime::prelude::*;

use super::operand::View;
use super::slack::{Slack, ULP};
use super::{access, catalog, reduce};
use crate::tensor::{ElementType, Shape, TensorElement, with_element};

/// Rows take these scales in turn. `eps` matters in the second; squares overflow f16 in the last.
const ROW_SCALES: [f64; 3] = [1.0, 1e-3, 30.0];

/// The parameters of `RMS_NORM`.
#[derive(Clone, Copy, Debug, Params)]
pub struct RmsNorm {
    /// Of the input and the result.
    pub r#type: ElementType,
    /// The shape of the stored tensor.
    pub ne: Shape,
    /// Whether the input is a view of it, with every size halved.
    pub v: bool,
    /// Is added to the mean square.
    pub eps: f32,
    /// Whether the result replaces the input.
    #[param(default = false)]
    pub inplace: bool,
}

#[gputest(name("RMS_NORM"), cases(cases()), requires_with(RmsNorm::requirements))]
fn rms_norm(gpu: &Gpu, norm: &RmsNorm) {
    norm.check(gpu, &norm.wgsl());
}

fn cases() -> Vec<Case<RmsNorm>> {
    let rows = |width| RmsNorm::plain([width, 3, 2, 1]);
    let odd = RmsNorm::plain([601, 7, 5, 4]);
    let mut extended = Vec::from(reduce::EDGES.map(rows));
    extended.extend([0.0, 1e-5, 10.0].map(|eps| RmsNorm { eps, ..rows(100) }));
    extended.extend([
        RmsNorm { v: true, ..odd },
        RmsNorm {
            inplace: true,
            ..odd
        },
    ]);
    let mut tiers = [
        vec![
            rows(100),
            RmsNorm {
                v: true,
                inplace: true,
                ..odd
            },
        ],
        extended,
        vec![
            rows(4096),
            rows(100_003),
            RmsNorm {
                v: true,
                ..RmsNorm::plain([2; 4])
            },
        ],
        [[4096, 1, 1, 1], [4096, 4096, 1, 1], [128, 32, 4096, 1]]
            .map(RmsNorm::plain)
            .into(),
    ]
    .map(|tier| catalog::in_both_types(tier, |case, r#type| RmsNorm { r#type, ..case }));
    // With odd widths, rows and gaps share words.
    let in_bf16 = [
        rows(33),
        rows(4097),
        RmsNorm {
            v: true,
            inplace: true,
            ..odd
        },
    ];
    tiers[1].extend(in_bf16.map(|case| RmsNorm {
        r#type: ElementType::Bf16,
        ..case
    }));
    tiers[2].extend(reduce::MANY_ROWS.map(RmsNorm::plain));
    catalog::tiers(tiers)
}

impl RmsNorm {
    /// The kernel.
    pub fn wgsl(&self) -> String {
        let kernel = concat!(
            include_str!("rms_norm.wgsl"),
            include_str!("operand.wgsl"),
            include_str!("reduce.wgsl")
        );
        access::join(kernel, self.r#type, &[("x", self.r#type)])
    }

    /// Dense, in f32, with the usual `eps`.
    pub const fn plain(ne: Shape) -> Self {
        Self {
            r#type: ElementType::F32,
            ne,
            v: false,
            eps: 1e-6,
            inplace: false,
        }
    }

    fn view(&self) -> View {
        let shape = if self.v {
            self.ne.map(|size| size / 2)
        } else {
            self.ne
        };
        View::new(shape, self.ne, 0, self.inplace)
    }

    fn requirements(&self) -> Requirements {
        assert!(
            (0.0..=1e4).contains(&self.eps),
            "eps must be from 0 to 10000"
        );
        assert!(
            !(self.v && self.ne.contains(&1)),
            "v=1 halves every size, so none can be 1"
        );
        let view = self.view();
        reduce::assert_fits(view.layout.shape[0]);
        view.requirements(self.r#type, &[])
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        with_element!(self.r#type, T => self.check_as::<T>(gpu, wgsl));
    }

    fn check_as<T: TensorElement>(&self, gpu: &Gpu, wgsl: &str) {
        let (view, mut rng) = (self.view(), gpu.rng());
        let operand = view.upload::<T>(gpu, |number, row| {
            let (scale, width) = (ROW_SCALES[number % ROW_SCALES.len()], row.len());
            row.fill_with(|| scale * rng.uniform(-10.0..10.0));
            if width > reduce::LONG_ROW {
                row[width - 1] = scale * (width as f64).sqrt();
            }
        });
        let kernel = operand.kernel(gpu, wgsl).uniform(&self.eps);
        reduce::dispatch(gpu, kernel, view.layout.shape, operand.bytes());
        operand.judge(|_, row, slacks| reference(self.eps.into(), row, slacks));
    }
}

fn reference(eps: f64, row: &mut [f64], slacks: &mut [Option<Slack>]) {
    let mean_square = row.iter().map(|x| x * x).sum::<f64>() / row.len() as f64;
    let root = (mean_square + eps).sqrt();
    // The root halves the error of the squares, their sum, the quotient and the addition of eps.
    // Then `inverseSqrt` has 2 ULP, and the product one.
    let error = (reduce::sum_error(row.len()) + 4.5 * ULP) / 2.0 + 3.0 * ULP;
    for (value, slack) in std::iter::zip(row, slacks) {
        *value /= root;
        *slack = Slack::of(value.abs() * error);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eps_goes_under_the_root() {
        let mut row = [1.0, -7.0];
        reference(39.0, &mut row, &mut [None; 2]);
        assert_eq!(row, [0.125, -0.875]);
    }

    #[test]
    fn impossible_values_are_refused() {
        let fine = RmsNorm::plain([8, 2, 2, 1]);
        catalog::assert_refused(
            RmsNorm::requirements,
            &[
                (RmsNorm { eps: -1.0, ..fine }, "eps must"),
                (
                    RmsNorm {
                        eps: f32::NAN,
                        ..fine
                    },
                    "eps must",
                ),
                (RmsNorm { v: true, ..fine }, "halves"),
                (RmsNorm::plain([8, 0, 1, 1]), "empty"),
                (RmsNorm::plain([1 << 23, 1, 1, 1]), "too long"),
            ],
        );
    }
}
