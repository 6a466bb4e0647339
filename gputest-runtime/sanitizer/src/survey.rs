//! A first look at the whole shader, to decide which variables need shadow state, and of what kind.

use std::collections::{BTreeMap, BTreeSet};

use naga::{
    Barrier, Block, GlobalVariable, Handle, ImageClass, Module, ResourceBinding, ScalarKind, Span,
    StorageAccess, Type, TypeInner,
};

use crate::access::{Access, Operation};
use crate::atomics::{Observation, Role};
use crate::cells::Cells;
use crate::description::{Level, RuntimeArray, SharedMemory, Variable};
use crate::ir::{ExpressionKind, Space, StatementKind, TypeKind, Value};
use crate::path::{Length, Root};
use crate::reader::Reader;
use crate::{Hazard, MOST_VARIABLES, Options, Unsupported, loops};

/// What an entry point and all that it calls do with memory and barriers.
pub(crate) struct Survey {
    usage: BTreeMap<Handle<GlobalVariable>, Usage>,
    /// Every kind of barrier that the shader has.
    barriers: Barrier,
    /// The variables whose `arrayLength` it asks for.
    measured: BTreeSet<Handle<GlobalVariable>>,
    has_cooperative_matrices: bool,
    returns_from_a_loop: bool,
    /// Whether a barrier is in a branch, a loop or a helper, so that one can miss it and go on.
    pub can_skip_a_barrier: bool,
    /// Whether a `return` is in a branch or a loop, or in a helper.
    can_return_early: bool,
    /// Whether an invocation can learn what an atomic in a storage buffer holds.
    pub sees_storage_atomics: bool,
    /// Whether a function touches a writable texture that it was given, which may be any.
    pub hands_on_writable_texture: bool,
}

/// How the shader uses one global variable.
#[derive(Default)]
struct Usage {
    space: Option<Space>,
    runtime_array: Option<RuntimeArray>,
    /// How finely its accesses divide it.
    cells: Cells,
    /// Whether it has a store that is not atomic.
    has_plain_store: bool,
    is_read: bool,
    is_read_atomically: bool,
    /// The roles of its atomics.
    roles: BTreeSet<Role>,
    has_exchange: bool,
}

/// Where in the shader a block stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    /// It is the body of the entry point.
    Top,
    /// It is within another statement, or in a helper.
    Nested,
}

