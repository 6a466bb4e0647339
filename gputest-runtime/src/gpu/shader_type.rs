//! The features that each type needs in a shader.

use wgpu::Features;

use crate::check::{Kind, Number};

/// A type that shaders can name, given some features.
///
/// In a generic test, `requires(T::FEATURES)` skips each type where it cannot run.
pub trait ShaderType {
    /// What a device needs before a shader can use the type.
    const FEATURES: Features;
}

impl<T: Number> ShaderType for T {
    const FEATURES: Features = match T::KIND {
        // WGSL has no bf16 and no 8-bit integers: shaders unpack them from `u32` words.
        Kind::F32 | Kind::I32 | Kind::U32 | Kind::Bf16 | Kind::I8 | Kind::U8 => Features::empty(),
        Kind::F16 => Features::SHADER_F16,
        Kind::F64 => Features::SHADER_F64,
        Kind::I16 | Kind::U16 => Features::SHADER_I16,
        Kind::I64 | Kind::U64 => Features::SHADER_INT64,
    };
}

impl<T: ShaderType, const N: usize> ShaderType for [T; N] {
    const FEATURES: Features = T::FEATURES;
}
