//! The verdict on a test's buffers, on the host: what each holds, what wrote it, what checked it,
//! and whether those checks mean much. Bytes come from a [`Source`], so nothing here needs a device.

mod audit;
mod from_file;
mod history;
mod host;
mod inspection;
mod members;
mod nan_reads;
mod poison;
mod record;
mod saving;
mod source;
mod state;
#[cfg(test)]
mod tests;
mod unordered;
mod warnings;

pub(crate) use from_file::{NpyFile, compare_with_file};
pub(crate) use history::HostCopy;
pub(crate) use inspection::{compare, read};
pub(crate) use members::Member;
pub(crate) use poison::{PoisonMatches, Poisoning};
pub(crate) use record::{PartName, Purpose, Record};
pub(crate) use source::Source;
pub(crate) use state::{Ledger, check_element_size};
pub(crate) use unordered::compare_unordered;
pub use warnings::Warning;
pub(crate) use warnings::{Raised, Warnings};
