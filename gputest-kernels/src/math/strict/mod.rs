//! WGSL functions that give OpenCL's edge cases and accuracy on any device.

pub(crate) mod cases;
mod hard;
mod reference;

use super::edge::StandardFunction;
use super::format::Scalar;

macro_rules! joined {
    ($($last:literal)?) => {
        concat!(
            include_str!("f32.wgsl"),
            include_str!("integer.wgsl"),
            include_str!("soft.wgsl"),
            include_str!("exact.wgsl"),
            include_str!("exponential.wgsl"),
            include_str!("circular.wgsl"),
            include_str!("normalize.wgsl"),
            $(include_str!($last))?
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
/// let source = [kernel, gputest_kernels::math::STRICT_WGSL].concat();
/// ```
///
/// | signature | `strict_` and then |
/// |---|---|
/// | `(x)` | `acos` `acosh` `acospi` `asin` `asinh` `asinpi` `atan` `atanh` `atanpi` `ceil` `cos` `cosh` `cospi` `exp` `exp2` `exp10` `fabs` `floor` `fract` `log` `log2` `rint` `round` `sin` `sinh` `sinpi` `sqrt` `tan` `tanh` `tanpi` `trunc` |
/// | `(x, y)` | `fdim` `fmax` `fmin` `fmod` `nextafter` `pow` `powr` |
/// | `(y, x)` | `atan2` `atan2pi` |
/// | `(x, n: i32)` | `ldexp` `pown` `rootn` |
/// | `(x, y, z)` | `fma` |
/// | `(x)`, giving members as WGSL's builtins do | `frexp` `modf` |
/// | `(v: vec3)` | `normalize`; `normalize2` and `normalize4` take the other widths |
///
/// They compute in 32-bit integers alone, so they keep subnormals and the sign of zero, and cost
/// far more than the builtins. The text needs no feature and declares no binding or entry point.
/// Its names start with `strict_`, `Strict` or an underscore; the last kind may change.
pub const STRICT_WGSL: &str = joined!();

/// [`STRICT_WGSL`] and, in addition, each of its functions in f16: `strict_pow_f16` and so on.
///
/// Use it in place of that text, in a shader that starts with `enable f16;`.
pub const STRICT_F16_WGSL: &str = joined!("f16.wgsl");

/// Whether there is a strict function: WGSL has a builtin for it, or OpenCL's edge test tries it.
pub(super) fn defines(function: StandardFunction) -> bool {
    function.rows().any(|row| row.builtin.is_some() || row.in_opencl_test)
}

pub(super) fn source(float: Scalar) -> &'static str {
    if float == Scalar::F16 { STRICT_F16_WGSL } else { STRICT_WGSL }
}

pub(super) fn name(function: StandardFunction, float: Scalar) -> String {
    format!("strict_{}{}", function.name(), suffix(float))
}

fn suffix(float: Scalar) -> &'static str {
    if float == Scalar::F16 { "_f16" } else { "" }
}

fn functions() -> impl Iterator<Item = StandardFunction> {
    StandardFunction::ALL.iter().copied().filter(|&function| defines(function))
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
            let mut words = line.split(' ');
            match words.next() {
                Some("fn" | "struct" | "const" | "alias") => {
                    let name = words.next().unwrap_or_default();
                    assert!(
                        ["strict_", "Strict", "_"].iter().any(|p| name.starts_with(p)),
                        "{line}"
                    );
                }
                other => assert!(matches!(other, Some("" | "}" | ");")), "{line}"),
            }
        }
    }
}
