//! `RMS_NORM`: each row divided by its root mean square.

use gputest_runtime::prelude::*;

use super::catalog::Catalog;
use super::expected::ExpectedRow;
use super::view::View;
use super::{access, reduce};
use crate::bound::{Arithmetic, Terms};
use crate::param::FloatType;
use crate::tensor::{Layout, Shape};

/// Rows take these scales in turn. `eps` matters in the second; squares overflow f16 in the last.
const ROW_SCALES: [f64; 3] = [1.0, 1e-3, 30.0];

/// The parameters of `RMS_NORM`.
#[derive(Clone, Copy, Debug, Params)]
pub struct RmsNorm {
    /// The type of the input and the result.
    pub r#type: FloatType,
    /// The shape of the stored tensor.
    pub ne: Shape,
    /// Whether the input is a view of it, with every size halved.
    pub v: bool,
    /// What is added to the mean square.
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
    let view_in_place = RmsNorm {
        v: true,
        inplace: true,
        ..odd
    };
    let single_element = RmsNorm {
        v: true,
        ..RmsNorm::plain([2; 4])
    };
    let model_shapes = [[4096, 1, 1, 1], [4096, 4096, 1, 1], [128, 32, 4096, 1]];
    let catalog = Catalog {
        smoke: vec![rows(100), view_in_place],
        extended,
        regression: vec![rows(4096), rows(100_003), single_element],
        perf: model_shapes.map(RmsNorm::plain).into(),
    };
    let mut catalog = catalog.in_both_types(|case, r#type| RmsNorm { r#type, ..case });
    // With odd widths, rows and gaps share words.
    let in_bf16 = [rows(33), rows(4097), view_in_place];
    catalog.extended.extend(in_bf16.map(|case| RmsNorm {
        r#type: FloatType::Bf16,
        ..case
    }));
    catalog
        .regression
        .extend(reduce::MANY_ROWS.map(RmsNorm::plain));
    catalog.into_cases()
}

impl RmsNorm {
    /// The kernel's source.
    pub fn wgsl(&self) -> String {
        let kernel = concat!(
            include_str!("rms_norm.wgsl"),
            include_str!("view.wgsl"),
            include_str!("reduce.wgsl")
        );
        access::join(kernel, self.r#type, &[("x", self.r#type)])
    }

    /// A dense case in f32, with the usual `eps`.
    pub const fn plain(ne: Shape) -> Self {
        Self {
            r#type: FloatType::F32,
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
        let parent = Layout::dense(self.r#type, self.ne);
        View::new(parent.corner(shape), self.inplace)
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
        view.requirements(&[])
    }

    /// Runs `wgsl` in the kernel's place, and judges its result.
    pub fn check(&self, gpu: &Gpu, wgsl: &str) {
        let view = self.view();
        let width = view.layout.shape[0];
        let mut rng = gpu.rng();
        let uploaded = view.upload(gpu, |number, row| {
            let scale = ROW_SCALES[number % ROW_SCALES.len()];
            row.fill_with(|| scale * rng.uniform(-10.0..10.0));
            if width > reduce::LONG_ROW {
                // Its square is a share of the sum that cannot be missed, however long the row.
                row[width - 1] = scale * (width as f64).sqrt();
            }
        });
        let kernel = uploaded.kernel(gpu, wgsl).uniform(&self.eps);
        reduce::dispatch(gpu, kernel, view.layout.shape, view.bytes());

        let arithmetic = reduce::arithmetic(self.r#type, width);
        uploaded.judge(arithmetic, |_, row| {
            reference(arithmetic, self.eps.into(), row)
        });
    }
}

fn reference(arithmetic: Arithmetic, eps: f64, mut row: ExpectedRow<'_>) {
    let mut squares = Terms::default();
    for &x in row.values.iter() {
        squares.push(arithmetic.exact(x * x));
    }
    let width = arithmetic.exact(row.values.len() as f64);
    let mean_square = arithmetic.sum_of_products(squares) / width;
    let factor = (mean_square + arithmetic.exact(eps))
        .inverse_sqrt()
        .weight(1);
    row.map(|x| factor.times(x));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::expected::apply_to_row;

    #[test]
    fn eps_goes_under_the_root() {
        let mut row = [1.0, -7.0];
        apply_to_row(&mut row, |row| reference(Arithmetic::F32, 39.0, row));
        assert_eq!(row, [0.125, -0.875]);
    }

    #[test]
    fn impossible_values_are_refused() {
        let fine = RmsNorm::plain([8, 2, 2, 1]);
        crate::ops::catalog::assert_refused(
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
