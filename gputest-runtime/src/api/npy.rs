//! NumPy files, as a test's expected values or its data.

use std::fmt;
use std::panic::Location;
use std::path::{self, Path};
use std::sync::Arc;

use gputest_metadata::outcome::{Failure, FailureKind};

use crate::check::npy_array::{NpyArray, numpy_name};
use crate::check::{Element, Layout, ScalarType};
use crate::ledger::NpyFile;
use crate::run::AnyRun;

/// The array in a `.npy` file, from [`Gpu::npy`](crate::Gpu::npy) or
/// [`Gpu::npy_bytes`](crate::Gpu::npy_bytes), which a [`Host`](crate::Host) has too. Fortran
/// order and big-endian values are converted.
///
/// ```no_run
/// # use gputest_runtime::prelude::*;
/// # fn case(gpu: &Gpu, softmax: Kernel) {
/// let x = gpu.input(&gpu.npy("tests/data/x.npy").to_vec::<f32>());
/// let y = gpu.output::<f32>(x.len()).shape([8, 100]);
/// softmax.bind(&x).bind(&y).dispatch([8, 1, 1]);
/// y.assert_close_npy(&gpu.npy("tests/data/y.npy"), Tolerance::relative(1e-5));
/// # }
/// ```
#[must_use = "a file checks nothing until results are compared with it"]
pub struct Npy {
    run: Arc<dyn AnyRun>,
    pub(super) file: NpyFile,
}

impl Npy {
    #[track_caller]
    pub(super) fn open(run: Arc<dyn AnyRun>, path: &Path) -> Self {
        let contents = std::fs::read(path).map_err(|error| unreadable(path, &error));
        let contents = run.or_fail(contents, Location::caller());
        Self::parse(run, format!("the file `{}`", path.display()), &contents)
    }

    #[track_caller]
    pub(super) fn of_bytes(run: Arc<dyn AnyRun>, contents: &[u8]) -> Self {
        let subject = format!("the file given on line {}", Location::caller().line());
        Self::parse(run, subject, contents)
    }

    /// Takes the `contents` of the file that reports call `subject`.
    #[track_caller]
    fn parse(run: Arc<dyn AnyRun>, subject: String, contents: &[u8]) -> Self {
        let array = NpyArray::parse(contents).map_err(|error| {
            Failure::new(FailureKind::Test, format!("{subject} {error}")).help(error.help())
        });
        let array = run.or_fail(array, Location::caller());
        Self {
            run,
            file: NpyFile { subject, array },
        }
    }

    /// Its extents, outermost first.
    pub fn shape(&self) -> &[usize] {
        &self.file.array.shape
    }

    /// Its elements in row-major order, such as the data for an input.
    ///
    /// The case fails unless the file has the scalar type of `T`, and for a vector or matrix, ends
    /// in the axes of one. NumPy has no `bf16`, so those are taken from `f32`s that equal them.
    #[must_use]
    #[track_caller]
    pub fn to_vec<T: Element>(&self) -> Vec<T> {
        let bytes = self.bytes_as(Layout::of::<T>());
        let bytes = self.run.or_fail(bytes, Location::caller());
        bytemuck::pod_collect_to_vec(&bytes)
    }

    fn bytes_as(&self, layout: Layout) -> Result<Vec<u8>, Failure> {
        let NpyFile { subject, array } = &self.file;
        if layout.lanes == 0 || array.element_shape(layout).is_none() {
            let headline = format!(
                "{subject} has the shape {:?}, which does not end in elements of {} scalars",
                array.shape, layout.lanes
            );
            return Err(Failure::new(FailureKind::Test, headline)
                .help("make the components of an element the file's last axis"));
        }
        if array.scalar == layout.scalar {
            return Ok(array.bytes.clone());
        }
        if layout.scalar == ScalarType::Bf16
            && let Some(narrowed) = array.narrowed_to_bf16()
        {
            return Ok(narrowed);
        }

        let headline = format!(
            "{subject} holds {}, but {} is asked for: a type mismatch",
            array.scalar.name(),
            layout.scalar.name()
        );
        let help = if layout.scalar == ScalarType::Bf16 {
            "round the values to bf16, and then save them as `np.float32`".to_owned()
        } else {
            format!(
                "ask for the file's type, or save it with `astype({})`",
                numpy_name(layout.scalar)
            )
        };
        Err(Failure::new(FailureKind::Test, headline).help(help))
    }
}

impl fmt::Debug for Npy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let NpyFile { subject, array } = &self.file;
        write!(f, "{subject} ({}{:?})", array.scalar.name(), array.shape)
    }
}

fn unreadable(path: &Path, error: &std::io::Error) -> Failure {
    let in_full = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let headline = format!("cannot read the file `{}`: {error}", in_full.display());
    Failure::new(FailureKind::Test, headline).help(
        "a relative path starts at the package's directory. An archive has none of the files \
         there, so for one, embed the file with `gpu.npy_bytes(include_bytes!(..))`",
    )
}
