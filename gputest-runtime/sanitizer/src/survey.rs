//! A first look at the whole shader, to decide which variables need shadow state, and of what kind.

use std::collections::BTreeMap;

use naga::{AddressSpace, Barrier, Block, GlobalVariable, Handle, Module, Statement};

use crate::access::{Access, Reader, Root, Verb};
use crate::cells::Shape;
use crate::library::MOST_VARIABLES;
use crate::program::{Level, Variable};
use crate::{Hazard, Options, Unsupported};

pub(crate) struct Survey {
    uses: BTreeMap<Handle<GlobalVariable>, Use>,
    barriers: Barrier,
    has_tiles: bool,
}

/// How a variable is accessed, atomics aside.
#[derive(Default)]
struct Use {
    shape: Shape,
    stored: bool,
}

impl Survey {
    pub fn of<'a>(functions: impl Iterator<Item = Reader<'a>>) -> Result<Self, Unsupported> {
        let mut all = Self { uses: BTreeMap::new(), barriers: Barrier::empty(), has_tiles: false };
        for reader in functions {
            all.block(reader, &reader.function.body)?;
        }
        Ok(all)
    }

    fn block(&mut self, reader: Reader<'_>, block: &Block) -> Result<(), Unsupported> {
        for (statement, span) in block.span_iter() {
            self.note(reader.statement(statement, *span)?);
            let inner = match statement {
                Statement::Block(block) => vec![block],
                Statement::If { accept, reject, .. } => vec![accept, reject],
                Statement::Loop { body, continuing, .. } => vec![body, continuing],
                Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
                Statement::Emit(range) => {
                    for value in range.clone() {
                        self.note(reader.expression(value)?);
                    }
                    continue;
                }
                Statement::ControlBarrier(barrier) => {
                    self.barriers |= *barrier;
                    continue;
                }
                _ => continue,
            };
            inner.into_iter().try_for_each(|block| self.block(reader, block))?;
        }
        Ok(())
    }

    fn note(&mut self, access: Option<Access>) {
        let Some(Access { verb, path, tile, .. }) = access else { return };
        self.has_tiles |= tile.is_some();
        let Root::Global(global) = path.root else { return };
        let used = self.uses.entry(global).or_default();
        if !path.is_atomic() {
            used.shape.split(&path.steps);
            used.stored |= verb == Verb::Store;
        }
    }

    pub fn has_subgroup_barriers(&self) -> bool {
        self.barriers.contains(Barrier::SUB_GROUP)
    }

    /// Whether an invocation must know its place in its subgroup.
    pub fn needs_lanes(&self) -> bool {
        self.has_tiles || self.has_subgroup_barriers()
    }

    /// The variables that can race or be read unwritten.
    pub fn variables(
        &self,
        module: &Module,
        options: &Options,
    ) -> Result<Vec<Variable>, Unsupported> {
        let wanted = |hazard| !options.allowed.contains(&hazard);
        let (stepped, ordered) =
            (self.has_subgroup_barriers(), self.barriers.contains(Barrier::STORAGE));
        let variables = self.uses.iter().filter_map(|(&handle, Use { shape, stored })| {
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
                && global.binding.is_some_and(|binding| options.outputs.contains(&binding));
            (is_output || !levels.is_empty()).then(|| Variable {
                handle,
                name: global.name.clone().unwrap_or_default(),
                binding: global.binding,
                shape: shape.clone(),
                levels,
                is_output,
            })
        });
        match variables.collect::<Vec<_>>() {
            all if all.len() <= MOST_VARIABLES => Ok(all),
            _ => Err(Unsupported::TooMany(MOST_VARIABLES, "variables that invocations share")),
        }
    }
}
