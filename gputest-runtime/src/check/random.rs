//! Random data that is the same on every machine and in every release.

use std::ops::Range;
use std::sync::Arc;

use super::element::Element;
use super::number::Number;
use super::scalar_type::{ScalarType, with_type};
use super::shaping::{Shaper, Shaping};
use super::values::Layout;

/// Every whole number up to this is exact even in `bf16`.
const LARGEST_WHOLE_NUMBER: u64 = 256;

/// After this many draws in a row that round to a float outside a range, it is taken to hold none.
const MOST_MISSES: usize = 1000;

/// A seeded generator (SplitMix64). Get one from [`Gpu::rng`](crate::Gpu::rng).
///
/// Its output for a seed never changes, so a recorded failure can be repeated.
#[derive(Clone, Debug)]
pub struct Rng {
    state: u64,
    /// Only a case that `fuzz` has varied, or is watching, has one.
    shaper: Option<Box<Shaper>>,
}

/// Draws another generator from `rng`, for a thread. Its values take the same shape under `fuzz`.
pub fn fork(rng: &mut Rng) -> Rng {
    Rng {
        state: rng.bits(),
        shaper: rng.shaper.clone(),
    }
}

impl Rng {
    /// A generator for use outside a case.
    pub fn new(seed: u64) -> Self {
        Self {
            state: seed,
            shaper: None,
        }
    }

    pub(crate) fn for_case(name: &str, seed: u64) -> Self {
        Self::new(xxhash_rust::xxh3::xxh3_64_with_seed(name.as_bytes(), seed))
    }

    /// A generator that is unrelated to this one, and to those for other values of `number`.
    pub(crate) fn other(&self, number: u64) -> Self {
        Self::new(xxhash_rust::xxh3::xxh3_64_with_seed(
            &number.to_le_bytes(),
            self.state,
        ))
    }

    /// The same generator, whose values from a range take the shape that `shaping` has.
    pub(crate) fn shaped_by(self, shaping: &Arc<Shaping>) -> Self {
        // These come from another generator, so that uniform values are what they would have been.
        let mut choices = self.other(u64::MAX);
        let shaper = Shaper::new(shaping, || choices.fraction());
        Self {
            shaper: Some(Box::new(shaper)),
            ..self
        }
    }

    /// 64 random bits.
    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// One of `0..count`.
    ///
    /// # Panics
    /// If `count` is 0.
    #[track_caller]
    pub fn below(&mut self, count: usize) -> usize {
        assert!(count > 0, "there is no number below 0 to choose");
        self.scaled(count as u128) as usize
    }

    /// An `f64` from `range`. It is quicker than [`value`](Self::value), but rounding can give the
    /// range's end itself.
    #[inline(always)]
    pub fn uniform(&mut self, range: Range<f64>) -> f64 {
        let fraction = self.fraction();
        if let Some(shaper) = &mut self.shaper
            && let Some(shaped) = shaper.single(&range, fraction)
        {
            return shaped;
        }
        at_fraction(range, fraction)
    }

