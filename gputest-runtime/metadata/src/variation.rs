//! The keys by which a name asks for other data, or another order of workgroups, than its test has.

use strum::{Display, EnumIter, EnumString, IntoEnumIterator};

use crate::catalog::Key;

/// The key of [`Variation::data`].
pub const DATA_KEY: &str = "fuzz_data";

/// The key of [`Variation::order`].
pub const ORDER_KEY: &str = "fuzz_order";

/// The key of [`Variation::seed`].
pub const SEED_KEY: &str = "fuzz_seed";

/// How a case differs from what its parameters alone would make it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variation {
    /// The shape of its random data.
    pub data: Data,
    /// The order in which its workgroups run.
    pub order: Order,
    /// Gives it another name, and so other random data. Unless it is 0, only some of the test's
    /// generators take the shape.
    pub seed: u32,
}

/// A shape of random data, within the range that the test asks for. The plainest come first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString, EnumIter,
)]
#[strum(serialize_all = "snake_case")]
pub enum Data {
    /// As the test draws it.
    #[default]
    Uniform,
    /// Every value is the one nearest to zero.
    Zeros,
    /// Every value is the start of the range.
    Least,
    /// Every value is the last of the range.
    Greatest,
    /// Every value is the same.
    Constant,
    /// Each value is one end of the range or the other.
    Ends,
    /// There are only four different values.
    Ties,
    /// Most values are the one nearest to zero.
    Sparse,
    /// The values lie in the lowest two fifths of the range, so that all may be negative.
    Low,
    /// The values are sorted.
    Ascending,
    /// The values are sorted backwards.
    Descending,
    /// The values are sorted within runs.
    Runs,
    /// The values are a thousand times nearer to zero.
    Small,
    /// As `Small`, but for one at the far end of the range.
    Outlier,
    /// The values lie in a thousandth of the range, at its far end.
    Cluster,
    /// Some values are subnormal.
    Subnormal,
    /// Some values are infinite.
    Infinite,
    /// Some values are NaN.
    Nan,
}

/// An order of workgroups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, EnumString, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Order {
    /// As the device chooses.
    #[default]
    Any,
    /// From the last to the first.
    Reversed,
    /// At random.
    Shuffled,
}

impl Data {
    /// Whether it has values that lie outside any range, or that WGSL may flush.
    pub fn is_special(self) -> bool {
        matches!(self, Self::Subnormal | Self::Infinite | Self::Nan)
    }
}

impl Variation {
    /// That of a name without any of the keys.
    pub const NONE: Self = Self {
        data: Data::Uniform,
        order: Order::Any,
        seed: 0,
    };

    /// The keys, with their defaults, in the order in which they end a name.
    pub fn keys() -> [Key; 3] {
        Self::default().pairs().map(|(name, default)| Key {
            name: name.to_owned(),
            default: Some(default),
        })
    }

    /// Whether `key` is one of [`Self::keys`].
    pub fn has_key(key: &str) -> bool {
        [DATA_KEY, ORDER_KEY, SEED_KEY].contains(&key)
    }

    /// Each key with its value.
    pub fn pairs(self) -> [(&'static str, String); 3] {
        [
            (DATA_KEY, self.data.to_string()),
            (ORDER_KEY, self.order.to_string()),
            (SEED_KEY, self.seed.to_string()),
        ]
    }

    /// Gives one of its keys the value in `text`. The error says which values that key takes.
    pub fn set(&mut self, key: &str, text: &str) -> Result<(), String> {
        match key {
            DATA_KEY => self.data = text.parse().map_err(|_| one_of(Data::iter()))?,
            ORDER_KEY => self.order = text.parse().map_err(|_| one_of(Order::iter()))?,
            _ => self.seed = text.parse().map_err(|_| "a whole number below 2^32")?,
        }
        Ok(())
    }
}

fn one_of(choices: impl Iterator<Item = impl ToString>) -> String {
    let words: Vec<_> = choices.map(|choice| choice.to_string()).collect();
    format!("one of {}", words.join(", "))
}
