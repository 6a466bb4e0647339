//! Checks a function written in WGSL against a reference written in Rust.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use gputest_runtime::prelude::*;

use super::expression;
use super::function_bound::{FunctionBound, RowFunction};
use super::inputs::{self, Inputs, SAMPLES};
use super::judge::shader::{ARGUMENT_NAMES, Call, CallResult, CallValueType, RowMapping};
use super::judge::{self, Subject};
use super::word::Word;
use crate::bound::Float;
use crate::bound::format::{least, most};
use crate::bound::interval::Interval;

/// A WGSL function of `N` scalars of type `T`, its reference, and how far the two may differ.
///
/// ```no_run
/// use gputest_kernels::math::{Function, Inputs};
/// use gputest_runtime::prelude::*;
///
/// #[gputest(inputs = [Inputs::Sampled, Inputs::All], category("exhaustive", if inputs == Inputs::All))]
/// fn fast_exp(gpu: &Gpu, inputs: Inputs) {
///     let wgsl = "fn fast_exp(x: f32) -> f32 { return exp2(x * 1.442695); }";
///     Function::<f32, 1>::new(wgsl, "fast_exp", |[x]| x.exp())
///         .domain(|[x]| x.abs() <= 10.0)
///         .ulps(48)
///         .check(gpu, inputs);
/// }
/// ```
///
/// The parts of the bound add up, and the reference rounded to nearest always passes. By default
/// the function has WGSL's freedoms: a subnormal argument or result may be flushed, a zero may have
/// either sign, and an input is *unconstrained* where an infinity or NaN goes in or may come out.
///
/// A check notes the worst error with its input, and how many inputs were unconstrained. It fails
/// if any result is outside the bound, or if no input was constrained.
#[must_use = "a function is not tested until it is checked"]
pub struct Function<'a, T, const N: usize> {
    wgsl: &'a str,
    expression: String,
    bound: FunctionBound<'a>,
    float: PhantomData<T>,
}

impl<'a, T: Float, const N: usize> Function<'a, T, N> {
    /// `call` is the name of a function in `wgsl`, or any expression of type `T` in the arguments
    /// `x`, `y`, `z` and `w`. The source may have kernels and bindings of its own.
    ///
    /// In f16 the test must declare `requires(SHADER_F16)`.
    pub fn new(wgsl: &'a str, call: &str, reference: impl Fn([f64; N]) -> f64 + Sync + 'a) -> Self {
        const {
            assert!(
                N >= 1 && N <= ARGUMENT_NAMES.len(),
                "a function takes from 1 to 4 arguments"
            )
        };
        let expression = expression::from_user(call, &ARGUMENT_NAMES[..N]);
        let bound = FunctionBound::new(Word::of::<T>(), N, on_slices(reference));
        Self {
            wgsl,
            expression,
            bound,
            float: PhantomData,
        }
    }

    /// Makes argument number `index`, from 0, an `i32`.
    #[track_caller]
    pub fn integer(mut self, index: usize) -> Self {
        assert!(
            index < N,
            "there is no argument {index}, because the function has {N} and they count from 0"
        );
        self.bound.argument_types[index] = Word::I32;
        self
    }

    /// Leaves the inputs for which `inside` is false unconstrained.
    pub fn domain(mut self, inside: impl Fn([f64; N]) -> bool + Sync + 'a) -> Self {
        self.bound.domain = Some(on_slices(inside));
        self
    }

    /// Allows `count` ULPs about the reference. At a power of two, a ULP is the smaller gap.
    #[track_caller]
    pub fn ulps(mut self, count: impl Into<f64>) -> Self {
        // This many ULPs can be as large as the value itself.
        let limit = 1.0 / Word::of::<T>().format().epsilon;
        self.bound.ulps = checked_bound(count.into(), limit);
        self
    }

    /// Allows an absolute `error`.
    #[track_caller]
    pub fn absolute(mut self, error: f64) -> Self {
        self.bound.absolute = checked_bound(error, Word::of::<T>().format().max);
        self
    }

    /// Allows a `fraction` of the reference's magnitude.
    #[track_caller]
    pub fn relative(mut self, fraction: f64) -> Self {
        self.bound.relative = checked_bound(fraction, 1.0);
        self
    }

