//! The wording of findings.

use std::collections::BTreeSet;

use gputest_metadata::diagnostic::{Diagnostic, Label};

use crate::Hazard;
use crate::access::Operation;
use crate::description::{Check, Description, SharedMemory, Site};
use crate::faults::{BadAccess, EarlyReturn, Faults, Race, RacingAccess};
use crate::plan::Plan;

/// How many faults other than races a report shows.
const BAD_ACCESSES_SHOWN: usize = 6;

/// How many characters of a line of the shader are shown before the access.
const CHARACTERS_BEFORE: usize = 60;

/// How many characters of a line of the shader are shown from the start of the access on.
const CHARACTERS_AFTER: usize = 100;

/// The report on the faults of one dispatch.
pub(crate) fn diagnostic(shader: &Description, plan: &Plan, faults: &Faults) -> Diagnostic {
    let mut report = Report {
        shader,
        plan,
        lines: Vec::new(),
    };
    for race in &faults.races {
        report.add_race(race);
    }
    if let Some(early_return) = faults.early_return {
        report.add_early_return(early_return);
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
    for hazard in hazards(shader, faults) {
        let help = format!("if it is deliberate, call `gpu.allow(Hazard::{hazard:?})` first");
        diagnostic.push(Label::Help, help);
    }
    diagnostic
}

/// The report on a site that had a fault once, and none when the case was run again.
pub(crate) fn unexplained(shader: &Description, site: usize) -> Diagnostic {
    let headline = match shader.sites.get(site) {
        Some(site) => site_headline(site),
        None => "a fault".to_owned(),
    };
    let mut lines = excerpt(shader, site);
    lines.push(format!(
        "  in `{}`; it did not happen when the case was run again for the details",
        shader.entry_point
    ));
    Diagnostic::new(headline).with(Label::Quote, lines.join("\n"))
}

/// The kinds of all the faults, whether the report shows them or not.
fn hazards(shader: &Description, faults: &Faults) -> BTreeSet<Hazard> {
    let mut hazards = BTreeSet::new();
    for race in &faults.races {
        hazards.insert(shader.variables[race.variable].memory().hazard());
    }
    if let Some(early_return) = faults.early_return {
        hazards.insert(shader.sites[early_return.site].hazard());
    }
    for access in &faults.bad_accesses {
        hazards.insert(shader.sites[access.site].hazard());
    }
    hazards
}

/// The text of a report, as it is being written. Each fault has a heading and indented details.
struct Report<'a> {
    shader: &'a Description,
    plan: &'a Plan,
    lines: Vec<String>,
}

impl Report<'_> {
    fn add_detail(&mut self, text: impl AsRef<str>) {
        self.lines.push(format!("  {}", text.as_ref()));
    }

    fn add_excerpt(&mut self, site: usize) {
        self.lines.extend(excerpt(self.shader, site));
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
    }

    fn add_race(&mut self, race: &Race) {
        let variable = &self.shader.variables[race.variable];
        let buffer_bytes = self.plan.buffer_bytes(race.variable);
        let cell = variable.cells.name(race.example.cell.into(), buffer_bytes);
        let memory = memory_name(variable.memory());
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
                self.add_detail(missing_barrier(variable.memory(), race.example.epoch));
            } else {
                self.add_detail("nothing orders two workgroups of one dispatch");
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
        let memory = if site.hazard() == Hazard::WorkgroupRace {
            SharedMemory::Workgroup
        } else {
            SharedMemory::Storage
        };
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
        let barrier = barrier_name(memory);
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

    fn add_racing_access(&mut self, access: RacingAccess) {
        // The number comes from the device, so it is not trusted to be that of a site.
        let site = self.shader.sites.get(access.site);
        let is_read = site.is_some_and(|site| site.operation == Operation::Load);
        let verb = if is_read { "read" } else { "written" };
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
    let cause = format!("no `{}` lies between them", barrier_name(memory));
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
    }
}

fn barrier_name(memory: SharedMemory) -> &'static str {
    match memory {
        SharedMemory::Workgroup => "workgroupBarrier()",
        SharedMemory::Storage => "storageBarrier()",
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

/// The line of the shader that a site is on, and a second line that underlines the access. There
/// are no lines if the site has no place in the source.
fn excerpt(shader: &Description, site: usize) -> Vec<String> {
    let Some(bytes) = shader.sites.get(site).and_then(|site| site.span.to_range()) else {
        return Vec::new();
    };
    let Some((earlier_text, later_text)) = shader.source.split_at_checked(bytes.start) else {
        return Vec::new();
    };
    let line_start = earlier_text.rsplit('\n').next().unwrap_or_default();
    let line_end = later_text.lines().next().unwrap_or_default();

    // A tab has no known width, and would move the text away from its underline.
    let line_start = line_start.trim_start().replace('\t', " ");
    let cut_off = line_start.chars().count().saturating_sub(CHARACTERS_BEFORE);
    let before: String = line_start.chars().skip(cut_off).collect();
    let after: String = line_end.chars().take(CHARACTERS_AFTER).collect();

    // The span is in bytes, and the underline is in characters.
    let underlined = after
        .char_indices()
        .take_while(|&(offset, _)| offset < bytes.len());
    let underline = "^".repeat(underlined.count());

    let label = format!("wgsl:{}", earlier_text.matches('\n').count() + 1);
    let margin = " ".repeat(label.len());
    let indent = " ".repeat(before.chars().count());
    vec![
        format!("    {label} | {before}{after}"),
        format!("    {margin} | {indent}{underline}"),
    ]
}
