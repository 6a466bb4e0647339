//! Holds a function written in WGSL to a reference written in Rust.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use gputest_runtime::prelude::*;

use super::bound::{Bound, OfRow};
use super::expression;
use super::format::{least, most};
use super::inputs::{self, Inputs, SAMPLES};
use super::interval::Interval;
use super::judge::Subject;
use super::judge::shader::{Call, Dealing, NAMES, Shape};
use super::scalar::{Float, Scalar};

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
    bound: Bound<'a>,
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
                N >= 1 && N <= NAMES.len(),
                "a function takes from 1 to 4 arguments"
            )
        };
        let expression = expression::from_user(call, &NAMES[..N]);
        let bound = Bound::new(Scalar::of::<T>(), N, on_slices(reference));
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
            "there is no argument {index}: the {N} arguments count from 0"
        );
        self.bound.takes[index] = Scalar::I32;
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
        self.bound.ulps = sound(count.into(), 1.0 / Scalar::of::<T>().format().epsilon);
        self
    }

    /// Allows an absolute `error`.
    #[track_caller]
    pub fn absolute(mut self, error: f64) -> Self {
        self.bound.absolute = sound(error, Scalar::of::<T>().format().max);
        self
    }

    /// Allows a `fraction` of the reference's magnitude.
    #[track_caller]
    pub fn relative(mut self, fraction: f64) -> Self {
        self.bound.relative = sound(fraction, 1.0);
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

    /// Holds the edges to the reference too: a NaN for a NaN, the same infinity for an infinity or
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
            Inputs::All => return self.subject().check_all(gpu),
        };
        self.subject().check(
            gpu,
            &inputs::rows(&self.bound.takes, samples, &mut gpu.rng()),
        );
    }

    /// Checks the function on these rows of arguments, each rounded to its type.
    #[track_caller]
    pub fn check_at(&self, gpu: &Gpu, rows: impl IntoIterator<Item = [f64; N]>) {
        let words = rows
            .into_iter()
            .flat_map(|row| self.bound.takes.iter().zip(row));
        self.subject().check(
            gpu,
            &Vec::from_iter(words.map(|(scalar, x)| scalar.encode(x))),
        );
    }

    fn subject(&self) -> Subject<'_> {
        let call = Call {
            source: self.wgsl.to_owned(),
            expression: self.expression.clone(),
            arguments: self
                .bound
                .takes
                .iter()
                .map(|&scalar| (scalar, Shape::SCALAR))
                .collect(),
            results: vec![(Scalar::of::<T>(), Shape::SCALAR, "r")],
            dealing: Dealing::Rows(1),
        };
        self.bound.subject(call)
    }
}

impl<T: Float> Function<'_, T, 1> {
    /// Checks the function on every value of `T` in `range`, whose ends are rounded to `T`.
    #[track_caller]
    pub fn check_every(&self, gpu: &Gpu, range: RangeInclusive<f64>) {
        assert!(!range.is_empty(), "the range {range:?} holds no value");
        assert!(
            self.bound.takes[0].is_float(),
            "a range is of floats: use `check_at` for integers"
        );
        let (start, end) = range.into_inner();
        let bits = |x: f64| Scalar::of::<T>().encode(x);
        let positive = (end >= 0.0).then(|| bits(most(start, 0.0))..=bits(end.abs()));
        let negative = (start <= 0.0).then(|| bits(least(end, -0.0))..=bits(-start.abs()));
        self.subject()
            .check_every(gpu, &Vec::from_iter(positive.into_iter().chain(negative)));
    }
}

impl<T, const N: usize> fmt::Debug for Function<'_, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function")
            .field("call", &self.expression)
            .finish_non_exhaustive()
    }
}

fn on_slices<'a, A: Copy, R, const N: usize>(
    f: impl Fn([A; N]) -> R + Sync + 'a,
) -> OfRow<'a, A, R> {
    Box::new(move |row| f(*row.first_chunk().expect("a row has every argument")))
}

#[track_caller]
fn sound(bound: f64, limit: f64) -> f64 {
    assert!(
        (0.0..limit).contains(&bound),
        "the bound {bound} is refused: it must be at least 0, and under {limit:?} to mean anything"
    );
    bound
}
