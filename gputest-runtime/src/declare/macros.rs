//! The macros, documented here so that their examples can use the runtime.

/// Derives [`Param`](trait@crate::Param) for an enum without fields.
///
/// Each variant is written in snake case, unless `#[param(name = "..")]` renames it.
///
/// ```
/// use gputest_runtime::prelude::*;
///
/// #[derive(Clone, Debug, PartialEq, Param)]
/// enum Type {
///     F16,
///     #[param(name = "q4_K")]
///     Q4K,
/// }
///
/// assert_eq!(Type::parse_value("f16"), Some(Type::F16));
/// assert_eq!(Type::accepted_values(), "one of f16, q4_K");
/// ```
pub use gputest_macros::Param;
/// Derives [`Params`](trait@crate::Params) for a struct, whose fields become keys in their order.
///
/// `#[param(default = value)]` leaves a key out of names while it has that value, and
/// `#[param(name = "..")]` renames it. With `#[param(alias = "..")]`, an ad hoc name may use another
/// word for the key. `#[param(flatten)]` puts the keys of a field that is such a struct in its place.
///
/// ```
/// use gputest_runtime::prelude::*;
///
/// #[derive(Clone, Params)]
/// struct Shape {
///     rows: usize,
///     #[param(default = 1)]
///     batch: usize,
/// }
///
/// // sum(rows=3), which is a smoke case, and sum(rows=1000,batch=2).
/// #[gputest(cases([Shape { rows: 3, batch: 1 }.category("smoke")]))]
/// #[gputest(cases([Shape { rows: 1000, batch: 2 }]))]
/// fn sum(gpu: &Gpu, shape: &Shape) {}
/// ```
pub use gputest_macros::Params;
/// Makes a function a GPU test, with one case for each combination of its parameters' values.
///
/// ```
/// use gputest_runtime::prelude::*;
///
/// // SCALE(T=f32,n=1), SCALE(T=f16,n=1) and four more.
/// #[gputest(
///     name("SCALE"),
///     T = [f32, f16],
///     n = [1, 64, 4097],
///     requires(T::FEATURES),
///     category("smoke", if n <= 64),
/// )]
/// fn scale<T: ShaderType>(gpu: &Gpu, n: usize) {}
/// ```
///
/// | in the attribute | meaning |
/// |---|---|
/// | `key = values` | any `IntoIterator` of a [`Param`](trait@crate::Param), or of references |
/// | `T = [f32, f16]`, `N = [1, 4]` | the choices for a type or const parameter |
/// | `cases(list)` | the values of a [`Params`](derive@crate::Params) struct |
/// | `default(key = value)` | names leave the key out while it has this value |
/// | `name("ADD")` | the family, in place of the function's name |
/// | `category("a", "b")`, `category("a", if n < 9)` | the categories of all cases, or of some |
/// | `requires(SHADER_F16, T::FEATURES)` | features without which a case is skipped |
/// | `optional(SUBGROUP)` | features that are granted where the device has them |
/// | `limits(max_buffer_size = 1 << 30)` | limits above the defaults |
/// | `adapter_features`, `adapter_limits` | all that the adapter offers, in place of the defaults |
/// | `memory(bytes)`, `exclusive` | how much of the device a case takes |
/// | `requires_with(function)` | [`Requirements`](crate::Requirements) from the parameters |
/// | `own_verdict` | the test's own assertions, or an empty result, count as its check |
/// | `tokio` | an `async fn` runs on a runtime of your crate's tokio |
/// | `regression("n=65,fuzz_data=ties")` | one more case with these keys, as `cargo gputest fuzz` prints it |
/// | `domain(n = 1..=4096)`, `pin(width)` | the values that `fuzz` may give a key, or only its declared ones |
///
/// The function takes a [`&Gpu`](crate::Gpu), or a [`&Host`](crate::Host) to run with no adapter. It
/// may be `async`, and may stand among a crate's unit tests under `#[cfg(test)]`.
///
/// ```
/// # use gputest_runtime::prelude::*;
/// # async fn sum(_: &wgpu::Device, _: &wgpu::Queue, _: &[u32]) -> std::io::Result<u32> { Ok(3) }
/// #[gputest(own_verdict)]
/// async fn sums(gpu: &Gpu) -> std::io::Result<()> {
///     assert_eq!(sum(gpu.device(), gpu.queue(), &[1, 2]).await?, 3);
///     Ok(())
/// }
/// ```
///
/// Keys stand in the order of the function's signature, generic parameters first. The function
/// returns nothing, or a `Result<(), E>` whose error fails the case; no other type compiles:
///
/// ```compile_fail,E0277
/// # use gputest_runtime::prelude::*;
/// #[gputest]
/// fn is_right(gpu: &Gpu) -> bool { false }
/// ```
///
/// Values are never converted to the parameter's type:
///
/// ```compile_fail,E0277
/// # use gputest_runtime::prelude::*;
/// #[gputest(n = [0.5])]
/// fn fill(gpu: &Gpu, n: usize) {}
/// ```
pub use gputest_macros::gputest;
