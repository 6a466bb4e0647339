//! Finding out which line and which invocation have stored to one byte of a buffer.
//!
//! A rerun makes its buffers anew, and only its check tells which is the one that was wrong. So the
//! byte is watched in every buffer of that size.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use gputest_metadata::outcome::Failure;
use gputest_sanitizer::probes::WatchedStores;

use super::rewritten::{Probed, Rewrite, Rewritten, RewrittenPipelines};
use crate::device::{Context, Readback};
use crate::dispatch::{BufferRange, Dispatch};
use crate::instrument::findings::FindingsBuffer;
use crate::reflect::{EntryPoint, Place, Wrapper};
use crate::support::lock;

/// How many of the latest dispatches are remembered.
const DISPATCHES_KEPT: usize = 256;

/// How many stores of one dispatch a report lists.
const MOST_LISTED: usize = 3;

/// Follows the dispatches of one rerun of a test's body.
pub(crate) struct StoreWatch {
    buffer_size: u64,
    offset: u64,
    dispatches: Mutex<VecDeque<Watched>>,
}

/// A dispatch that could have stored to the byte.
struct Watched {
    entry_point: Arc<EntryPoint>,
    /// The variables through which it could.
    candidates: Vec<(Place, BufferRange)>,
    /// `None` if it had to run as it was written.
    journal: Option<(Arc<Rewritten>, FindingsBuffer)>,
}

impl StoreWatch {
    pub fn new(buffer_size: u64, offset: u64) -> Self {
        Self {
            buffer_size,
            offset,
            dispatches: Mutex::default(),
        }
    }

    /// Gives `None` if the dispatch is to run as it was written.
    pub(in crate::instrument) fn apply(
        &self,
        context: &Arc<Context>,
        dispatch: &Dispatch,
        pipelines: &RewrittenPipelines,
    ) -> Result<Option<Probed>, Failure> {
        let mut candidates = Vec::new();
        for (variable, range) in dispatch.buffers() {
            if variable.is_written
                && range.buffer.size() == self.buffer_size
                && range.bytes.contains(&self.offset)
            {
                candidates.push((variable.place, range.clone()));
            }
        }
        if candidates.is_empty() {
            return Ok(None);
        }
        // The stores around a called function are ours, and would tell its author nothing.
        if Wrapper::has_written(&dispatch.entry_point.name) {
            self.add_gap();
            return Ok(None);
        }

        let mut journal = None;
        let mut probed = None;
        if let Ok(rewritten) =
            pipelines.get(context, &dispatch.entry_point, Rewrite::WatchStores)?
            && let Some(stores) = &rewritten.stores
        {
            let findings = FindingsBuffer::new(context, stores.layout.size())?;
            for (place, range) in &candidates {
                if let Some(channel) = channel_of(stores, *place) {
                    let parameter = (self.offset - range.bytes.start) as u32;
                    let offset = 4 * u64::from(stores.layout.parameter_word(channel));
                    let queue = &context.queue;
                    queue.write_buffer(&findings.buffer, offset, &parameter.to_le_bytes());
                }
            }
            probed = Some(Arc::clone(&rewritten).in_place_of(dispatch, findings.buffer.clone()));
            journal = Some((rewritten, findings));
        }
        let mut dispatches = lock(&self.dispatches);
        if dispatches.len() == DISPATCHES_KEPT {
            dispatches.pop_front();
        }
        dispatches.push_back(Watched {
            entry_point: Arc::clone(&dispatch.entry_point),
            candidates,
            journal,
        });
        Ok(probed)
    }

    /// Forgets the dispatches so far, since one that cannot be watched may have stored after them.
    pub fn add_gap(&self) {
        lock(&self.dispatches).clear();
    }

    /// Describes the stores of the last dispatch that has stored to the byte in `buffer`, if that is
    /// known.
    pub fn last_stores(&self, buffer: &wgpu::Buffer, readback: &Readback) -> Option<String> {
        let dispatches = std::mem::take(&mut *lock(&self.dispatches));
        for mut watched in dispatches.into_iter().rev() {
            watched
                .candidates
                .retain(|(_, range)| *range.buffer == *buffer);
            if watched.candidates.is_empty() {
                continue;
            }
            let (rewritten, findings) = watched.journal.as_ref()?;
            let words = findings.read(readback).ok()?;
            let lines = watched.describe(rewritten.stores.as_ref()?, &words);
            if !lines.is_empty() {
                return Some(lines.join("\n"));
            }
        }
        None
    }
}

impl Watched {
    /// The lines of a report on what its journal holds. There are none if it has not stored.
    fn describe(&self, stores: &WatchedStores, words: &[u32]) -> Vec<String> {
        let mut count = 0;
        let mut has_lost_the_last = false;
        let mut distinct = Vec::new();
        let channels = self.candidates.iter();
        for channel in channels.filter_map(|(place, _)| channel_of(stores, *place)) {
            let (entries, dropped) = stores.layout.read(words, channel);
            count += entries.len() + dropped;
            has_lost_the_last |= dropped > 0;
            for store in entries.iter().map(|entry| (entry.site, entry.invocation)) {
                distinct.retain(|&earlier| earlier != store);
                distinct.push(store);
            }
        }

        let mut lines = Vec::new();
        let mut last_site = None;
        for &(site, invocation) in &distinct[distinct.len().saturating_sub(MOST_LISTED)..] {
            if last_site.replace(site) != Some(site) {
                lines.push(match stores.sites.get(site).cloned().flatten() {
                    Some(bytes) if !self.entry_point.shader.source.is_empty() => {
                        let (place, code) = self.entry_point.shader.quote(bytes);
                        format!("at {place}: {code}")
                    }
                    Some(_) | None => format!("in {}", self.entry_point.place()),
                });
            }
            lines.push(format!(
                "by {}",
                self.entry_point.describe_invocation(invocation)
            ));
        }
        if count > distinct.len().min(MOST_LISTED) {
            let which = if has_lost_the_last {
                "not the last"
            } else {
                "the last"
            };
            lines.push(format!(
                "these are {which} of the {count} stores to it in that dispatch"
            ));
        }
        lines
    }
}

fn channel_of(stores: &WatchedStores, place: Place) -> Option<u32> {
    let mut variables = stores.variables.iter();
    let channel = variables.position(|&variable| Place::from(variable) == place)?;
    Some(channel as u32)
}
