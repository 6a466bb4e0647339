//! Where the numbers lie in a buffer's element, as a shader declares it.

use wgpu::naga::{self, ArraySize, Handle, ScalarKind, Type, TypeInner};

use crate::check::ScalarType;
use crate::ledger::Member;

/// The members that make up each `size` bytes of a variable of type `ty`. `None` if the shader cuts
/// it into elements of another size.
pub(super) fn of(ir: &naga::Module, ty: Handle<Type>, size: usize) -> Option<Vec<Member>> {
    let element = element_type(ir, ty, size)?;
    let mut members = Vec::new();
    add_members(ir, element, "", &[0], &mut members)?;
    let padding = padding(&members, size);
    members.extend(padding);
    Some(members)
}

/// The type of `size` bytes of which a variable of type `ty` has one or many.
fn element_type(ir: &naga::Module, ty: Handle<Type>, size: usize) -> Option<Handle<Type>> {
    let inner = &ir.types[ty].inner;
    if let TypeInner::Array { base, stride, .. } = *inner
        && stride as usize == size
    {
        return Some(base);
    }
    // Older WGSL required a struct around an array.
    if let TypeInner::Struct { members, .. } = inner
        && let [only] = &members[..]
        && matches!(ir.types[only.ty].inner, TypeInner::Array { .. })
    {
        return element_type(ir, only.ty, size);
    }
    if inner.size(ir.to_ctx()) as usize == size {
        Some(ty)
    } else {
        None
    }
}

/// Adds the members of the values of type `ty` that begin at `starts`. `None` if that type has
/// something other than a fixed number of numbers.
pub(super) fn add_members(
    ir: &naga::Module,
    ty: Handle<Type>,
    path: &str,
    starts: &[usize],
    members: &mut Vec<Member>,
) -> Option<()> {
    let mut add_scalars = |scalar: naga::Scalar, offsets: Vec<usize>| {
        members.push(Member {
            path: path.to_owned(),
            scalar: scalar_type(scalar)?,
            offsets,
            is_padding: false,
        });
        Some(())
    };
    match ir.types[ty].inner {
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => {
            add_scalars(scalar, starts.to_vec())
        }
        TypeInner::Vector { size, scalar } => {
            add_scalars(scalar, repeat(starts, size as usize, scalar.width.into()))
        }
        TypeInner::Matrix {
            columns,
            rows,
            scalar,
        } => {
            let rows = rows as usize;
            let width = usize::from(scalar.width);
            // A column of three is aligned like one of four.
            let column_starts = repeat(starts, columns as usize, rows.next_power_of_two() * width);
            add_scalars(scalar, repeat(&column_starts, rows, width))
        }
        TypeInner::Array {
            base,
            size: ArraySize::Constant(count),
            stride,
        } => {
            let starts = repeat(starts, count.get() as usize, stride as usize);
            add_members(ir, base, &format!("{path}[]"), &starts, members)
        }
        TypeInner::Struct {
            members: ref fields,
            ..
        } => {
            for field in fields {
                let path = format!("{path}.{}", field.name.as_ref()?);
                let starts: Vec<_> = starts
                    .iter()
                    .map(|start| start + field.offset as usize)
                    .collect();
                add_members(ir, field.ty, &path, &starts, members)?;
            }
            Some(())
        }
        TypeInner::Array {
            size: ArraySize::Pending(_) | ArraySize::Dynamic,
            ..
        }
        | TypeInner::CooperativeMatrix { .. }
        | TypeInner::Pointer { .. }
        | TypeInner::ValuePointer { .. }
        | TypeInner::Image { .. }
        | TypeInner::Sampler { .. }
        | crate::compat::ray_tracing_types!()
        | TypeInner::BindingArray { .. } => None,
    }
}

/// The offsets of `count` values, `stride` bytes apart, from each of `starts`.
fn repeat(starts: &[usize], count: usize, stride: usize) -> Vec<usize> {
    let mut offsets = Vec::new();
    for start in starts {
        offsets.extend((0..count).map(|index| start + index * stride));
    }
    offsets
}

