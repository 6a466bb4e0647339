//! The float types that a case can name.

use gputest_runtime::prelude::*;

use super::listed::listed;

listed! {
    /// The `type` of a function's arguments.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Type {
        /// `f32`.
        F32,
        /// `f16`, which needs `SHADER_F16`.
        F16,
    }
}

/// Evaluates `$body` with `$name` standing for the Rust type of a [`Type`].
macro_rules! with_type {
    ($type:expr, $name:ident => $body:expr) => {
        match $type {
            $crate::param::Type::F32 => {
                type $name = f32;
                $body
            }
            $crate::param::Type::F16 => {
                type $name = ::gputest_runtime::f16;
                $body
            }
        }
    };
}
pub(crate) use with_type;

impl Type {
    pub(crate) fn features(self) -> wgpu::Features {
        with_type!(self, T => T::FEATURES)
    }
}
