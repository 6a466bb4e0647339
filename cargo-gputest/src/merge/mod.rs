//! From the results of many runners to one account of every case on every class of device.
//!
//! Headers say which files belong together. Records are then read a shard at a time, so memory
//! follows the largest shard rather than the whole run.

mod agreement;
mod completeness;
mod devices;
mod inputs;
mod shard_problems;
mod shards;
mod source;
#[cfg(test)]
mod tests;
mod tries;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, SyncSender};

use gputest_metadata::config::MergeRules;
use gputest_metadata::record::Record;

pub use completeness::SkippedCase;
use inputs::Inputs;
pub use shards::Account;
use shards::ShardMerger;
use source::Source;

use crate::coverage::Coverage;
use crate::error::Error;
use crate::results::{Header, Reader};
use crate::shard::Shard;

/// A merge whose headers have been read.
pub struct Merge {
    inputs: Inputs,
}

impl Merge {
    /// Reads the headers. `rules` replace those that the files carry, unless they are empty. The
    /// merge is strict if `strict` or any file is.
    pub fn open(paths: &[PathBuf], rules: MergeRules, strict: bool) -> Result<Self, Error> {
        Ok(Self {
            inputs: Inputs::read(paths, rules, strict)?,
        })
    }

    /// The header of the merged file, without its counts of cases.
    pub fn header(&self) -> &Header {
        &self.inputs.header
    }

    /// The sum of the files' coverage. It is an error if one of them has none.
    pub fn coverage(&self) -> Result<Coverage, Error> {
        let mut sum = Coverage::default();
        let sources = &self.inputs.sources;
        if let Some(lacking) = sources.iter().find(|source| !source.header.coverage) {
            return Err(Error::NoCoverage(lacking.path.clone()));
        }
        for source in sources.iter().filter(|source| source.agrees) {
            let mut reader = Reader::open(&source.path)?;
            for record in &mut reader {
                record?;
            }
            for file in reader.coverage {
                sum.add(file);
            }
        }
        Ok(sum)
    }

    /// Hands each record of the merged result to `emit`.
    pub fn run(self, emit: impl FnMut(Record) -> Result<(), Error>) -> Result<Account, Error> {
        // Reading takes about as long as writing, so the two overlap. The reader may get only one
        // batch ahead, which bounds the memory.
        let (sender, receiver) = mpsc::sync_channel(1);
        std::thread::scope(|scope| {
            let reader = scope.spawn(move || self.read_shards(&sender));
            let emitted = emit_all(receiver, emit);
            let account = match reader.join() {
                Ok(account) => account,
                Err(panic) => std::panic::resume_unwind(panic),
            };
            emitted?;
            account
        })
    }

    /// Sends a batch of records for each class in each shard.
    fn read_shards(&self, batches: &SyncSender<Vec<Record>>) -> Result<Account, Error> {
        let mut by_shard: BTreeMap<Shard, Vec<&Source>> = BTreeMap::new();
        for source in &self.inputs.sources {
            by_shard.entry(source.shard()).or_default().push(source);
        }
        let mut merger = ShardMerger::new(&self.inputs);
        for sources in by_shard.values() {
            for (class, tries) in merger.read_tries(sources)? {
                let records = merger.merge_tries(class, tries);
                // A batch is refused only once `emit` has failed, and that error is the one returned.
                batches.send(records).ok();
            }
        }
        Ok(merger.finish())
    }
}

/// It takes the receiver and drops it, so that after an error the reader does not wait for ever.
fn emit_all(
    batches: Receiver<Vec<Record>>,
    mut emit: impl FnMut(Record) -> Result<(), Error>,
) -> Result<(), Error> {
    for batch in batches {
        for record in batch {
            emit(record)?;
        }
    }
    Ok(())
}
