//! The scalar types that a case can name, and the way from one to its Rust type.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;
use strum::EnumIter;

/// A parameter that accepts the float types of standard WGSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum WgslFloat {
    /// `f32`.
    F32,
    /// `f16`, which needs `SHADER_F16`.
    F16,
}

/// A parameter that accepts the float types of tensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum FloatType {
    /// `f32`.
    F32,
    /// `f16`, which needs `SHADER_F16`.
    F16,
    /// The upper half of an `f32`. WGSL lacks it, so kernels see two in each `u32`.
    Bf16,
}

impl From<WgslFloat> for ScalarType {
    fn from(float: WgslFloat) -> Self {
        match float {
            WgslFloat::F32 => Self::F32,
            WgslFloat::F16 => Self::F16,
        }
    }
}

impl From<FloatType> for ScalarType {
    fn from(float: FloatType) -> Self {
        match float {
            FloatType::F32 => Self::F32,
            FloatType::F16 => Self::F16,
            FloatType::Bf16 => Self::Bf16,
        }
    }
}

/// Evaluates `$body` with `$T` standing for the Rust type of a [`ScalarType`].
///
/// The body is compiled for every type, so it should be a loop or a call, and not a whole check.
macro_rules! with_type {
    ($scalar:expr, $T:ident => $body:expr) => {
        with_type!(@ $scalar, $T, $body;
            F16 ::gputest_runtime::f16, Bf16 ::gputest_runtime::bf16, F32 f32, F64 f64,
            I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64)
    };
    (@ $scalar:expr, $T:ident, $body:expr; $($variant:ident $type:ty),+) => {
        match $scalar {
            $(::gputest_runtime::ScalarType::$variant => {
                type $T = $type;
                $body
            })+
            // The runtime may gain types, but only this crate's own parameters name one.
            other => unreachable!("no parameter accepts {other:?}"),
        }
    };
}
pub(crate) use with_type;

/// What a device needs before a shader can use the type.
pub fn features(scalar: ScalarType) -> wgpu::Features {
    with_type!(scalar, T => T::FEATURES)
}

/// As [`Number::alias`]: `wgsl` with `name` declared as the type.
pub fn alias(scalar: ScalarType, name: &str, wgsl: &str) -> String {
    with_type!(scalar, T => T::alias(name, wgsl))
}
