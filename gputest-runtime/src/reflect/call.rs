//! Writing the entry point that calls one function of a shader for each element of some buffers.
//!
//! WGSL pads vectors, matrices and structs, and allows no `bool` in a buffer. So each type gets a
//! *twin* of plain arrays, which is laid out as `#[repr(C)]` would, and is copied a number at a time.

use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::naga::{self, AddressSpace, ArraySize, Handle, Scalar, Type, TypeInner};

use super::members::scalar_type;
use super::shader::{Shader, list};
use crate::check::{Layout, ScalarType};

/// What the name of every such entry point starts with.
const ENTRY_PREFIX: &str = "gputest_call_";

/// How many numbers one argument or result may have. Each takes a line of the entry point.
const MOST_NUMBERS: usize = 1024;

const WORKGROUP_SIZE: usize = 64;

/// What a test has given for a parameter or for the result.
#[derive(Clone, Copy)]
pub(crate) struct Batch {
    pub layout: Layout,
    pub len: usize,
}

/// The code that follows a shader, to call one of its functions.
pub(crate) struct Wrapper {
    pub text: String,
    pub entry_point: String,
    /// For each parameter and then the result, its variable and what a report calls it.
    pub variables: Vec<(String, String)>,
    pub workgroups: usize,
}

/// A parameter or the result.
struct Slot {
    name: String,
    ty: Handle<Type>,
    is_pointer: bool,
    is_written: bool,
    batch: Batch,
}

/// A type, taken apart.
struct Shape {
    /// Its name in WGSL.
    name: String,
    twin: String,
    /// The size and the alignment of the twin.
    size: usize,
    alignment: usize,
    /// Each number in it, by the path that is the same in the type and in its twin.
    numbers: Vec<(String, Scalar)>,
}

impl Wrapper {
    /// Whether the entry point of this name is one that was written here.
    pub fn has_written(entry_point: &str) -> bool {
        entry_point.starts_with(ENTRY_PREFIX)
    }

    pub fn new(
        shader: &Shader,
        function: &str,
        arguments: &[Batch],
        result: Option<Batch>,
    ) -> Result<Self, Failure> {
        let ir = &shader.ir;
        let slots = slots(ir, function, arguments, result)?;
        let count = count_calls(function, &slots)?;

        let mut declarations = String::new();
        let mut loads = String::new();
        let mut stores = String::new();
        let mut passed = Vec::new();
        let mut variables = Vec::new();
        let first_binding = first_free_binding(ir);
        for (index, slot) in slots.iter().enumerate() {
            let variable = format!("gputest_values{index}");
            let local = format!("gputest_value{index}");
            let refuse =
                |problem: &str| refusal(format!("`{}` of `{function}` {problem}", slot.name));
            let shape = Shape::of(ir, slot.ty, &mut declarations).map_err(|it| refuse(&it))?;
            let element = shape.element_type(ir, slot).map_err(|it| refuse(&it))?;
            let access = if slot.is_written {
                "read_write"
            } else {
                "read"
            };
            declarations += &format!(
                "@group(0) @binding({}) var<storage, {access}> {variable}: array<{element}>;\n",
                first_binding + index
            );

            let position = if slot.batch.len == 1 {
                "0"
            } else {
                "gputest_index"
            };
            let stored = format!("{variable}[{position}]");
            if index < arguments.len() {
                loads += &format!("    var {local}: {};\n", shape.name);
                loads += &shape.copy(&local, &stored, scalar_name);
                let reference = if slot.is_pointer { "&" } else { "" };
                passed.push(format!("{reference}{local}"));
            }
            if slot.is_written {
                stores += &shape.copy(&stored, &local, |it| scalar_name(storable(it)));
            }
            variables.push((variable, slot.name.clone()));
        }

        // Calls that shared a workgroup would share its memory.
        let mut globals = ir.global_variables.iter();
        let has_shared_memory = globals.any(|(_, global)| global.space == AddressSpace::WorkGroup);
        let width = if has_shared_memory { 1 } else { WORKGROUP_SIZE };
        let entry_point = format!("{ENTRY_PREFIX}{function}");
        let assignment = match result {
            Some(_) => format!("let gputest_value{} = ", arguments.len()),
            None => String::new(),
        };
        let longest = slots.iter().position(|slot| slot.batch.len == count);
        // The count is not in the text, so that batches of every length share one pipeline.
        let text = format!(
            "\n{declarations}@compute @workgroup_size({width})\n\
             fn {entry_point}(@builtin(global_invocation_id) gputest_id: vec3<u32>, \
             @builtin(num_workgroups) gputest_groups: vec3<u32>) {{\n    \
             let gputest_index = gputest_id.y * gputest_groups.x * {width}u + gputest_id.x;\n    \
             if gputest_index >= arrayLength(&gputest_values{}) {{ return; }}\n\
             {loads}    {assignment}{function}({});\n{stores}}}\n",
            longest.unwrap_or_default(),
            passed.join(", ")
        );
        Ok(Self {
            text,
            entry_point,
            variables,
            workgroups: count.div_ceil(width),
        })
    }
}

