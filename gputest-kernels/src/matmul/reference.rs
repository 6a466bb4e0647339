//! The product from its definition, in f64.

use gputest_runtime::Number;

use crate::tensor::Layout;

/// Each element of the product, and the sum of its terms' magnitudes.
///
/// Every row of `b` meets every row of the matrix of `a` that its batch shares.
pub fn product<A: Number, B: Number>(
    (a, a_layout): (&[A], Layout),
    (b, b_layout): (&[B], Layout),
) -> (Vec<f64>, Vec<f64>) {
    let a_rows: Vec<_> = a_layout.rows().map(|start| a_layout.row(a, start)).collect();
    let a_matrices: Vec<_> = a_rows.chunks(a_layout.shape[1]).collect();
    let shared = |axis: usize, batch: usize| batch * a_layout.shape[axis] / b_layout.shape[axis];
    let (mut sums, mut magnitudes) = (Vec::new(), Vec::new());
    for start in b_layout.rows() {
        let b_row = b_layout.row(b, start);
        for a_row in a_matrices[shared(3, start[3]) * a_layout.shape[2] + shared(2, start[2])] {
            let terms = std::iter::zip(a_row, &b_row).map(|(a, b)| a * b);
            let (sum, magnitude) =
                terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
            sums.push(sum);
            magnitudes.push(magnitude);
        }
    }
    (sums, magnitudes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_has_a_row_for_each_row_of_b() {
        let a = (&[1, 2, 3, 4, 5, 6][..], Layout::dense([2, 3, 1, 1]));
        let b = (&[1, 0, 1, -1][..], Layout::dense([2, 2, 1, 1]));
        let (sums, magnitudes) = product(a, b);
        assert_eq!(sums, [1.0, 3.0, 5.0, -1.0, -1.0, -1.0]);
        assert_eq!(magnitudes, [1.0, 3.0, 5.0, 3.0, 7.0, 11.0]);
    }

    #[test]
    fn neighbouring_batches_of_b_share_a_matrix_of_a() {
        let a = (&[1, 10][..], Layout::dense([1, 1, 2, 1]));
        let b = (&[1, 2, 3, 4][..], Layout::dense([1, 1, 4, 1]));
        assert_eq!(product(a, b).0, [1.0, 2.0, 30.0, 40.0]);
    }
}
