//! Running a dispatch as several launches, each of which takes a box of its workgroups. A launch
//! ends before the next begins, so the host decides their order on any device.

use std::num::NonZeroU32;
use std::ops::Range;

use naga::BinaryOperator::{Add, NotEqual};
use naga::{
    AddressSpace, ArraySize, Binding, BuiltIn, Expression, Function, Module, ResourceBinding,
    Scalar, Span, Statement, SwizzleComponent, TypeInner, VectorSize,
};

use super::edit::{self, Code, Global};
use crate::builder::Types;
use crate::ir::{TypeKind, Value};

// The vectors of the uniform.
/// The first workgroup, and whether it is the only one.
const FIRST_GROUP: u32 = 0;
/// The first invocation, and the number of the launch.
const FIRST_INVOCATION: u32 = 1;
/// The workgroups of the whole dispatch.
const ALL_GROUPS: u32 = 2;
const VECTORS: NonZeroU32 = NonZeroU32::new(3).unwrap();

/// A box of the workgroups of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The id of its first workgroup.
    pub first: [u32; 3],
    /// How many it has along each axis.
    pub counts: [u32; 3],
}

impl Launch {
    /// The boxes, five at most, that hold some of `all` workgroups. Those are numbered along x first.
    pub fn covering(numbers: Range<u64>, all: [u32; 3]) -> Vec<Self> {
        let row = u64::from(all[0]);
        let plane = row * u64::from(all[1]);
        let mut launches = Vec::new();
        let mut next = numbers.start;
        while next < numbers.end {
            let left = numbers.end - next;
            let first = [next % row, next % plane / row, next / plane];
            let counts = if next.is_multiple_of(plane) && left >= plane {
                [row, plane / row, left / plane]
            } else if next.is_multiple_of(row) && left >= row {
                [row, left.min(plane - next % plane) / row, 1]
            } else {
                [left.min(row - first[0]), 1, 1]
            };
            next += counts.iter().product::<u64>();
            launches.push(Self {
                first: first.map(|id| id as u32),
                counts: counts.map(|count| count as u32),
            });
        }
        launches
    }

    /// What a guarded shader must be given for this launch, which has the number `number`, in a
    /// dispatch of `all` workgroups of this size.
    pub fn uniform(self, number: u32, all: [u32; 3], workgroup_size: [u32; 3]) -> [[u32; 4]; 3] {
        let [x, y, z] = self.first;
        let [width, height, depth] = workgroup_size;
        [
            [x, y, z, u32::from(self.counts == [1; 3])],
            [x * width, y * height, z * depth, number],
            [all[0], all[1], all[2], 0],
        ]
    }
}

/// The variable that holds [`Launch::uniform`].
#[derive(Clone, Copy)]
pub(super) struct LaunchUniform {
    variable: Global,
    pub binding: ResourceBinding,
}

impl LaunchUniform {
    pub fn add(module: &mut Module) -> Self {
        let vector = TypeInner::Vector {
            size: VectorSize::Quad,
            scalar: Scalar::U32,
        };
        let array = TypeInner::Array {
            base: edit::add_type(module, vector),
            size: ArraySize::Constant(VECTORS),
            stride: 16,
        };
        let ty = edit::add_type(module, array);
        let (variable, binding) = edit::add_bound(module, AddressSpace::Uniform, ty);
        Self { variable, binding }
    }

    pub fn is_alone(self, code: &mut Code) -> Value {
        let vector = code.load_element(self.variable, FIRST_GROUP);
        let flag = code.part(vector, 3);
        code.binary_with_number(flag, NotEqual, 0)
    }

    pub fn number(self, code: &mut Code) -> Value {
        let vector = code.load_element(self.variable, FIRST_INVOCATION);
        code.part(vector, 3)
    }

    fn triple(self, code: &mut Code, index: u32) -> Value {
        use SwizzleComponent::{X, Y, Z};
        let vector = code.load_element(self.variable, index);
        code.value(Expression::Swizzle {
            size: VectorSize::Tri,
            vector,
            pattern: [X, Y, Z, X],
        })
    }

    /// What an input would be in the whole dispatch, given its `value` in this launch.
    fn as_in_whole(self, code: &mut Code, value: Value, binding: Option<&Binding>) -> Value {
        let offset = match binding {
            Some(Binding::BuiltIn(BuiltIn::NumWorkGroups)) => return self.triple(code, ALL_GROUPS),
            Some(Binding::BuiltIn(BuiltIn::WorkGroupId)) => FIRST_GROUP,
            Some(Binding::BuiltIn(BuiltIn::GlobalInvocationId)) => FIRST_INVOCATION,
            Some(_) | None => return value,
        };
        let offset = self.triple(code, offset);
        code.binary(value, Add, offset)
    }
}

/// Turns an entry point into a helper, and makes a new one that calls it with the ids which the
/// whole dispatch would have given.
pub(super) fn offset_ids(module: &mut Module, entry: usize, types: Types, launch: LaunchUniform) {
    let mut kernel = std::mem::take(&mut module.entry_points[entry].function);
    let wrapper = Function {
        name: kernel.name.replace("gputest_kernel".to_owned()),
        arguments: kernel.arguments.clone(),
        ..Function::default()
    };
    for argument in &mut kernel.arguments {
        // Only an entry point's arguments are bound to built-in inputs.
        argument.binding = None;
    }
    let kernel = module.functions.append(kernel, Span::UNDEFINED);

    module.entry_points[entry].function = edit::rewritten(&wrapper, types, |code, _| {
        let mut arguments = Vec::new();
        for (position, argument) in (0..).zip(&wrapper.arguments) {
            let value = code.value(Expression::FunctionArgument(position));
            let TypeKind::Struct { members, .. } = TypeKind::of(&module.types[argument.ty].inner)
            else {
                arguments.push(launch.as_in_whole(code, value, argument.binding.as_ref()));
                continue;
            };
            let mut components = Vec::new();
            for (index, member) in (0..).zip(members) {
                let part = code.part(value, index);
                components.push(launch.as_in_whole(code, part, member.binding.as_ref()));
            }
            arguments.push(code.value(Expression::Compose {
                ty: argument.ty,
                components,
            }));
        }
        code.push(Statement::Call {
            function: kernel,
            arguments,
            result: None,
        });
    });
}
