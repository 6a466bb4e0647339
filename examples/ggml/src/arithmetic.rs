//! How each backend computes, as read from the source of ggml 0.12.

use gputest_kernels::conformance::{
    Arithmetic, Call, ElementType, Layout, Operation, ScalarType, UnaryFunction,
};

/// The CPU backend converts the activations to the type that its dot product with `weights` takes.
fn cpu_dot_product(weights: ElementType) -> Arithmetic {
    match weights {
        ElementType::Scalar(scalar) => Arithmetic::F32.rounding_factors_to(scalar),
        quantized => Arithmetic::F32.quantizing_activations(quantized.block_len()),
    }
}

/// A chain is one node for each operand, and each node's result is stored.
fn chain(call: &Call<Layout>) -> Arithmetic {
    match call.output.element {
        ElementType::Scalar(scalar) => Arithmetic::F32.accumulating_in(scalar),
        _ => Arithmetic::F32,
    }
}

/// The sum of attention's weights stays in f32.
fn adding_values_in_f16(arithmetic: Arithmetic) -> Arithmetic {
    arithmetic
        .accumulating_in(ScalarType::F16)
        .summing_weights_in(ScalarType::F32)
}

pub fn of_cpu(call: &Call<Layout>) -> Arithmetic {
    match call.operation {
        // These are looked up in tables of f16, even for f32.
        Operation::Unary(UnaryFunction::Gelu | UnaryFunction::GeluQuick)
        | Operation::Glu(UnaryFunction::Gelu | UnaryFunction::GeluQuick) => Arithmetic::F16,
        Operation::Binary(_) => chain(call),
        Operation::MulMat { .. } | Operation::MulMatId { .. } => {
            cpu_dot_product(call.input("a").element)
        }
        Operation::FlashAttention { .. } => {
            let arithmetic = cpu_dot_product(call.input("k").element);
            // Values in f16 are added in f16, whatever precision is asked for.
            if call.input("v").element == ElementType::F16 {
                adding_values_in_f16(arithmetic)
            } else {
                arithmetic
            }
        }
        _ => Arithmetic::F32.using_accurate_functions(),
    }
}

/// Which shader runs depends on the device and the sizes, so this covers the coarsest of them.
fn vulkan_dot_product(weights: ElementType) -> Arithmetic {
    match weights {
        ElementType::BF16 => Arithmetic::F32.rounding_factors_to(ScalarType::Bf16),
        ElementType::Scalar(_) => Arithmetic::F32.rounding_factors_to(ScalarType::F16),
        _ => Arithmetic::F32
            .rounding_factors_to(ScalarType::F16)
            .quantizing_activations(32),
    }
}

/// Whether the Vulkan backend takes a `MUL_MAT_ID` as products of a matrix and a vector.
pub fn has_few_tokens(call: &Call<Layout>) -> bool {
    call.input("ids").shape[1] <= 8 && call.input("a").element != ElementType::BF16
}

pub fn of_vulkan(call: &Call<Layout>) -> Arithmetic {
    match call.operation {
        Operation::Binary(_) => chain(call),
        Operation::MulMat { .. } => vulkan_dot_product(call.input("a").element),
        Operation::MulMatId { .. } if has_few_tokens(call) => {
            vulkan_dot_product(call.input("a").element)
        }
        // This op cannot be asked for sums in f32.
        Operation::MulMatId { .. } => Arithmetic::F32
            .accumulating_in(ScalarType::F16)
            .rounding_factors_to(ScalarType::F16),
        // Even with sums in f32, it keeps those of the values in f16.
        Operation::FlashAttention { .. } => {
            adding_values_in_f16(vulkan_dot_product(call.input("k").element))
        }
        _ => Arithmetic::F32,
    }
}
