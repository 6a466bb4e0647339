//! A first look at the whole shader, to decide which variables need shadow state, and of what kind.

use std::collections::{BTreeMap, BTreeSet};

use naga::{
    AddressSpace, Barrier, Block, Expression, GlobalVariable, Handle, Module, ResourceBinding,
    Statement,
};

use crate::MOST_VARIABLES;
use crate::access::{Access, Length, Reader, Root, Verb};
use crate::cells::Shape;
use crate::program::{Level, RuntimeArray, Variable};
use crate::{Hazard, Options, Unsupported, loops};

/// The barrier that orders the memory of each kind of race.
pub(crate) const SPACES: [(Hazard, Barrier); 2] = [
    (Hazard::WorkgroupRace, Barrier::WORK_GROUP),
    (Hazard::StorageRace, Barrier::STORAGE),
];

pub(crate) struct Survey {
    uses: BTreeMap<Handle<GlobalVariable>, Use>,
    barriers: Barrier,
    /// The variables whose `arrayLength` it asks for.
    measured: BTreeSet<Handle<GlobalVariable>>,
    has_tiles: bool,
    returns_from_a_loop: bool,
    /// Whether a barrier is in a branch, a loop or a helper, so that one can miss it and go on.
    pub can_skip_a_barrier: bool,
}

#[derive(Default)]
struct Use {
    array: Option<RuntimeArray>,
    /// Atomics aside, like `stored`.
    shape: Shape,
    stored: bool,
    read_atomically: bool,
}

