//! How a kernel computes, and the tolerances that follow from that.

use gputest_runtime::{ScalarType, Tolerance};

use super::estimate::Estimate;
use super::format::{self, Format};
use crate::param::with_type;

/// What a kernel declares about its arithmetic. Not every bound reads every field.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    /// The format of every step, and so of the accumulator.
    pub format: &'static Format,
    /// A shorter format that the factors of a dot product are rounded to, if there is one. Only
    /// [`dot_product`](Self::dot_product) reads it.
    pub narrows_factors_to: Option<&'static Format>,
    /// Only [`sum`](Self::sum) and [`sum_of_products`](Self::sum_of_products) read the order. The
    /// other bounds hold for any.
    pub sum_order: SumOrder,
    /// How a result is rounded to the type that it is stored in. [`dot_product`](Self::dot_product)
    /// does not read it.
    pub store: Rounding,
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
        self.count += 1;
        self.total += term.value;
        self.magnitude += term.value.abs();
        self.error += term.error;
    }
}

impl SumOrder {
    /// The most additions that any one of `terms` goes through.
    fn additions(self, terms: usize) -> usize {
        match self {
            Self::Any => terms.saturating_sub(1),
            Self::Tree { lanes } => terms.div_ceil(lanes) + lanes.ilog2() as usize,
        }
    }
}

impl Arithmetic {
    /// All in f32, with every freedom that WGSL gives.
    pub const F32: Self = Self {
        format: &format::F32,
        narrows_factors_to: None,
        sum_order: SumOrder::Any,
        store: Rounding::EitherNeighbour,
    };

    /// A value that the format holds, such as one that the shader has loaded. It is not subnormal.
    #[inline(always)]
    pub fn exact(self, value: f64) -> Estimate {
        Estimate::exact(self.format, value)
    }

    /// A constant that has been rounded to the format.
    pub fn constant(self, value: f64) -> Estimate {
        self.exact(value).rounded()
    }

    /// The sum of `terms`, added in the declared order.
    ///
    /// Each addition changes its result by a small share of it, and so changes each term in it by
    /// that share. However the terms cancel, the sum's error is thus at most their magnitude times
    /// the growth from the most additions that one of them goes through.
    #[inline]
    pub fn sum(self, terms: Terms) -> Estimate {
        let additions = self.sum_order.additions(terms.count);
        let rounding = self.format.scalar.rounding_error(additions) * terms.magnitude;
        // For each term, a product and a partial sum may be flushed.
        let flushing = 2.0 * terms.count as f64 * self.format.least_normal;
        Estimate {
            error: terms.error + rounding + flushing,
            ..self.exact(terms.total)
        }
    }

    /// The sum of `terms` that are each the exact product of two loaded values. The device rounds
    /// each product once before it adds it.
    #[inline]
    pub fn sum_of_products(self, mut terms: Terms) -> Estimate {
        terms.error += self.format.epsilon * terms.magnitude;
        self.sum(terms)
    }

    /// The tolerance of a result that has this `error`, and is then stored.
    #[inline(always)]
    pub fn tolerance(self, error: f64) -> Tolerance {
        self.stored(Tolerance::absolute(error))
    }

    /// The tolerance of a stored result of correctly rounded `steps` in which nothing can cancel:
    /// a chain of products, or any single step.
    ///
    /// The relative errors of factors add up, to first order, and each step's is at most epsilon.
    /// It assumes that no step before the last is flushed.
    pub fn tolerance_of_steps(self, steps: usize) -> Tolerance {
        // One result is rounded to either neighbour, and rounding that again to a shorter type is
        // no worse, so the store's 1 ULP covers both. The half ULP of rounding to nearest does not.
        if steps == 1 && self.store == Rounding::EitherNeighbour {
            return self.stored(Tolerance::exact());
        }
        self.stored(Tolerance::relative(steps as f64 * self.format.epsilon))
    }

    #[inline(always)]
    fn stored(self, error: Tolerance) -> Tolerance {
        let rounded = match self.store {
            Rounding::EitherNeighbour => error + Tolerance::ulps(1),
            // That moves the kernel's value no further than to the one nearest the true value,
            // which is within half a gap and the error once more.
            Rounding::Nearest => error + error + Tolerance::ulps(0.5),
        };
        rounded.flushing()
    }

    /// The tolerance of a dot product of so many `terms`, as a function of the sum of their absolute
    /// values. The two sides hold values of the types `factors`, within the range of every format.
    ///
    /// In any order, a term is rounded at most `terms` times: once as a product, and once for each
    /// other term. That is the bound of [`Tolerance::sum`], which assumes that nothing is flushed.
    /// A factor that is narrowed first changes its term by up to the narrow format's epsilon, which
    /// is both an error of its own and a larger term to round.
    ///
    /// It ignores `sum_order` and `store`, since [`Tolerance::sum`] always allows any order and
    /// 1 ULP for the store. No other tolerance can tell the judge that a bound is as large as a term.
    pub fn dot_product(self, terms: usize, factors: [ScalarType; 2]) -> impl Fn(f64) -> Tolerance {
        let mut growth = 1.0;
        if let Some(narrow) = self.narrows_factors_to {
            for factor in factors {
                if Format::of(factor).fraction_bits > narrow.fraction_bits {
                    growth *= 1.0 + narrow.epsilon;
                }
            }
        }
        let sum: fn(usize, f64) -> Tolerance =
            with_type!(self.format.scalar, Accumulator => Tolerance::sum::<Accumulator>);
        move |magnitude| {
            sum(terms, magnitude * growth) + Tolerance::absolute(magnitude * (growth - 1.0))
        }
    }
}