/// Pairs the parameters and the result of a function with what the test has given.
fn slots(
    ir: &naga::Module,
    name: &str,
    arguments: &[Batch],
    result: Option<Batch>,
) -> Result<Vec<Slot>, Failure> {
    let functions = || ir.functions.iter().map(|(_, function)| function);
    let Some(function) = functions().find(|it| it.name.as_deref() == Some(name)) else {
        let mut names: Vec<_> = functions().filter_map(|it| it.name.as_deref()).collect();
        names.retain(|name| !name.starts_with("gputest"));
        let headline = format!(
            "the shader has no function `{name}` to call; beside its entry points it has {}",
            list(&names)
        );
        return Err(refusal(headline));
    };
    let parameters = function.arguments.iter();
    let names: Vec<_> = parameters.filter_map(|it| it.name.as_deref()).collect();
    if names.len() != arguments.len() {
        let headline = format!(
            "the parameters of `{name}` are {}, and the number of arguments is {}",
            list(&names),
            arguments.len()
        );
        return Err(
            refusal(headline).help("give each its values with `.argument(&buffer)`, in order")
        );
    }

    let mut slots = Vec::new();
    for (index, parameter) in function.arguments.iter().enumerate() {
        let mut slot = Slot {
            name: names[index].to_owned(),
            ty: parameter.ty,
            is_pointer: false,
            is_written: false,
            batch: arguments[index],
        };
        if let TypeInner::Pointer {
            base,
            space: AddressSpace::Function,
        } = ir.types[slot.ty].inner
        {
            slot.ty = base;
            slot.is_pointer = true;
            slot.is_written = true;
        }
        slots.push(slot);
    }
    match (&function.result, result) {
        (Some(declared), Some(batch)) => slots.push(Slot {
            name: format!("{name}(..)"),
            ty: declared.ty,
            is_pointer: false,
            is_written: true,
            batch,
        }),
        (None, None) => {}
        (Some(_), None) => {
            return Err(refusal(format!("the result of `{name}` has no place"))
                .help("give it one with `.result(&gpu.output(count))`"));
        }
        (None, Some(_)) => {
            return Err(
                refusal(format!("`{name}` returns nothing")).help("leave out `.result(..)`")
            );
        }
    }
    Ok(slots)
}

/// Gives the length of the batch. A buffer that is only read may have one element for all calls.
fn count_calls(function: &str, slots: &[Slot]) -> Result<usize, Failure> {
    let count = slots.iter().map(|slot| slot.batch.len).max().unwrap_or(0);
    if count == 0 {
        return Err(refusal(format!(
            "`{function}` is given no element, so it would never be called"
        )));
    }
    let fits = |slot: &&Slot| slot.batch.len == count || (slot.batch.len == 1 && !slot.is_written);
    match slots.iter().find(|slot| !fits(slot)) {
        None => Ok(count),
        Some(Slot { name, batch, .. }) => Err(refusal(format!(
            "`{function}` is called {count} times, but the buffer for `{name}` has the length {}",
            batch.len
        ))
        .help("give each buffer one element for each call, or an argument one for all calls")),
    }
}

fn first_free_binding(ir: &naga::Module) -> usize {
    let bindings = ir.global_variables.iter().filter_map(|(_, it)| it.binding);
    let in_first_group = bindings.filter(|place| place.group == 0);
    in_first_group
        .map(|place| place.binding as usize + 1)
        .max()
        .unwrap_or(0)
}

impl Shape {
    /// Takes a type apart, and adds the twins of its structs to `declarations`. The error ends a
    /// sentence about the parameter.
    fn of(ir: &naga::Module, ty: Handle<Type>, declarations: &mut String) -> Result<Self, String> {
        match ir.types[ty].inner {
            TypeInner::Scalar(scalar) => Ok(Self::scalar(scalar)),
            TypeInner::Vector { size, scalar } => {
                let name = format!("vec{}<{}>", size as u8, scalar_name(scalar));
                Self::scalar(scalar).repeated(size as usize, name)
            }
            TypeInner::Matrix {
                columns,
                rows,
                scalar,
            } => {
                let name = format!(
                    "mat{}x{}<{}>",
                    columns as u8,
                    rows as u8,
                    scalar_name(scalar)
                );
                let column = Self::scalar(scalar).repeated(rows as usize, String::new())?;
                column.repeated(columns as usize, name)
            }
            TypeInner::Array {
                base,
                size: ArraySize::Constant(count),
                ..
            } => {
                let element = Self::of(ir, base, declarations)?;
                let name = format!("array<{}, {count}>", element.name);
                element.repeated(count.get() as usize, name)
            }
            TypeInner::Struct { ref members, .. } => {
                let name = ir.types[ty].name.clone().unwrap_or_default();
                Self::of_struct(ir, name, members, declarations)
            }
            _ => Err(
                "is neither made of numbers nor a `ptr<function>`, so no buffer can hold it: \
                      call it from a function that passes the shader's own variable"
                    .to_owned(),
            ),
        }
    }

