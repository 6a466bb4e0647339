//! Buffers as NumPy files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use npyz::WriterBuilder;

use super::scalar_type::ScalarType;
use super::values::Values;

/// Writes `values` to `directory/name.npy`. NumPy has no bf16, so that is widened to f32.
pub(crate) fn save(
    directory: &Path,
    name: &str,
    values: Values<'_>,
    shape: &[usize],
) -> io::Result<()> {
    if values.scalar == ScalarType::Bf16 {
        // A bf16 is the upper half of the f32 that has its value.
        let halves = values.bytes.as_chunks().0.iter();
        let bytes: Vec<_> = halves.flat_map(|&[low, high]| [0, 0, low, high]).collect();
        let widened = Values {
            scalar: ScalarType::F32,
            bytes: &bytes,
        };
        return save(directory, name, widened, shape);
    }
    // NumPy's code is the byte order, then `f`, `i` or `u` as in Rust's names, then the size.
    let letter = &values.scalar.name()[..1];
    let code = format!("<{letter}{}", values.scalar.size());
    let dtype = npyz::DType::Plain(code.parse().map_err(io::Error::other)?);
    let shape: Vec<_> = shape.iter().map(|&extent| extent as u64).collect();
    fs::create_dir_all(directory)?;
    let file = File::create(directory.join(format!("{name}.npy")))?;
    let options = npyz::WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&shape);
    options
        .writer(file)
        .write_header_only()?
        .write_all(values.bytes)
}

#[cfg(test)]
mod tests {
    use half::bf16;

    use super::*;

    #[test]
    fn bf16_is_saved_as_f32_with_its_shape() {
        let directory = tempfile::tempdir().unwrap();
        let values = [1.0, -2.5, 0.0, f32::INFINITY, 3.0, 4.0];
        save(
            directory.path(),
            "y",
            Values::of(&values.map(bf16::from_f32)),
            &[2, 3],
        )
        .unwrap();
        let file = npyz::NpyFile::new(File::open(directory.path().join("y.npy")).unwrap()).unwrap();
        assert_eq!(file.shape(), [2, 3]);
        assert_eq!(file.into_vec::<f32>().unwrap(), values);
    }
}
