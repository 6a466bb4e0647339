//! Reading what `library/detect.wgsl` and `library/explain.wgsl` recorded.

use std::ops::RangeInclusive;

use crate::MOST_VARIABLES;
use crate::access::Verb;
use crate::plan::Plan;
use crate::program::{Level, Program, Site};
use crate::{Hazard, Pass};

/// An alarm is one word: a site, counted from 1, below a dispatch's stamp.
const SITE_BITS: u32 = 13;
pub(crate) const MOST_SITES: usize = (1 << SITE_BITS) - 1;

const VARIABLE_WORDS: usize = 8;
const DEPARTURE: usize = MOST_VARIABLES * VARIABLE_WORDS;
pub(crate) const SITES_START: usize = DEPARTURE + 8;
const SITE_WORDS: usize = 10;

/// What the dispatches of [`Pass::Detect`] left in their one buffer of findings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alarm {
    /// The first dispatch that had a fault, and a site in its program. None from a cut loop on.
    pub fault: Option<(usize, usize)>,
    /// Whether some invocation passed more barriers than can be counted, and so missed races.
    pub blind: bool,
    /// Whether only some lanes of a subgroup passed a subgroup barrier, which hides races too.
    pub split_barrier: bool,
    /// Whether an invocation may have skipped one barrier and passed another, likewise.
    pub skipped_barrier: bool,
    /// Whether a dispatch both initialized and read an output with atomics, in an order that is chance.
    pub atomic_start: bool,
    /// Whether the device ended a loop early, so that results and later faults mean nothing.
    pub loop_cut: bool,
    /// How many invocations of shaders with barriers came to their end. It wraps.
    pub ended: u32,
}

pub(crate) fn stamp(dispatch: usize) -> u32 {
    !(dispatch as u32) << SITE_BITS
}

impl Alarm {
    /// The size of its buffer, in bytes.
    pub const SIZE: u64 = 16;

    /// How many dispatches can share one.
    pub const MOST_DISPATCHES: usize = (1 << (32 - SITE_BITS)) - 1;

    /// Decodes the buffer.
    pub fn read([fault, cut, gaps, ended]: [u32; 4]) -> Self {
        let is_before_cut = fault >> SITE_BITS > cut >> SITE_BITS;
        let site = (fault as usize & MOST_SITES)
            .checked_sub(1)
            .filter(|_| is_before_cut);
        Self {
            fault: site.map(|site| ((!fault >> SITE_BITS) as usize, site)),
            blind: gaps & 1 != 0,
            split_barrier: gaps & 2 != 0,
            skipped_barrier: gaps & 4 != 0,
            atomic_start: gaps & 8 != 0,
            loop_cut: cut != 0,
            ended,
        }
    }
}

/// What a run of [`Pass::Explain`] is to record all the parties to.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// One for each variable.
    races: Vec<Option<Moment>>,
    departure: Option<Departure>,
}

/// Invocations touched shared memory, and returned before a barrier that their workgroup passed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Departure {
    pub group: u32,
    /// As `moment` in `library/explain.wgsl` gives it.
    moment: u32,
    /// The last access of one of them.
    pub site: usize,
    /// That one's number in the dispatch and how many there were, once a watch has found them.
    pub leavers: Option<(u32, u32)>,
}

impl Departure {
    /// How many barriers they had passed.
    pub fn epoch(self) -> u32 {
        self.moment >> 2
    }
}

/// Where and when one access ran into a race.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub cell: u32,
    pub group: u32,
    pub epoch: u32,
    steps: u32,
    leader: u32,
    pub witness: Party,
}

/// One access of a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Party {
    pub site: usize,
    /// Its number in the dispatch.
    pub invocation: u32,
}

impl Watch {
    pub(crate) fn words(&self, variable: usize) -> [u32; 5] {
        let moment = self.races.get(variable).copied().flatten();
        moment.map_or([0; 5], |at| {
            [at.cell + 1, at.group, at.epoch, at.steps, at.leader]
        })
    }

