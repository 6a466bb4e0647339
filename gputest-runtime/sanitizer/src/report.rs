//! The wording of findings.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use naga::AddressSpace;

use crate::Hazard;
use crate::access::Verb;
use crate::findings::{Departure, Fault, Findings, Party, Race};
use crate::program::{Program, Site};

/// How many faults other than races a report shows.
const SHOWN: usize = 6;

/// How many characters of a line are shown before the access, and from its start on.
const BEFORE: usize = 60;
const AFTER: usize = 100;

impl Display for Findings<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Program {
            entry_point,
            workgroup_size,
            sites,
            variables,
            ..
        } = self.program;
        self.races.iter().try_for_each(|race| self.race(f, race))?;
        self.departure
            .map_or(Ok(()), |departure| self.departure(f, departure))?;
        self.faults
            .iter()
            .take(SHOWN)
            .try_for_each(|fault| self.fault(f, fault))?;
        if self.faults.len() > SHOWN {
            writeln!(f, "and {} more like these", self.faults.len() - SHOWN)?;
        }
        let grid = self.plan.workgroups;
        write!(
            f,
            "  in `{entry_point}`, dispatched as {grid:?} workgroups of {workgroup_size:?}"
        )?;
        let races = self
            .races
            .iter()
            .map(|race| variables[race.variable].race());
        let others = self.faults.iter().map(|fault| fault.site);
        let others = others.chain(self.departure.map(|departure| departure.site));
        let hazards = races.chain(others.map(|site| sites[site].hazard));
        hazards
            .collect::<BTreeSet<_>>()
            .into_iter()
            .try_for_each(|hazard| {
                write!(
                    f,
                    "\n  help: if it is deliberate, call `gpu.allow(Hazard::{hazard:?})` first"
                )
            })
    }
}

impl Findings<'_> {
    fn fault(&self, f: &mut Formatter<'_>, fault: &Fault) -> fmt::Result {
        let Fault {
            site,
            count,
            length,
            indexes,
            invocations,
        } = fault;
        write!(f, "{}", self.program.sites[*site])?;
        match (indexes.start(), indexes.end()) {
            _ if *length == 0 && self.program.sites[*site].variable.is_some() => writeln!(f),
            (only, last) if only == last => writeln!(f, ": index {only}, length {length}"),
            (least, last) => writeln!(f, ": index {least} to {last}, length {length}"),
        }?;
        write!(f, "{}", self.program.excerpt(*site))?;
        let (first, last) = (self.who(*invocations.start()), self.who(*invocations.end()));
        match first == last {
            true => writeln!(f, "  {}, by {first}", times(*count)),
            false => writeln!(f, "  {}, from {first} to {last}", times(*count)),
        }
    }

    fn race(&self, f: &mut Formatter<'_>, race: &Race) -> fmt::Result {
        let Race {
            variable,
            count,
            moment,
            parties,
        } = race;
        let (declared, bytes) = (
            &self.program.variables[*variable],
            self.plan.bytes[*variable],
        );
        let (way, length) = declared.shape.describe(moment.cell.into(), bytes);
        let (memory, barrier) = memory_and_barrier(declared.race());
        write!(f, "race in {memory} on `{}{way}`", declared.name)?;
        length.map_or(Ok(()), |length| write!(f, ", length {length}"))?;
        writeln!(f)?;
        let Some([write, other]) = *parties else {
            self.party(f, moment.witness)?;
            writeln!(f, "  the other access moved when the case was run again")?;
            return writeln!(f, "  {} in `{}`", times(*count), declared.name);
        };
        self.party(f, write)?;
        self.party(f, other)?;
        let size = self.program.invocations_per_group();
        match moment.epoch {
            _ if write.invocation / size != other.invocation / size => {
                writeln!(f, "  nothing orders two workgroups of one dispatch")
            }
            0 => writeln!(f, "  no `{barrier}` lies between them"),
            passed => writeln!(
                f,
                "  no `{barrier}` lies between them; both have passed {passed}"
            ),
        }?;
        writeln!(f, "  {} in `{}`", times(*count), declared.name)
    }

    fn departure(&self, f: &mut Formatter<'_>, departure: Departure) -> fmt::Result {
        let Departure {
            group,
            site,
            leavers,
            ..
        } = departure;
        let Site {
            hazard, subject, ..
        } = &self.program.sites[site];
        let (memory, barrier) = memory_and_barrier(*hazard);
        writeln!(
            f,
            "race in {memory} on `{subject}`: an invocation returns without a barrier"
        )?;
        match leavers {
            Some((invocation, _)) => self.party(f, Party { site, invocation }),
            None => write!(f, "{}", self.program.excerpt(site)),
        }?;
        let (group, passed) = (position(group, self.plan.workgroups), departure.epoch());
        writeln!(
            f,
            "  it ends after {passed} of the `{barrier}` calls that others of workgroup {group} \
             pass, so nothing orders this access\n  \
             WGSL requires all the invocations of a workgroup to reach each barrier"
        )?;
        leavers.map_or(Ok(()), |(_, count)| {
            writeln!(f, "  {} in that workgroup", times(count))
        })
    }

    fn party(&self, f: &mut Formatter<'_>, Party { site, invocation }: Party) -> fmt::Result {
        let reads = self
            .program
            .sites
            .get(site)
            .is_some_and(|site| site.verb == Verb::Load);
        let verb = if reads { "read" } else { "written" };
        write!(
            f,
            "  {verb} by {}\n{}",
            self.who(invocation),
            self.program.excerpt(site)
        )
    }

    fn who(&self, invocation: u32) -> String {
        let size = self.program.invocations_per_group();
        let local = position(invocation % size, self.program.workgroup_size);
        let group = position(invocation / size, self.plan.workgroups);
        format!("invocation {local} of workgroup {group}")
    }
}