/// One member for each stretch of an element's `size` bytes that `members` leave out.
fn padding(members: &[Member], size: usize) -> Vec<Member> {
    // Every scalar is at least two bytes wide, and so is every gap.
    const STEP: usize = size_of::<u16>();

    let mut is_data = vec![false; size];
    for member in members {
        for &offset in &member.offsets {
            is_data[offset..offset + member.scalar.size()].fill(true);
        }
    }
    let unused: Vec<_> = (0..size)
        .step_by(STEP)
        .filter(|&offset| !is_data[offset])
        .collect();
    let gaps = unused.chunk_by(|one, next| one + STEP == *next);
    gaps.map(|gap| Member {
        path: format!(
            ".<padding at bytes {}..{}>",
            gap[0],
            gap[0] + STEP * gap.len()
        ),
        scalar: ScalarType::U16,
        offsets: gap.to_vec(),
        is_padding: true,
    })
    .collect()
}

/// Our name for one of naga's scalars, if a buffer can hold it.
pub(super) fn scalar_type(scalar: naga::Scalar) -> Option<ScalarType> {
    let by_size = match scalar.kind {
        ScalarKind::Float => [ScalarType::F16, ScalarType::F32, ScalarType::F64],
        ScalarKind::Sint => [ScalarType::I16, ScalarType::I32, ScalarType::I64],
        ScalarKind::Uint => [ScalarType::U16, ScalarType::U32, ScalarType::U64],
        ScalarKind::Bool | ScalarKind::AbstractInt | ScalarKind::AbstractFloat => return None,
    };
    by_size
        .into_iter()
        .find(|candidate| candidate.size() == usize::from(scalar.width))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(declarations: &str, size: usize) -> Option<Vec<String>> {
        let ir = naga::front::wgsl::parse_str(declarations).unwrap();
        let (_, variable) = ir.global_variables.iter().next().unwrap();
        let describe = |member: Member| {
            format!(
                "{} {} {:?}",
                member.path,
                member.scalar.name(),
                member.offsets
            )
        };
        Some(
            of(&ir, variable.ty, size)?
                .into_iter()
                .map(describe)
                .collect(),
        )
    }

    #[test]
    fn members_follow_the_layout_rules_of_wgsl() {
        let source = "enable f16;
            struct Corner { at: vec2<f16>, id: atomic<i32> }
            struct Shape { scale: f16, turn: mat2x3f, corners: array<Corner, 2> }
            @group(0) @binding(0) var<storage, read_write> shapes: array<Shape>;";
        let members = [
            ".scale f16 [0]",
            ".turn f32 [16, 20, 24, 32, 36, 40]",
            ".corners[].at f16 [48, 50, 56, 58]",
            ".corners[].id i32 [52, 60]",
            ".<padding at bytes 2..16> u16 [2, 4, 6, 8, 10, 12, 14]",
            ".<padding at bytes 28..32> u16 [28, 30]",
            ".<padding at bytes 44..48> u16 [44, 46]",
        ];
        assert_eq!(described(source, 64).unwrap(), members);
        assert_eq!(described(source, 32), None);
    }

    #[test]
    fn a_struct_around_an_array_is_that_array() {
        let source = "struct Pair { x: f32, n: u32 } struct Pairs { all: array<Pair> }
            @group(0) @binding(0) var<storage, read_write> pairs: Pairs;";
        assert_eq!(described(source, 8).unwrap(), [".x f32 [0]", ".n u32 [4]"]);
    }

    #[test]
    fn a_lone_struct_is_one_element_unless_it_has_no_end() {
        let ending_with = |last: &str| {
            let variable = "@group(0) @binding(0) var<storage> totals: Totals;";
            described(
                &format!("struct Totals {{ count: u32, sum: {last} }} {variable}"),
                8,
            )
        };
        assert_eq!(
            ending_with("f32").unwrap(),
            [".count u32 [0]", ".sum f32 [4]"]
        );
        assert_eq!(ending_with("array<f32>"), None);
    }
}
