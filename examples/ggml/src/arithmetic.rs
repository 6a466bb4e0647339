//! How each backend computes, as read from the source of ggml 0.12.

use gputest_kernels::conformance::{
    Arithmetic, Call, ElementType, Function, Layout, Operation, ScalarType,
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

pub fn of_cpu(call: &Call<Layout>) -> Arithmetic {
    match call.operation {
        // These are looked up in tables of f16, even for f32.
        Operation::Unary(Function::Gelu | Function::GeluQuick)
        | Operation::Glu(Function::Gelu | Function::GeluQuick) => Arithmetic::F16,
        Operation::Binary(_) => chain(call),
        Operation::MulMat { .. } | Operation::MulMatId { .. } => {
            cpu_dot_product(call.input("a").element)
        }
        Operation::FlashAttention { .. } => {
            let arithmetic = cpu_dot_product(call.input("k").element);
            // Values in f16 are added in f16, whatever precision is asked for.
            if call.input("v").element == ElementType::F16 {
                arithmetic.accumulating_in(ScalarType::F16)
            } else {
                arithmetic
            }
        }
        _ => Arithmetic::F32,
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

pub fn of_vulkan(call: &Call<Layout>) -> Arithmetic {
    match call.operation {
        Operation::Binary(_) => chain(call),
        Operation::MulMat { .. } => vulkan_dot_product(call.input("a").element),
        // This op cannot be asked for sums in f32.
        Operation::MulMatId { .. } => Arithmetic::F32
            .accumulating_in(ScalarType::F16)
            .rounding_factors_to(ScalarType::F16),
        // Even with sums in f32, it keeps those of the values in f16.
        Operation::FlashAttention { .. } => {
            vulkan_dot_product(call.input("k").element).accumulating_in(ScalarType::F16)
        }
        _ => Arithmetic::F32,
    }
}
