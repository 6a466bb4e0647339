//! What the tensor kernels share: element types, layouts, inputs and dispatch.

mod layout;

use std::ops::Range;

use gputest_runtime::prelude::*;
pub use layout::{Layout, Shape, repeated, vec4};

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
pub enum Type {
    /// `f32`.
    F32,
    /// `f16`, which needs `SHADER_F16`.
    F16,
}

/// Evaluates `$body` with `$name` standing for the Rust type of a [`Type`].
macro_rules! with_type {
    ($type:expr, $name:ident => $body:expr) => {
        match $type {
            $crate::tensor::Type::F32 => {
                type $name = f32;
                $body
            }
            $crate::tensor::Type::F16 => {
                type $name = ::gputest_runtime::f16;
                $body
            }
        }
    };
}
pub(crate) use with_type;

/// What a device needs in order to hold and bind these tensors.
pub fn requirements(tensors: &[(Type, Layout)]) -> Requirements {
    let (mut all, mut memory) = (Requirements::new(), 0);
    for (element, layout) in tensors {
        let (features, size) = with_type!(element, T => (T::FEATURES, size_of::<T>() as u64));
        let bytes = (layout.stored as u64 * size).next_multiple_of(4);
        let limits = wgpu::Limits {
            max_buffer_size: bytes,
            max_storage_buffer_binding_size: bytes,
            ..wgpu::Limits::default()
        };
        all = all.features(features).limits(limits);
        memory += bytes;
    }
    // Smaller cases declare none: one that does costs its worker the open device.
    const NOTABLE: u64 = 256 << 20;
    if memory >= NOTABLE { all.memory(memory) } else { all }
}

/// `value` as an input that is subnormal in no type: a device may flush those, and no tolerance here
/// allows for that.
#[inline]
pub fn normal<T: Number>(value: f64) -> T {
    const SMALLEST: f64 = f16::MIN_POSITIVE.to_f64_const();
    T::nearest(if value.abs() < SMALLEST { SMALLEST } else { value })
}

/// An input of [`normal`] floats, drawn uniformly from `range`. Rounding can give its end.
#[track_caller]
pub fn random<T: Number>(gpu: &Gpu, len: usize, range: Range<f64>) -> Input<T> {
    let mut rng = gpu.rng();
    gpu.input(&Vec::from_iter((0..len).map(|_| normal(rng.uniform(range.clone())))))
}

/// Compiles a kernel with `tensor.wgsl`, and an alias for each of its element types.
#[track_caller]
pub fn kernel(gpu: &Gpu, types: &[(&str, &str)], wgsl: &str) -> Kernel {
    let has_f16 = types.iter().any(|(_, element)| *element == f16::TYPE_NAME);
    let mut source = String::from(if has_f16 { "enable f16; " } else { "" });
    // The kernel starts on the first line, so that errors give the line numbers of its file.
    source += wgsl;
    source.extend(types.iter().map(|(alias, element)| format!("alias {alias} = {element};\n")));
    gpu.kernel(&(source + include_str!("tensor.wgsl")))
}

/// A dispatch of at least this many workgroups, as `workgroup_index` in `tensor.wgsl` numbers them.
pub fn grid(workgroups: usize) -> [u32; 3] {
    let rows = workgroups.div_ceil(65_535);
    [workgroups.div_ceil(rows) as u32, rows as u32, 1]
}

/// The cases of the smallest tier, those that the next adds, and those that only the largest has.
pub fn tiers<P: Params>(
    smoke: impl IntoIterator<Item = P>,
    extended: impl IntoIterator<Item = P>,
    regression: impl IntoIterator<Item = P>,
) -> impl Iterator<Item = Case<P>> {
    let smoke = smoke.into_iter().map(|case| case.category("smoke"));
    let extended = extended.into_iter().map(|case| case.category("extended"));
    smoke.chain(extended).chain(regression.into_iter().map(Case::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_covers_its_workgroups_within_the_limit() {
        assert_eq!(
            [grid(1), grid(65_535), grid(65_537)],
            [[1, 1, 1], [65_535, 1, 1], [32_769, 2, 1]]
        );
        assert_eq!(grid(1 << 30), [65_533, 16_385, 1]);
    }
}
