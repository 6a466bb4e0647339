//! The types that lanes hold, as run-time values, so that the oracles are compiled once.

use std::cmp::Ordering;

use gputest_runtime::prelude::*;

use super::Lanes;

/// The type of a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
pub enum Scalar {
    U32,
    I32,
    F32,
    F16,
    U16,
    I16,
    U64,
    I64,
    F64,
}

use Scalar::{F16, F32, F64, I16, I32, I64, U16, U32, U64};

/// Up to four components, the unused ones 0. Each holds an integer extended to 64 bits, or the bits
/// of an `f64` that is never -0.
pub type Value = [u64; 4];

/// The component that holds the float `number`.
pub fn float(number: f64) -> u64 {
    (number + 0.0).to_bits()
}

impl Scalar {
    const ALL: [Self; 9] = [U32, I32, F32, F16, U16, I16, U64, I64, F64];

    pub fn bits(self) -> u32 {
        match self {
            F16 | U16 | I16 => 16,
            U32 | I32 | F32 => 32,
            U64 | I64 | F64 => 64,
        }
    }

    /// The bits of the significand, for a float.
    pub fn precision(self) -> Option<u32> {
        match self {
            F16 => Some(f16::MANTISSA_DIGITS),
            F32 => Some(f32::MANTISSA_DIGITS),
            F64 => Some(f64::MANTISSA_DIGITS),
            _ => None,
        }
    }

    pub fn is_float(self) -> bool {
        self.precision().is_some()
    }

    fn is_signed_integer(self) -> bool {
        matches!(self, I16 | I32 | I64)
    }

    /// Whether standard WGSL has it.
    pub fn is_standard(self) -> bool {
        matches!(self, U32 | I32 | F32 | F16)
    }

    pub fn features(self) -> wgpu::Features {
        match self {
            U32 | I32 | F32 => wgpu::Features::empty(),
            F16 => f16::FEATURES,
            U16 | I16 => u16::FEATURES,
            U64 | I64 => u64::FEATURES,
            F64 => f64::FEATURES,
        }
    }

    /// The component that the low bits of `stored` stand for in a buffer. Integers wrap.
    pub fn decode(self, stored: u64) -> u64 {
        let unused = 64 - self.bits();
        match self {
            F16 => float(f16::from_bits(stored as u16).widen()),
            F32 => float(f32::from_bits(stored as u32).into()),
            F64 => float(f64::from_bits(stored)),
            I16 | I32 | I64 => ((stored << unused).cast_signed() >> unused).cast_unsigned(),
            U16 | U32 | U64 => stored << unused >> unused,
        }
    }

    fn encode(self, component: u64) -> u64 {
        match self {
            F16 => f16::nearest(f64::from_bits(component)).to_bits().into(),
            F32 => f32::nearest(f64::from_bits(component)).to_bits().into(),
            _ => component,
        }
    }

    pub fn number(self, number: usize) -> u64 {
        if self.is_float() { float(number as f64) } else { self.decode(number as u64) }
    }

    /// The lowest and highest finite values. WGSL may assume that there is no infinity.
    pub fn range(self) -> [u64; 2] {
        let sign = 1 << (self.bits() - 1);
        let around_zero = |highest: f64| [float(-highest), float(highest)];
        match self {
            F16 => around_zero(f16::MAX.widen()),
            F32 => around_zero(f32::MAX.into()),
            F64 => around_zero(f64::MAX),
            I16 | I32 | I64 => [self.decode(sign), sign - 1],
            U16 | U32 | U64 => [0, self.decode(u64::MAX)],
        }
    }

    pub fn compare(self, a: u64, b: u64) -> Ordering {
        match (self.is_float(), self.is_signed_integer()) {
            (true, _) => f64::from_bits(a).total_cmp(&f64::from_bits(b)),
            (_, true) => a.cast_signed().cmp(&b.cast_signed()),
            _ => a.cmp(&b),
        }
    }

    /// Any value but 0. Floats are normal, as a device need not preserve the others.
    pub fn random(self, rng: &mut Rng) -> u64 {
        let usable = |&component: &u64| {
            let size = f64::from_bits(component).abs();
            match self {
                F16 => size.is_finite() && size >= f16::MIN_POSITIVE.widen(),
                F32 => (size as f32).is_normal(),
                F64 => size.is_normal(),
                _ => component != 0,
            }
        };
        loop {
            if let Some(component) = Some(self.decode(rng.bits())).filter(usable) {
                return component;
            }
        }
    }

    fn show(self, component: u64) -> String {
        match self {
            F16 | F32 => format!("{:?}", f64::from_bits(component) as f32),
            F64 => format!("{:?}", f64::from_bits(component)),
            I16 | I32 | I64 => component.cast_signed().to_string(),
            U16 | U32 | U64 => component.to_string(),
        }
    }

    /// A WGSL expression of type `S`.
    pub fn literal(self, component: u64) -> String {
        match self {
            F16 | F32 | F64 => format!("S({:e})", f64::from_bits(component)),
            U64 => format!("{component}lu"),
            // The lowest i64 has no literal.
            I64 if component == self.range()[0] => format!("S({} - 1)", i64::MIN + 1),
            _ => format!("S({})", self.show(component)),
        }
    }
}

