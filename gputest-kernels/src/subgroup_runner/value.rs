//! The types that lanes hold, as run-time values, so that the references are compiled once.

use gputest_runtime::prelude::*;

use super::Lanes;
use super::component::ComponentType;

/// Up to four components, the unused ones 0. Each holds an integer extended to 64 bits, or the bits
/// of an `f64` that is never -0.
pub type Value = [u64; 4];

/// A scalar or a vector, written `f32` or `f32x3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneType {
    pub(crate) scalar: ComponentType,
    pub(crate) components: usize,
}

impl LaneType {
    pub(crate) const U32: Self = Self {
        scalar: ComponentType::U32,
        components: 1,
    };
    pub(crate) const I32: Self = Self {
        scalar: ComponentType::I32,
        components: 1,
    };
    pub(crate) const BALLOT: Self = Self {
        scalar: ComponentType::U32,
        components: 4,
    };

    /// The types for a builtin: every standard one, and each of wgpu's further scalars alone and in
    /// a vector.
    pub(crate) fn for_builtins() -> Vec<Self> {
        let mut all = Vec::new();
        for components in 1..=4 {
            for scalar in ComponentType::ALL {
                if scalar.is_standard() || components == 1 || components == 3 {
                    all.push(Self { scalar, components });
                }
            }
        }
        all
    }

    /// The types for what is built on the builtins: every scalar, and two vectors.
    pub(crate) fn for_emulations() -> Vec<Self> {
        let of = |scalar, components| Self { scalar, components };
        let mut all = Vec::from(ComponentType::ALL.map(|scalar| of(scalar, 1)));
        all.extend([of(ComponentType::I32, 2), of(ComponentType::F32, 3)]);
        all
    }

    /// The value that has `component(i)` for each component in use.
    pub(crate) fn value(self, mut component: impl FnMut(usize) -> u64) -> Value {
        std::array::from_fn(|at| {
            if at < self.components {
                component(at)
            } else {
                0
            }
        })
    }

    /// `number` in every component.
    pub(crate) fn number(self, number: usize) -> Value {
        self.value(|_| self.scalar.number(number))
    }

    /// `count` values, each component of which comes from a call of `column`.
    pub(crate) fn by_component(
        self,
        count: usize,
        mut column: impl FnMut() -> Vec<u64>,
    ) -> Vec<Value> {
        let columns: Vec<_> = (0..self.components).map(|_| column()).collect();
        (0..count)
            .map(|row| self.value(|at| columns[at][row]))
            .collect()
    }

    /// The size of a component in bytes.
    fn component_size(self) -> usize {
        self.scalar.bits() as usize / 8
    }

    /// The bytes from one element of an array to the next. A vector of three takes the room of four.
    fn stride(self) -> usize {
        self.component_size() * self.components.next_power_of_two()
    }

    /// The words that an array of `count` takes.
    pub(crate) fn words(self, count: usize) -> usize {
        (count * self.stride()).div_ceil(4)
    }

    /// The buffer that holds an array of these `values`.
    pub(crate) fn pack(self, values: &[Value]) -> Vec<u32> {
        let size = self.component_size();
        let mut words = vec![0; self.words(values.len())];
        let elements = bytemuck::cast_slice_mut::<_, u8>(&mut words).chunks_mut(self.stride());
        for (element, value) in elements.zip(values) {
            for (bytes, &component) in element.chunks_mut(size).zip(value) {
                bytes.copy_from_slice(&self.scalar.encode(component).to_le_bytes()[..size]);
            }
        }
        words
    }

    /// The element at `index` of an array in a buffer.
    pub(crate) fn unpack(self, words: &[u32], index: usize) -> Value {
        let size = self.component_size();
        let element = &bytemuck::cast_slice::<_, u8>(words)[index * self.stride()..];
        self.value(|at| {
            let mut bytes = [0; 8];
            bytes[..size].copy_from_slice(&element[at * size..][..size]);
            self.scalar.decode(u64::from_le_bytes(bytes))
        })
    }

    pub(crate) fn show(self, value: Value) -> String {
        let components = value[..self.components]
            .iter()
            .map(|&each| self.scalar.show(each));
        let list = components.collect::<Vec<_>>().join(", ");
        if self.components == 1 {
            list
        } else {
            format!("({list})")
        }
    }

    /// `wgsl` with `T` as the name of this type, and `S` as that of its scalar.
    pub(crate) fn with_aliases(self, wgsl: &str) -> String {
        let whole = if self.components == 1 {
            "S".into()
        } else {
            format!("vec{}<S>", self.components)
        };
        format!("{}alias T = {whole};\n", self.scalar.alias("S", wgsl))
    }
}

impl From<Lanes> for Value {
    fn from(lanes: Lanes) -> Self {
        lanes.words().map(u64::from)
    }
}

impl Param for LaneType {
    fn write_value(&self, text: &mut String) {
        self.scalar.write_value(text);
        if self.components > 1 {
            text.push('x');
            self.components.write_value(text);
        }
    }

    fn parse_value(text: &str) -> Option<Self> {
        let Some((scalar, count)) = text.split_once('x') else {
            let scalar = ComponentType::parse_value(text)?;
            return Some(Self {
                scalar,
                components: 1,
            });
        };
        let scalar = ComponentType::parse_value(scalar)?;
        let components = count.parse().ok()?;
        if !(2..=4).contains(&components) {
            return None;
        }
        Some(Self { scalar, components })
    }

    fn accepted_values() -> String {
        format!(
            "{}, alone or followed by x2, x3 or x4",
            ComponentType::accepted_values()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_a_buffer() {
        let rng = &mut Rng::new(1);
        for value_type in LaneType::for_builtins() {
            let mut values = Vec::from(
                value_type
                    .scalar
                    .range()
                    .map(|end| value_type.value(|_| end)),
            );
            values.extend((0..51).map(|_| value_type.value(|_| value_type.scalar.random(rng))));
            let words = value_type.pack(&values);
            assert_eq!(
                Vec::from_iter((0..values.len()).map(|at| value_type.unpack(&words, at))),
                values
            );
        }
    }

    #[test]
    fn a_vector_of_three_is_stored_as_four() {
        let value_type = LaneType::parse_value("i16x3").unwrap();
        assert_eq!(
            value_type.pack(&[[1, 2, u64::MAX, 0]; 2]),
            [0x0002_0001, 0xffff].repeat(2)
        );
        assert_eq!(
            ["f32x1", "f32x5", "x2", "u8"].map(LaneType::parse_value),
            [None; 4]
        );
    }
}
