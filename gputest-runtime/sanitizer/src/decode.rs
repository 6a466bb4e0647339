//! Reading what `library/explain.wgsl` recorded.
//!
//! Its buffer holds a record for each variable that there can be, one for an early return, one for
//! a divergent barrier, and then one for each site.

use crate::MOST_VARIABLES;
use crate::access::Operation;
use crate::alarm::{SITE_BITS, SITE_MASK};
use crate::description::{Check, Description, Level, Site};
use crate::faults::{
    BadAccess, Divergence, EarlyReturn, Faults, Invocations, Race, RacePoint, RacingAccess,
};
use crate::watch::Watch;

// The layout of the buffer, in words. `library/explain.wgsl` has the same constants.
const VARIABLE_WORDS: usize = 8;
const EARLY_RETURN_START: usize = MOST_VARIABLES * VARIABLE_WORDS;
const DIVERGENCE_START: usize = EARLY_RETURN_START + 8;
pub(crate) const SITES_START: usize = DIVERGENCE_START + 4;
const SITE_WORDS: usize = 10;

/// In a site's range for [`Level::Epoch`], the subgroup's leader stands above this many bits of the
/// invocation's local index.
const LOCAL_INDEX_BITS: u32 = 16;

/// It is flipped in a recorded index, so that unsigned comparison gives the order of signed numbers.
const SIGN_BIT: u32 = 1 << 31;

/// The size of the buffer, in bytes.
pub(crate) fn buffer_size(shader: &Description) -> u64 {
    let words = SITES_START + shader.sites.len() * SITE_WORDS;
    (words * size_of::<u32>()) as u64
}

/// Decodes the buffer that a run filled while it had `watch`.
pub(crate) fn faults(shader: &Description, watch: &Watch, words: &[u32]) -> Faults {
    let (head, tail) = words.split_at(SITES_START.min(words.len()));
    let (variable_records, _) = head.as_chunks::<VARIABLE_WORDS>();
    let (site_records, _) = tail.as_chunks::<SITE_WORDS>();

    let mut sites = Vec::new();
    for (number, (site, words)) in shader.sites.iter().zip(site_records).enumerate() {
        sites.push(SiteRecord {
            number,
            site,
            words,
        });
    }
    let decoder = Decoder {
        shader,
        watch,
        sites,
    };

    let mut races = Vec::new();
    let used_records = variable_records.iter().take(shader.variables.len());
    for (variable, record) in used_records.enumerate() {
        races.extend(decoder.race(variable, record));
    }
    Faults {
        early_return: decoder.early_return(head.get(EARLY_RETURN_START..).unwrap_or_default()),
        divergence: decoder.divergence(head.get(DIVERGENCE_START..).unwrap_or_default()),
        bad_accesses: decoder.bad_accesses(&races),
        races,
    }
}

/// A site with its words: a count for each level, a length, and three ranges.
///
/// The site of a race has one range for each level. Any other site uses the first count, and has a
/// range of invocations and one of indexes.
#[derive(Clone, Copy)]
struct SiteRecord<'a> {
    number: usize,
    site: &'a Site,
    words: &'a [u32; SITE_WORDS],
}

impl SiteRecord<'_> {
    const LENGTH: usize = 3;
    const FIRST_RANGE: usize = 4;

    /// The least and the greatest value of a range, unless it is empty.
    fn range(self, nth: usize) -> Option<[u32; 2]> {
        let start = Self::FIRST_RANGE + 2 * nth;
        // The least is kept inverted, so that zeros mean none.
        let inverted_least = self.words[start];
        let greatest = self.words[start + 1];
        if inverted_least == 0 && greatest == 0 {
            return None;
        }
        Some([!inverted_least, greatest])
    }

    /// What went wrong at a site that is not for races, if anything did.
    fn bad_access(self) -> Option<BadAccess> {
        let [first_invocation, last_invocation] = self.range(0)?;
        let [least, greatest] = self.range(1)?.map(|index| (index ^ SIGN_BIT).cast_signed());
        Some(BadAccess {
            site: self.number,
            count: self.words[0],
            length: self.words[Self::LENGTH],
            indexes: least..=greatest,
            invocations: first_invocation..=last_invocation,
        })
    }
}

/// Who made an access, as one level sees it. Accesses of one agent do not race at that level.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Agent {
    number: u32,
    /// A lane's share of a cooperative matrix is an agent apart from the lane.
    is_matrix: bool,
}

struct Decoder<'a> {
    shader: &'a Description,
    watch: &'a Watch,
    sites: Vec<SiteRecord<'a>>,
}

