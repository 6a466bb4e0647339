//! The stretches and repeats of one axis that hold all its wrong positions.

use super::Finding;
use crate::check::text::ordinal;

/// Part of an axis or of a buffer.
pub(super) struct Region {
    /// How many positions it has.
    pub size: usize,
    /// The logarithm of how many regions like it were tried: the more, the less a fit means.
    pub cost: f64,
    pub finding: Finding,
}

impl Region {
    pub fn new(size: usize, cost: f64, pattern: impl Into<String>, help: &'static str) -> Self {
        Self {
            size,
            cost,
            finding: Finding {
                pattern: pattern.into(),
                help,
            },
        }
    }
}

pub(super) struct Axis<'a> {
    /// What one position is called, such as `row`.
    pub noun: &'a str,
    /// Whether each position has a wrong element. One at least does.
    pub wrong: &'a [bool],
    /// The sizes that a workgroup could have along it.
    pub groups: &'a [usize],
}

pub(super) const REMAINDER: &str =
    "what is left after whole workgroups, tiles or vectors is not handled: round up, and guard";

impl Axis<'_> {
    /// Regions that leave out no wrong position. Of equal ones, the first says the most.
    pub fn regions(&self) -> Vec<Region> {
        let first = self
            .wrong
            .iter()
            .position(|&wrong| wrong)
            .unwrap_or_default();
        let last = self
            .wrong
            .iter()
            .rposition(|&wrong| wrong)
            .unwrap_or_default();
        let count = self.wrong.iter().filter(|&&wrong| wrong).count();
        let mut regions = self.tails(first);
        regions.extend(self.ends(first, last, count));
        regions.extend(self.stretches(first, last));
        if count >= 3 {
            let periods = self
                .groups
                .iter()
                .copied()
                .chain(2..=64)
                .chain([128, 256, 512, 1024]);
            regions.extend(periods.filter_map(|period| self.repeating(period)));
        }
        regions.retain(|region| region.size < self.wrong.len() && region.size <= 4 * count);
        regions
    }

    fn tails(&self, first: usize) -> Vec<Region> {
        let (len, noun) = (self.wrong.len(), self.noun);
        let groups = self
            .groups
            .iter()
            .map(|&size| (size, "the workgroup size ", 0.0));
        let powers = (1..=10)
            .rev()
            .map(|bits| (1 << bits, "", if bits > 1 { 0.1 } else { 1.0 }));
        let tail = |(unit, what, cost): (usize, &str, f64)| {
            let start = len / unit * unit;
            (0 < start && start <= first).then(|| {
                let pattern = format!(
                    "only the tail from {noun} {start}, past the last multiple of {what}{unit}"
                );
                Region::new(len - start, cost, pattern, REMAINDER)
            })
        };
        groups.chain(powers).filter_map(tail).collect()
    }

    fn ends(&self, first: usize, last: usize, count: usize) -> Vec<Region> {
        let (len, noun) = (self.wrong.len(), self.noun);
        let bound = "a bound is off by one, or a neighbour is read past the edge";
        let offset = "the first needs no offset, so check the stride and what is carried over";
        let mut regions = Vec::new();
        let mut add = |applies: bool, size, pattern: String, help| {
            regions.extend(applies.then(|| Region::new(size, 0.5, pattern, help)));
        };
        add(first == len - 1, 1, format!("only the last {noun}"), bound);
        add(last == 0, 1, format!("only the first {noun}"), bound);
        let both = (first, last, count) == (0, len - 1, 2);
        add(
            both,
            2,
            format!("only the first and the last {noun}"),
            bound,
        );
        add(
            first == 1,
            len - 1,
            format!("all but the first {noun}"),
            offset,
        );
        add(
            last + 2 == len,
            len - 1,
            format!("all but the last {noun}"),
            "",
        );
        for &size in self.groups.iter().filter(|&&size| size < len) {
            let pattern = format!("all but the first workgroup's {size} {noun}s");
            let help =
                "a local id stands for a global one, or workgroups' results are not combined";
            add(first >= size, len - size, pattern, help);
            add(
                last < size,
                size,
                format!("only the first workgroup's {size} {noun}s"),
                "",
            );
        }
        regions
    }

    fn stretches(&self, first: usize, last: usize) -> [Region; 3] {
        let (len, noun, choice) = (self.wrong.len(), self.noun, (self.wrong.len() as f64).ln());
        let inner = match last - first {
            0 => Region::new(1, choice, format!("only {noun} {first}"), ""),
            _ => {
                let pattern = format!("only {noun}s {first} to {last}");
                Region::new(last + 1 - first, 2.0 * choice, pattern, "")
            }
        };
        let onward = format!("only from {noun} {first} on");
        let help = "compare that with the sizes, strides and bounds in the kernel";
        let head = format!("only the first {} {noun}s", last + 1);
        [
            inner,
            Region::new(len - first, choice, onward, help),
            Region::new(last + 1, choice, head, ""),
        ]
    }

    /// The same run of positions in each `period`.
    fn repeating(&self, period: usize) -> Option<Region> {
        let (len, noun) = (self.wrong.len(), self.noun);
        if len < 2 * period {
            return None;
        }
        let is_hit = |place: usize| {
            self.wrong[place..]
                .iter()
                .step_by(period)
                .any(|&wrong| wrong)
        };
        let hit: Vec<_> = (0..period).map(is_hit).collect();
        // A run may wrap round, as the two ends of a workgroup do.
        let mut starts = (0..period).filter(|&at| hit[at] && !hit[(at + period - 1) % period]);
        let (Some(start), None) = (starts.next(), starts.next()) else {
            return None;
        };
        let width = hit.iter().filter(|&&hit| hit).count();
        let end = (start + width - 1) % period;
        let size = len / period * width + hit[..len % period].iter().filter(|&&hit| hit).count();
        let is_group = self.groups.contains(&period);
        let each = if is_group {
            format!("workgroup of {period}")
        } else {
            period.to_string()
        };
        let edge = "a neighbour in another workgroup is missed: check the halo of the tile";
        let stride = "a stride is too long, or a lane or a component is left out";
        let (pattern, help) = match (width, start) {
            (1, 0) if is_group => (format!("only the first {noun} of each {each}"), edge),
            (1, _) if is_group && end + 1 == period => {
                (format!("only the last {noun} of each {each}"), edge)
            }
            (2, _) if is_group && end == 0 => (
                format!("only the first and the last {noun} of each {each}"),
                edge,
            ),
            (1, _) => (
                format!("only every {} {noun}, from {start}", ordinal(period)),
                stride,
            ),
            _ if width + 1 == period => {
                let right = (end + 1) % period;
                (
                    format!("all but every {} {noun}, from {right}", ordinal(period)),
                    stride,
                )
            }
            _ if end < start => {
                let (first, last) = (end + 1, start - 1);
                (
                    format!("all but {noun}s {first} to {last} of each {each}"),
                    stride,
                )
            }
            _ => (
                format!("only {noun}s {start} to {end} of each {each}"),
                stride,
            ),
        };
        let choices = period as f64 * if is_group { 1.0 } else { period as f64 };
        Some(Region::new(
            size,
            (choices * width.min(period - width) as f64).ln(),
            pattern,
            help,
        ))
    }
}