    pub(crate) fn departure_words(&self) -> [u32; 2] {
        self.departure.map_or([0; 2], |at| [at.group, at.moment])
    }
}

/// What went wrong in one dispatch. Its `Display` is the report.
#[derive(Clone, Debug)]
pub struct Findings<'a> {
    pub(crate) program: &'a Program,
    pub(crate) plan: &'a Plan,
    pub(crate) races: Vec<Race>,
    pub(crate) departure: Option<Departure>,
    pub(crate) faults: Vec<Fault>,
}

#[derive(Clone, Debug)]
pub(crate) struct Race {
    pub variable: usize,
    /// The number of cells that raced, in each period anew.
    pub count: u32,
    pub moment: Moment,
    /// A write and another access, once a watch has found them.
    pub parties: Option<[Party; 2]>,
}

/// An access out of bounds, or to what was not written.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub site: usize,
    pub count: u32,
    pub length: u32,
    pub indexes: RangeInclusive<i32>,
    pub invocations: RangeInclusive<u32>,
}

/// The words of one site.
#[derive(Clone, Copy)]
struct Tally<'a>(&'a [u32]);

impl Tally<'_> {
    /// The least and the greatest value. The least is kept inverted, so that zeros mean none.
    fn range(self, nth: usize) -> Option<[u32; 2]> {
        let (inverted, greatest) = (self.0[4 + 2 * nth], self.0[5 + 2 * nth]);
        (inverted | greatest != 0).then_some([!inverted, greatest])
    }
}

impl Program {
    /// The size of the buffer of findings, in bytes.
    pub fn findings_size(&self) -> u64 {
        match self.pass {
            Pass::Detect => Alarm::SIZE,
            Pass::Explain => 4 * (SITES_START + self.sites.len() * SITE_WORDS) as u64,
        }
    }

    /// Decodes the buffer that a run of [`Pass::Explain`] filled while it had `watch`.
    pub fn findings<'a>(&'a self, plan: &'a Plan, watch: &Watch, words: &[u32]) -> Findings<'a> {
        let (variables, sites) = words.split_at(SITES_START.min(words.len()));
        let tallies = sites.chunks_exact(SITE_WORDS).map(Tally);
        let sites: Vec<_> = self.sites.iter().zip(tallies).enumerate().collect();
        let is_race =
            |site: &Site| matches!(site.hazard, Hazard::WorkgroupRace | Hazard::StorageRace);

        let records = variables
            .as_chunks::<VARIABLE_WORDS>()
            .0
            .iter()
            .zip(&self.variables);
        let races = records
            .enumerate()
            .filter_map(|(variable, (record, declared))| {
                let [_, cell, group, epoch, steps, leader, site, invocation] = *record;
                let witness = Party {
                    site: site as usize,
                    invocation,
                };
                let seen = Moment {
                    cell: cell.checked_sub(1)?,
                    group,
                    epoch,
                    steps,
                    leader,
                    witness,
                };
                let own = sites
                    .iter()
                    .filter(|(_, (s, _))| is_race(s) && s.variable == Some(variable));
                let own: Vec<_> = own.map(|&(number, (_, tally))| (number, tally)).collect();
                let count_at = |level| {
                    own.iter()
                        .fold(0u32, |n, (_, t)| n.saturating_add(t.0[level]))
                };
                let count = (0..3).map(count_at).max().unwrap_or_default();
                let watched = watch
                    .races
                    .get(variable)
                    .copied()
                    .flatten()
                    .and_then(|moment| {
                        let parties = |&level| self.parties(declared.levels, level, moment, &own);
                        Some((moment, declared.levels.iter().find_map(parties)?))
                    });
                let moment = watched.map_or(seen, |(moment, _)| moment);
                Some(Race {
                    variable,
                    count,
                    moment,
                    parties: watched.map(|(_, parties)| parties),
                })
            });
        let races: Vec<_> = races.collect();
        let departure = self.departure(watch, variables.get(DEPARTURE..).unwrap_or_default());

        let faults = sites.iter().filter_map(|&(number, (site, tally))| {
            // Whether a racing read came before the write is chance, so only the race is told.
            if is_race(site)
                || races
                    .iter()
                    .any(|race| Some(race.variable) == site.variable)
            {
                return None;
            }
            let ([first, last], indexes) = (tally.range(0)?, tally.range(1)?);
            let [least, greatest] = indexes.map(|index| (index ^ 1 << 31).cast_signed());
            let (count, length) = (tally.0[0], tally.0[3]);
            let (indexes, invocations) = (least..=greatest, first..=last);
            Some(Fault {
                site: number,
                count,
                length,
                indexes,
                invocations,
            })
        });
        let mut faults: Vec<_> = faults.collect();
        faults.sort_by_key(|fault| self.sites[fault.site].span.to_range().map(|at| at.start));
        Findings {
            program: self,
            plan,
            faults,
            races,
            departure,
        }
    }

