//! The data and the reference of the ops that multiply rows of activations with a matrix of weights.

use gputest_runtime::prelude::*;

use crate::bound::format::{F16, Format};
use crate::bound::{Arithmetic, DotProduct, LARGEST_QUANT};
use crate::conformance::call::Call;
use crate::conformance::expected::{Expected, ExpectedValues};
use crate::conformance::inputs::Inputs;
use crate::conformance::rounds::Rounds;
use crate::tensor::{
    self, ElementType, Fill, HostTensor, Layout, OFF_CENTRE, SMALL_INTEGER, Shape, for_each_part,
};

/// The rows of A that are decoded at a time.
const PANEL_ROWS: usize = 128;

/// The longest sum. In any order, f32 still bounds it by an eighth of its terms' magnitudes.
const MOST_TERMS: usize = 1 << 20;

/// Panics unless a product can have operands of these types, and sums of so many `terms`.
pub fn assert_operands(type_a: ElementType, type_b: ElementType, terms: usize) {
    assert!(
        !type_a.is_integer(),
        "type_a must be a float or a quantized type"
    );
    assert!(
        !type_b.is_quantized() && !type_b.is_integer(),
        "type_b must be f32, f16 or bf16"
    );
    assert!(
        terms <= MOST_TERMS,
        "a sum has at most {MOST_TERMS} terms, since a longer one has no useful bound in f32"
    );
}

/// One matrix of A, and the rows of B that meet it.
pub struct Matrix {
    /// Its coordinates on the last two axes.
    pub place: [usize; 2],
    pub rows: Vec<Row>,
}

/// A row of B, and the row of the output that it gives.
pub struct Row {
    pub in_b: Shape,
    pub in_output: Shape,
}

/// Up to [`PANEL_ROWS`] rows of one matrix of A, and the results that come from them.
struct Panel<'a> {
    matrix: &'a Matrix,
    activations: &'a Activations,
    first_row: usize,
    /// For each row of B, its dot product with each row of the panel.
    sums: Vec<f64>,
    errors: Vec<f64>,
}

/// The rows of B that meet one matrix.
struct Activations {
    values: Vec<f64>,
    /// The error of each one's term for a weight of 1. It is empty if the sums are exact.
    errors: Vec<f64>,
}

/// What the data and the bound of a product depend on.
pub struct Operands {
    rounds: Rounds,
    dot_product: DotProduct,
    factors: &'static Format,
    copies: usize,
    /// The least and the greatest magnitude of the whole numbers in B.
    whole_range: [usize; 2],
}

impl Operands {
    /// Each sum is of so many `copies` of a row's products.
    pub fn new(a: &Layout, b: &Layout, arithmetic: Arithmetic, copies: usize) -> Self {
        let k = a.shape[0];
        let largest_in_a = tensor::largest_whole(a.element);
        let room = arithmetic.shortest().last_whole() as usize;
        let whole_range = if arithmetic.activation_block.is_some() {
            // These are quantized to themselves, with a scale of 1, and f16 holds a block's sum.
            [LARGEST_QUANT as usize; 2]
        } else {
            [
                1,
                (room / largest_in_a / (k * copies)).clamp(1, SMALL_INTEGER),
            ]
        };
        let largest_term = largest_in_a * whole_range[1];
        let rounds = Rounds::new(arithmetic, k, b.row_count(), copies, largest_term);
        let zeros = k - rounds.real_terms();
        let types = [a.element.decoded_scalar(), b.element.decoded_scalar()];
        Self {
            rounds,
            dot_product: arithmetic.dot_product(k * copies, zeros * copies, types),
            factors: arithmetic.factor_format(),
            copies,
            whole_range,
        }
    }

    pub fn rounds(&self) -> Option<usize> {
        self.rounds.count()
    }

    /// Draws `a` and `b`. The reals of `b` lie in `range`, and its whole numbers have the same signs.
    pub fn draw(&self, inputs: &mut Inputs, range: [f32; 2]) {
        let Inputs {
            round, arithmetic, ..
        } = *inputs;
        match round {
            0 => inputs.draw("a", Fill::Reals(range_of_weights(inputs))),
            1 => inputs.draw("a", Fill::Whole),
            _ => {}
        }
        let [low, high] = range.map(f64::from);
        let [least, greatest] = self.whole_range;
        let signs = [low.signum(), if high > 0.0 { 1.0 } else { -1.0 }];
        let whole =
            |rng: &mut Rng| (least + rng.below(greatest - least + 1)) as f64 * signs[rng.below(2)];
        inputs.fill("b", |rng, number, row| {
            row.fill(0.0);
            let terms = &mut row[self.rounds.window(round, number)];
            if round == 0 {
                terms.fill_with(|| rng.uniform(low..high));
                vary_blocks(arithmetic, number, row);
            } else {
                terms.fill_with(|| whole(rng));
            }
        });
    }

