//! One of the files that are being merged.

use std::path::PathBuf;

use crate::results::Header;

pub struct Source {
    pub path: PathBuf,
    pub header: Header,
    /// Whether it has the catalog, selection, seed, mode and build of the others.
    pub agrees: bool,
    /// One for each of its devices.
    pub seats: Vec<Seat>,
}

/// A device's place in the merged result.
pub struct Seat {
    pub class: String,
    pub label: String,
}
