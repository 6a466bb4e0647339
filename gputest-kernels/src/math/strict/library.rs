//! The text of the strict functions, and their names in it.

use gputest_runtime::__private::BITCAST_CHANGES_SHAPE;

use crate::math::standard::{self, StandardFunction};
use crate::math::word::Word;

// `concat!` takes only literals, so the f16 text cannot be built on the constant for f32.
macro_rules! joined {
    ($($more:literal),*) => {
        concat!(
            include_str!("f32.wgsl"),
            include_str!("integer.wgsl"),
            include_str!("soft.wgsl"),
            include_str!("exact.wgsl"),
            include_str!("exponential.wgsl"),
            include_str!("circular.wgsl"),
            include_str!("normalize.wgsl"),
            $(include_str!($more)),*
        )
    };
}

/// WGSL that defines `strict_pow(x: f32, y: f32) -> f32` and 46 more functions of OpenCL C, with
/// the edge cases and error bounds that it prescribes. Append it to your shader.
///
/// ```
/// let kernel = "
///     @group(0) @binding(0) var<storage, read_write> x: array<f32>;
///     @compute @workgroup_size(1) fn main() { x[0] = strict_pow(x[0], 3.0); }";
/// let shader = [kernel, gputest_kernels::math::STRICT_WGSL].concat();
/// # gputest_runtime::wgpu::naga::front::wgsl::parse_str(&shader).unwrap();
/// ```
///
/// | signature | `strict_` and then |
/// |---|---|
/// | `(x)` | `acos` `acosh` `acospi` `asin` `asinh` `asinpi` `atan` `atanh` `atanpi` `ceil` `cos` `cosh` `cospi` `exp` `exp2` `exp10` `fabs` `floor` `fract` `log` `log2` `rint` `round` `sin` `sinh` `sinpi` `sqrt` `tan` `tanh` `tanpi` `trunc` |
/// | `(x, y)` | `fdim` `fmax` `fmin` `fmod` `nextafter` `pow` `powr` |
/// | `(y, x)` | `atan2` `atan2pi` |
/// | `(x, n: i32)` | `ldexp` `pown` `rootn` |
/// | `(x, y, z)` | `fma` |
/// | `(x)`, giving a structure | `frexp` (`.fract`, `.exp`), `modf` (`.fract`, `.whole`) |
/// | `(v: vec3)` | `normalize`; `normalize2` and `normalize4` take the other widths |
///
/// They compute in 32-bit integers alone, so they keep subnormals and the sign of zero, and cost
/// far more than the builtins. The text needs no feature and declares no binding or entry point.
///
/// It reserves the names that start with `strict_` or `Strict`, and with `_soft_`, `_Soft` or
/// `_SOFT_`. Those with the underscore are internal, and can change in any release.
pub const STRICT_WGSL: &str = joined!();

/// [`STRICT_WGSL`] and, in addition, each of its functions in f16: `strict_pow_f16` and so on.
///
/// Use it in place of that text, in a shader that starts with `enable f16;`.
///
/// ```
/// let own = "enable f16; fn cube(x: f16) -> f16 { return strict_pown_f16(x, 3); }";
/// let shader = [own, gputest_kernels::math::STRICT_F16_WGSL].concat();
/// # gputest_runtime::wgpu::naga::front::wgsl::parse_str(&shader).unwrap();
/// ```
pub const STRICT_F16_WGSL: &str = if BITCAST_CHANGES_SHAPE {
    joined!("f16.wgsl", "f16_by_bitcast.wgsl")
} else {
    joined!("f16.wgsl", "f16_by_packing.wgsl")
};

/// Returns whether there is a strict form of the function. There is one if WGSL has a builtin for
/// it, or if OpenCL's edge test tries it.
pub fn defines(function: StandardFunction) -> bool {
    standard::rows_of(function).any(|row| row.builtin.is_some() || row.in_opencl_test)
}

pub fn source(float: Word) -> &'static str {
    if float == Word::F16 {
        STRICT_F16_WGSL
    } else {
        STRICT_WGSL
    }
}

pub fn name(function: StandardFunction, float: Word) -> String {
    format!("strict_{}{}", function.name(), suffix(float))
}

pub fn suffix(float: Word) -> &'static str {
    if float == Word::F16 { "_f16" } else { "" }
}

/// Returns the functions that have a strict form.
pub fn functions() -> impl Iterator<Item = StandardFunction> {
    StandardFunction::ALL
        .into_iter()
        .filter(|&function| defines(function))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_can_join_any_shader() {
        assert_eq!(functions().count(), 47);
        let code = |text: &'static str| text.lines().filter(|line| !line.trim().starts_with("//"));
        assert!(code(STRICT_WGSL).all(|line| !line.contains("f16")));
        for line in code(STRICT_F16_WGSL) {
            // A directive, a binding or an entry point would start with another word.
            let first = line.split(' ').next().unwrap_or_default();
            assert!(
                ["fn", "struct", "const", "alias", "", "}", ");"].contains(&first),
                "{line}"
            );
        }
    }
}