impl Decoder<'_> {
    /// The races on one variable, if it had any.
    fn race(&self, variable: usize, record: &[u32; VARIABLE_WORDS]) -> Option<Race> {
        // The first word only decides which invocation fills the record.
        let [
            _,
            cell_from_one,
            group,
            epoch,
            steps,
            leader,
            site,
            invocation,
        ] = *record;
        let seen = RacePoint {
            cell: cell_from_one.checked_sub(1)?,
            group,
            epoch,
            steps,
            leader,
            access: RacingAccess {
                site: site as usize,
                invocation,
            },
        };
        let mut race = Race {
            variable,
            count: self.racing_cells(variable),
            example: seen,
            both_accesses: None,
        };

        // This run may have seen another race first, but only the watched one has both its sides.
        if let Some(watched) = self.watch.race(variable) {
            for &level in self.shader.variables[variable].levels {
                if let Some(accesses) = self.both_accesses(variable, level, watched.group) {
                    race.example = watched;
                    race.both_accesses = Some(accesses);
                    break;
                }
            }
        }
        Some(race)
    }

    fn race_sites(&self, variable: usize) -> impl Iterator<Item = &SiteRecord<'_>> {
        let memory = self.shader.variables[variable].memory;
        let wanted = Check::Race { variable, memory };
        self.sites
            .iter()
            .filter(move |record| record.site.check == wanted)
    }

    /// How many of a variable's cells raced. One can race at several levels, so they are not added.
    fn racing_cells(&self, variable: usize) -> u32 {
        let mut most = 0;
        for level in Level::ALL {
            let mut count = 0u32;
            for record in self.race_sites(variable) {
                count = count.saturating_add(record.words[level as usize]);
            }
            most = most.max(count);
        }
        most
    }

    /// A write and an access by another agent of `level`, among those to the watched cell.
    fn both_accesses(
        &self,
        variable: usize,
        level: Level,
        group: u32,
    ) -> Option<[RacingAccess; 2]> {
        let accesses = self.watched_accesses(variable, level, group);
        for &(writer, write) in &accesses {
            let writing_site = &self.shader.sites[write.site];
            if writing_site.operation == Operation::Load {
                continue;
            }
            for &(agent, other) in &accesses {
                let role = self.shader.sites[other.site].role;
                let are_rivals = role.is_none() || role != writing_site.role;
                if agent != writer && are_rivals {
                    return Some([write, other]);
                }
            }
        }
        None
    }

    /// For each site, the accesses of the least and of the greatest invocation to the watched cell.
    ///
    /// A site that had several agents has two in its least and greatest, so these are enough.
    fn watched_accesses(
        &self,
        variable: usize,
        level: Level,
        group: u32,
    ) -> Vec<(Agent, RacingAccess)> {
        let levels = self.shader.variables[variable].levels;
        let group_size = self.shader.invocations_per_group();
        let mut accesses = Vec::new();
        for record in self.race_sites(variable) {
            let Some(ends) = record.range(level as usize) else {
                continue;
            };
            for recorded in ends {
                let agent = Agent {
                    number: match level {
                        // With no barrier to order them, all invocations are agents of this level.
                        Level::Whole if levels.len() == 1 => recorded,
                        Level::Whole => recorded / group_size,
                        Level::Epoch => recorded >> LOCAL_INDEX_BITS,
                        Level::Step => recorded,
                    },
                    is_matrix: record.site.in_tile && levels.last() == Some(&level),
                };
                let invocation = match level {
                    Level::Whole => recorded,
                    Level::Epoch => group * group_size + recorded % (1 << LOCAL_INDEX_BITS),
                    Level::Step => group * group_size + recorded,
                };
                let access = RacingAccess {
                    site: record.number,
                    invocation,
                };
                accesses.push((agent, access));
            }
        }
        accesses
    }

    fn early_return(&self, record: &[u32]) -> Option<EarlyReturn> {
        // The first word only decides which invocation fills the next three.
        let [_, group, exit_time, site, watched_count, inverted_first] = *record.first_chunk()?;
        let seen = EarlyReturn {
            group,
            exit_time,
            site: self.site_from_one(site)?,
            invocations: None,
        };

        // The least is kept inverted: a local index, above the site of that invocation's last access.
        let first = !inverted_first;
        if watched_count > 0
            && let Some(watched) = self.watch.early_return
            && let Some(site) = self.site_from_one(first & SITE_MASK)
        {
            let group_start = watched.group * self.shader.invocations_per_group();
            let invocations = Invocations {
                first: group_start + (first >> SITE_BITS),
                count: watched_count,
            };
            return Some(EarlyReturn {
                site,
                invocations: Some(invocations),
                ..watched
            });
        }
        Some(seen)
    }

    fn divergence(&self, record: &[u32]) -> Option<Divergence> {
        let [is_filled, group, arrival, site] = *record.first_chunk()?;
        if is_filled == 0 {
            return None;
        }
        let mut divergence = Divergence {
            group,
            arrival,
            site: self.site_from_one(site.wrapping_add(1))?,
            arrivals: Vec::new(),
        };
        // This run may have seen another one first, but only the watched one has all its sides.
        if let Some(watched) = self.watch.arrival {
            (divergence.group, divergence.arrival) = watched;
            for record in &self.sites {
                if matches!(record.site.check, Check::Barrier | Check::Exit)
                    && let Some([first, _]) = record.range(0)
                {
                    let count = record.words[0];
                    divergence
                        .arrivals
                        .push((record.number, Invocations { first, count }));
                }
            }
        }
        Some(divergence)
    }

    /// The site that the device recorded as `number`, counting from 1, if there is such a site.
    fn site_from_one(&self, number: u32) -> Option<usize> {
        let site = (number as usize).checked_sub(1)?;
        if site >= self.shader.sites.len() {
            return None;
        }
        Some(site)
    }

    fn bad_accesses(&self, races: &[Race]) -> Vec<BadAccess> {
        let mut found = Vec::new();
        for record in &self.sites {
            let is_reported = match record.site.check {
                Check::Bounds => true,
                Check::Race { .. } | Check::Barrier | Check::Exit => false,
                // Whether a racing read came before the write is chance, so only the race is told.
                Check::Written { variable } => races.iter().all(|race| race.variable != variable),
            };
            if is_reported && let Some(access) = record.bad_access() {
                found.push(access);
            }
        }
        found.sort_by_key(|access| {
            let span = self.shader.sites[access.site].span;
            span.to_range().map(|bytes| bytes.start)
        });
        found
    }
}
