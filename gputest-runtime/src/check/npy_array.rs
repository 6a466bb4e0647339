//! Reading a NumPy file.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::scalar_type::ScalarType;
use super::values::{Layout, Values};
use crate::support::panics;

/// The contents of a `.npy` file, little-endian and in row-major order.
pub(crate) struct NpyArray {
    pub scalar: ScalarType,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

/// Why some bytes are no array that can be used. Its text follows the file's name in a sentence.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NpyError {
    #[error("is empty")]
    Empty,
    #[error("is a zip archive, such as `np.savez` writes")]
    Zip,
    #[error("is not a NumPy file")]
    OtherFormat,
    #[error("has a header that is damaged or cut off: {0}")]
    Header(String),
    #[error("holds values of the type {0}, which are not numbers that a buffer can hold")]
    Type(String),
    #[error("is cut off: its header promises {promised} bytes of data, and {present} follow")]
    CutOff { promised: usize, present: usize },
    #[error("has {0} bytes after the end of its array")]
    Surplus(usize),
}

impl NpyError {
    pub fn help(&self) -> &'static str {
        match self {
            Self::Zip | Self::Surplus(_) => "write each array to a file of its own, with `np.save`",
            Self::OtherFormat => {
                "write it with `np.save`; or, if Git LFS holds it, run `git lfs pull`"
            }
            Self::Type(_) => "convert it to floats or integers with `astype` before it is saved",
            Self::Empty | Self::Header(_) | Self::CutOff { .. } => {
                "write it again with `np.save`, and check that all of it is copied"
            }
        }
    }
}

impl NpyArray {
    pub fn parse(file: &[u8]) -> Result<Self, NpyError> {
        if file.is_empty() {
            return Err(NpyError::Empty);
        }
        if file.starts_with(b"PK") {
            return Err(NpyError::Zip);
        }
        if !file.starts_with(b"\x93NUMPY") {
            return Err(NpyError::OtherFormat);
        }
        let too_large = || NpyError::Header("its shape is too large".to_owned());
        let mut data = file;
        // npyz multiplies the extents unchecked, which panics in a build that checks for overflow.
        let header = match panics::catch(|| NpyHeader::from_reader(&mut data)) {
            Ok(Ok(header)) => header,
            Ok(Err(error)) => return Err(NpyError::Header(error.to_string())),
            Err(_) => return Err(too_large()),
        };

        let other_type = || NpyError::Type(header.dtype().descr());
        let DType::Plain(code) = header.dtype() else {
            return Err(other_type());
        };
        let scalar = scalar_type(&code).ok_or_else(other_type)?;
        let mut shape = Vec::new();
        let mut promised = scalar.size();
        for &extent in header.shape() {
            let extent = usize::try_from(extent).map_err(|_| too_large())?;
            promised = promised.checked_mul(extent).ok_or_else(too_large)?;
            shape.push(extent);
        }
        let present = data.len();
        if present < promised {
            return Err(NpyError::CutOff { promised, present });
        }
        if present > promised {
            return Err(NpyError::Surplus(present - promised));
        }

        let mut bytes = match header.order() {
            Order::C => data.to_vec(),
            Order::Fortran => to_row_major(data, &shape, scalar.size()),
        };
        if code.endianness() == Endianness::Big {
            for value in bytes.chunks_exact_mut(scalar.size()) {
                value.reverse();
            }
        }
        Ok(Self {
            scalar,
            shape,
            bytes,
        })
    }

    pub fn values(&self) -> Values<'_> {
        Values {
            scalar: self.scalar,
            bytes: &self.bytes,
        }
    }

    /// Its shape in elements of `layout`, if its last axes make one such element.
    pub fn element_shape(&self, layout: Layout) -> Option<&[usize]> {
        let mut shape = &self.shape[..];
        let mut lanes: usize = 1;
        while lanes != layout.lanes {
            let (last, rest) = shape.split_last()?;
            lanes = lanes.checked_mul(*last)?;
            shape = rest;
        }
        Some(shape)
    }

    /// Its values as the bytes of `f64`s.
    pub fn widened(&self) -> Vec<u8> {
        let values = self.values();
        let mut widened = Vec::with_capacity(values.len() * size_of::<f64>());
        for index in 0..values.len() {
            widened.extend(values.get(index).to_le_bytes());
        }
        widened
    }

    /// Its values as the bytes of `bf16`s, if it has `f32`s that lose nothing by that.
    pub fn narrowed_to_bf16(&self) -> Option<Vec<u8>> {
        if self.scalar != ScalarType::F32 {
            return None;
        }
        let mut narrowed = Vec::new();
        for value in self.bytes.as_chunks::<4>().0 {
            // A bf16 is the upper half of the f32 that has its value.
            let [0, 0, low, high] = *value else {
                return None;
            };
            narrowed.extend([low, high]);
        }
        Some(narrowed)
    }
}

/// What `astype` takes to give a file for values of this type. NumPy has no bf16.
pub(crate) fn numpy_name(scalar: ScalarType) -> String {
    let bits = 8 * scalar.size();
    if scalar == ScalarType::Bf16 {
        "np.float32".to_owned()
    } else if scalar.is_float() {
        format!("np.float{bits}")
    } else if scalar.is_signed_integer() {
        format!("np.int{bits}")
    } else {
        format!("np.uint{bits}")
    }
}

fn scalar_type(code: &TypeStr) -> Option<ScalarType> {
    let scalar = match (code.type_char(), code.size_field()) {
        (TypeChar::Float, 2) => ScalarType::F16,
        (TypeChar::Float, 4) => ScalarType::F32,
        (TypeChar::Float, 8) => ScalarType::F64,
        (TypeChar::Int, 1) => ScalarType::I8,
        (TypeChar::Int, 2) => ScalarType::I16,
        (TypeChar::Int, 4) => ScalarType::I32,
        (TypeChar::Int, 8) => ScalarType::I64,
        (TypeChar::Uint, 1) => ScalarType::U8,
        (TypeChar::Uint, 2) => ScalarType::U16,
        (TypeChar::Uint, 4) => ScalarType::U32,
        (TypeChar::Uint, 8) => ScalarType::U64,
        _ => return None,
    };
    Some(scalar)
}

/// Rearranges values of `size` bytes whose first axis varies fastest, so that the last does.
fn to_row_major(column_major: &[u8], shape: &[usize], size: usize) -> Vec<u8> {
    let mut row_major = vec![0; column_major.len()];
    for (index, value) in column_major.chunks_exact(size).enumerate() {
        let mut rest = index;
        let mut destination = 0;
        for &extent in shape {
            destination = destination * extent + rest % extent;
            rest /= extent;
        }
        row_major[destination * size..][..size].copy_from_slice(value);
    }
    row_major
}
