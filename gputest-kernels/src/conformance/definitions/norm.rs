//! `NORM`, `RMS_NORM` and `L2_NORM`: each row divided by a measure of its size.

use gputest_runtime::prelude::*;

use super::row_edges::{self, MANY_ROWS, WIDTHS};
use crate::bound::format::Format;
use crate::bound::{Arithmetic, Estimate, Terms};
use crate::conformance::call::Call;
use crate::conformance::catalog::Catalog;
use crate::conformance::definition::{Definition, Keys, WithHarder, row_by_row};
use crate::conformance::expected::Expected;
use crate::conformance::inputs::Inputs;
use crate::conformance::operation::Operation;
use crate::conformance::rounds::Turns;
use crate::param::FloatType;
use crate::tensor::{HostTensor, Layout, Shape};

/// Rows take these scales in turn. `eps` matters in the second; squares overflow f16 in the last.
const ROW_SCALES: [f64; 3] = [1.0, 1e-3, 30.0];

/// In a shorter row, every square is a large share of the sum, so one round is enough.
const SHORT_ROW: usize = 16;

/// In a longer row, one square can be smaller than the error allowed in a sum of reals.
const LONG_ROW: usize = 4096;

/// Which of the three ops it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NormKind {
    Standard,
    Rms,
    L2,
}

/// The keys of these ops.
#[derive(Clone, Copy, Debug, Params)]
pub struct NormKeys {
    r#type: FloatType,
    /// The shape of the stored tensor.
    ne: Shape,
    /// Whether the input is a view of it, with every size halved.
    v: bool,
    eps: f32,
    #[param(default = false)]
    inplace: bool,
    /// Whether the tensor stores its second axis innermost.
    #[param(default = false)]
    noncontig_rows: bool,
    /// What is added to every element, in multiples of the spread of its row.
    #[param(default = 0.0)]
    mean: f32,
}

impl Keys for NormKeys {
    type Kind = NormKind;

    fn catalog(kind: NormKind) -> Catalog<WithHarder<Self>> {
        let catalog = Catalog::new()
            .smoke(&[
                "type={f32,f16},ne=[100,3,2,1],v=0,eps=1e-6",
                "type={f32,f16},ne=[601,7,5,4],v=1,eps=1e-6,inplace=1",
            ])
            .extended(&[
                &format!("type={{f32,f16}},ne=[{WIDTHS},3,2,1],v=0,eps=1e-6"),
                "type={f32,f16},ne=[100,3,2,1],v=0,eps={0.0,1e-5,10.0}",
                "type={f32,f16},ne=[601,7,5,4],v=1,eps=1e-6",
                "type={f32,f16},ne=[601,7,5,4],v=0,eps=1e-6,inplace=1",
                // With odd widths, rows and gaps share words.
                "type=bf16,ne=[{33,4097},3,2,1],v=0,eps=1e-6",
                "type=bf16,ne=[601,7,5,4],v=1,eps=1e-6,inplace=1",
                "type=f32,ne=[100,3,2,2],v=0,eps=1e-6,{noncontig_rows,odd,special}=1",
                "type=f32,ne=[100,3,2,2],v=0,eps=1e-6,inplace=1,odd=1",
            ])
            .regression(&[
                "type={f32,f16},ne=[{4096,100003},3,2,1],v=0,eps=1e-6",
                "type={f32,f16},ne=[2,2,2,2],v=1,eps=1e-6",
                &format!("type=f32,ne={MANY_ROWS},v=0,eps=1e-6"),
            ])
            .perf(&[
                "type={f32,f16},ne=[4096,{1,4096},1,1],v=0,eps=1e-6",
                "type={f32,f16},ne=[128,32,4096,1],v=0,eps=1e-6",
            ]);
        if kind != NormKind::Standard {
            return catalog;
        }
        // A variance that is worked out as `mean(x²) - mean(x)²` cancels here.
        catalog.extended(&["type=f32,ne=[64,3,2,1],v=0,eps=1e-6,mean=3000.0"])
    }

