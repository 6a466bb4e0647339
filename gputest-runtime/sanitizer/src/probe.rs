//! The code that goes before one access. The access itself stays as it was.

use naga::BinaryOperator::{Add, Divide, GreaterEqual, InclusiveOr, Modulo};
use naga::{Scalar, TypeInner};

use crate::access::{Access, Operation, Tile};
use crate::bounds::{self, Bounds};
use crate::builder::Builder;
use crate::deferred::{DeferredChecks, LoadCheck};
use crate::description::{Check, Level, SharedMemory, Site, Variable};
use crate::flow::ValueUse;
use crate::ir::{TypeKind, Value};
use crate::path::{Element, Index, Path, Root, Step};
use crate::reader::Reader;
use crate::written::OutputPart;
use crate::{Discards, Hazard, Options, texels};

/// An access to more cells than this visits them in a loop.
const MOST_UNROLLED_CELLS: u32 = 4;

/// Adds the checks for accesses, and lists them as sites.
pub(crate) struct Probes<'a> {
    pub options: &'a Options,
    pub variables: &'a [Variable],
    pub sites: Vec<Site>,
    /// Those of the function that is being rewritten.
    pub deferred: DeferredChecks,
    /// Whether invocations record their arrivals at barriers.
    pub checks_arrivals: bool,
}

