//! One of the files that are being merged.

use std::path::PathBuf;

use gputest_metadata::device::Device;

use crate::results::Header;
use crate::shard::Shard;

/// A results file, of which only the header has been read.
pub struct Source {
    pub path: PathBuf,
    pub header: Header,
    /// Whether it has the catalog, selection, seed, mode and build of the others.
    pub agrees: bool,
    /// What each device of its header is called in the merged result.
    pub merged_names: Vec<MergedName>,
}

/// A device's class and label in the merged result.
pub struct MergedName {
    pub class: String,
    pub label: String,
    pub is_host: bool,
}

impl Source {
    /// A run that was not sharded is its own only shard.
    pub fn shard(&self) -> Shard {
        self.header.shard.unwrap_or(Shard { index: 1, count: 1 })
    }

    /// Whether `device` is software that stood in for a missing GPU.
    pub fn fell_back_on(&self, device: &Device) -> bool {
        self.header.fell_back && device.software && !device.is_host()
    }
}