    fn call(&self, kind: NormKind) -> Call<Layout> {
        let eps = self.eps;
        assert!((0.0..=1e4).contains(&eps), "eps must be from 0 to 10000");
        assert!(
            !(self.v && self.ne.contains(&1)),
            "v=1 halves every size, so none can be 1"
        );
        assert!(
            self.mean == 0.0 || (self.mean.abs() <= 1e4 && self.r#type == FloatType::F32),
            "mean needs type=f32, and must be from -10000 to 10000"
        );
        let order = if self.noncontig_rows {
            [1, 0, 2, 3]
        } else {
            Layout::IN_ORDER
        };
        let mut x = Layout::permuted(self.r#type.into(), self.ne, order);
        if self.v {
            x = x.corner(self.ne.map(|size| size / 2)).trimmed();
        }
        row_edges::assert_fits(x.shape[0]);
        let operation = match kind {
            NormKind::Standard => {
                assert!(
                    x.shape[0] > 1 || eps > 0.0,
                    "a row of one element has no variance, so it needs an eps above 0"
                );
                Operation::Norm { eps }
            }
            NormKind::Rms => Operation::RmsNorm { eps },
            NormKind::L2 => Operation::L2Norm { eps },
        };
        Call::like(operation, "x", x, self.inplace)
    }
}

fn turns(x: &Layout, arithmetic: Arithmetic) -> Turns {
    // Dropping one of `n` squares changes a result by `1 / 2n`. That is to be twice the error of the
    // ten or so roundings that follow the sum, and of the store.
    let store = Format::of(x.element.decoded_scalar()).epsilon;
    let by_errors = 1.0 / (40.0 * arithmetic.format.epsilon + 4.0 * store);
    // The squares are 4 on average, or a little more, and their sum must be exact.
    let by_room = arithmetic.shortest().last_whole() / 8.0;
    Turns::new(x, by_errors.min(by_room) as usize)
}

/// Draws whole numbers that add up to zero, so that their mean and their squares are exact.
fn draw_equal_terms(inputs: &mut Inputs) {
    let turns = turns(inputs.call.input("x"), inputs.arithmetic);
    let round = inputs.round;
    inputs.fill("x", |rng, number, row| {
        row.fill(0.0);
        let terms = turns.terms(round, number, row);
        let mut values: Vec<f64> = [2.0, -2.0].into_iter().cycle().take(terms.len()).collect();
        if values.len() % 2 == 1 {
            values[1] = -4.0;
        }
        rng.shuffle(&mut values);
        for (term, value) in terms.zip(values) {
            *term = value;
        }
    });
}

impl Definition for NormKeys {
    fn rounds(&self, call: &Call<Layout>, arithmetic: Arithmetic) -> Option<usize> {
        let x = call.input("x");
        // The squares of the first round are about a half each.
        if x.shape[0] as f64 > arithmetic.shortest().max / 2.0 {
            return None;
        }
        if x.shape[0] < SHORT_ROW {
            return Some(1);
        }
        turns(x, arithmetic).rounds(arithmetic)
    }

    fn draw(&self, inputs: &mut Inputs) {
        if inputs.round > 0 {
            draw_equal_terms(inputs);
            return;
        }
        let is_narrow = inputs.arithmetic.shortest().max < 1e6;
        let scales: &[f64] = if is_narrow { &[0.1] } else { &ROW_SCALES };
        let has_zero_rows = inputs.special && self.eps > 0.0;
        inputs.fill("x", |rng, number, row| {
            let scale = scales[number % scales.len()];
            let mean = 6.0 * f64::from(self.mean) + rng.uniform(-3.0..3.0);
            row.fill_with(|| scale * (mean + rng.uniform(-10.0..10.0)));
            // However short a row is, it must be neither flat nor near zero.
            for (x, side) in row.iter_mut().zip([1.0, -1.0]) {
                *x = scale * (mean + side * rng.uniform(6.0..10.0));
            }
            if row.len() > LONG_ROW && !is_narrow {
                // Its square is a share of the sum that a short output shows too.
                row[row.len() - 1] = scale * (row.len() as f64).sqrt();
            }
            if has_zero_rows && number % 4 == 1 {
                row.fill(0.0);
            }
        });
    }

    fn expect(&self, call: &Call<HostTensor>, arithmetic: Arithmetic, _: usize) -> Expected {
        let eps = arithmetic.load(self.eps.into());
        let width = arithmetic.load(call.output.shape[0] as f64);
        let mut centred: Vec<Estimate> = Vec::new();
        row_by_row(call, move |_, values, mut row| {
            centred.clear();
            centred.extend(values.iter().map(|&x| arithmetic.load(x)));
            if matches!(call.operation, Operation::Norm { .. }) {
                subtract_mean(arithmetic, width, &mut centred);
            }
            let mut squares = Terms::default();
            for x in &centred {
                squares.push(x.unrounded_square());
            }
            let sum = arithmetic.sum_of_products(squares);
            let divisor = match call.operation {
                Operation::L2Norm { .. } => sum.sqrt().clamp(eps.value, f64::INFINITY),
                _ => (sum / width + eps).sqrt(),
            };
            let factor = arithmetic.exact(1.0) / divisor;
            for (column, &x) in centred.iter().enumerate() {
                row.set(column, x * factor);
            }
        })
    }
}

fn subtract_mean(arithmetic: Arithmetic, width: Estimate, row: &mut [Estimate]) {
    let mut terms = Terms::default();
    for &x in row.iter() {
        terms.push(x);
    }
    let sum = arithmetic.sum(terms);
    // Subtracting zero rounds nothing, and leaves whole numbers whole.
    if sum.value == 0.0 && sum.error == 0.0 {
        return;
    }
    let mean = sum / width;
    for x in row {
        *x = *x - mean;
    }
}