    /// Allows whatever WGSL allows for `formula`, and leaves unconstrained what that does. So
    /// `inherits(|[x]| x.exp())` asks for the accuracy of the builtin `exp`.
    ///
    /// The check fails where the reference lies outside the formula's interval, widened by the rest
    /// of the bound. So a formula that only approximates the reference needs that error allowed.
    pub fn inherits(mut self, formula: impl Fn([Interval; N]) -> Interval + Sync + 'a) -> Self {
        self.bound.formula = Some(on_slices(formula));
        self
    }

    /// Requires the edges to match the reference too: a NaN for a NaN, the same infinity for an infinity or
    /// an overflow, and the same sign for a zero, also one that comes of underflow or flushing.
    pub fn exact_edges(mut self) -> Self {
        self.bound.exact_edges = true;
        self
    }

    /// Treats subnormal arguments and results like any other number, as a [`Tolerance`] does
    /// without `flushing`.
    pub fn no_flushing(mut self) -> Self {
        self.bound.flushing = false;
        self
    }

    /// Checks the function on `inputs`.
    #[track_caller]
    pub fn check(&self, gpu: &Gpu, inputs: Inputs) {
        let samples = match inputs {
            Inputs::Special => 0,
            Inputs::Sampled => SAMPLES,
            Inputs::Dense => 128 * SAMPLES,
            Inputs::All => return judge::check_all(gpu, &self.subject()),
        };
        let words = inputs::rows(&self.bound.argument_types, samples, &mut gpu.rng());
        judge::check_rows(gpu, &self.subject(), &words);
    }

    /// Checks the function on these rows of arguments, each rounded to its type.
    #[track_caller]
    pub fn check_at(&self, gpu: &Gpu, rows: impl IntoIterator<Item = [f64; N]>) {
        let mut words = Vec::new();
        for row in rows {
            for (argument_type, value) in self.bound.argument_types.iter().zip(row) {
                words.push(argument_type.encode(value));
            }
        }
        judge::check_rows(gpu, &self.subject(), &words);
    }

    fn subject(&self) -> Subject<'_> {
        let argument_types = self.bound.argument_types.iter().copied();
        let call = Call {
            source: self.wgsl.to_owned(),
            expression: self.expression.clone(),
            arguments: argument_types.map(CallValueType::scalar).collect(),
            results: vec![CallResult {
                value_type: CallValueType::scalar(Word::of::<T>()),
                expression: "r",
            }],
            row_mapping: RowMapping::PerInvocation(1),
        };
        self.bound.subject(call)
    }
}

impl<T: Float> Function<'_, T, 1> {
    /// Checks the function on every value of `T` in `range`, whose ends are rounded to `T`.
    #[track_caller]
    pub fn check_every(&self, gpu: &Gpu, range: RangeInclusive<f64>) {
        assert!(
            !range.is_empty(),
            "the range {range:?} holds no value. Give its lower end first."
        );
        assert!(
            self.bound.argument_types[0].is_float(),
            "`check_every` needs a float argument, but this one is an integer. Use `check_at`."
        );
        let (start, end) = range.into_inner();
        let float = Word::of::<T>();
        // The bits of a float grow with its magnitude, so each sign has a range of bits of its own.
        // A range that reaches zero includes both zeros.
        let mut bit_ranges = Vec::new();
        if end >= 0.0 {
            bit_ranges.push(float.encode(most(start, 0.0))..=float.encode(end.abs()));
        }
        if start <= 0.0 {
            bit_ranges.push(float.encode(least(end, -0.0))..=float.encode(-start.abs()));
        }
        judge::check_ranges(gpu, &self.subject(), &bit_ranges);
    }
}

impl<T, const N: usize> fmt::Debug for Function<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function")
            .field("call", &self.expression)
            .finish_non_exhaustive()
    }
}

/// Hides the number of arguments from the function's type, since [`FunctionBound`] is not generic.
fn on_slices<'a, A: Copy, R, const N: usize>(
    function: impl Fn([A; N]) -> R + Sync + 'a,
) -> RowFunction<'a, A, R> {
    Box::new(move |row| function(*row.first_chunk().expect("a row has every argument")))
}

/// Returns `bound`, after making sure that it is tight enough for a check to mean something.
#[track_caller]
fn checked_bound(bound: f64, limit: f64) -> f64 {
    assert!(
        (0.0..limit).contains(&bound),
        "the bound {bound} is refused, because it must be at least 0 and under {limit:?}. A \
         larger one would accept almost any result."
    );
    bound
}