    /// From 0 up to 1.
    #[inline(always)]
    fn fraction(&mut self) -> f64 {
        // The top 53 bits, by way of a signed integer, which converts to a float in one instruction.
        (self.bits() >> 11).cast_signed() as f64 / (1u64 << 53) as f64
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// One number, or array of numbers, as [`values`](Self::values) draws them.
    ///
    /// ```
    /// # use gputest_runtime::prelude::*;
    /// let mut rng = Rng::new(7);
    /// let step: i32 = rng.value(-2..3);
    /// let position: [f32; 2] = rng.value(0.0..1.0);
    /// assert!((-2..3).contains(&step) && position[1] < 1.0);
    /// ```
    #[track_caller]
    pub fn value<T: Element>(&mut self, range: Range<impl Into<f64>>) -> T {
        self.values(1, range)[0]
    }

    /// `len` numbers, or arrays of numbers, drawn uniformly from `range` and never its end.
    ///
    /// # Panics
    /// If the range holds no value of the type or reaches past the type's own, or `T` is a struct.
    #[track_caller]
    pub fn values<T: Element>(&mut self, len: usize, range: Range<impl Into<f64>>) -> Vec<T> {
        self.refill(bytemuck::zeroed_vec(len), range)
    }

    /// `len` whole numbers, from 1 up, of which any `terms` add up in `T` without rounding.
    ///
    /// No tolerance can tell rounding from a missing term in a long sum. With these terms the sum
    /// is exact in any order, so `assert_eq` catches one that is dropped or added twice. None is
    /// over 256, so they can be stored in a shorter float type than the one that adds them.
    ///
    /// ```
    /// # use gputest_runtime::prelude::*;
    /// let terms: Vec<f32> = Rng::new(7).summands(1_000_000, 1_000_000);
    /// let exact: f64 = terms.iter().map(|&term| f64::from(term)).sum();
    /// assert_eq!(f64::from(terms.iter().sum::<f32>()), exact);
    /// ```
    ///
    /// # Panics
    /// If `T` is too short for that many terms of 1 and 2: over 2^23 in `f32`, or 1,024 in `f16`.
    #[track_caller]
    pub fn summands<T: Number>(&mut self, len: usize, terms: usize) -> Vec<T> {
        self.whole_numbers(len, largest_term::<T>(terms), terms)
    }

    /// Like [`summands`](Self::summands), for both sides of a dot product or a matrix product: any
    /// `terms` products of two of them add up in `T` without rounding.
    ///
    /// # Panics
    /// If `T` is too short for that many products of 1 and 2: over 2^22 in `f32`, or 512 in `f16`.
    #[track_caller]
    pub fn factors<T: Number>(&mut self, len: usize, terms: usize) -> Vec<T> {
        self.whole_numbers(len, largest_term::<T>(terms).isqrt(), terms)
    }

    #[track_caller]
    fn whole_numbers<T: Number>(&mut self, len: usize, largest: u64, terms: usize) -> Vec<T> {
        // Terms that are all 1 would hide a wrong index.
        assert!(
            largest >= 2,
            "{} cannot add {terms} different terms exactly: draw them for a longer accumulator, or \
             test fewer",
            T::TYPE_NAME
        );
        let choices = largest.min(LARGEST_WHOLE_NUMBER) as usize;
        (0..len)
            .map(|_| T::nearest((1 + self.below(choices)) as f64))
            .collect()
    }

    /// Overwrites `values` with what [`values`](Self::values) would draw.
    #[track_caller]
    pub(crate) fn refill<T: Element>(
        &mut self,
        mut values: Vec<T>,
        range: Range<impl Into<f64>>,
    ) -> Vec<T> {
        let range = range.start.into()..range.end.into();
        let layout = Layout::of::<T>();
        let name = std::any::type_name::<T>();
        assert!(
            !layout.opaque,
            "cannot draw a random {name}: build the values from `gpu.rng()`"
        );
        let bytes = bytemuck::cast_slice_mut(&mut values);
        let is_drawn = self.fill(layout.scalar, bytes, range.clone());
        assert!(
            is_drawn,
            "cannot draw a random {name} from {range:?}: it is empty or exceeds the type"
        );
        if let Some(shaper) = &mut self.shaper {
            shaper.reshape(layout.scalar, bytes, &range);
        }
        values
    }

    /// One of `0..count`, where `count` can be as large as 2^64.
    fn scaled(&mut self, count: u128) -> u128 {
        (u128::from(self.bits()) * count) >> 64
    }

    /// Fills `bytes` with scalars from `range`, and tells whether the type has such values.
    ///
    /// It is not generic, so that its loops are compiled here and not in each test crate.
    fn fill(&mut self, scalar: ScalarType, bytes: &mut [u8], range: Range<f64>) -> bool {
        if range.is_empty() {
            return false;
        }
        if scalar.is_float() {
            with_type!(scalar, T => self.fill_floats::<T>(bytemuck::cast_slice_mut(bytes), range))
        } else {
            self.fill_integers(scalar, bytes, range)
        }
    }

    fn fill_integers(&mut self, scalar: ScalarType, bytes: &mut [u8], range: Range<f64>) -> bool {
        // Rounding to an integer type saturates, and so gives the type's own ends.
        let least = scalar.integer(scalar.nearest(f64::MIN));
        let most = scalar.integer(scalar.nearest(f64::MAX));
        let start = range.start.ceil() as i128;
        let end = range.end.ceil() as i128;
        if start >= end || Some(start) < least || Some(end - 1) > most {
            return false;
        }
        let count = (end - start).cast_unsigned();
        for value in bytes.chunks_exact_mut(scalar.size()) {
            let drawn = start + self.scaled(count).cast_signed();
            value.copy_from_slice(&drawn.to_le_bytes()[..value.len()]);
        }
        true
    }

    fn fill_floats<T: Number>(&mut self, values: &mut [T], range: Range<f64>) -> bool {
        let Range { start, end } = range;
        let fits = |x: f64| T::nearest(x).widen().is_finite();
        if !fits(start) || !fits(end) {
            return false;
        }
        // Rounding can leave the range, so draw again; a range that always does so is empty.
        let mut index = 0;
        let mut misses = 0;
        while index < values.len() && misses < MOST_MISSES {
            values[index] = T::nearest(at_fraction(start..end, self.fraction()));
            let value = values[index].widen();
            if start <= value && value < end {
                index += 1;
                misses = 0;
            } else {
                misses += 1;
            }
        }
        index == values.len()
    }
}

/// The number at this fraction of the way through `range`.
#[inline(always)]
fn at_fraction(range: Range<f64>, fraction: f64) -> f64 {
    // The width of the range is not used, since that can overflow.
    range.start * (1.0 - fraction) + range.end * fraction
}

/// The largest whole number of which `terms` add up to one that `T` holds, as it does all below.
fn largest_term<T: Number>(terms: usize) -> u64 {
    let largest_sum = if T::SCALAR_TYPE.is_float() {
        // From here on, the gap between two floats is 2.
        2.0 / T::SCALAR_TYPE.spacing().epsilon
    } else {
        T::nearest(f64::MAX).widen()
    };
    largest_sum as u64 / terms.max(1) as u64
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;

    #[test]
    fn the_stream_is_splitmix64() {
        let mut rng = Rng::new(0);
        assert_eq!(
            [rng.bits(), rng.bits()],
            [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]
        );
        // The same two draws, as fractions of 2^64.
        assert_eq!(Rng::new(0).values::<u32>(2, 0.0..1000.0), [883, 431]);
        assert_eq!(Rng::new(0).values::<f32>(1, 0.0..1.0), [0.883_310_8]);
    }

    #[test]
    fn values_reach_both_ends_of_a_range_but_never_its_end() {
        let integers = Rng::new(1).values::<i8>(5000, -128.0..128.0);
        assert_eq!(integers.iter().min(), Some(&-128));
        assert_eq!(integers.iter().max(), Some(&127));
        let halves = Rng::new(1).values::<f16>(5000, 1024.0..1026.0);
        let count = |value| halves.iter().filter(|half| half.widen() == value).count();
        assert_eq!(count(1024.0) + count(1025.0), 5000);
        assert!(count(1024.0) > 0 && count(1025.0) > 0);
    }

    #[test]
    fn whole_numbers_are_as_large_as_an_exact_sum_allows() {
        let range = |values: Vec<f32>| {
            let whole = values.into_iter().map(|value| value as u32);
            whole.clone().min().zip(whole.max()).unwrap()
        };
        assert_eq!(range(Rng::new(1).summands(5000, 1_000_000)), (1, 16));
        assert_eq!(range(Rng::new(1).summands(5000, 1 << 23)), (1, 2));
        assert_eq!(range(Rng::new(1).summands(5000, 3)), (1, 256));
        assert_eq!(range(Rng::new(1).factors(5000, 1_000_000)), (1, 4));
    }

    #[test]
    #[should_panic(expected = "f16 cannot add 1025 different terms exactly")]
    fn a_sum_that_cannot_be_exact_is_refused() {
        Rng::new(1).summands::<f16>(1, 1025);
    }

    #[test]
    #[should_panic(expected = "it is empty or exceeds the type")]
    fn a_range_between_two_values_is_refused() {
        Rng::new(1).values::<f16>(1, 1024.1..1024.2);
    }
}
