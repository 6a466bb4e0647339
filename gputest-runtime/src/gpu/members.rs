//! Where the numbers lie in a buffer's element, as a shader declares it.

use wgpu::naga::{self, ArraySize, Handle, ScalarKind, Type, TypeInner};

use crate::check::{Layout, ScalarType, Values};

/// The scalars of one element that go by one name.
#[derive(Clone)]
pub(super) struct Member {
    /// Such as `.position` or `.corners[].x`.
    pub path: String,
    pub scalar: ScalarType,
    /// In bytes, from the start of the element.
    offsets: Vec<usize>,
    /// Whether it is a stretch that the shader's type leaves out.
    is_padding: bool,
    /// Whether some of its floats are integers in disguise, which are judged apart as well.
    pub hides_integers: bool,
}

impl Member {
    pub fn layout(&self) -> Layout {
        Layout {
            scalar: self.scalar,
            lanes: self.offsets.len(),
            opaque: false,
        }
    }

    /// Its bytes in each of `elements`, which are `stride` bytes long.
    pub fn gather(&self, elements: &[u8], stride: usize) -> Vec<u8> {
        let size = self.scalar.size();
        let scalars = elements.chunks_exact(stride).flat_map(|element| {
            self.offsets
                .iter()
                .flat_map(move |&offset| &element[offset..offset + size])
        });
        scalars.copied().collect()
    }

    /// Its component at `offset` as an integer, if that is what `expected` has there. Shaders
    /// `bitcast` an index into a vector's spare component, and as floats, all small integers are
    /// within any tolerance of each other, or NaN.
    fn as_integers(&self, offset: usize, expected: &[u8], stride: usize) -> Option<Self> {
        if self.scalar != ScalarType::F32 {
            return None;
        }
        let path = format!("{}.<bits at byte {offset}>", self.path);
        let lane = Self {
            path,
            scalar: ScalarType::I32,
            offsets: vec![offset],
            is_padding: false,
            hides_integers: false,
        };
        let values = Values {
            scalar: lane.scalar,
            bytes: &lane.gather(expected, stride),
        };
        let floats = (0..values.len()).map(|index| f32::from_bits(values.bits(index) as u32));
        let mut nonzero = floats.filter(|float| float.to_bits() != 0).peekable();
        let has_payload =
            |float: f32| float.is_nan() && float.abs().to_bits() != f32::NAN.to_bits();
        let are_integers = nonzero.peek().is_some()
            && nonzero.all(|float| float.is_subnormal() || has_payload(float));
        are_integers.then_some(lane)
    }
}

/// What to compare of elements that are `stride` bytes long, given the bytes that the test expects
/// and those that it uploaded.
pub(super) fn to_judge(
    all: &[Member],
    stride: usize,
    expected: &[u8],
    uploaded: &[u8],
) -> Vec<Member> {
    let mut judged = Vec::new();
    for member in all {
        // Data where the shader has none means that the two types differ, which must show.
        let has_data = |elements| {
            member
                .gather(elements, stride)
                .iter()
                .any(|&byte| byte != 0)
        };
        if !member.is_padding || has_data(expected) || has_data(uploaded) {
            let lanes = member.offsets.iter();
            let before = judged.len();
            judged.extend(lanes.filter_map(|&offset| member.as_integers(offset, expected, stride)));
            judged.push(Member {
                hides_integers: judged.len() > before,
                ..member.clone()
            });
        }
    }
    judged
}