impl Probes<'_> {
    /// Adds every check that applies to `access`.
    pub fn check_access(&mut self, code: &mut Builder<'_>, reader: Reader<'_>, access: &Access) {
        if let Some(tile) = access.tile {
            self.check_tile(code, reader, access, tile);
            return;
        }
        if self.use_of(reader, access) == ValueUse::Unused {
            return;
        }
        self.check_in_shadow(code, reader, access, true);
        self.note_what_it_sees(code, access);
    }

    /// Adds the checks for a load that lies between two barriers, and so cannot race.
    pub fn check_ordered_load(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        access: &Access,
    ) {
        self.check_in_shadow(code, reader, access, false);
    }

    /// Checks the bounds of an access, and then all that its variable's shadow can tell.
    fn check_in_shadow(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        access: &Access,
        may_race: bool,
    ) {
        let missed = self.check_bounds(code, reader, access);
        let Some(number) = self.variable_number(&access.path) else {
            return;
        };
        let variable = &self.variables[number];
        let has_rivals = match access.atomic {
            Some(atomic) if atomic.is_lookup && variable.has_exchange => false,
            Some(atomic) => atomic
                .role
                .is_some_and(|role| variable.roles.contains(&role)),
            None => variable.has_plain_store && !access.is_atomic(),
        };
        let can_race = may_race
            && has_rivals
            && variable.can_race()
            && !self.allows(variable.memory.hazard(), access);
        if !can_race && !variable.starts_unwritten {
            return;
        }
        let checks_read = variable.starts_unwritten
            && access.operation != Operation::Store
            && !self.allows(Hazard::UnwrittenRead, access);

        let mut use_shadow = |code: &mut Builder<'_>| {
            if can_race {
                self.check_race(code, reader, access, number);
            }
            if variable.starts_unwritten {
                self.check_written(code, reader, access, number, checks_read);
            }
        };
        if let Some(missed) = missed {
            // An index that is out of bounds would lead to the shadow of something else.
            let in_bounds = code.not(missed);
            code.if_true(in_bounds, use_shadow);
        } else {
            use_shadow(code);
        }
        if checks_read {
            self.note_unwritten_read(code, reader, access, number);
        }
    }

    /// Records that the invocation has learnt something from an atomic, if another may depend on that.
    fn note_what_it_sees(&self, code: &mut Builder<'_>, access: &Access) {
        if let Some(atomic) = access.atomic
            && let Root::Global(global) = access.path.root
            && let Some(bit) = atomic.observation.bit(global)
            && let Some(memory) = access.path.space.and_then(SharedMemory::of)
            && memory.has_racing_atomics(self.variables)
        {
            let clock = code.global(memory.clock());
            let bit = code.number(bit);
            code.call("see_atomic", &[clock, bit]);
        }
    }

    fn allows(&self, hazard: Hazard, access: &Access) -> bool {
        self.options
            .allows(hazard, access.path.root_name(), access.span)
    }

    /// What becomes of the value that `access` loads. Any other access counts as used.
    fn use_of(&self, reader: Reader<'_>, access: &Access) -> ValueUse {
        match access.loaded {
            Some(loaded) if self.options.discards != Discards::CountAsLoads => {
                reader.flow.use_of(loaded)
            }
            Some(_) | None => ValueUse::Used,
        }
    }

    /// The number of the variable that `path` starts at, if that has shadow state.
    fn variable_number(&self, path: &Path) -> Option<usize> {
        let Root::Global(global) = path.root else {
            return None;
        };
        self.variables
            .iter()
            .position(|variable| variable.handle == global)
    }

    /// Checks every index on the way, and gives whether one missed, if any can.
    fn check_bounds(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        access: &Access,
    ) -> Option<Value> {
        let hazard = Check::Bounds.hazard(access.operation);
        let may_be_discarded = self.use_of(reader, access) == ValueUse::MayBeDiscarded;
        let all_bounds = match access.texel {
            Some(texel) => texels::bounds(code, reader, texel, &access.path.name),
            None => bounds::of_path(code, reader, &access.path),
        };
        let mut any_missed = None;
        for bounds in all_bounds {
            // An allowed miss is computed too, since it must be kept from the shadow.
            let missed = code.binary(bounds.index, GreaterEqual, bounds.length);
            if !self.allows(hazard, access) {
                let site = Site {
                    axis: bounds.axis,
                    may_be_discarded,
                    ..site_of(Check::Bounds, access, &bounds.container)
                };
                let load_check = LoadCheck::new(self.push_site(code, site), missed, &bounds);
                match access.loaded {
                    _ if !self.is_last_site_suspect() => {}
                    Some(loaded)
                        if may_be_discarded && self.options.discards == Discards::AreHarmless =>
                    {
                        code.call("note_harmless", &[load_check.site, missed]);
                        self.deferred.add(loaded, load_check);
                    }
                    Some(_) | None => load_check.judge(code),
                }
            }
            any_missed = match any_missed {
                Some(earlier) => Some(code.binary(earlier, InclusiveOr, missed)),
                None => Some(missed),
            };
        }
        any_missed
    }

    /// Checks each element of a cooperative matrix as an access of one lane.
    ///
    /// Which lane takes which element is the device's secret. Any fixed sharing-out finds the same
    /// races, except between two matrices of one subgroup.
    fn check_tile(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        access: &Access,
        tile: Tile,
    ) {
        // Nested arrays are taken as one flat array below, which hides an inner index that misses.
        if tile.depth > 1 {
            self.check_bounds(code, reader, access);
        }

        let elements: Vec<&Element> = access.path.elements().collect();
        let nested = &elements[elements.len() - tile.depth..];
        let innermost_stride = nested[tile.depth - 1].stride;
        let mut indexes = Vec::new();
        let mut weights = Vec::new();
        for element in nested {
            indexes.push(bounds::index_as_u32(code, element.index));
            weights.push(element.stride / innermost_stride);
        }
        let first = code.weighted_sum(0, &indexes, &weights);
        let stride = bounds::index_as_u32(code, reader.index(tile.stride));

        let lane = code.load_member("identity", "lane");
        let lanes = code.load_member("identity", "width");
        let element_count = tile.lines * tile.line_length;
        code.counted_loop(lane, element_count, lanes, |code, nth| {
            let line = code.binary_with_number(nth, Divide, tile.line_length);
            let place_in_line = code.binary_with_number(nth, Modulo, tile.line_length);
            let line_start = code.multiply_add(line, stride, first);
            let flat_index = code.binary(line_start, Add, place_in_line);
            let element = tile_element(code, access, flat_index, &weights);
            self.check_access(code, reader, &element);
        });
    }

    /// Records the access in the shadow of each cell that it touches, at each level.
    fn check_race(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        access: &Access,
        number: usize,
    ) {
        let variable = &self.variables[number];
        let check = Check::Race {
            variable: number,
            memory: variable.memory,
        };
        let site = self.push_site(code, site_of(check, access, &variable.name));
        if self
            .options
            .suspects
            .is_some_and(|suspects| !suspects.has_variable(number))
        {
            return;
        }
        if let Some(texel) = access.texel {
            let cell = texels::cell(code, reader, texel, number as u32);
            touch_cell(code, access, site, variable, number, cell);
            return;
        }

        let range = variable.cells.locate(access.path.steps_to_cell());
        // An index into a vector has no weight, and so drops out of the sum.
        let indexes = bounds::indexes_as_u32(code, &access.path);
        let first_cell = code.weighted_sum(range.fixed, &indexes, &range.weights);

        let touch_nth_cell = |code: &mut Builder<'_>, nth| {
            let cell = code.binary(first_cell, Add, nth);
            touch_cell(code, access, site, variable, number, cell);
        };
        if range.count > MOST_UNROLLED_CELLS {
            let zero = code.number(0);
            let one = code.number(1);
            code.counted_loop(zero, range.count, one, touch_nth_cell);
        } else {
            for nth in 0..range.count {
                let nth = code.number(nth);
                touch_nth_cell(code, nth);
            }
        }
    }

    /// Marks what the access writes. With `checks_read`, it first checks that what it reads is written.
    fn check_written(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        access: &Access,
        number: usize,
        checks_read: bool,
    ) {
        let variable = &self.variables[number];
        let path = &access.path;
        let indexes = bounds::indexes_as_u32(code, path);
        let strides: Vec<u32> = path.elements().map(|element| element.stride).collect();
        let target = OutputPart {
            module: reader.module,
            start: code.weighted_sum(path.member_offsets(), &indexes, &strides),
            variable: code.number(number as u32),
            ty: &path.target,
            scale: variable.scale,
        };

        // In workgroup memory, a first store that could come after a read is reported as a race.
        let may_start_atomic = access.operation == Operation::Store
            && path.is_atomic()
            && variable.is_read_atomically
            && variable.memory == SharedMemory::Storage;
        if checks_read {
            check_what_is_used(code, reader, access, target);
        } else if may_start_atomic {
            // If this store is the first, an atomic that reads could as well have come before it.
            target.check(code);
            code.call("note_atomic_start", &[]);
        }
        if access.operation != Operation::Load {
            target.mark(code);
        }
    }

    /// Records a fault if the checks just before it met anything unwritten, and that is then used.
    fn note_unwritten_read(
        &mut self,
        code: &mut Builder<'_>,
        reader: Reader<'_>,
        access: &Access,
        variable: usize,
    ) {
        let unwritten = code.call_for_result("take_unwritten", &[]);
        let bounds = match access.path.elements().next() {
            Some(outermost) => bounds::of_element(code, outermost),
            // The length 0 tells the report that there is no index.
            None => Bounds {
                index: code.number(0),
                length: code.number(0),
                container: access.path.name.clone(),
                axis: None,
            },
        };
        let site = site_of(Check::Written { variable }, access, &bounds.container);
        let load_check = LoadCheck::new(self.push_site(code, site), unwritten, &bounds);
        match access.loaded {
            _ if !self.is_last_site_suspect() => {}
            Some(loaded) if self.use_of(reader, access) == ValueUse::MayBeDiscarded => {
                self.deferred.add(loaded, load_check)
            }
            Some(_) | None => load_check.judge(code),
        }
    }

    /// Whether the check that has just been listed is to be made.
    fn is_last_site_suspect(&self) -> bool {
        let site = self.sites.len() - 1;
        self.options
            .suspects
            .is_none_or(|suspects| suspects.has_site(site))
    }

    /// Lists a new site of the function that `code` writes, and gives its number.
    pub fn push_site(&mut self, code: &mut Builder<'_>, mut site: Site) -> Value {
        site.function = code.function.name.clone().unwrap_or_default();
        self.sites.push(site);
        code.number(self.sites.len() as u32 - 1)
    }
}

