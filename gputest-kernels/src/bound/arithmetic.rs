//! How a kernel computes, and the tolerances that follow from that.

use std::f64::consts::FRAC_2_SQRT_PI;

use gputest_runtime::__private::DerivedBounds;
use gputest_runtime::ScalarType;

use super::estimate::Estimate;
use super::format::{self, Format, least, most};

/// The largest of the integers that an activation is quantized to.
pub const LARGEST_QUANT: f64 = 127.0;

/// The error of a function that is declared to be accurate, in ULPs.
const ACCURATE_ULPS: f64 = 4.0;

/// What a kernel declares about its arithmetic. Every bound is derived from it.
///
/// Each step may be as far off as WGSL allows in its type, and results may be rounded to either
/// neighbour. The methods say where a kernel differs from that.
///
/// ```
/// use gputest_kernels::conformance::{Arithmetic, ScalarType};
///
/// let tensor_cores = Arithmetic::F32.rounding_factors_to(ScalarType::F16);
/// let one_workgroup = Arithmetic::F32.summing_in_lanes(256);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Arithmetic {
    /// The format of every step but those of sums.
    pub(crate) format: &'static Format,
    pub(crate) accumulator: &'static Format,
    /// The format that the factors of a dot product are rounded to.
    pub(crate) factors: &'static Format,
    /// How many activations share a scale, if they are quantized.
    pub(crate) activation_block: Option<usize>,
    /// The format of attention's sum of weights, unless it is the accumulator's.
    weight_accumulator: Option<&'static Format>,
    has_accurate_functions: bool,
    pub(crate) sum_order: SumOrder,
    pub(crate) store: Rounding,
}

/// The order in which the terms of a sum are added.
#[derive(Clone, Copy, Debug)]
pub enum SumOrder {
    Any,
    /// Each lane adds its share of the terms in turn, and then the lanes are added in pairs.
    Tree {
        lanes: usize,
    },
}

/// Which value of a type stands for a number that lies between two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// Either of the two, which is all that WGSL's conversions promise.
    EitherNeighbour,
    /// The nearer, in a kernel that does the rounding itself.
    Nearest,
}

/// What the bound of a sum needs to know of its terms.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    pub count: usize,
    /// How many are exactly zero. Adding one of those rounds nothing.
    pub zeros: usize,
    /// Whether some term is not a whole number.
    pub has_fraction: bool,
    /// The true sum.
    pub total: f64,
    /// The sum of the terms' absolute values.
    pub magnitude: f64,
    /// The sum of the errors that the terms come with.
    pub error: f64,
}

impl Terms {
    #[inline(always)]
    pub fn push(&mut self, term: Estimate) {
        self.push_copies(term, 1);
    }

    #[inline(always)]
    pub fn push_copies(&mut self, term: Estimate, copies: usize) {
        let weight = copies as f64;
        self.count += copies;
        self.zeros += copies * usize::from(term.value == 0.0 && term.error == 0.0);
        self.has_fraction |= term.value != term.value as i64 as f64;
        self.total += weight * term.value;
        self.magnitude += weight * term.value.abs();
        self.error += weight * term.error;
    }
}

/// The error of dot products that all have the same length and types.
#[derive(Clone, Copy, Debug)]
pub struct DotProduct {
    /// The most by which a term is off, as a share of it.
    pub share: f64,
    /// What the whole sum may lose to flushing.
    pub flushing: f64,
    activation_block: Option<usize>,
}

impl DotProduct {
    /// Replaces each of a row's `activations` with the error of its term, for a weight of 1.
    pub fn replace_with_errors(&self, activations: &mut [f64]) {
        let block_len = self.activation_block.unwrap_or(activations.len());
        // Half a step, and the block's scale and its sum, which are both kept in f16.
        let quantizing = match self.activation_block {
            Some(_) => 0.5 / LARGEST_QUANT + 2.0 * format::F16.epsilon,
            None => 0.0,
        };
        for block in activations.chunks_mut(block_len) {
            let largest = block.iter().fold(0.0, |largest, x| most(largest, x.abs()));
            let of_scale = self.share_of_subnormal_scale(largest / LARGEST_QUANT);
            for x in block.iter_mut().filter(|x| **x != 0.0) {
                *x = x.abs() * (self.share + of_scale) + largest * quantizing;
            }
        }
    }

    /// The share of itself by which a block's `scale` may be off, if it is subnormal in f16. It may
    /// then be flushed, or rounded up by a gap that does not shrink with it.
    fn share_of_subnormal_scale(&self, scale: f64) -> f64 {
        if self.activation_block.is_some() && format::F16.is_subnormal(scale) {
            most(1.0, format::F16.ulp(0.0) / scale)
        } else {
            0.0
        }
    }
}

impl Arithmetic {
    /// Every step is in f32, and sums are added in any order.
    pub const F32: Self = Self::all_in(&format::F32);

