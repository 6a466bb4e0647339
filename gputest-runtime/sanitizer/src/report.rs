//! The wording of findings.

use std::collections::BTreeSet;

use gputest_metadata::diagnostic::{Detail, Diagnostic, Label};

use crate::Discards;
use crate::access::Operation;
use crate::atomics::Role;
use crate::description::{Check, Description, SharedMemory, Site};
use crate::excerpt::{self, Places};
use crate::faults::{BadAccess, Divergence, EarlyReturn, Faults, Race, RacingAccess};
use crate::plan::Plan;

/// How many faults other than races a report shows.
const BAD_ACCESSES_SHOWN: usize = 6;

/// The report on the faults of one dispatch.
pub(crate) fn diagnostic(
    shader: &Description,
    plan: &Plan,
    faults: &Faults,
    places: Places<'_>,
) -> Diagnostic {
    let mut report = Report {
        shader,
        plan,
        places,
        lines: Vec::new(),
    };
    for race in &faults.races {
        report.add_race(race);
    }
    if let Some(early_return) = faults.early_return {
        report.add_early_return(early_return);
    }
    if let Some(divergence) = &faults.divergence {
        report.add_divergence(divergence);
    }
    report.add_bad_accesses(&faults.bad_accesses);
    report.add_detail(format!(
        "in `{}`, dispatched as {:?} workgroups of {:?}",
        shader.entry_point, plan.workgroups, shader.workgroup_size
    ));

    let mut lines = report.lines;
    let mut diagnostic = Diagnostic::new(lines.remove(0));
    if !lines.is_empty() {
        diagnostic.push(Label::Quote, lines.join("\n"));
    }
    let mut hazards = BTreeSet::new();
    for site in main_sites(shader, faults) {
        hazards.insert(site.hazard());
        let detail = site_detail(shader, site, places);
        if diagnostic.details.iter().all(|other| other.id != detail.id) {
            diagnostic.details.push(detail);
        }
    }
    for hazard in hazards {
        let help = format!(
            "if it is deliberate, call `gpu.allow(Hazard::{hazard:?})` first, or allow it for just \
             that line"
        );
        diagnostic.push(Label::Help, help);
    }
    diagnostic
}

/// The report on a site that had a fault once, and none when the case was run again.
pub(crate) fn unexplained(shader: &Description, site: usize, places: Places<'_>) -> Diagnostic {
    let Some(site) = shader.sites.get(site) else {
        return Diagnostic::new(format!("a fault in `{}`", shader.entry_point));
    };
    let mut lines = excerpt::lines(shader, site, places);
    lines.push(format!(
        "  in `{}`; it did not happen when the case was run again for the details",
        shader.entry_point
    ));
    let mut report = Diagnostic::new(site_headline(site)).with(Label::Quote, lines.join("\n"));
    report.details.push(site_detail(shader, site, places));
    report
}

/// The note on a load that was out of bounds, and whose value was not used.
pub(crate) fn discarded_load(
    shader: &Description,
    site: usize,
    places: Places<'_>,
) -> Option<String> {
    let site = shader.sites.get(site)?;
    Some(format!(
        "{}: the value of an {} is discarded, which is harmless while bounds checks are on",
        excerpt::place(shader, site, places),
        site_headline(site)
    ))
}

/// The one site that stands for each fault, whether the report shows that or not.
fn main_sites<'a>(shader: &'a Description, faults: &Faults) -> Vec<&'a Site> {
    let mut numbers = Vec::new();
    for race in &faults.races {
        let [access, _] = race.both_accesses.unwrap_or([race.example.access; 2]);
        numbers.push(access.site);
    }
    numbers.extend(faults.early_return.map(|early_return| early_return.site));
    numbers.extend(
        faults
            .divergence
            .as_ref()
            .map(|divergence| main_barrier(shader, divergence)),
    );
    numbers.extend(faults.bad_accesses.iter().map(|access| access.site));
    numbers
        .into_iter()
        .filter_map(|number| shader.sites.get(number))
        .collect()
}

/// The first of the barriers that the invocations came to.
fn main_barrier(shader: &Description, divergence: &Divergence) -> usize {
    let mut sites = divergence.arrivals.iter().map(|&(site, _)| site);
    let barrier = sites.find(|&site| shader.sites[site].check == Check::Barrier);
    barrier.unwrap_or(divergence.site)
}

/// The entry by which the same fault is known in other cases.
fn site_detail(shader: &Description, site: &Site, places: Places<'_>) -> Detail {
    let place = excerpt::place(shader, site, places);
    Detail {
        label: Label::Site,
        text: format!("{place}: {}", site_headline(site)),
        id: Some(format!(
            "{:?} {}",
            site.hazard(),
            excerpt::identity(shader, site, places)
        )),
    }
}

