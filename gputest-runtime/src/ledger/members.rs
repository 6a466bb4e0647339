//! The members of a buffer's structs, which are judged one at a time.

use crate::check::{Layout, ScalarType};

/// The scalars of one element that go by one name.
#[derive(Clone)]
pub(crate) struct Member {
    /// Such as `.position` or `.corners[].x`.
    pub path: String,
    pub scalar: ScalarType,
    /// In bytes, from the start of the element.
    pub offsets: Vec<usize>,
    /// Whether it is a stretch that the shader's type leaves out.
    pub is_padding: bool,
}

/// A member that a comparison judges.
pub(super) struct JudgedMember {
    pub member: Member,
    /// Whether some of its floats are integers in disguise, which are judged apart as well.
    pub hides_integers: bool,
}

impl Member {
    /// One lane of elements that are vectors of `scalar`.
    pub(super) fn lane(scalar: ScalarType, lane: usize) -> Self {
        Self {
            path: String::new(),
            scalar,
            offsets: vec![lane * scalar.size()],
            is_padding: false,
        }
    }

    pub(super) fn layout(&self) -> Layout {
        Layout {
            scalar: self.scalar,
            lanes: self.offsets.len(),
            opaque: false,
        }
    }

    /// Its bytes in each of `elements`, which are `stride` bytes long.
    pub(super) fn gather(&self, elements: &[u8], stride: usize) -> Vec<u8> {
        let size = self.scalar.size();
        let mut gathered = Vec::new();
        for element in elements.chunks_exact(stride) {
            for &offset in &self.offsets {
                gathered.extend_from_slice(&element[offset..offset + size]);
            }
        }
        gathered
    }

    fn has_data_in(&self, elements: &[u8], stride: usize) -> bool {
        self.gather(elements, stride).iter().any(|&byte| byte != 0)
    }

    /// Its component at `offset` as an integer, if that is what `expected` has there. Shaders
    /// `bitcast` an index into a vector's spare component, and as floats, all small integers are
    /// within any tolerance of each other, or NaN.
    fn as_integers(&self, offset: usize, expected: &[u8], stride: usize) -> Option<Self> {
        if self.scalar != ScalarType::F32 {
            return None;
        }
        let component = Self {
            path: format!("{}.<bits at byte {offset}>", self.path),
            scalar: ScalarType::I32,
            offsets: vec![offset],
            is_padding: false,
        };
        let mut has_integer = false;
        for bytes in component.gather(expected, stride).as_chunks().0 {
            let float = f32::from_le_bytes(*bytes);
            if looks_like_an_integer(float) {
                has_integer = true;
            } else if float.to_bits() != 0 {
                return None;
            }
        }
        if has_integer { Some(component) } else { None }
    }
}

/// The bits of a small positive integer are a subnormal, and those of a small negative one are a
/// NaN that no arithmetic makes.
fn looks_like_an_integer(float: f32) -> bool {
    let has_payload = float.is_nan() && float.abs().to_bits() != f32::NAN.to_bits();
    float.is_subnormal() || has_payload
}

/// What to compare of elements that are `stride` bytes long, given the bytes that the test expects
/// and those that it uploaded.
pub(super) fn to_judge(
    members: &[Member],
    stride: usize,
    expected: &[u8],
    uploaded: &[u8],
) -> Vec<JudgedMember> {
    let mut judged = Vec::new();
    for member in members {
        // Data where the shader has none means that the two types differ, which must show.
        if member.is_padding
            && !member.has_data_in(expected, stride)
            && !member.has_data_in(uploaded, stride)
        {
            continue;
        }
        let mut hides_integers = false;
        for &offset in &member.offsets {
            if let Some(integers) = member.as_integers(offset, expected, stride) {
                hides_integers = true;
                judged.push(JudgedMember {
                    member: integers,
                    hides_integers: false,
                });
            }
        }
        judged.push(JudgedMember {
            member: member.clone(),
            hides_integers,
        });
    }
    judged
}