    fn departure(&self, watch: &Watch, record: &[u32]) -> Option<Departure> {
        let [_, group, moment, site, count, inverted_first] = *record.first_chunk()?;
        let known = |site: u32| {
            (site as usize)
                .checked_sub(1)
                .filter(|&at| at < self.sites.len())
        };
        let seen = Departure {
            group,
            moment,
            site: known(site)?,
            leavers: None,
        };
        let watched = watch.departure.filter(|_| count > 0).and_then(|watched| {
            let (local, site) = (
                !inverted_first >> SITE_BITS,
                !inverted_first & MOST_SITES as u32,
            );
            let first = watched.group * self.invocations_per_group() + local;
            Some(Departure {
                site: known(site)?,
                leavers: Some((first, count)),
                ..watched
            })
        });
        watched.or(Some(seen))
    }

    /// A write and an access by another agent of `level`, among those to the watched cell.
    ///
    /// A site that had several agents has two in its least and greatest, so the ends are enough.
    fn parties(
        &self,
        levels: &[Level],
        level: Level,
        moment: Moment,
        sites: &[(usize, Tally<'_>)],
    ) -> Option<[Party; 2]> {
        let size = self.invocations_per_group();
        let agent_and_invocation = |value: u32| match level {
            Level::Whole if levels.len() == 1 => (value, value),
            Level::Whole => (value / size, value),
            Level::Epoch => (value >> 16, moment.group * size + (value & 0xffff)),
            Level::Step => (value, moment.group * size + value),
        };
        let ends = sites.iter().flat_map(|&(site, tally)| {
            let ends = tally
                .range(level as usize)
                .into_iter()
                .flatten()
                .map(agent_and_invocation);
            let is_matrix = self.sites[site].in_tile && levels.last() == Some(&level);
            ends.map(move |(agent, invocation)| ((agent, is_matrix), Party { site, invocation }))
        });
        let mut writes = ends
            .clone()
            .filter(|(_, end)| self.sites[end.site].verb != Verb::Load);
        writes.find_map(|(writer, write)| {
            let (_, other) = ends.clone().find(|&(agent, _)| agent != writer)?;
            Some([write, other])
        })
    }
}

impl Findings<'_> {
    /// Whether nothing went wrong.
    pub fn is_empty(&self) -> bool {
        self.races.is_empty() && self.departure.is_none() && self.faults.is_empty()
    }

    /// What another run must watch to find both sides of each race, unless they are known.
    pub fn watch(&self) -> Option<Watch> {
        let mut moments = vec![None; self.program.variables.len()];
        self.races
            .iter()
            .for_each(|race| moments[race.variable] = Some(race.moment));
        let is_open = self.races.iter().any(|race| race.parties.is_none())
            || self
                .departure
                .is_some_and(|departure| departure.leavers.is_none());
        is_open.then_some(Watch {
            races: moments,
            departure: self.departure,
        })
    }
}