/// The text of a report, as it is being written. Each fault has a heading and indented details.
struct Report<'a> {
    shader: &'a Description,
    plan: &'a Plan,
    places: Places<'a>,
    lines: Vec<String>,
}

impl Report<'_> {
    fn add_detail(&mut self, text: impl AsRef<str>) {
        self.lines.push(format!("  {}", text.as_ref()));
    }

    fn add_excerpt(&mut self, site: usize) {
        // The number comes from the device, so it is not trusted to be that of a site.
        if let Some(site) = self.shader.sites.get(site) {
            self.lines
                .extend(excerpt::lines(self.shader, site, self.places));
        }
    }

    fn add_bad_accesses(&mut self, accesses: &[BadAccess]) {
        for access in accesses.iter().take(BAD_ACCESSES_SHOWN) {
            self.add_bad_access(access);
        }
        if accesses.len() > BAD_ACCESSES_SHOWN {
            let hidden = accesses.len() - BAD_ACCESSES_SHOWN;
            self.lines.push(format!("and {hidden} more like these"));
        }
    }

    fn add_bad_access(&mut self, access: &BadAccess) {
        let site = &self.shader.sites[access.site];
        let mut heading = site_headline(site);
        // An unwritten read that has no index gives the length 0. Out of bounds, 0 is a true length.
        let has_index = site.check == Check::Bounds || access.length != 0;
        if has_index {
            let least = access.indexes.start();
            let greatest = access.indexes.end();
            heading += &format!(": index {least}");
            if greatest != least {
                heading += &format!(" to {greatest}");
            }
            heading += &format!(", length {}", access.length);
        }
        if let Some(axis) = site.axis {
            heading += &format!(", along {axis}");
        }
        self.lines.push(heading);
        self.add_excerpt(access.site);

        let how_often = times(access.count);
        let first = self.invocation_name(*access.invocations.start());
        let last = self.invocation_name(*access.invocations.end());
        if first == last {
            self.add_detail(format!("{how_often}, by {first}"));
        } else {
            self.add_detail(format!("{how_often}, from {first} to {last}"));
        }
        if site.may_be_discarded && self.shader.discards == Discards::MustBeInBounds {
            self.add_detail("its module has no bounds checks, so this is a fault even if the value is discarded");
        }
    }

    fn add_race(&mut self, race: &Race) {
        let variable = &self.shader.variables[race.variable];
        let buffer_bytes = self.plan.buffer_bytes(race.variable);
        let mut cell = variable.cells.name(race.example.cell.into(), buffer_bytes);
        if variable.memory == SharedMemory::Texture {
            cell.suffix = format!("{:?}", self.plan.texel(race.variable, race.example.cell));
            cell.array_length = None;
        }
        let memory = memory_name(variable.memory);
        let mut heading = format!("race in {memory} on `{}{}`", variable.name, cell.suffix);
        if let Some(length) = cell.array_length {
            heading += &format!(", length {length}");
        }
        self.lines.push(heading);

        if let Some([write, other]) = race.both_accesses {
            self.add_racing_access(write);
            self.add_racing_access(other);
            let group_size = self.shader.invocations_per_group();
            if write.invocation / group_size == other.invocation / group_size {
                self.add_detail(missing_barrier(variable.memory, race.example.epoch));
            } else {
                self.add_detail("nothing orders two workgroups of one dispatch");
            }
            if self.shader.sites[write.site].is_component {
                self.add_detail("a vector is one location, since WGSL lets a store to one component rewrite them all");
            }
            if self.shader.sites[write.site].role.is_some() {
                self.add_detail("both are atomic, but the result depends on which comes first");
            }
        } else {
            self.add_racing_access(race.example.access);
            self.add_detail(
                "the other access is unknown, since the race was elsewhere when the case was run \
                 again",
            );
        }
        self.add_detail(format!("{} in `{}`", times(race.count), variable.name));
    }

    fn add_early_return(&mut self, early_return: EarlyReturn) {
        let site = &self.shader.sites[early_return.site];
        let memory = site
            .space
            .and_then(SharedMemory::of)
            .unwrap_or(SharedMemory::Storage);
        self.lines.push(format!(
            "race in {} on `{}`: an invocation returns without a barrier",
            memory_name(memory),
            site.name
        ));
        match early_return.invocations {
            Some(invocations) => self.add_racing_access(RacingAccess {
                site: early_return.site,
                invocation: invocations.first,
            }),
            None => self.add_excerpt(early_return.site),
        }

        let passed = early_return.barriers_passed();
        let barrier = memory.barrier_name();
        let group = grid_position(early_return.group, self.plan.workgroups);
        self.add_detail(format!(
            "the invocation ends after {passed} of the `{barrier}` calls that others in workgroup \
             {group} pass, so nothing orders this access"
        ));
        self.add_detail("WGSL requires all the invocations of a workgroup to reach each barrier");
        if let Some(invocations) = early_return.invocations {
            self.add_detail(format!("{} in that workgroup", times(invocations.count)));
        }
    }

    fn add_divergence(&mut self, divergence: &Divergence) {
        let main = &self.shader.sites[main_barrier(self.shader, divergence)];
        self.lines.push(site_headline(main));
        if divergence.arrivals.is_empty() {
            self.add_excerpt(divergence.site);
        }
        let group_size = self.shader.invocations_per_group();
        for &(site, invocations) in &divergence.arrivals {
            let what = match self.shader.sites[site].check {
                Check::Exit => "ended instead",
                Check::Barrier | Check::Bounds | Check::Race { .. } | Check::Written { .. } => {
                    "came here"
                }
            };
            let first = self.invocation_name(invocations.first);
            self.add_detail(format!(
                "{} of {group_size} {what}, the first being {first}",
                invocations.count
            ));
            self.add_excerpt(site);
        }
        if let [(_, only)] = divergence.arrivals[..]
            && only.count == group_size
        {
            self.add_detail("they came through different calls, or in different rounds of a loop");
        }
        match divergence.arrival.saturating_sub(1) {
            0 => {}
            1 => self.add_detail("they had passed 1 barrier together"),
            passed => self.add_detail(format!("they had passed {passed} barriers together")),
        }
        self.add_detail("WGSL forbids this, and a device may hang at it");
    }

    fn add_racing_access(&mut self, access: RacingAccess) {
        let site = self.shader.sites.get(access.site);
        let verb = match site.map(|site| (site.operation, site.role)) {
            Some((Operation::Load, _)) => "read",
            Some((_, Some(Role::Update))) => "updated",
            _ => "written",
        };
        let invocation = self.invocation_name(access.invocation);
        self.add_detail(format!("{verb} by {invocation}"));
        self.add_excerpt(access.site);
    }

    fn invocation_name(&self, invocation: u32) -> String {
        let group_size = self.shader.invocations_per_group();
        let local = grid_position(invocation % group_size, self.shader.workgroup_size);
        let group = grid_position(invocation / group_size, self.plan.workgroups);
        format!("invocation {local} of workgroup {group}")
    }
}