impl Survey {
    /// Fails if the shader touches memory in a way that has no instrumentation.
    pub fn new(helpers: &[Reader<'_>], entry_point: Reader<'_>) -> Result<Self, Unsupported> {
        let mut survey = Self {
            usage: BTreeMap::new(),
            barriers: Barrier::empty(),
            measured: BTreeSet::new(),
            has_cooperative_matrices: false,
            returns_from_a_loop: loops::returns_from_a_loop(entry_point.function),
            can_skip_a_barrier: false,
            can_return_early: false,
            sees_storage_atomics: false,
            hands_on_writable_texture: false,
        };
        for &helper in helpers {
            survey.visit_block(helper, &helper.function.body, Depth::Nested)?;
        }
        survey.visit_block(entry_point, &entry_point.function.body, Depth::Top)?;
        Ok(survey)
    }

    fn visit_block(
        &mut self,
        reader: Reader<'_>,
        block: &Block,
        depth: Depth,
    ) -> Result<(), Unsupported> {
        for (statement, &span) in block.span_iter() {
            match StatementKind::of(statement) {
                StatementKind::Emit(values) => {
                    for value in values.clone() {
                        self.visit_expression(reader, value)?;
                    }
                }
                StatementKind::Compound(compound) => {
                    for inner in compound.blocks() {
                        self.visit_block(reader, inner, Depth::Nested)?;
                    }
                }
                StatementKind::Write(write) => {
                    self.note_access(reader.module, &reader.write_access(write, span)?);
                }
                StatementKind::UniformLoad { pointer } => {
                    let access = reader.access(Operation::Load, pointer, span)?;
                    self.note_access(reader.module, &access);
                    self.note_barrier(Barrier::WORK_GROUP, depth);
                }
                StatementKind::Barrier(barrier) => self.note_barrier(barrier, depth),
                // The function that is called has its own visit.
                StatementKind::Call { .. } => {}
                StatementKind::Return => self.can_return_early |= depth == Depth::Nested,
                StatementKind::Break | StatementKind::Continue | StatementKind::NoMemory => {}
                StatementKind::Unsupported(what) => return Err(Unsupported::Construct(what)),
            }
        }
        Ok(())
    }

    fn visit_expression(&mut self, reader: Reader<'_>, value: Value) -> Result<(), Unsupported> {
        if let Some(access) = reader.expression_access(value)? {
            self.note_access(reader.module, &access);
        }
        if let ExpressionKind::ArrayLength { array } = reader.kind_of(value)
            && let Root::Global(global) = reader.path(array)?.root
        {
            self.measured.insert(global);
        }
        Ok(())
    }

    fn note_barrier(&mut self, barrier: Barrier, depth: Depth) {
        self.barriers |= barrier;
        if depth == Depth::Nested {
            self.can_skip_a_barrier = true;
        }
    }

    fn note_access(&mut self, module: &Module, access: &Access) {
        self.has_cooperative_matrices |= access.tile.is_some();
        let path = &access.path;
        let Root::Global(global) = path.root else {
            self.hands_on_writable_texture |=
                access.texel.is_some() && can_be_stored_to(&path.target);
            return;
        };
        let usage = self.usage.entry(global).or_default();
        usage.space = path.space;

        // Only the outermost array of a variable can be runtime-sized.
        if let Some(outermost) = path.elements().next()
            && let Length::Runtime {
                offset,
                binding: number,
                ..
            } = outermost.length
            && let Some(binding) = module.global_variables[global].binding
        {
            usage.runtime_array = Some(RuntimeArray {
                binding,
                number,
                offset,
                stride: outermost.stride,
            });
        }

        let is_store = access.operation == Operation::Store;
        usage.is_read |= !is_store;
        if access.is_atomic() {
            usage.is_read_atomically |= !is_store;
        } else {
            usage.has_plain_store |= is_store;
        }
        if access.texel.is_some() {
            usage.cells = Cells::texels();
        } else {
            usage.cells.split(path.steps_to_cell());
        }
        if let Some(atomic) = access.atomic {
            usage.roles.extend(atomic.role);
            usage.has_exchange |= atomic.is_exchange;
            self.sees_storage_atomics |=
                atomic.observation != Observation::Nothing && path.space == Some(Space::Storage);
        }
    }

    /// Whether some invocations of a workgroup could miss a barrier that others wait at.
    pub fn can_diverge(&self) -> bool {
        let has_barriers = !self.barriers.difference(Barrier::SUB_GROUP).is_empty();
        has_barriers && (self.can_skip_a_barrier || self.can_return_early)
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
        self.has_cooperative_matrices || self.has_subgroup_barriers()
    }

    /// The most invocations of a workgroup that shadow words can tell apart.
    pub fn largest_workgroup(&self) -> u32 {
        // To find a race within a workgroup, a shadow word records which invocation made an access,
        // in a field of a few bits. Invocations are numbered from 1, since 0 means no access, and
        // the field's largest value means that several invocations made one.
        let largest_field_value = Level::Epoch.many();
        if self.has_cooperative_matrices {
            // An invocation's accesses through a cooperative matrix are recorded under a second
            // number, from the upper half of the field's range. That leaves it the lower half.
            largest_field_value.div_ceil(2)
        } else {
            largest_field_value - 1
        }
    }

    /// The kinds of memory in which `variables` can race, and for which the shader has a barrier.
    pub fn memories_with_barriers(&self, variables: &[Variable]) -> Vec<SharedMemory> {
        SharedMemory::ALL
            .into_iter()
            .filter(|memory| self.barriers.contains(memory.barrier()) && memory.can_race(variables))
            .collect()
    }

    /// The runtime-sized arrays that the shader indexes.
    pub fn runtime_arrays(&self) -> Vec<RuntimeArray> {
        self.usage
            .values()
            .filter_map(|usage| usage.runtime_array)
            .collect()
    }

    /// The bindings whose `arrayLength` the shader asks for.
    pub fn measured_bindings(&self, module: &Module) -> Vec<ResourceBinding> {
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
        let mut variables = Vec::new();
        for (&handle, usage) in &self.usage {
            let Some(memory) = usage.space.and_then(SharedMemory::of) else {
                continue;
            };
            let global = &module.global_variables[handle];
            let name = global.name.clone().unwrap_or_default();
            let allows = |hazard| options.allows(hazard, &name, Span::UNDEFINED);

            let mut roles = usage.racing_roles();
            let mut levels: &[Level] = &[];
            if allows(memory.hazard()) {
                roles.clear();
            } else if usage.has_plain_store || !roles.is_empty() {
                levels = self.levels(memory);
            }
            // The writes to an output are recorded even if its reads are exempt here, since another
            // shader may read it under another name.
            let starts_unwritten = match global.binding {
                Some(binding) => {
                    options.outputs.contains(&binding)
                        && !options.allowed.contains(&Hazard::UnwrittenRead)
                }
                None => {
                    options.distrusts_zeroing && usage.is_read && !allows(Hazard::UnwrittenRead)
                }
            };
            let variable = Variable {
                handle,
                name,
                binding: global.binding,
                memory,
                cells: usage.cells.clone(),
                levels,
                has_plain_store: usage.has_plain_store,
                roles,
                has_exchange: usage.has_exchange,
                starts_unwritten,
                size: module.types[global.ty].inner.size(module.to_ctx()),
                // naga gives a `bool` one byte, and a bit stands for two.
                scale: if holds_bool(module, global.ty) { 2 } else { 1 },
                is_read_atomically: usage.is_read_atomically,
            };
            if variable.starts_unwritten || variable.can_race() {
                variables.push(variable);
            }
        }
        if variables.len() > MOST_VARIABLES {
            let what = "variables that invocations share";
            return Err(Unsupported::TooMany(MOST_VARIABLES, what));
        }
        Ok(variables)
    }

    /// The levels at which races on a variable are looked for. Each costs a word for every cell,
    /// so a level is left out unless a barrier of the shader sets it apart.
    fn levels(&self, memory: SharedMemory) -> &'static [Level] {
        let has_steps = self.has_subgroup_barriers();
        let has_epochs = self.barriers.contains(memory.barrier());
        match memory {
            SharedMemory::Workgroup if has_steps => &[Level::Epoch, Level::Step],
            SharedMemory::Workgroup => &[Level::Epoch],
            SharedMemory::Storage | SharedMemory::Texture if has_steps => {
                &[Level::Whole, Level::Epoch, Level::Step]
            }
            SharedMemory::Storage | SharedMemory::Texture if has_epochs => {
                &[Level::Whole, Level::Epoch]
            }
            SharedMemory::Storage | SharedMemory::Texture => &[Level::Whole],
        }
    }
}

impl Usage {
    /// The roles of its atomics, unless no two of them can race.
    fn racing_roles(&self) -> BTreeSet<Role> {
        let mut roles = self.roles.clone();
        if roles.len() < 2 {
            roles.clear();
        }
        roles
    }
}

fn holds_bool(module: &Module, ty: Handle<Type>) -> bool {
    let inner = &module.types[ty].inner;
    if let TypeKind::Struct { members, .. } = TypeKind::of(inner) {
        members.iter().any(|member| holds_bool(module, member.ty))
    } else if let TypeKind::Array { base, .. } = TypeKind::of(inner) {
        holds_bool(module, base)
    } else {
        inner.scalar_kind() == Some(ScalarKind::Bool)
    }
}

/// Whether `ty` is that of a texture which a shader can store to.
fn can_be_stored_to(ty: &TypeInner) -> bool {
    matches!(
        ty,
        TypeInner::Image { class: ImageClass::Storage { access, .. }, .. } if access.contains(StorageAccess::STORE)
    )
}
