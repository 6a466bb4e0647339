//! Random data in other shapes than uniform, for the names that `fuzz` tries.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gputest_metadata::variation::{Data, Variation};

use super::scalar_type::ScalarType;

/// The share of the range that `Small`, `Outlier` and `Cluster` take.
const NARROW: f64 = 1.0 / 1024.0;

/// Values that are drawn one at a time are shaped as if they came in lists of this length.
const LENGTH_OF_SINGLE_DRAWS: usize = 256;

/// How the generators of one case shape their values, and how much they have drawn.
#[derive(Debug)]
pub(crate) struct Shaping {
    variation: Variation,
    drawn_bytes: AtomicU64,
}

/// The shape of one generator's values.
#[derive(Clone, Debug)]
pub(super) struct Shaper {
    shaping: Arc<Shaping>,
    data: Data,
    /// Fractions that hold for all of its values.
    fixed: [f64; 4],
    single_draws: usize,
}

impl Shaping {
    pub fn new(variation: Variation) -> Arc<Self> {
        Arc::new(Self {
            variation,
            drawn_bytes: AtomicU64::new(0),
        })
    }

    pub fn drawn_bytes(&self) -> u64 {
        self.drawn_bytes.load(Relaxed)
    }
}

impl Shaper {
    /// `fraction` gives random numbers from 0 up to 1.
    pub fn new(shaping: &Arc<Shaping>, mut fraction: impl FnMut() -> f64) -> Self {
        let Variation { mut data, seed, .. } = shaping.variation;
        // Some faults need one input to be special while another is ordinary.
        if seed != 0 && fraction() < 1.0 / 3.0 {
            data = Data::Uniform;
        }
        Self {
            shaping: Arc::clone(shaping),
            data,
            fixed: std::array::from_fn(|_| fraction()),
            single_draws: 0,
        }
    }

    /// Counts one value that is drawn by itself, and gives its shaped form, if it has another.
    pub fn single(&mut self, range: &Range<f64>, fraction: f64) -> Option<f64> {
        self.shaping.drawn_bytes.fetch_add(4, Relaxed);
        // A range that is empty or runs backwards has no shapes.
        if self.data == Data::Uniform || range.is_empty() {
            return None;
        }
        let index = self.next_single_index();
        let value = self.shaped(range, fraction, index, LENGTH_OF_SINGLE_DRAWS)?;
        if self.data == Data::Subnormal {
            return Some(value * ScalarType::F32.spacing().least_normal());
        }
        Some(value)
    }

    /// Counts the uniform scalars in `bytes`, which lie in `range`, and shapes them.
    pub fn reshape(&mut self, scalar: ScalarType, bytes: &mut [u8], range: &Range<f64>) {
        let drawn = &self.shaping.drawn_bytes;
        drawn.fetch_add(bytes.len() as u64, Relaxed);
        if self.data == Data::Uniform || (self.data.is_special() && !scalar.is_float()) {
            return;
        }
        let count = bytes.len() / scalar.size();
        for (mut index, item) in bytes.chunks_exact_mut(scalar.size()).enumerate() {
            let mut len = count;
            if count == 1 {
                index = self.next_single_index();
                len = LENGTH_OF_SINGLE_DRAWS;
            }
            let mut bits = [0; 8];
            bits[..item.len()].copy_from_slice(item);
            // Halves, since the width of the range can overflow.
            let above_start = scalar.value(u64::from_le_bytes(bits)) / 2.0 - range.start / 2.0;
            let fraction = above_start / (range.end / 2.0 - range.start / 2.0);
            if let Some(value) = self.shaped(range, fraction, index, len) {
                let stored = self.stored(scalar, value, range);
                item.copy_from_slice(&stored.to_le_bytes()[..item.len()]);
            }
        }
    }

    fn next_single_index(&mut self) -> usize {
        self.single_draws += 1;
        (self.single_draws - 1) % LENGTH_OF_SINGLE_DRAWS
    }

    /// The value at `index` of `len`, where a uniform one lay at this `fraction` of the range. It is
    /// `None` if that one stays. A subnormal is given as a share of the least normal number.
    fn shaped(&self, range: &Range<f64>, fraction: f64, index: usize, len: usize) -> Option<f64> {
        let at = |fraction: f64| range.start * (1.0 - fraction) + range.end * fraction;
        let zero = 0_f64.clamp(range.start, range.end);
        let far_end = if range.end.abs() >= range.start.abs() {
            range.end
        } else {
            range.start
        };
        let narrowed_to = |centre: f64| centre * (1.0 - NARROW) + at(fraction) * NARROW;
        let rising = |index: usize, len: usize| (index as f64 + fraction) / len as f64;
        let is_chosen = index == (self.fixed[0] * len as f64) as usize;
        // This does not depend on whether the value is large or small.
        let chance = (fraction * 61.0).fract();
        let is_sprinkled = is_chosen || chance < self.fixed[1].powi(4) / 4.0;
        let sign = if fraction < 0.5 { -1.0 } else { 1.0 };

        let value = match self.data {
            Data::Zeros => zero,
            Data::Least => range.start,
            Data::Greatest => range.end,
            Data::Constant => at(self.fixed[0]),
            Data::Ends => at(fraction.round()),
            Data::Ties => at(self.fixed[(fraction * 4.0) as usize % 4]),
            Data::Sparse if !is_sprinkled => zero,
            Data::Low => at(0.4 * fraction),
            Data::Ascending => at(rising(index, len)),
            Data::Descending => at(1.0 - rising(index, len)),
            Data::Runs => {
                let run = 2 + (self.fixed[0] * 200.0) as usize;
                at(rising(index % run, run))
            }
            Data::Outlier if is_chosen => far_end,
            Data::Small | Data::Outlier => narrowed_to(zero),
            Data::Cluster => narrowed_to(far_end),
            Data::Subnormal if is_sprinkled => 2.0 * fraction - 1.0,
            Data::Infinite if is_sprinkled => sign * f64::INFINITY,
            Data::Nan if is_sprinkled => f64::NAN,
            Data::Uniform | Data::Sparse | Data::Subnormal | Data::Infinite | Data::Nan => {
                return None;
            }
        };
        Some(value)
    }

