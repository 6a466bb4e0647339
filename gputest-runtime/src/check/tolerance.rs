//! How far a result may lie from its reference.

use std::{fmt, ops};

use super::number::Number;
use super::scalar_type::Spacing;
use super::text::rough;

/// How far each element may lie from its expected value.
///
/// Tolerances add with `+`. Under any of them:
///
/// - the expected value, rounded to the buffer's type, passes;
/// - an expected NaN matches any NaN and nothing else, and an infinity only itself;
/// - +0 and -0 are equal, unless [`signed_zeros`](Self::signed_zeros) is asked for;
/// - subnormals are numbers like any other, unless [`flushing`](Self::flushing) is allowed.
///
/// A tolerance that is negative, is not finite, or would pass a buffer of zeros fails the test.
///
/// ```
/// # use gputest_runtime::prelude::*;
/// let division = Tolerance::ulps(2.5).flushing();
/// let all_close = Tolerance::absolute(1e-8) + Tolerance::relative(1e-5);
/// assert_eq!(all_close.to_string(), "1e-8 absolute + 1e-5 relative");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Tolerance {
    pub(crate) ulps: f64,
    pub(crate) absolute: f64,
    pub(crate) relative: f64,
    /// A set of `FLUSHING` and `SIGNED_ZEROS`. It fills a whole word together with the next field,
    /// since padding would make a tolerance several times slower to copy.
    options: u32,
    remarks: Remarks,
}

const FLUSHING: u32 = 1;
const SIGNED_ZEROS: u32 = 2;

/// What is known of where a tolerance came from. It has no say in what passes, so none in `==`.
#[derive(Clone, Copy, Debug)]
struct Remarks(u32);

/// The remark on a tolerance that is that of a sum, and as large as an average term of that.
const HIDES_A_TERM: u32 = 1;

impl PartialEq for Remarks {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Tolerance {
    /// No error: what `assert_eq` uses.
    #[inline]
    pub const fn exact() -> Self {
        Self {
            ulps: 0.0,
            absolute: 0.0,
            relative: 0.0,
            options: 0,
            remarks: Remarks(0),
        }
    }

    /// Up to `count` gaps between neighbouring values of the buffer's type, at the expected value.
    ///
    /// At a power of two, the gap is the one on the side where the result lies.
    #[inline]
    pub fn ulps(count: impl Into<f64>) -> Self {
        Self {
            ulps: count.into(),
            ..Self::exact()
        }
    }

    /// Up to `error` either way.
    #[inline]
    pub const fn absolute(error: f64) -> Self {
        Self {
            absolute: error,
            ..Self::exact()
        }
    }

    /// Up to `fraction` of the expected value's magnitude.
    #[inline]
    pub const fn relative(fraction: f64) -> Self {
        Self {
            relative: fraction,
            ..Self::exact()
        }
    }

    /// The worst error of a sum or dot product of `terms` terms, added in any order in the type `A`
    /// and then stored, where `magnitude` is the sum of the terms' absolute values.
    ///
    /// That is `magnitude * ku / (1 - ku)` plus one ULP, with `k` terms and `u` the gap above 1 in
    /// `A`, since WGSL may round to either neighbour. It assumes that nothing overflows or is
    /// flushed. From `ku = 1` there is no bound, and the test fails.
    ///
    /// The bound grows with the square of `k`. From about 2,900 terms in `f32`, or 32 in `f16`, it is
    /// as large as a term, and the case gets a warning unless it also checks the sum exactly: see
    /// [`Rng::summands`](crate::Rng::summands).
    #[inline]
    pub fn sum<A: Number>(terms: usize, magnitude: f64) -> Self {
        let growth = A::SCALAR_TYPE.rounding_error(terms);
        // Without a bound the tolerance is infinite, even where the magnitude is zero.
        let absolute = if growth < f64::INFINITY {
            magnitude * growth
        } else {
            f64::INFINITY
        };
        let hides_a_term = absolute > 0.0 && absolute * terms as f64 >= magnitude;
        Self {
            absolute,
            ulps: f64::from(const { A::SCALAR_TYPE.is_float() }),
            remarks: Remarks(if hides_a_term { HIDES_A_TERM } else { 0 }),
            ..Self::exact()
        }
    }

    /// Also accepts zero wherever a subnormal would pass, as WGSL does.
    #[inline]
    pub const fn flushing(self) -> Self {
        Self {
            options: self.options | FLUSHING,
            ..self
        }
    }

    /// Where zero is both expected and found, also compares the signs, which WGSL leaves open.
    #[inline]
    pub const fn signed_zeros(self) -> Self {
        Self {
            options: self.options | SIGNED_ZEROS,
            ..self
        }
    }

    pub(crate) fn allows_no_error(&self) -> bool {
        self.ulps == 0.0 && self.absolute == 0.0 && self.relative == 0.0
    }

    #[inline(always)]
    pub(crate) fn hides_a_term(&self) -> bool {
        self.remarks.0 & HIDES_A_TERM != 0
    }

    pub(crate) fn may_flush(&self) -> bool {
        self.options & FLUSHING != 0
    }

    #[inline(always)]
    pub(crate) fn tells_zeros_apart(&self) -> bool {
        self.options & SIGNED_ZEROS != 0
    }

    /// The error allowed at `expected`, where a ULP is `gap`.
    #[inline(always)]
    pub(crate) fn allowance(&self, expected: f64, gap: f64) -> f64 {
        self.absolute + self.relative * expected.abs() + self.ulps * gap
    }

    /// Whether it has no [`flaw`](Self::flaw), and looks only at the size of an error. It does not
    /// branch, as it is asked of every element.
    #[inline(always)]
    pub(crate) fn is_plain(&self, spacing: Spacing) -> bool {
        let Self {
            ulps,
            absolute,
            relative,
            ..
        } = *self;
        // `&` and not `&&`, which would branch. NaN fails each of these comparisons.
        let positive = (ulps >= 0.0) & (absolute >= 0.0) & (relative >= 0.0);
        let bounded = (absolute + ulps <= f64::MAX) & (relative + ulps * spacing.epsilon < 1.0);
        positive & bounded & !self.tells_zeros_apart()
    }

    /// Why this cannot judge any value of a type, if so.
    #[inline(always)]
    pub(crate) fn flaw(&self, spacing: Spacing) -> Option<&'static str> {
        let is_positive = self.ulps >= 0.0 && self.absolute >= 0.0 && self.relative >= 0.0;
        if !is_positive {
            Some("it is negative or NaN")
        } else if self.absolute + self.ulps == f64::INFINITY {
            Some("it is infinite, as that of a sum is when its type is too short for so many terms")
        } else if self.relative + self.ulps * spacing.epsilon >= 1.0 {
            Some("it is as large as the expected value itself")
        } else {
            None
        }
    }
}

impl ops::Add for Tolerance {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            ulps: self.ulps + other.ulps,
            absolute: self.absolute + other.absolute,
            relative: self.relative + other.relative,
            options: self.options | other.options,
            remarks: Remarks(self.remarks.0 | other.remarks.0),
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        for (size, unit) in [
            (self.ulps, "ULP"),
            (self.absolute, "absolute"),
            (self.relative, "relative"),
        ] {
            if size != 0.0 {
                parts.push(format!("{} {unit}", rough(size)));
            }
        }
        if parts.is_empty() {
            f.write_str("exact")?;
        } else {
            f.write_str(&parts.join(" + "))?;
        }
        if self.may_flush() {
            f.write_str(", subnormals may flush")?;
        }
        if self.tells_zeros_apart() {
            f.write_str(", zeros are signed")?;
        }
        Ok(())
    }
}
