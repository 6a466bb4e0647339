//! The calls that ggml cannot be given. It aborts at them, so it cannot be asked.

use gputest_kernels::conformance::{Call, ElementType, Layout, Operation, UnaryFunction};

use crate::arithmetic::has_few_tokens;

/// Whether all of a tensor's rows lie at equal distances.
fn has_even_rows(tensor: &Layout) -> bool {
    let Layout { shape, strides, .. } = *tensor;
    let mut step = strides[1] * shape[1];
    for axis in 2..4 {
        if shape[axis] > 1 && strides[axis] != step {
            return false;
        }
        step *= shape[axis];
    }
    tensor.has_contiguous_rows()
}

/// Whether it is dense, wherever it starts.
fn is_contiguous(tensor: &Layout) -> bool {
    let mut from_the_start = *tensor;
    from_the_start.offset = 0;
    from_the_start.is_dense()
}

/// Why ggml 0.12 cannot build the graph of a call, on any backend.
pub fn of_graphs(call: &Call<Layout>) -> Option<&'static str> {
    let (_, first) = call.inputs().next()?;
    let all = |holds: fn(&Layout) -> bool| call.inputs().all(|(_, input)| holds(input));
    let mask = call.optional_input("mask");
    let mask_fits =
        mask.is_none_or(|mask| is_contiguous(mask) && mask.element != ElementType::BF16);
    let reason = match call.operation {
        Operation::Glu(_) | Operation::SwigluOai { .. } if !all(has_even_rows) => {
            "ggml needs evenly spaced rows"
        }
        Operation::Scale { .. } | Operation::SoftMax { .. } if !is_contiguous(first) => {
            "ggml needs a dense input"
        }
        Operation::SoftMax { .. } | Operation::FlashAttention { .. } if !mask_fits => {
            "ggml needs a dense mask in f32 or f16"
        }
        Operation::Cumsum if first.element != ElementType::F32 => "ggml takes only f32",
        Operation::SetRows if call.input("x").element != ElementType::F32 => "ggml takes only f32",
        Operation::Argmax if first.row_count() > first.shape[1] => "ggml takes only a matrix",
        Operation::Rope(rotation) if rotation.start > 0 || !rotation.truncates => {
            "ggml 0.12 has no n_offs or truncate"
        }
        Operation::MulMatId {
            has_skips: true, ..
        } => "ggml 0.12 has no ids of -1",
        Operation::MulMat { .. } if first.strides[0] > first.strides[1] => {
            "ggml takes no transposed A"
        }
        _ => return None,
    };
    Some(reason)
}

/// Why the CPU backend cannot compute a call, although it says that it can.
pub fn of_cpu(call: &Call<Layout>) -> Option<&'static str> {
    use Operation::*;
    use UnaryFunction::{Gelu, GeluErf, GeluQuick, Silu};
    let (_, first) = call.inputs().next()?;
    let types: &[ElementType] = match call.operation {
        Unary(Silu | Gelu | GeluErf | GeluQuick)
        | Glu(_)
        | Clamp { .. }
        | LeakyRelu { .. }
        | Rope(_) => &[ElementType::F32, ElementType::F16],
        Binary(_) if ![first.element, ElementType::F32].contains(&call.input("b").element) => &[],
        Concat { .. } if first.element.is_quantized() || first.element == ElementType::I64 => &[],
        MulMatId { .. }
            if ![first.element, ElementType::F32].contains(&call.input("b").element) =>
        {
            &[]
        }
        Scale { .. }
        | SwigluOai { .. }
        | Norm { .. }
        | RmsNorm { .. }
        | L2Norm { .. }
        | SumRows
        | Mean
        | Argmax
        | Argsort { .. }
        | TopK
        | SoftMax { .. } => &[ElementType::F32],
        Copy if first.element.is_quantized() && call.output.element != ElementType::F32 => &[],
        _ => &[first.element],
    };
    if !types.contains(&first.element) {
        return Some("the CPU backend aborts at these types");
    }
    let takes_any_strides = matches!(call.operation, Copy | Concat { .. } | Binary(_));
    if !takes_any_strides && !call.inputs().all(|(_, input)| input.has_contiguous_rows()) {
        return Some("the CPU backend aborts unless rows are contiguous");
    }
    None
}

/// Why the Vulkan backend cannot compute a call, although it says that it can.
pub fn of_vulkan(call: &Call<Layout>) -> Option<&'static str> {
    use Operation::*;
    /// The most that Vulkan lets a device ask of the offset of a binding.
    const ALIGNMENT: usize = 256;
    let is_aligned = call
        .tensors()
        .all(|tensor| tensor.offset.is_multiple_of(ALIGNMENT));
    match call.operation {
        GetRows | MulMat { .. } | MulMatId { .. } if !is_aligned => {
            Some("the Vulkan backend aborts at this offset")
        }
        MulMat { .. } | MulMatId { .. } if call.input("b").element == ElementType::BF16 => {
            Some("the Vulkan backend aborts at these types")
        }
        MulMatId { .. } if has_few_tokens(call) && call.input("b").element != ElementType::F32 => {
            Some("the Vulkan backend aborts at these types")
        }
        Norm { .. } | RmsNorm { .. } if call.output.element != ElementType::F32 => {
            Some("the Vulkan backend aborts at these types")
        }
        Rope(_) if call.output.element == ElementType::BF16 => {
            Some("the Vulkan backend aborts at these types")
        }
        _ => None,
    }
}