    /// Every step is in f16, and wider inputs are rounded to it first. This also covers a function
    /// that is looked up in a table of f16.
    pub const F16: Self = Self::all_in(&format::F16);

    const fn all_in(format: &'static Format) -> Self {
        Self {
            format,
            accumulator: format,
            factors: format,
            activation_block: None,
            weight_accumulator: None,
            has_accurate_functions: false,
            sum_order: SumOrder::Any,
            store: Rounding::EitherNeighbour,
        }
    }

    /// Sums, and chains of operands, are kept in this type.
    ///
    /// # Panics
    /// If it is not a float type.
    #[track_caller]
    pub const fn accumulating_in(mut self, scalar: ScalarType) -> Self {
        assert!(scalar.is_float(), "an accumulator must have a float type");
        self.accumulator = Format::of(scalar);
        self
    }

    /// In attention, the sum of the weights, by which each result is divided, is kept in this type
    /// and not in that of the other sums. Many kernels add the values in f16, and the weights in f32.
    ///
    /// # Panics
    /// If it is not a float type.
    #[track_caller]
    pub const fn summing_weights_in(mut self, scalar: ScalarType) -> Self {
        assert!(scalar.is_float(), "an accumulator must have a float type");
        self.weight_accumulator = Some(Format::of(scalar));
        self
    }

    /// Both factors of each term of a dot product are first rounded to this type, as tensor cores
    /// need. In attention, so are the weights of the values.
    ///
    /// # Panics
    /// If it is not a float type.
    #[track_caller]
    pub const fn rounding_factors_to(mut self, scalar: ScalarType) -> Self {
        assert!(scalar.is_float(), "factors must be rounded to a float type");
        self.factors = Format::of(scalar);
        self
    }

    /// The activations of a dot product, which are B or the queries, are first rounded to the
    /// nearest of the integers from -127 to 127, times a scale for each `block` of them.
    ///
    /// # Panics
    /// Unless `block` is a power of two up to 256.
    #[track_caller]
    pub const fn quantizing_activations(mut self, block: usize) -> Self {
        assert!(
            block.is_power_of_two() && block <= 256,
            "a block of activations must be a power of two up to 256"
        );
        self.activation_block = Some(block);
        self
    }

    /// Each of so many `lanes` adds its share of a sum in turn, and the lanes are then added in
    /// pairs. That tightens the bound of a long sum.
    ///
    /// # Panics
    /// If there are none.
    #[track_caller]
    pub const fn summing_in_lanes(mut self, lanes: usize) -> Self {
        assert!(lanes > 0, "a sum needs at least one lane");
        self.sum_order = SumOrder::Tree { lanes };
        self
    }

    /// A result is rounded to the nearest value of the output's type, so that truncating it fails.
    pub const fn rounding_to_nearest(mut self) -> Self {
        self.store = Rounding::Nearest;
        self
    }

    /// The `sin`, `cos`, `tanh` and `erf` of `ROPE` and of the functions of each element are within
    /// 4 ULP, as those of C libraries and CUDA are. WGSL allows them far more, so this tightens the
    /// bound.
    pub const fn using_accurate_functions(mut self) -> Self {
        self.has_accurate_functions = true;
        self
    }

    /// `sin(x)` and `cos(x)`.
    #[inline]
    pub(crate) fn sin_cos(self, x: Estimate) -> (Estimate, Estimate) {
        let (sin, cos) = x.sin_cos();
        (self.tightened(sin, x), self.tightened(cos, x))
    }

    /// `tanh(x)`.
    #[inline]
    pub(crate) fn tanh(self, x: Estimate) -> Estimate {
        self.tightened(x.tanh(), x)
    }

    /// The error function.
    #[inline]
    pub(crate) fn erf(self, x: Estimate) -> Estimate {
        // Its steepest slope is at zero.
        let mut passed_on = x;
        passed_on.error *= FRAC_2_SQRT_PI;
        self.tightened(x.erf(), passed_on)
    }

    /// Lowers the error of a function's `result` to that of an accurate one, if those are declared.
    /// The function moves no faster than its `argument`.
    #[inline(always)]
    fn tightened(self, mut result: Estimate, argument: Estimate) -> Estimate {
        if self.has_accurate_functions {
            let mut accurate = result;
            accurate.error = argument.error;
            result.error = least(result.error, accurate.within_ulps(ACCURATE_ULPS).error);
        }
        result
    }

    /// A value that the format holds. It is not subnormal.
    #[inline(always)]
    pub(crate) fn exact(self, value: f64) -> Estimate {
        Estimate::exact(self.format, value)
    }

    /// A value that the kernel has read, or has been given, and that its format may be too short for.
    #[inline(always)]
    pub(crate) fn load(self, value: f64) -> Estimate {
        if self.format.holds(value) {
            self.exact(value)
        } else {
            self.constant(value)
        }
    }