    /// The products of `matrices` in this `round`. Any other row of the output is zero.
    pub fn expect(&self, call: &Call<HostTensor>, matrices: &[Matrix], round: usize) -> Expected {
        let a = call.input("a");
        let [k, m, ..] = a.shape;
        // Every panel needs all of its rows of B, so B is decoded once. A can be far larger in f64.
        let mut all_activations = Vec::new();
        for matrix in matrices {
            all_activations.push(self.activations(call.input("b"), matrix, round));
        }
        let mut panels = Vec::new();
        for (matrix, activations) in matrices.iter().zip(&all_activations) {
            panels.extend((0..m).step_by(PANEL_ROWS).map(|first_row| Panel {
                matrix,
                activations,
                first_row,
                sums: Vec::new(),
                errors: Vec::new(),
            }));
        }
        let rows_of_b = matrices.first().map_or(0, |matrix| matrix.rows.len());
        // A multiplication takes about an eighth of the time that decoding a value does.
        let steps = m.min(PANEL_ROWS) * k * rows_of_b.div_ceil(8);
        for_each_part(&mut panels, steps, |panel| panel.multiply(a, self.factors));

        let mut expected = ExpectedValues::new(&call.output, false);
        let copies = self.copies as f64;
        for panel in &panels {
            let len = panel.sums.len() / panel.matrix.rows.len();
            for (number, row) in panel.matrix.rows.iter().enumerate() {
                let mut row = expected.row(row.in_output);
                for column in 0..len {
                    let index = number * len + column;
                    let error = match panel.errors.get(index) {
                        Some(error) => copies * error + self.dot_product.flushing,
                        None => 0.0,
                    };
                    row.set_within(panel.first_row + column, copies * panel.sums[index], error);
                }
            }
        }
        Expected::Values(expected)
    }

    fn activations(&self, b: &HostTensor, matrix: &Matrix, round: usize) -> Activations {
        let k = b.shape[0];
        let mut values = vec![0.0; matrix.rows.len() * k];
        for (row, values) in matrix.rows.iter().zip(values.chunks_mut(k)) {
            b.read_row(row.in_b, values);
        }
        let mut errors = Vec::new();
        if round == 0 {
            errors.clone_from(&values);
            for row in errors.chunks_mut(k) {
                self.dot_product.replace_with_errors(row);
            }
        }
        Activations { values, errors }
    }
}

/// With `special`, blocks have scales that are subnormal in f16, as those of real models often are.
fn range_of_weights(inputs: &Inputs) -> [f32; 2] {
    match inputs.call.input("a").element {
        ElementType::Quantized(format) if inputs.special => {
            let reach = F16.least_normal * format.codec().largest_multiple();
            OFF_CENTRE.map(|end| end * reach as f32)
        }
        _ => OFF_CENTRE,
    }
}

impl Panel<'_> {
    /// The weights are rounded to the format of `factors`.
    fn multiply(&mut self, a: &HostTensor, factors: &Format) {
        let [k, m, ..] = a.shape;
        let [plane, batch] = self.matrix.place;
        let mut weights = vec![0.0; PANEL_ROWS.min(m - self.first_row) * k];
        for (number, row) in weights.chunks_mut(k).enumerate() {
            a.read_row([0, self.first_row + number, plane, batch], row);
        }
        self.sums = dot_rows(&self.activations.values, &weights, k);
        if self.activations.errors.is_empty() {
            return;
        }
        // Terms may cancel, so the error of a sum grows with their magnitudes and not with its own.
        let weights = magnitudes(weights);
        self.errors = dot_rows(&self.activations.errors, &weights, k);

        // A weight that becomes subnormal may be flushed, and its whole term with it.
        let rows = weights.len() / k;
        for (index, &weight) in weights.iter().enumerate() {
            if factors.is_subnormal(weight) {
                let errors = self.errors[index / k..].iter_mut().step_by(rows);
                let activations = self.activations.values[index % k..].iter().step_by(k);
                for (error, activation) in errors.zip(activations) {
                    *error += weight * activation.abs();
                }
            }
        }
    }
}

/// Gives neighbouring blocks of activations scales that differ, in the `row` with this `number`. With
/// one scale throughout, a kernel that quantizes them could take that of any block.
pub fn vary_blocks(arithmetic: Arithmetic, number: usize, row: &mut [f64]) {
    let Some(block_len) = arithmetic.activation_block else {
        return;
    };
    for (index, block) in row.chunks_mut(block_len).enumerate() {
        let scale = [1.0, 0.25, 0.5][(number + index) % 3];
        for x in block {
            *x *= scale;
        }
    }
}

/// The absolute values.
pub fn magnitudes(mut values: Vec<f64>) -> Vec<f64> {
    for value in &mut values {
        *value = value.abs();
    }
    values
}

/// For each row of `a`, its dot product with each row of `b`. Rows are `k` long.
pub fn dot_rows(a: &[f64], b: &[f64], k: usize) -> Vec<f64> {
    let m = a.len() / k;
    let n = b.len() / k;
    let mut sums = vec![0.0; m * n];
    let input_stride = k.cast_signed();
    let sums_stride = n.cast_signed();
    // Each pointer is followed by its row and column strides. Those of `b` are swapped, which
    // transposes it.
    #[expect(unsafe_code, reason = "matrixmultiply takes pointers")]
    // SAFETY: with these strides it reads m * k values of `a` and n * k of `b`, and writes m * n
    // of `sums`, which the slices hold; nothing else refers to `sums`.
    unsafe {
        matrixmultiply::dgemm(
            m,
            k,
            n,
            1.0,
            a.as_ptr(),
            input_stride,
            1,
            b.as_ptr(),
            1,
            input_stride,
            0.0,
            sums.as_mut_ptr(),
            sums_stride,
            1,
        );
    }
    sums
}
