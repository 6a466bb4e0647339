//! The product from its definition, in f64.

use super::format::Format;
use super::parallel;
use super::product::MulMat;

/// The rows of A that are decoded at a time.
const PANEL: usize = 128;

/// Fewer multiplications than this are not worth a thread.
const WORTH_A_THREAD: usize = 1 << 23;

/// Each element of the product of two dense tensors, with `term` applied to all of their values:
/// `f64::abs` gives the sum of the terms' magnitudes.
///
/// Every row of `b` meets every row of the matrix of `a` that its batch shares.
pub fn product(product: &MulMat, [a, b]: [&[u8]; 2], term: impl Fn(f64) -> f64 + Sync) -> Vec<f64> {
    let MulMat {
        type_a,
        type_b,
        m,
        n,
        k,
        bs,
        nr,
        o,
        ..
    } = *product;
    let decoded = |format: Format, bytes: &[u8], first_row: usize, rows: usize| {
        let row_bytes = k / format.block_len() * format.block_bytes();
        let mut values = vec![0.0; rows * k];
        format.decode(
            &bytes[first_row * row_bytes..][..rows * row_bytes],
            &mut values,
        );
        values.iter_mut().for_each(|value| *value = term(*value));
        values
    };
    let planes = bs[0] * nr[0];
    let batches = planes * bs[1] * nr[1];
    let b = decoded(type_b, b, 0, batches * n);

    // Transposed, so that the results of a panel are one slice.
    let mut columns = vec![0.0; batches * m * n];
    let mut panels = Vec::new();
    for (batch, matrix) in columns.chunks_mut(m * n).enumerate() {
        let a_matrix = batch / planes / nr[1] * bs[0] + batch % planes / nr[0];
        let b_matrix = &b[batch * n * k..][..n * k];
        let parts = matrix.chunks_mut(PANEL * n).enumerate();
        panels.extend(parts.map(|(index, sums)| (a_matrix * m + index * PANEL, b_matrix, sums)));
    }
    let together = WORTH_A_THREAD.div_ceil(m.min(PANEL) * n * k);
    parallel::for_each(panels.chunks_mut(together).collect(), |panels| {
        for (first_row, b_matrix, sums) in panels {
            dot_rows(
                &decoded(type_a, a, *first_row, sums.len() / n),
                b_matrix,
                k,
                sums,
            );
        }
    });

    let mut rows = Vec::with_capacity(columns.len());
    for matrix in columns.chunks(m * n) {
        for j in 0..n {
            rows.extend(matrix[j..].iter().step_by(n).map(|sum| sum * o as f64));
        }
    }
    rows
}

/// `sums[i][j]` becomes the dot product of row `i` of `a` and row `j` of `b`, which are `k` long.
fn dot_rows(a: &[f64], b: &[f64], k: usize, sums: &mut [f64]) {
    let (m, n) = (a.len() / k, b.len() / k);
    assert_eq!(sums.len(), m * n);
    let (a, b, sums) = (a.as_ptr(), b.as_ptr(), sums.as_mut_ptr());
    let (row, sums_row) = (k.cast_signed(), n.cast_signed());
    #[expect(unsafe_code, reason = "matrixmultiply takes pointers")]
    // SAFETY: with these strides it reads m * k values of `a` and n * k of `b`, and writes m * n
    // of `sums`, which the slices hold; `sums` is borrowed exclusively.
    unsafe {
        matrixmultiply::dgemm(m, k, n, 1.0, a, row, 1, b, 1, row, 0.0, sums, sums_row, 1);
    }
}

#[cfg(test)]
mod tests {
    use gputest_runtime::{Rng, bytemuck};

    use super::*;

    fn of(shape: MulMat, a: &[f32], b: &[f32], term: fn(f64) -> f64) -> Vec<f64> {
        product(&shape, [a, b].map(bytemuck::cast_slice), term)
    }

    #[test]
    fn the_output_has_a_row_for_each_row_of_b() {
        let (a, b) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [1.0, 0.0, 1.0, -1.0]);
        let shape = MulMat::plain(3, 2, 2);
        assert_eq!(of(shape, &a, &b, |x| x), [1.0, 3.0, 5.0, -1.0, -1.0, -1.0]);
        assert_eq!(
            of(MulMat { o: 2, ..shape }, &a, &b, f64::abs),
            [2.0, 6.0, 10.0, 6.0, 14.0, 22.0]
        );
    }

    #[test]
    fn neighbouring_batches_of_b_share_a_matrix_of_a() {
        for (bs, nr) in [([2, 1], [2, 1]), ([1, 2], [1, 2]), ([1, 2], [2, 1])] {
            let shape = MulMat {
                bs,
                nr,
                ..MulMat::plain(1, 1, 1)
            };
            let sums = of(shape, &[1.0, 10.0], &[1.0, 2.0, 3.0, 4.0], |x| x);
            assert_eq!(sums, [1.0, 2.0, 30.0, 40.0]);
        }
    }

    #[test]
    fn panels_and_threads_agree_with_a_plain_loop() {
        let (m, n, k) = (2 * PANEL + 3, 67, 1031);
        let mut rng = Rng::new(1);
        let [a, b] = [m, n].map(|rows| Vec::from_iter((0..rows * k).map(|_| rng.below(99) as f32)));
        let dot = |p: &[f32], q: &[f32]| std::iter::zip(p, q).map(|(x, y)| f64::from(x * y)).sum();
        let plain: Vec<f64> = b
            .chunks(k)
            .flat_map(|q| a.chunks(k).map(|p| dot(p, q)))
            .collect();
        assert_eq!(of(MulMat::plain(m, n, k), &a, &b, |x| x), plain);
    }
}