    /// A constant that has been rounded to the format.
    pub(crate) fn constant(self, value: f64) -> Estimate {
        self.exact(value).rounded()
    }

    /// The shorter of the formats of steps and of sums.
    pub(crate) fn shortest(self) -> &'static Format {
        self.format.shorter(self.accumulator)
    }

    /// The shortest format that a factor of a dot product passes through.
    pub(crate) fn factor_format(self) -> &'static Format {
        self.format.shorter(self.factors)
    }

    /// The shortest format that attention's sum of weights passes through.
    pub(crate) fn weight_sum_format(self) -> &'static Format {
        let accumulator = self.weight_accumulator.unwrap_or(self.accumulator);
        self.format.shorter(accumulator)
    }

    /// The same, with every step in the shorter of its formats, as in a chain of operands.
    pub(crate) fn for_chains(self) -> Self {
        Self {
            format: self.shortest(),
            ..self
        }
    }

    /// The most additions that any one term goes through, of `count` with so many `zeros`.
    pub(crate) fn additions(self, count: usize, zeros: usize) -> usize {
        let in_any_order = (count - zeros).saturating_sub(1);
        match self.sum_order {
            SumOrder::Any => in_any_order,
            SumOrder::Tree { lanes } => {
                let levels = lanes.next_power_of_two().ilog2() as usize;
                in_any_order.min(count.div_ceil(lanes) + levels)
            }
        }
    }

    /// Whether `terms` are whole numbers so small that no partial sum of theirs is rounded.
    #[inline]
    fn adds_exactly(self, terms: &Terms) -> bool {
        !terms.has_fraction && terms.error == 0.0 && terms.magnitude <= self.shortest().last_whole()
    }

    /// The sum of `terms`, added in the declared order.
    ///
    /// Each addition changes its result by a small share of it, and so changes each term in it by
    /// that share. However the terms cancel, the sum's error is thus at most their magnitude times
    /// the growth from the most additions that one of them goes through.
    #[inline]
    pub(crate) fn sum(self, terms: Terms) -> Estimate {
        if self.adds_exactly(&terms) {
            return self.exact(terms.total);
        }
        let additions = self.additions(terms.count, terms.zeros);
        let mut growth = self.accumulator.scalar.rounding_error(additions);
        if self.accumulator.scalar != self.format.scalar {
            // Either each term or the total is rounded on its way from one format to the other.
            growth += self.shortest().epsilon;
        }
        // For each term, a product and a partial sum may be flushed.
        let flushing = 2.0 * (terms.count - terms.zeros) as f64 * self.shortest().least_normal;
        Estimate {
            error: terms.error + growth * terms.magnitude + flushing,
            ..self.exact(terms.total)
        }
    }

    /// The sum of `terms` that are each the exact product of two values. The device rounds each
    /// product once before it adds it.
    #[inline]
    pub(crate) fn sum_of_products(self, mut terms: Terms) -> Estimate {
        if !self.adds_exactly(&terms) {
            terms.error += self.format.epsilon * terms.magnitude;
        }
        self.sum(terms)
    }

    /// Gives the tolerances of results that have these `errors`, and are then stored. A result with no
    /// error must be exact.
    pub(crate) fn stored_with(self, errors: &[f32]) -> DerivedBounds<'_> {
        let (error_weight, store_ulps) = match self.store {
            Rounding::EitherNeighbour => (1.0, 1.0),
            // That moves the kernel's value no further than to the one nearest the true value,
            // which is within half a gap and the error once more.
            Rounding::Nearest => (2.0, 0.5),
        };
        DerivedBounds {
            errors,
            error_weight,
            store_ulps,
        }
    }

    /// The error of a dot product of `count` terms with so many `zeros`, whose two sides hold values
    /// of the types `factors`.
    ///
    /// A term is rounded once as a product, and once in each addition that it goes through. A
    /// factor that is narrowed first changes its term by up to the narrow format's epsilon, which
    /// is both an error of its own and a larger term to round.
    pub(crate) fn dot_product(
        self,
        count: usize,
        zeros: usize,
        factors: [ScalarType; 2],
    ) -> DotProduct {
        let narrow = self.factor_format();
        let mut growth = 1.0 + self.shortest().epsilon;
        for factor in factors {
            if Format::of(factor).fraction_bits > narrow.fraction_bits {
                growth *= 1.0 + narrow.epsilon;
            }
        }
        let additions = self.additions(count, zeros);
        growth *= 1.0 + self.accumulator.scalar.rounding_error(additions);
        DotProduct {
            share: growth - 1.0,
            flushing: 2.0 * (count - zeros) as f64 * self.shortest().least_normal,
            activation_block: self.activation_block,
        }
    }
}