/// The members that make up each `size` bytes of a variable of type `ty`. `None` if the shader cuts
/// it into elements of another size.
pub(super) fn of(ir: &naga::Module, ty: Handle<Type>, size: usize) -> Option<Vec<Member>> {
    let is_array = |ty: Handle<Type>| matches!(ir.types[ty].inner, TypeInner::Array { .. });
    let element = match ir.types[ty].inner {
        TypeInner::Array { base, stride, .. } if stride as usize == size => base,
        // A struct that only wraps an array, as older WGSL required.
        TypeInner::Struct { ref members, .. } if members.len() == 1 && is_array(members[0].ty) => {
            return of(ir, members[0].ty, size);
        }
        ref whole if whole.size(ir.to_ctx()) as usize == size => ty,
        _ => return None,
    };
    let mut members = Vec::new();
    add(ir, element, "", &[0], &mut members)?;

    let mut is_data = vec![false; size];
    for Member {
        scalar, offsets, ..
    } in &members
    {
        offsets
            .iter()
            .for_each(|&offset| is_data[offset..offset + scalar.size()].fill(true));
    }
    // Every scalar is at least two bytes wide, and so is every gap.
    let offsets: Vec<_> = (0..size)
        .step_by(2)
        .filter(|&offset| !is_data[offset])
        .collect();
    for gap in offsets.chunk_by(|one, next| one + 2 == *next) {
        let path = format!(".<padding at bytes {}..{}>", gap[0], gap[0] + 2 * gap.len());
        members.push(Member {
            path,
            scalar: ScalarType::U16,
            offsets: gap.to_vec(),
            is_padding: true,
            hides_integers: false,
        });
    }
    Some(members)
}

/// Adds the members of the values of type `ty` that begin at `starts`.
fn add(
    ir: &naga::Module,
    ty: Handle<Type>,
    path: &str,
    starts: &[usize],
    members: &mut Vec<Member>,
) -> Option<()> {
    let repeated = |starts: &[usize], count: usize, stride: usize| -> Vec<usize> {
        starts
            .iter()
            .flat_map(|start| (0..count).map(move |at| start + at * stride))
            .collect()
    };
    let (scalar, offsets) = match ir.types[ty].inner {
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => (scalar, starts.to_vec()),
        TypeInner::Vector { size, scalar } => {
            (scalar, repeated(starts, size as usize, scalar.width.into()))
        }
        TypeInner::Matrix {
            columns,
            rows,
            scalar,
        } => {
            let (rows, width) = (rows as usize, usize::from(scalar.width));
            let columns = repeated(starts, columns as usize, rows.next_power_of_two() * width);
            (scalar, repeated(&columns, rows, width))
        }
        TypeInner::Array {
            base,
            size: ArraySize::Constant(count),
            stride,
        } => {
            let starts = repeated(starts, count.get() as usize, stride as usize);
            return add(ir, base, &format!("{path}[]"), &starts, members);
        }
        TypeInner::Struct {
            members: ref declared,
            ..
        } => {
            return declared.iter().try_for_each(|member| {
                let starts = Vec::from_iter(starts.iter().map(|at| at + member.offset as usize));
                add(
                    ir,
                    member.ty,
                    &format!("{path}.{}", member.name.as_ref()?),
                    &starts,
                    members,
                )
            });
        }
        _ => return None,
    };
    let scalar = kind_of(scalar)?;
    members.push(Member {
        path: path.to_owned(),
        scalar,
        offsets,
        is_padding: false,
        hides_integers: false,
    });
    Some(())
}

pub(super) fn kind_of(scalar: naga::Scalar) -> Option<ScalarType> {
    Some(match (scalar.kind, scalar.width) {
        (ScalarKind::Float, 2) => ScalarType::F16,
        (ScalarKind::Float, 4) => ScalarType::F32,
        (ScalarKind::Float, 8) => ScalarType::F64,
        (ScalarKind::Sint, 2) => ScalarType::I16,
        (ScalarKind::Sint, 4) => ScalarType::I32,
        (ScalarKind::Sint, 8) => ScalarType::I64,
        (ScalarKind::Uint, 2) => ScalarType::U16,
        (ScalarKind::Uint, 4) => ScalarType::U32,
        (ScalarKind::Uint, 8) => ScalarType::U64,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(declarations: &str, size: usize) -> Option<Vec<String>> {
        let ir = naga::front::wgsl::parse_str(declarations).unwrap();
        let (_, variable) = ir.global_variables.iter().next().unwrap();
        let describe = |it: Member| format!("{} {} {:?}", it.path, it.scalar.name(), it.offsets);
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
        let of = |last: &str| {
            let variable = "@group(0) @binding(0) var<storage> totals: Totals;";
            described(
                &format!("struct Totals {{ count: u32, sum: {last} }} {variable}"),
                8,
            )
        };
        assert_eq!(of("f32").unwrap(), [".count u32 [0]", ".sum f32 [4]"]);
        assert_eq!(of("array<f32>"), None);
    }
}
