//! The types that a tensor's elements can have.

use gputest_runtime::prelude::*;

/// The `type` of a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
pub enum ElementType {
    /// `f32`.
    F32,
    /// `f16`, which needs `SHADER_F16`.
    F16,
    /// The upper half of an `f32`. WGSL lacks it, so kernels see two in each `u32`.
    Bf16,
}

/// The Rust type of an [`ElementType`].
pub trait TensorElement: Number {
    const TYPE: ElementType;
}

impl TensorElement for f32 {
    const TYPE: ElementType = ElementType::F32;
}

impl TensorElement for f16 {
    const TYPE: ElementType = ElementType::F16;
}

impl TensorElement for bf16 {
    const TYPE: ElementType = ElementType::Bf16;
}

/// Evaluates `$body` with `$name` standing for the Rust type of an [`ElementType`].
macro_rules! with_element {
    ($type:expr, $name:ident => $body:expr) => {
        match $type {
            $crate::tensor::ElementType::F32 => {
                type $name = f32;
                $body
            }
            $crate::tensor::ElementType::F16 => {
                type $name = ::gputest_runtime::f16;
                $body
            }
            $crate::tensor::ElementType::Bf16 => {
                type $name = ::gputest_runtime::bf16;
                $body
            }
        }
    };
}
pub(crate) use with_element;