/// Says what goes wrong at a site, as in "out-of-bounds load from `x` (storage)".
pub(crate) fn site_headline(site: &Site) -> String {
    let fault = match site.check {
        Check::Barrier => return format!("only part of a workgroup reaches a `{}`", site.name),
        Check::Exit => {
            return "part of a workgroup ends while the rest waits at a barrier".to_owned();
        }
        Check::Race { .. } => "race on",
        Check::Written { .. } => "read of what nothing has written in",
        Check::Bounds => match site.operation {
            Operation::Load => "out-of-bounds load from",
            Operation::Store => "out-of-bounds store to",
            Operation::Update => "out-of-bounds atomic on",
        },
    };
    let space = match site.space {
        Some(space) => space.name(),
        None => "a value",
    };
    format!("{fault} `{}` ({space})", site.name)
}

/// Says why two accesses of one workgroup race, after `passed` barriers.
fn missing_barrier(memory: SharedMemory, passed: u32) -> String {
    let cause = format!("no `{}` lies between them", memory.barrier_name());
    match passed {
        0 => cause,
        1 => format!("{cause}; both have passed 1 earlier barrier"),
        _ => format!("{cause}; both have passed {passed} earlier barriers"),
    }
}

fn memory_name(memory: SharedMemory) -> &'static str {
    match memory {
        SharedMemory::Workgroup => "workgroup memory",
        SharedMemory::Storage => "a storage buffer",
        SharedMemory::Texture => "a storage texture",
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
fn grid_position(nth: u32, grid: [u32; 3]) -> String {
    // A dispatch can have an extent of 0, which must not be divided by.
    let [width, height, depth] = grid.map(|extent| extent.max(1));
    if height == 1 && depth == 1 {
        return nth.to_string();
    }
    let row = nth / width;
    format!("[{}, {}, {}]", nth % width, row % height, row / height)
}
