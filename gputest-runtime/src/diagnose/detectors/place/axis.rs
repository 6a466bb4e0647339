//! The stretches and repeats of one axis that hold all its wrong positions.

use super::region::{EDGE, HALO, RANGE, Region, TAIL};
use crate::check::text::ordinal;
use crate::diagnose::candidate::cost_of_choosing;

/// The cost, in bits, of a region whose bounds follow from the dispatch.
const DISPATCH_COST: f64 = 0.5;

/// The cost, in bits, of a region at an end of the axis.
const END_COST: f64 = 2.0;

/// The cost, in bits, of a region that is bounded by some power of two.
const POWER_COST: f64 = 4.0;

/// The most elements of a vector or a packed word.
const LONGEST_VECTOR: usize = 8;

/// On a shorter axis than this, an end is too large a part to be called an edge.
const SHORTEST_WITH_EDGES: usize = 4;

/// The deepest edge that is recognised, which is the radius of a filter.
const DEEPEST_EDGE: usize = 8;

/// The id of the regions that leave out only the first row or workgroup.
pub(super) const ALL_BUT_FIRST: &str = "all-but-first";

/// The id of the regions that leave out only the last row, of the buffer or of each batch.
const ALL_BUT_LAST: &str = "all-but-last";

const LAST_ROW_SPARED: &str = "only the last row has no later one, so the others may take in rows \
                               after their own: check the causal mask, or the bound of that loop";

/// How the workgroups of the dispatch might lie along an axis.
#[derive(Clone, Copy)]
pub(super) struct Groups {
    pub size: usize,
    pub count: usize,
    /// Whether the whole dispatch has an invocation for each element of the buffer.
    pub covers_buffer: bool,
}

impl Groups {
    /// Whether they cover `len` positions, but for a partial workgroup at the end.
    pub fn are_tiles_of(self, len: usize) -> bool {
        let size = self.size.max(1);
        self.count == len / size || self.count == len.div_ceil(size)
    }
}

/// One axis of a buffer, with its wrong positions.
pub(super) struct Axis<'a> {
    /// What one position is called, such as `row`.
    pub noun: &'a str,
    pub len: usize,
    /// The positions that have a wrong element, in order. There is at least one.
    pub wrong: &'a [usize],
    /// The ways in which the workgroups might lie. It is empty if none is known.
    pub groups: &'a [Groups],
    /// Whether the buffer or an input holds f16.
    pub has_f16: bool,
    /// Whether no wrong element was written.
    pub is_unwritten: bool,
    /// Whether the writer's invocations can see each other's writes.
    pub shares_memory: bool,
    /// Whether each position is a row or more, and not one element or column.
    pub is_of_rows: bool,
}