    fn scalar(scalar: Scalar) -> Self {
        let size = storable(scalar).width.into();
        Self {
            name: scalar_name(scalar).to_owned(),
            twin: scalar_name(storable(scalar)).to_owned(),
            size,
            alignment: size,
            numbers: vec![(String::new(), scalar)],
        }
    }

    fn repeated(self, count: usize, name: String) -> Result<Self, String> {
        check_count(self.numbers.len() * count)?;
        let mut numbers = Vec::new();
        for index in 0..count {
            let own = self.numbers.iter();
            numbers.extend(own.map(|(path, scalar)| (format!("[{index}]{path}"), *scalar)));
        }
        Ok(Self {
            name,
            twin: format!("array<{}, {count}>", self.twin),
            size: self.size * count,
            alignment: self.alignment,
            numbers,
        })
    }

    fn of_struct(
        ir: &naga::Module,
        name: String,
        members: &[naga::StructMember],
        declarations: &mut String,
    ) -> Result<Self, String> {
        let mut shape = Self {
            twin: format!("GputestTwinOf{name}"),
            name,
            size: 0,
            alignment: 1,
            numbers: Vec::new(),
        };
        let mut fields = Vec::new();
        for member in members {
            let field = member.name.as_deref().unwrap_or_default();
            let own = Self::of(ir, member.ty, declarations)?;
            fields.push(format!("{field}: {}", own.twin));
            shape.size = shape.size.next_multiple_of(own.alignment) + own.size;
            shape.alignment = shape.alignment.max(own.alignment);
            for (path, scalar) in own.numbers {
                shape.numbers.push((format!(".{field}{path}"), scalar));
            }
            check_count(shape.numbers.len())?;
        }
        shape.size = shape.size.next_multiple_of(shape.alignment);
        let declaration = format!("struct {} {{ {} }}\n", shape.twin, fields.join(", "));
        if !declarations.contains(&declaration) {
            *declarations += &declaration;
        }
        Ok(shape)
    }

    /// The type that the elements of the slot's buffer have in WGSL: the twin, or for a struct with
    /// WGSL's padding the type itself. The error ends a sentence about the parameter.
    fn element_type(&self, ir: &naga::Module, slot: &Slot) -> Result<&str, String> {
        let layout = slot.batch.layout;
        let name = &self.name;
        let scalars = || self.numbers.iter().map(|(_, scalar)| *scalar);
        if !layout.opaque {
            let is_held = |scalar| scalar_type(storable(scalar)) == Some(layout.scalar);
            if layout.lanes == self.numbers.len() && scalars().all(is_held) {
                return Ok(&self.twin);
            }
            return Err(format!(
                "is `{name}`, but each element of its buffer is {} of `{}`. Give exactly its \
                 numbers, without padding, and a `bool` as a `u32`",
                layout.lanes,
                layout.scalar.name()
            ));
        }
        let inner = &ir.types[slot.ty].inner;
        let is_storable = scalars().all(|scalar| scalar != Scalar::BOOL);
        let mut padded_size = inner.size(ir.to_ctx()) as usize;
        if matches!(inner, TypeInner::Vector { .. }) {
            padded_size = padded_size.next_power_of_two();
        }
        if is_storable && layout.size() == padded_size {
            Ok(name)
        } else if layout.size() == self.size {
            Ok(&self.twin)
        } else {
            Err(format!(
                "is `{name}`, which takes {} bytes as `#[repr(C)]` lays it out and {padded_size} as \
                 WGSL does, but each element of its buffer has {}",
                self.size,
                layout.size()
            ))
        }
    }

    /// The statements that copy each number, converted to the type that `convert` names.
    fn copy(&self, to: &str, from: &str, convert: impl Fn(Scalar) -> &'static str) -> String {
        let line = |(path, scalar): &(String, Scalar)| {
            format!("    {to}{path} = {}({from}{path});\n", convert(*scalar))
        };
        self.numbers.iter().map(line).collect()
    }
}

fn check_count(numbers: usize) -> Result<(), String> {
    if numbers > MOST_NUMBERS {
        return Err(format!(
            "has more than {MOST_NUMBERS} numbers, which is the limit"
        ));
    }
    Ok(())
}

/// The type in which a buffer holds this one.
fn storable(scalar: Scalar) -> Scalar {
    if scalar == Scalar::BOOL {
        Scalar::U32
    } else {
        scalar
    }
}

fn scalar_name(scalar: Scalar) -> &'static str {
    scalar_type(scalar).map_or("bool", ScalarType::name)
}

fn refusal(headline: String) -> Failure {
    Failure::new(FailureKind::Test, headline)
}
