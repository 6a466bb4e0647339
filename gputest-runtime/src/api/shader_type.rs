//! The features that each type needs in a shader.

use wgpu::Features;

use crate::check::{Number, ScalarType};

/// A type that shaders can name, given some features.
///
/// In a generic test, `requires(T::FEATURES)` skips each type where it cannot run.
pub trait ShaderType {
    /// What a device needs before a shader can use the type.
    const FEATURES: Features;
}

impl<T: Number> ShaderType for T {
    const FEATURES: Features = match T::SCALAR_TYPE {
        // WGSL has no bf16 and no 8-bit integers: shaders unpack them from `u32` words.
        ScalarType::F32
        | ScalarType::I32
        | ScalarType::U32
        | ScalarType::Bf16
        | ScalarType::I8
        | ScalarType::U8 => Features::empty(),
        ScalarType::F16 => Features::SHADER_F16,
        ScalarType::F64 => Features::SHADER_F64,
        ScalarType::I16 | ScalarType::U16 => Features::SHADER_I16,
        ScalarType::I64 | ScalarType::U64 => Features::SHADER_INT64,
    };
}

impl<T: ShaderType, const N: usize> ShaderType for [T; N] {
    const FEATURES: Features = T::FEATURES;
}
