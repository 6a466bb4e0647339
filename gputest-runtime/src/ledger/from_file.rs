//! Expected values from a NumPy file, which must have the type and the shape of the results.

use gputest_metadata::outcome::Failure;

use super::inspection::compare;
use super::record::Record;
use super::source::Source;
use super::state::Ledger;
use crate::check::comparison::Expected;
use crate::check::npy_array::{NpyArray, numpy_name};
use crate::check::{Bounds, ScalarType, Tolerance, Values};
use crate::support::Caller;

/// An array of expected values, and what reports call its file.
pub(crate) struct NpyFile {
    /// Such as ``the file `y.npy` ``.
    pub subject: String,
    pub array: NpyArray,
}

/// Judges every element of a buffer against the `file`.
pub(crate) fn compare_with_file(
    ledger: &Ledger,
    record: &Record,
    source: &dyn Source,
    file: &NpyFile,
    tolerance: Tolerance,
    caller: Caller,
) -> Result<(), Failure> {
    check_type(record, file)?;
    let shape = checked_shape(record, file)?;
    record.suggest_shape(shape);

    // The judge takes expected values of the results' own type, or of `f64`.
    let mut scalar = file.array.scalar;
    let mut bytes = &file.array.bytes;
    let widened;
    if scalar != record.layout.scalar && scalar != ScalarType::F64 {
        widened = file.array.widened();
        scalar = ScalarType::F64;
        bytes = &widened;
    }
    let expected = Expected::Whole(Values { scalar, bytes });
    let bounds = Bounds::Same(tolerance);
    compare(ledger, record, source, expected, bounds, caller)
}

/// Accepts the results' own type, and a reference that is more precise.
fn check_type(record: &Record, file: &NpyFile) -> Result<(), Failure> {
    let found = record.layout.scalar;
    let expected = file.array.scalar;
    let is_more_precise = match expected {
        ScalarType::F64 if record.layout.opaque => false,
        // It is NumPy's default type, so a file that was never meant for integers would else do.
        ScalarType::F64 => found.is_float() || has_whole_numbers(&file.array),
        ScalarType::F32 => matches!(found, ScalarType::F16 | ScalarType::Bf16),
        _ => false,
    };
    if expected == found || is_more_precise {
        return Ok(());
    }
    let problem = format!(
        "holds {}, but {} holds {}: a type mismatch",
        found.name(),
        file.subject,
        expected.name()
    );
    Err(record.misuse(&problem).help(format!(
        "if it is the right file, save it with `astype({})`",
        numpy_name(found)
    )))
}

fn has_whole_numbers(array: &NpyArray) -> bool {
    let values = array.values();
    (0..values.len()).all(|index| values.get(index).fract() == 0.0)
}

/// The file's shape in elements, unless the results cannot have that.
fn checked_shape<'a>(record: &Record, file: &'a NpyFile) -> Result<&'a [usize], Failure> {
    let given = record.given_shape();
    if let Some(shape) = file.array.element_shape(record.layout) {
        let has_as_many = file.array.values().len() == record.len * record.layout.lanes;
        let fits = match &given {
            Some(given) => long_axes(given) == long_axes(shape),
            None => has_as_many,
        };
        if fits {
            return Ok(shape);
        }
    }
    let problem = format!(
        "has the shape {:?}, but {} has {:?}: a shape mismatch",
        record.shape(),
        file.subject,
        file.array.shape
    );
    Err(record.misuse(&problem).help(
        "check the sizes that the file was made for and the order of its axes, of which the \
         components of a vector are the last",
    ))
}

/// Leaves out the axes of extent 1, such as a texture's one layer, which move no element.
fn long_axes(shape: &[usize]) -> Vec<usize> {
    shape
        .iter()
        .copied()
        .filter(|&extent| extent != 1)
        .collect()
}