    /// The bits of a shaped `value`. Unless it is special, they lie in `range` and are not subnormal.
    fn stored(&self, scalar: ScalarType, value: f64, range: &Range<f64>) -> u64 {
        if !scalar.is_float() {
            let last = range.end.ceil() as i128 - 1;
            let whole = (value.floor() as i128).clamp(range.start.ceil() as i128, last);
            return whole as u64;
        }
        let spacing = scalar.spacing();
        if self.data == Data::Subnormal {
            return scalar.nearest(value * spacing.least_normal());
        }
        let mut value = scalar.value(scalar.nearest(value));
        if self.data.is_special() {
            return scalar.nearest(value);
        }
        if value >= range.end {
            value -= gap_towards(scalar, value, range.start);
        } else if value < range.start {
            value += gap_towards(scalar, value, range.end);
        }
        if value.abs() < spacing.least_normal() {
            let normal = [0.0, spacing.least_normal(), -spacing.least_normal()];
            let mut inside = normal
                .into_iter()
                .filter(|normal: &f64| range.contains(normal));
            value = inside.next().unwrap_or(value);
        }
        scalar.nearest(value)
    }
}

/// The distance from `value` to the next number of its type on the side of `goal`.
fn gap_towards(scalar: ScalarType, value: f64, goal: f64) -> f64 {
    if value != 0.0 && (goal > value) != (value > 0.0) {
        scalar.spacing().inward(value)
    } else {
        scalar.spacing().outward(value)
    }
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;
    use crate::check::{Number, Rng};

    fn draw<T: Number>(data: &str, range: Range<f64>) -> Vec<f64> {
        let mut variation = Variation::default();
        variation.set("fuzz_data", data).unwrap();
        let mut rng = Rng::new(3).shaped_by(&Shaping::new(variation));
        let values: Vec<T> = rng.values(500, range);
        values.into_iter().map(T::widen).collect()
    }

    #[test]
    fn ordinary_shapes_stay_in_the_range_and_are_never_subnormal() {
        let shapes = "zeros least greatest constant ends ties sparse low ascending descending runs \
                      small outlier cluster";
        for data in shapes.split(' ') {
            for range in [-4.0..4.0, 0.0..0.01, 0.3..1.1, -3.0..0.0, -1000.0..-7.0] {
                for value in draw::<f16>(data, range.clone()) {
                    let is_normal = value == 0.0 || value.abs() >= f16::MIN_POSITIVE.widen();
                    assert!(
                        range.contains(&value) && is_normal,
                        "{data} {range:?} {value}"
                    );
                }
            }
            for range in [-4.0..4.0, 1.0..2.0, -128.0..128.0] {
                let values = draw::<i8>(data, range.clone());
                assert!(values.iter().all(|value| range.contains(value)), "{data}");
            }
        }
    }

    /// A `regression(..)` in a user's source names its data by these shapes.
    #[test]
    fn shaped_values_never_change() {
        let shapes =
            "constant ends ties sparse low ascending descending runs small outlier cluster";
        let values = shapes
            .split(' ')
            .flat_map(|data| draw::<f32>(data, -4.0..4.0));
        let bytes: Vec<u8> = values.flat_map(f64::to_le_bytes).collect();
        assert_eq!(xxhash_rust::xxh3::xxh3_64(&bytes), 0x18e8_733e_a14d_4ade);
    }

    #[test]
    fn shapes_are_what_their_names_say() {
        let floats = |data| draw::<f32>(data, -4.0..4.0);
        assert_eq!(floats("zeros"), [0.0; 500]);
        assert_eq!(floats("greatest"), [f64::from(4_f32.next_down()); 500]);
        assert_eq!(draw::<u32>("greatest", 0.0..256.0), [255.0; 500]);
        assert!(floats("ascending").is_sorted() && !floats("runs").is_sorted());
        assert!(floats("low").iter().all(|&value| value < 0.0));
        assert!(floats("cluster").iter().all(|&value| value > 3.99));
        let outliers = floats("outlier")
            .into_iter()
            .filter(|value| value.abs() > 0.01);
        assert_eq!(outliers.count(), 1);
        let mut ties = floats("ties");
        ties.sort_by(f64::total_cmp);
        ties.dedup();
        assert_eq!(ties.len(), 4);
        assert!(floats("nan").iter().any(|value| value.is_nan()));
        assert!(floats("infinite").iter().any(|value| value.is_infinite()));
        let subnormal = floats("subnormal");
        assert!(subnormal.iter().any(|&value| (value as f32).is_subnormal()));
    }
}
