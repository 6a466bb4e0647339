//! Refusing the parameters of a product that make no sense.

use super::keys::MulMatKeys;
use crate::conformance::definitions::dot_rows;
use crate::tensor::Layout;

/// Panics if the parameters make no sense. That is how a name from the command line is refused.
pub fn validate(product: &MulMatKeys) {
    dot_rows::assert_operands(product.type_a, product.type_b, product.terms());
    assert!(product.o > 0, "o must be at least 1");
    validate_storage(product);
    validate_blocks(product);
    validate_values(product);
    if product.m_v > 0 || product.pad > 0 || product.offset_a > 0 {
        validate_view_of_a(product);
    }
}

fn validate_storage(product: &MulMatKeys) {
    let MulMatKeys { k, v, k_v, .. } = *product;
    assert!(
        v == 0 || k_v == 0,
        "v and k_v both set the length of a stored row: give only one of them"
    );
    assert!(k_v == 0 || k_v >= k, "k_v must be 0, or at least k");
    if product.src_overlap {
        assert!(
            product.type_a == product.type_b,
            "src_overlap puts both inputs in one buffer, so type_a and type_b must be the same"
        );
        assert!(
            !product.weights,
            "weights gives A its own buffer, but src_overlap shares one with B: choose one of them"
        );
    }
}

fn validate_blocks(product: &MulMatKeys) {
    let block_len = product.type_a.block_len();
    assert!(
        product.k.is_multiple_of(block_len) && product.k_v.is_multiple_of(block_len),
        "this type_a has blocks of {block_len} values, so k and k_v must be multiples of \
         {block_len}"
    );
    assert!(
        block_len == 1 || product.per[0] == 0,
        "quantized blocks run along k, so per must start with 0"
    );
}

fn validate_values(product: &MulMatKeys) {
    let [low, high] = product.src1;
    // A NaN fails these comparisons too.
    assert!(
        low >= -1024.0 && high <= 1024.0 && high - low >= 1.0 / 16.0,
        "src1 must be [low,high], with both from -1024 to 1024 and high at least 1/16 above low"
    );
}

fn validate_view_of_a(product: &MulMatKeys) {
    let MulMatKeys {
        type_a,
        m,
        k,
        m_v,
        pad,
        offset_a,
        ..
    } = *product;
    assert!(
        product.per == Layout::IN_ORDER && !product.src_overlap,
        "m_v, pad and offset_a need per=[0,1,2,3] and src_overlap=0"
    );
    assert!(m_v == 0 || m_v >= m, "m_v must be 0, or at least m");
    let alignment = type_a.alignment();
    assert!(
        pad.is_multiple_of(alignment) && offset_a.is_multiple_of(alignment),
        "pad and offset_a count bytes, and with this type_a must be multiples of {alignment}"
    );

    let row_bytes = type_a.bytes(product.stored_row());
    if pad > 0 {
        assert!(
            m_v > 0,
            "pad follows the m_v rows of a matrix, so it needs m_v"
        );
        assert!(
            pad < row_bytes,
            "pad must be less than A's stored row of {row_bytes} bytes"
        );
    }

    // As in ggml, a view into longer rows moves along them, and any other down its spare rows.
    let spare_bytes = if product.stored_row() > k {
        row_bytes - type_a.bytes(k)
    } else {
        m_v.saturating_sub(m).saturating_mul(row_bytes)
    };
    assert!(
        offset_a <= spare_bytes,
        "offset_a must be at most {spare_bytes}, since A must stay within its stored rows: \
         lower it, or make room with k_v or m_v"
    );
}
