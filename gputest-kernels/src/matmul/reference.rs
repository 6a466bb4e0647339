//! The product from its definition, in f64.

use rayon::prelude::*;

use super::product::MulMat;
use crate::tensor::Tensor;

/// The rows of A that are decoded at a time.
const PANEL_ROWS: usize = 128;

/// Fewer multiplications than this are not worth a thread.
const WORTH_A_THREAD: usize = 1 << 23;

/// Up to [`PANEL_ROWS`] rows of one matrix of A, and the results that come from them.
struct Panel<'a> {
    /// The number of its first row, counted through all matrices of A.
    first_row: usize,
    b_matrix: &'a [f64],
    /// For each of its rows, the dot product with each row of `b_matrix`.
    sums: &'a mut [f64],
}

/// Multiplies two dense tensors, after applying `transform` to all of their values. With
/// `f64::abs`, each result is the sum of its terms' magnitudes.
///
/// Every row of `b` meets every row of the matrix of `a` that its batch shares.
pub fn multiply(
    product: &MulMat,
    a: &Tensor,
    b: &Tensor,
    transform: impl Fn(f64) -> f64 + Sync,
) -> Vec<f64> {
    let MulMat {
        m, n, k, bs, nr, o, ..
    } = *product;
    let decode_rows = |tensor: &Tensor, first_row: usize, rows: usize| {
        let element = tensor.layout().element;
        let row_bytes = element.bytes(k);
        let bytes = &tensor.bytes()[first_row * row_bytes..][..rows * row_bytes];
        let mut values = vec![0.0; rows * k];
        element.decode(bytes, &mut values);
        for value in &mut values {
            *value = transform(*value);
        }
        values
    };
    let planes = bs[0] * nr[0];
    let batches = planes * bs[1] * nr[1];
    // Every panel needs all of a matrix of B, so B is decoded once. A can be far larger in f64.
    let b_values = decode_rows(b, 0, batches * n);

    // The results are first stored transposed, so that those of a panel are one slice.
    let mut transposed = vec![0.0; batches * m * n];
    let mut panels = Vec::new();
    for (batch, matrix) in transposed.chunks_mut(m * n).enumerate() {
        let a_plane = batch % planes / nr[0];
        let a_batch = batch / planes / nr[1];
        let a_matrix = a_batch * bs[0] + a_plane;
        let b_matrix = &b_values[batch * n * k..][..n * k];
        for (index, sums) in matrix.chunks_mut(PANEL_ROWS * n).enumerate() {
            let first_row = a_matrix * m + index * PANEL_ROWS;
            panels.push(Panel {
                first_row,
                b_matrix,
                sums,
            });
        }
    }
    let panels_per_task = WORTH_A_THREAD.div_ceil(m.min(PANEL_ROWS) * n * k);
    let run_task = |task: &mut [Panel<'_>]| {
        for panel in task {
            let a_rows = decode_rows(a, panel.first_row, panel.sums.len() / n);
            dot_rows(&a_rows, panel.b_matrix, k, panel.sums);
        }
    };
    // Even for one task, rayon would start a thread for each core.
    if panels.len() <= panels_per_task {
        run_task(&mut panels);
    } else {
        panels.par_chunks_mut(panels_per_task).for_each(run_task);
    }

    let copies = o as f64;
    let mut output = Vec::with_capacity(transposed.len());
    for matrix in transposed.chunks(m * n) {
        for b_row in 0..n {
            let sums = matrix[b_row..].iter().step_by(n);
            output.extend(sums.map(|sum| sum * copies));
        }
    }
    output
}

/// Sets `sums[i][j]` to the dot product of row `i` of `a` and row `j` of `b`, which are `k` long.
fn dot_rows(a: &[f64], b: &[f64], k: usize, sums: &mut [f64]) {
    let m = a.len() / k;
    let n = b.len() / k;
    assert_eq!(sums.len(), m * n);
    let input_stride = k.cast_signed();
    let sums_stride = n.cast_signed();
    // Each pointer is followed by its row and column strides. Those of `b` are swapped, which
    // transposes it.
    #[expect(unsafe_code, reason = "matrixmultiply takes pointers")]
    // SAFETY: with these strides it reads m * k values of `a` and n * k of `b`, and writes m * n
    // of `sums`, which the slices hold; `sums` is borrowed exclusively.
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
}

#[cfg(test)]
mod tests {
    use std::convert::identity;

    use gputest_runtime::Rng;

    use super::*;

    fn multiply_slices(
        product: MulMat,
        a: &[f32],
        b: &[f32],
        transform: fn(f64) -> f64,
    ) -> Vec<f64> {
        let [a_layout, b_layout] = product.operands();
        let a = Tensor::from_slice(a_layout.shape, a);
        let b = Tensor::from_slice(b_layout.shape, b);
        multiply(&product, &a, &b, transform)
    }

    #[test]
    fn the_output_has_a_row_for_each_row_of_b() {
        let a = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        let b = [1.0, 0.0, 1.0, -1.0];
        let product = MulMat::plain(3, 2, 2);
        assert_eq!(
            multiply_slices(product, &a, &b, identity),
            [1.0, 3.0, 5.0, -1.0, -1.0, -1.0]
        );
        assert_eq!(
            multiply_slices(MulMat { o: 2, ..product }, &a, &b, f64::abs),
            [2.0, 6.0, 10.0, 6.0, 14.0, 22.0]
        );
    }

    #[test]
    fn neighbouring_batches_of_b_share_a_matrix_of_a() {
        for (bs, nr) in [([2, 1], [2, 1]), ([1, 2], [1, 2]), ([1, 2], [2, 1])] {
            let product = MulMat {
                bs,
                nr,
                ..MulMat::plain(1, 1, 1)
            };
            let sums = multiply_slices(product, &[1.0, 10.0], &[1.0, 2.0, 3.0, 4.0], identity);
            assert_eq!(sums, [1.0, 2.0, 30.0, 40.0]);
        }
    }

    #[test]
    fn panels_and_threads_agree_with_a_plain_loop() {
        let m = 2 * PANEL_ROWS + 3;
        let n = 67;
        let k = 1031;
        // With small integers the sums are exact, in whatever order they are added.
        let mut rng = Rng::new(1);
        let a: Vec<f32> = (0..m * k).map(|_| rng.below(99) as f32).collect();
        let b: Vec<f32> = (0..n * k).map(|_| rng.below(99) as f32).collect();
        let mut plain = Vec::new();
        for b_row in b.chunks(k) {
            for a_row in a.chunks(k) {
                let mut sum = 0.0;
                for (a_value, b_value) in a_row.iter().zip(b_row) {
                    sum += f64::from(a_value * b_value);
                }
                plain.push(sum);
            }
        }
        assert_eq!(
            multiply_slices(MulMat::plain(m, n, k), &a, &b, identity),
            plain
        );
    }
}
