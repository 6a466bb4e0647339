//! `--partition hash:M/N`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Shard `index` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    /// Whether the case of this name is in the shard.
    ///
    /// That depends on the name alone: not on the device, the suite, the filters or any other case.
    pub fn holds(self, name: &str) -> bool {
        xxhash_rust::xxh3::xxh3_64(name.as_bytes()) % self.count == self.index - 1
    }

    /// Whether the index is in range, which a shard that was read from a file need not be.
    pub fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match parse_numbers(text) {
            Some(shard) if shard.is_valid() => Ok(shard),
            _ => Err("write hash:M/N, with M from 1 to N, such as hash:1/4"),
        }
    }
}

fn parse_numbers(text: &str) -> Option<Shard> {
    let (index, count) = text.trim().strip_prefix("hash:")?.split_once('/')?;
    Some(Shard {
        index: index.trim().parse().ok()?,
        count: count.trim().parse().ok()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shard_of(name: &str, count: u64) -> Vec<u64> {
        (1..=count)
            .filter(|&index| Shard { index, count }.holds(name))
            .collect()
    }

    #[test]
    fn every_name_is_in_one_shard_and_the_shards_are_even() {
        let mut sizes = [0; 4];
        for n in 0..10_000 {
            let [index] = shard_of(&format!("relu(n={n})"), 4)[..] else {
                panic!("not in one shard")
            };
            sizes[index as usize - 1] += 1;
        }
        assert!(
            sizes.iter().all(|size| (2350..2650).contains(size)),
            "{sizes:?}"
        );
    }

    /// Runners with different releases must agree. XXH3 of the empty text is 0x2d06800538d394c2.
    #[test]
    fn the_hash_is_pinned() {
        assert_eq!(shard_of("", 256), [0xc2 + 1]);
    }

    #[test]
    fn only_hash_partitions_in_range_parse() {
        assert_eq!("hash:2/3".parse(), Ok(Shard { index: 2, count: 3 }));
        for text in ["hash:0/3", "hash:4/3", "hash:1/0", "count:1/2", "1/2"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