impl Survey {
    pub fn of<'a>(
        helpers: impl Iterator<Item = Reader<'a>>,
        main: Reader<'_>,
    ) -> Result<Self, Unsupported> {
        let mut all = Self {
            uses: BTreeMap::new(),
            barriers: Barrier::empty(),
            measured: BTreeSet::new(),
            has_tiles: false,
            returns_from_a_loop: loops::returns_from_a_loop(main.function),
            can_skip_a_barrier: false,
        };
        for reader in helpers {
            all.block(reader, &reader.function.body, true)?;
        }
        all.block(main, &main.function.body, false)?;
        Ok(all)
    }

    fn block(
        &mut self,
        reader: Reader<'_>,
        block: &Block,
        nested: bool,
    ) -> Result<(), Unsupported> {
        for (statement, span) in block.span_iter() {
            self.note(reader.statement(statement, *span)?);
            let inner = match statement {
                Statement::Block(block) => vec![block],
                Statement::If { accept, reject, .. } => vec![accept, reject],
                Statement::Loop {
                    body, continuing, ..
                } => vec![body, continuing],
                Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
                Statement::Emit(range) => {
                    for value in range.clone() {
                        self.note(reader.expression(value)?);
                        if let Expression::ArrayLength(array) = reader.function.expressions[value]
                            && let Root::Global(global) = reader.path(array)?.root
                        {
                            self.measured.insert(global);
                        }
                    }
                    continue;
                }
                Statement::ControlBarrier(barrier) => {
                    self.barriers |= *barrier;
                    self.can_skip_a_barrier |= nested;
                    continue;
                }
                Statement::WorkGroupUniformLoad { .. } => {
                    self.barriers |= Barrier::WORK_GROUP;
                    self.can_skip_a_barrier |= nested;
                    continue;
                }
                _ => continue,
            };
            inner
                .into_iter()
                .try_for_each(|block| self.block(reader, block, true))?;
        }
        Ok(())
    }

    fn note(&mut self, access: Option<Access>) {
        let Some(Access {
            verb, path, tile, ..
        }) = access
        else {
            return;
        };
        self.has_tiles |= tile.is_some();
        let Root::Global(global) = path.root else {
            return;
        };
        let used = self.uses.entry(global).or_default();
        if let Some(first) = path.elements().next()
            && let Length::Runtime {
                offset, binding, ..
            } = first.length
        {
            used.array = Some(RuntimeArray {
                number: binding,
                offset,
                stride: first.stride,
            });
        }
        used.read_atomically |= path.is_atomic() && verb != Verb::Store;
        if !path.is_atomic() {
            used.shape.split(path.steps_to_cell());
            used.stored |= verb == Verb::Store;
        }
    }

    /// Whether a device can keep an invocation from every end that the shader has: by dropping it
    /// at a barrier, or by cutting a loop that is left only by returning.
    pub fn can_be_abandoned(&self) -> bool {
        !self.barriers.is_empty() || self.returns_from_a_loop
    }

    pub fn has_subgroup_barriers(&self) -> bool {
        self.barriers.contains(Barrier::SUB_GROUP)
    }

    /// Whether an invocation must know its place in its subgroup.
    pub fn needs_lanes(&self) -> bool {
        self.has_tiles || self.has_subgroup_barriers()
    }

    /// The most invocations that shadow words can tell apart. Matrices take half of the numbers.
    pub fn largest_workgroup(&self) -> u32 {
        if self.has_tiles {
            Level::Epoch.many().div_ceil(2)
        } else {
            Level::Epoch.many() - 1
        }
    }

    /// The kinds of race that `variables` can have, and that a barrier of the shader prevents.
    pub fn ordered(&self, variables: &[Variable]) -> Vec<Hazard> {
        let is_ordered = |&(race, barrier): &(Hazard, Barrier)| {
            self.barriers.contains(barrier) && variables.iter().any(|v| v.can_have(race))
        };
        SPACES
            .into_iter()
            .filter(is_ordered)
            .map(|(race, _)| race)
            .collect()
    }

    pub fn arrays(&self, module: &Module) -> Vec<(ResourceBinding, RuntimeArray)> {
        let arrays = self
            .uses
            .iter()
            .filter_map(|(&handle, used)| module.global_variables[handle].binding.zip(used.array));
        arrays.collect()
    }

    pub fn measured(&self, module: &Module) -> Vec<ResourceBinding> {
        self.measured
            .iter()
            .filter_map(|&handle| module.global_variables[handle].binding)
            .collect()
    }

    /// The variables that can race or be read unwritten.
    pub fn variables(
        &self,
        module: &Module,
        options: &Options,
    ) -> Result<Vec<Variable>, Unsupported> {
        let wanted = |hazard| !options.allowed.contains(&hazard);
        let (stepped, ordered) = (
            self.has_subgroup_barriers(),
            self.barriers.contains(Barrier::STORAGE),
        );
        let variables = self.uses.iter().filter_map(|(&handle, used)| {
            let Use {
                ref shape,
                stored,
                read_atomically,
                ..
            } = *used;
            let global = &module.global_variables[handle];
            let levels: &[Level] = match global.space {
                _ if !stored => &[],
                AddressSpace::WorkGroup if wanted(Hazard::WorkgroupRace) => match stepped {
                    true => &[Level::Epoch, Level::Step],
                    false => &[Level::Epoch],
                },
                AddressSpace::Storage { .. } if wanted(Hazard::StorageRace) => match stepped {
                    true => &[Level::Whole, Level::Epoch, Level::Step],
                    false if ordered => &[Level::Whole, Level::Epoch],
                    false => &[Level::Whole],
                },
                _ => &[],
            };
            let is_output = wanted(Hazard::UnwrittenRead)
                && global
                    .binding
                    .is_some_and(|binding| options.outputs.contains(&binding));
            (is_output || !levels.is_empty()).then(|| Variable {
                handle,
                name: global.name.clone().unwrap_or_default(),
                binding: global.binding,
                shape: shape.clone(),
                levels,
                is_output,
                read_atomically,
            })
        });
        match variables.collect::<Vec<_>>() {
            all if all.len() <= MOST_VARIABLES => Ok(all),
            _ => Err(Unsupported::TooMany(
                MOST_VARIABLES,
                "variables that invocations share",
            )),
        }
    }
}