/// A scalar or a vector, written `f32` or `f32x3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub(crate) scalar: Scalar,
    pub(crate) components: usize,
}

impl Type {
    pub(crate) const U32: Self = Self { scalar: U32, components: 1 };
    pub(crate) const I32: Self = Self { scalar: I32, components: 1 };
    pub(crate) const BALLOT: Self = Self { scalar: U32, components: 4 };

    /// For a builtin: every standard type, and each of wgpu's further scalars alone and in a vector.
    pub(crate) fn for_builtins() -> Vec<Self> {
        let all =
            (1..=4).flat_map(|components| Scalar::ALL.map(|scalar| Self { scalar, components }));
        all.filter(|of| of.scalar.is_standard() || of.components % 2 == 1).collect()
    }

    /// For what is built on the builtins: every scalar, and two vectors.
    pub(crate) fn for_emulations() -> Vec<Self> {
        let vectors = [(I32, 2), (F32, 3)];
        let all = Scalar::ALL.map(|scalar| (scalar, 1)).into_iter().chain(vectors);
        all.map(|(scalar, components)| Self { scalar, components }).collect()
    }

    /// The value that has `component(i)` for each component in use.
    pub(crate) fn value(self, mut component: impl FnMut(usize) -> u64) -> Value {
        std::array::from_fn(|at| if at < self.components { component(at) } else { 0 })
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
        (0..count).map(|row| self.value(|at| columns[at][row])).collect()
    }

    /// The bytes of a component, and between the elements of an array.
    fn layout(self) -> (usize, usize) {
        let size = self.scalar.bits() as usize / 8;
        (size, size * self.components.next_power_of_two())
    }

    /// The words that an array of `count` takes.
    pub(crate) fn words(self, count: usize) -> usize {
        (count * self.layout().1).div_ceil(4)
    }

    pub(crate) fn pack(self, values: &[Value]) -> Vec<u32> {
        let ((size, stride), mut words) = (self.layout(), vec![0; self.words(values.len())]);
        let elements = bytemuck::cast_slice_mut::<_, u8>(&mut words).chunks_mut(stride);
        for (element, value) in elements.zip(values) {
            for (bytes, &component) in element.chunks_mut(size).zip(value) {
                bytes.copy_from_slice(&self.scalar.encode(component).to_le_bytes()[..size]);
            }
        }
        words
    }

    pub(crate) fn unpack(self, words: &[u32], index: usize) -> Value {
        let (size, stride) = self.layout();
        let element = &bytemuck::cast_slice::<_, u8>(words)[index * stride..];
        self.value(|at| {
            let mut bytes = [0; 8];
            bytes[..size].copy_from_slice(&element[at * size..][..size]);
            self.scalar.decode(u64::from_le_bytes(bytes))
        })
    }

    pub(crate) fn show(self, value: Value) -> String {
        let components = value[..self.components].iter().map(|&each| self.scalar.show(each));
        let list = components.collect::<Vec<_>>().join(", ");
        if self.components == 1 { list } else { format!("({list})") }
    }

    /// The directive that the type needs, and the aliases `S` and `T`.
    pub(crate) fn wgsl(self) -> (&'static str, String) {
        let directive = match self.scalar {
            F16 => "enable f16;\n",
            U16 | I16 => "enable wgpu_int16;\n",
            F64 => "enable wgpu_f64;\n",
            _ => "",
        };
        let whole =
            if self.components == 1 { "S".into() } else { format!("vec{}<S>", self.components) };
        (directive, format!("alias S = {};\nalias T = {whole};\n", super::word(&self.scalar)))
    }
}

impl From<Lanes> for Value {
    fn from(lanes: Lanes) -> Self {
        lanes.words().map(u64::from)
    }
}

impl Param for Type {
    fn write_value(&self, text: &mut String) {
        self.scalar.write_value(text);
        if self.components > 1 {
            text.push('x');
            self.components.write_value(text);
        }
    }

    fn parse_value(text: &str) -> Option<Self> {
        let (scalar, components) = match text.split_once('x') {
            Some((scalar, count)) => (scalar, count.parse().ok().filter(|n| (2..=4).contains(n))?),
            None => (text, 1),
        };
        Some(Self { scalar: Scalar::parse_value(scalar)?, components })
    }

    fn accepted_values() -> String {
        format!("{}, alone or followed by x2, x3 or x4", Scalar::accepted_values())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_a_buffer() {
        let rng = &mut Rng::new(1);
        for of in Type::for_builtins() {
            let mut values = Vec::from(of.scalar.range().map(|end| of.value(|_| end)));
            values.extend((0..51).map(|_| of.value(|_| of.scalar.random(rng))));
            let words = of.pack(&values);
            assert_eq!(Vec::from_iter((0..values.len()).map(|at| of.unpack(&words, at))), values);
        }
    }

    #[test]
    fn a_vector_of_three_is_stored_as_four() {
        let of = Type::parse_value("i16x3").unwrap();
        assert_eq!(of.pack(&[[1, 2, u64::MAX, 0]; 2]), [0x0002_0001, 0xffff].repeat(2));
        assert_eq!(["f32x1", "f32x5", "x2", "u8"].map(Type::parse_value), [None; 4]);
    }
}