/// The site of one check of `access`, in which a report calls the variable or array `name`.
fn site_of(check: Check, access: &Access, name: &str) -> Site {
    Site {
        operation: access.operation,
        in_tile: access.in_tile,
        space: access.path.space,
        is_component: access.path.steps_to_cell().len() < access.path.steps.len(),
        role: access.atomic.and_then(|atomic| atomic.role),
        ..Site::of_control(check, name, access.span)
    }
}

/// The access to one element of the cooperative matrix of `matrix_access`.
///
/// `flat_index` counts through the nested arrays at the end of its path, which have these weights.
fn tile_element(
    code: &mut Builder<'_>,
    matrix_access: &Access,
    flat_index: Value,
    weights: &[u32],
) -> Access {
    let mut path = matrix_access.path.clone();
    let first_nested = path.steps.len() - weights.len();
    let mut remainder = flat_index;
    for (step, &weight) in path.steps[first_nested..].iter_mut().zip(weights) {
        if let Step::Element(element) = step {
            let index = code.binary_with_number(remainder, Divide, weight);
            element.index = Index::Computed(index, Scalar::U32);
            remainder = code.binary_with_number(remainder, Modulo, weight);
        }
    }
    let mut access = Access::new(matrix_access.operation, path, matrix_access.span);
    access.in_tile = true;
    access
}