impl Axis<'_> {
    /// The regions that leave out no wrong position.
    pub fn regions(&self) -> Vec<Region> {
        if self.wrong.len() == self.len {
            return Vec::new();
        }
        let mut regions = self.tails();
        regions.extend(self.edges());
        regions.extend(self.first_parts());
        regions.extend(self.past_a_type());
        regions.extend(self.stretches());
        let mut periods: Vec<usize> = self.groups.iter().map(|groups| groups.size).collect();
        periods.extend((2..=64).chain([128, 256, 512, 1024]));
        regions.extend(
            periods
                .into_iter()
                .filter_map(|period| self.repeating(period)),
        );
        regions.retain(|region| region.size < self.len && region.size <= 4 * self.wrong.len());
        regions
    }

    fn first(&self) -> usize {
        self.wrong[0]
    }

    fn last(&self) -> usize {
        self.wrong[self.wrong.len() - 1]
    }

    fn is_group_size(&self, size: usize) -> bool {
        size > 1 && self.groups.iter().any(|groups| groups.size == size)
    }

    /// Whether the dispatch could be working in whole pieces of `unit` positions.
    fn works_in_units_of(&self, unit: usize) -> bool {
        if self.groups.is_empty() || self.is_group_size(unit) {
            return true;
        }
        self.groups.iter().any(|groups| {
            let counts_units = [self.len / unit, self.len.div_ceil(unit)].contains(&groups.count);
            // An invocation can have a vector only if there are fewer of them than positions.
            let has_vectors = groups.size.saturating_mul(groups.count) < self.len;
            (counts_units && unit.is_multiple_of(groups.size.max(1)))
                || (has_vectors && unit <= LONGEST_VECTOR)
        })
    }

    /// Whether runs of `rows` positions could be sequences under a causal mask.
    fn may_be_causal(&self, rows: usize) -> bool {
        // A missing barrier also spares the last row, of each workgroup or tile.
        let may_be_tile = self.is_group_size(rows) || (rows < self.len && rows.is_power_of_two());
        self.is_of_rows && rows > SHORTEST_WITH_EDGES && !(self.shares_memory && may_be_tile)
    }

    fn tails(&self) -> Vec<Region> {
        let mut units: Vec<usize> = self.groups.iter().map(|groups| groups.size).collect();
        units.extend((1..=10).rev().map(|bits| 1 << bits));
        let mut regions = Vec::new();
        for unit in units.into_iter().filter(|&unit| unit > 1) {
            let start = self.len / unit * unit;
            if start == 0 || start > self.first() {
                continue;
            }
            // Values can go wrong from some index on for many reasons, but stores seldom just end.
            let agrees = self.works_in_units_of(unit) || (self.is_unwritten && unit > 2);
            let is_whole_tail = self.wrong.len() * 8 >= (self.len - start) * 7;
            let what = if self.is_group_size(unit) {
                "the workgroup size "
            } else {
                ""
            };
            let fact = format!(
                "only the tail from {} {start}, past the last multiple of {what}{unit}",
                self.noun
            );
            // The last of any odd number is past a multiple of 2.
            let cost = if agrees && is_whole_tail && unit > 2 {
                DISPATCH_COST
            } else {
                POWER_COST
            };
            let region = Region::new("tail", self.len - start, cost, fact);
            regions.push(region.guess_if(agrees && is_whole_tail, TAIL));
        }
        regions
    }

    fn edges(&self) -> Vec<Region> {
        let noun = self.noun;
        let mut start_depth = 0;
        let mut end_depth = 0;
        for &place in self.wrong {
            if place < self.len / 2 {
                start_depth = place + 1;
            } else {
                end_depth = end_depth.max(self.len - place);
            }
        }
        let depth = start_depth.max(end_depth);
        if depth > DEEPEST_EDGE || self.len < depth * SHORTEST_WITH_EDGES {
            return Vec::new();
        }
        let fact = match (start_depth, end_depth) {
            (1, 0) => format!("only the first {noun}"),
            (0, 1) => format!("only the last {noun}"),
            (1, 1) => format!("only the first and the last {noun}"),
            (_, 0) => format!("only the first {depth} {noun}s"),
            (0, _) => format!("only the last {depth} {noun}s"),
            _ => format!("only the first {start_depth} and the last {end_depth} {noun}s"),
        };
        let mut cost = END_COST;
        if depth > 1 {
            // Deep edges are rare beside tails, which they look like.
            cost += POWER_COST + cost_of_choosing(DEEPEST_EDGE);
        }
        let is_like_a_filter = depth == 1 || start_depth == end_depth;
        let region = Region::new("edge", start_depth + end_depth, cost, fact);
        vec![region.guess_if(is_like_a_filter, EDGE)]
    }

    /// The regions that set the first position or the first workgroup apart from the others.
    fn first_parts(&self) -> Vec<Region> {
        let noun = self.noun;
        let mut regions = Vec::new();
        if self.first() == 1 {
            let fact = format!("all but the first {noun}");
            let guess = "the first needs no offset, so check the stride and the offset of the \
                         others, and anything that is carried from one to the next";
            regions.push(Region::new(ALL_BUT_FIRST, self.len - 1, END_COST, fact).guess(guess));
        }
        if self.last() + 2 == self.len {
            let fact = format!("all but the last {noun}");
            let region = Region::new(ALL_BUT_LAST, self.len - 1, END_COST, fact);
            regions.push(region.guess_if(self.may_be_causal(self.len), LAST_ROW_SPARED));
        }
        for &groups in self.groups {
            let size = groups.size;
            if size < 2 || size >= self.len {
                continue;
            }
            if self.first() >= size {
                let fact = format!("all but the first workgroup's {size} {noun}s");
                let guess = if groups.covers_buffer && groups.are_tiles_of(self.len) {
                    "only the first workgroup needs no offset: look for a local id in place of a \
                     global one, or for results of workgroups that are not combined"
                } else {
                    "a workgroup handles that many in one step: check the loop over the rest, \
                     its step, and the offset of each workgroup"
                };
                let region = Region::new(ALL_BUT_FIRST, self.len - size, DISPATCH_COST, fact);
                regions.push(region.guess(guess));
            }
            if self.last() < size {
                let fact = format!("only the first workgroup's {size} {noun}s");
                regions.push(Region::new(RANGE, size, END_COST, fact));
            }
        }
        regions
    }

    /// The region from where a short type can no longer count the positions.
    fn past_a_type(&self) -> Option<Region> {
        // The first few positions past the limit can still come out right.
        const GRACE: usize = 4;
        let limits = [
            (
                1 << 11,
                self.has_f16,
                "f16 holds every integer only up to 2048: compute indices and counts in u32",
            ),
            (
                1 << 16,
                true,
                "an index passes 16 bits there, or its square passes 32: look for an overflow",
            ),
            (
                1 << 24,
                true,
                "f32 holds every integer only up to 2^24: compute indices and counts in u32",
            ),
        ];
        let first = self.first();
        let is_just_past = |limit: usize| (limit..=limit + GRACE).contains(&first);
        let (limit, is_in_use, guess) = limits.into_iter().find(|row| is_just_past(row.0))?;
        let fact = format!(
            "only from {} {first} on, where the index reaches 2^{}",
            self.noun,
            limit.ilog2()
        );
        let region = Region::new("index-limit", self.len - first, END_COST, fact);
        Some(region.guess_if(is_in_use, guess))
    }

    fn stretches(&self) -> [Region; 3] {
        let noun = self.noun;
        let first = self.first();
        let last = self.last();
        let bound_cost = END_COST + cost_of_choosing(self.len);
        let inner = if first == last {
            Region::new(RANGE, 1, bound_cost, format!("only {noun} {first}"))
        } else {
            let fact = format!("only {noun}s {first} to {last}");
            let cost = bound_cost + cost_of_choosing(self.len);
            Region::new(RANGE, last + 1 - first, cost, fact)
        };
        let onward = format!("only from {noun} {first} on");
        let head = format!("only the first {} {noun}s", last + 1);
        [
            inner,
            Region::new(RANGE, self.len - first, bound_cost, onward),
            Region::new(RANGE, last + 1, bound_cost, head),
        ]
    }

    /// Which positions of each `period` are wrong somewhere, unless all are.
    fn wrong_within(&self, period: usize) -> Option<Vec<bool>> {
        let mut is_wrong = vec![false; period];
        let mut count = 0;
        for place in self.wrong {
            count += usize::from(!is_wrong[place % period]);
            is_wrong[place % period] = true;
            if count == period {
                return None;
            }
        }
        Some(is_wrong)
    }

    /// The same run of positions in each `period`.
    fn repeating(&self, period: usize) -> Option<Region> {
        if period < 2 || self.len < 2 * period || self.wrong.len() < 3 {
            return None;
        }
        let is_wrong = self.wrong_within(period)?;
        // A run may wrap round, as the two ends of a workgroup do.
        let starts_a_run =
            |&place: &usize| is_wrong[place] && !is_wrong[(place + period - 1) % period];
        let starts: Vec<usize> = (0..period).filter(starts_a_run).collect();
        let [start] = starts[..] else {
            return None;
        };
        let count_wrong = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count();
        let width = count_wrong(&is_wrong);
        let size = self.len / period * width + count_wrong(&is_wrong[..self.len % period]);
        let end = (start + width - 1) % period;
        let fact = self.describe_run(period, start, end, width);

        let is_group = self.is_group_size(period);
        let touches_an_end = start == 0 || end + 1 == period || end < start;
        if is_group
            && touches_an_end
            && width * SHORTEST_WITH_EDGES <= period
            && width <= DEEPEST_EDGE
        {
            let cost = END_COST + cost_of_choosing(width);
            return Some(Region::new("edge", size, cost, fact).guess(HALO));
        }
        let mut cost = cost_of_choosing(period) + cost_of_choosing(width.min(period - width));
        if !is_group {
            cost += END_COST + cost_of_choosing(period);
        }
        let spares_only_last = start == 0 && width + 1 == period;
        if spares_only_last && self.may_be_causal(period) {
            return Some(Region::new(ALL_BUT_LAST, size, cost, fact).guess(LAST_ROW_SPARED));
        }
        let guess = "one part of each pair, vector or packed word is wrong or left out: check the \
                     code for that part, and the stride";
        let is_in_vectors = period <= 4 && width * 2 <= period && !self.is_of_rows;
        Some(Region::new("periodic", size, cost, fact).guess_if(is_in_vectors, guess))
    }

    fn describe_run(&self, period: usize, start: usize, end: usize, width: usize) -> String {
        let noun = self.noun;
        let nth = ordinal(period);
        let is_group = self.is_group_size(period);
        let each = if is_group {
            format!("workgroup of {period}")
        } else {
            period.to_string()
        };
        match width {
            1 if is_group && start == 0 => format!("only the first {noun} of each {each}"),
            1 if is_group && end + 1 == period => format!("only the last {noun} of each {each}"),
            2 if is_group && end == 0 => {
                format!("only the first and the last {noun} of each {each}")
            }
            1 => format!("only every {nth} {noun}, from {start}"),
            _ if width + 1 == period => {
                format!("all but every {nth} {noun}, from {}", (end + 1) % period)
            }
            _ if end < start => {
                format!(
                    "all but {noun}s {} to {} of each {each}",
                    end + 1,
                    start - 1
                )
            }
            _ => format!("only {noun}s {start} to {end} of each {each}"),
        }
    }
}