fn memory_and_barrier(race: Hazard) -> (&'static str, &'static str) {
    match race {
        Hazard::WorkgroupRace => ("workgroup memory", "workgroupBarrier()"),
        _ => ("a storage buffer", "storageBarrier()"),
    }
}

fn times(count: u32) -> String {
    if count == 1 {
        "once".to_owned()
    } else {
        format!("{count} times")
    }
}

/// The coordinates of the `nth` point of a grid, or just the number in a grid of one dimension.
fn position(nth: u32, grid: [u32; 3]) -> String {
    match grid.map(|extent| extent.max(1)) {
        [_, 1, 1] => nth.to_string(),
        [x, y, _] => format!("{:?}", [nth % x, nth / x % y, nth / x / y]),
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let what = match (self.hazard, self.verb) {
            (Hazard::WorkgroupRace | Hazard::StorageRace, _) => "race on",
            (Hazard::UnwrittenRead, _) => "read of what nothing has written in",
            (_, Verb::Load) => "out-of-bounds load from",
            (_, Verb::Store) => "out-of-bounds store to",
            (_, Verb::Update) => "out-of-bounds atomic on",
        };
        let space = match self.space {
            Some(AddressSpace::Storage { .. }) => "storage",
            Some(AddressSpace::Uniform) => "uniform",
            Some(AddressSpace::WorkGroup) => "workgroup",
            Some(AddressSpace::Private) => "private",
            Some(AddressSpace::Function) => "function",
            Some(_) => "other memory",
            None => "a value",
        };
        write!(f, "{what} `{}` ({space})", self.subject)
    }
}

impl Program {
    /// The report for the site of an [`Alarm`](crate::Alarm) that no later run could explain.
    pub fn unexplained(&self, site: usize) -> String {
        let what = self
            .sites
            .get(site)
            .map_or("a fault".to_owned(), Site::to_string);
        let (excerpt, entry_point) = (self.excerpt(site), &self.entry_point);
        format!(
            "{what}\n{excerpt}  in `{entry_point}`; it did not happen when the case was run again \
             for the details"
        )
    }

    /// The line of a site, with the access underlined.
    fn excerpt(&self, site: usize) -> String {
        let span = self.sites.get(site).and_then(|site| site.span.to_range());
        let split = span.and_then(|at| Some((self.source.split_at_checked(at.start)?, at.len())));
        let Some(((earlier, later), bytes)) = split else {
            return String::new();
        };
        let number = format!("wgsl:{}", earlier.matches('\n').count() + 1);
        let before = earlier.rsplit('\n').next().unwrap_or_default().trim_start();
        let before: Vec<_> = before
            .chars()
            .map(|c| if c == '\t' { ' ' } else { c })
            .collect();
        let before = &before[before.len().saturating_sub(BEFORE)..];
        let after: String = later
            .lines()
            .next()
            .unwrap_or_default()
            .chars()
            .take(AFTER)
            .collect();
        let marks = "^".repeat(
            after
                .char_indices()
                .take_while(|&(at, _)| at < bytes)
                .count(),
        );
        let (margin, indent) = (number.len(), before.len());
        let before = String::from_iter(before);
        format!(
            "    {number} | {before}{after}\n    {:margin$} | {:indent$}{marks}\n",
            "", ""
        )
    }
}