/// Records an access in the shadow words of one cell of `variable`, which has this `number`.
fn touch_cell(
    code: &mut Builder<'_>,
    access: &Access,
    site: Value,
    variable: &Variable,
    number: usize,
    cell: Value,
) {
    let function = match access.operation {
        Operation::Load => "read_cell",
        Operation::Store | Operation::Update => "write_cell",
    };
    let clock_name = variable.memory.clock();
    let words_per_cell = variable.levels.len() as u32;
    for (position, &level) in variable.levels.iter().enumerate() {
        let word = code.weighted_sum(position as u32, &[cell], &[words_per_cell]);
        let clock = code.global(clock_name);
        let number = code.number(number as u32);
        if let Some(role) = access.atomic.and_then(|atomic| atomic.role) {
            // The lanes of a subgroup are not told apart for atomics.
            if level != Level::Step {
                let informing = code.number(role.informing_bits(variable.handle));
                let role = code.number(role as u32);
                let level = code.number(level as u32);
                code.call(
                    "touch_atomic",
                    &[clock, site, number, cell, word, level, role, informing],
                );
            }
            continue;
        }
        let keys = code.load_member(clock_name, "keys");
        let mut key = code.part(keys, level as u32);
        let many = code.number(level.many());
        // Only the last level tells single invocations apart, and so a lane from its matrix.
        if access.in_tile && variable.levels.last() == Some(&level) {
            key = code.call_for_result("as_matrix", &[key, many]);
        }
        code.call(function, &[clock, site, number, cell, word, key, many]);
    }
}

/// Checks that `target` is written. naga loads a whole vector for a swizzle of it, so of a vector
/// only the components that are used must be.
fn check_what_is_used(
    code: &mut Builder<'_>,
    reader: Reader<'_>,
    access: &Access,
    target: OutputPart<'_>,
) {
    if let TypeKind::Vector { scalar, .. } = TypeKind::of(target.ty)
        && let Some(loaded) = access.loaded
        && let Some(components) = reader.components_used(loaded)
    {
        for component in components {
            let offset = component * u32::from(scalar.width);
            target.check_inner(code, offset, &TypeInner::Scalar(scalar));
        }
    } else {
        target.check(code);
    }
}
