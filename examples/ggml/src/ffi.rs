//! ggml's libraries, and calling their functions by name.
//!
//! The signatures are those of ggml 0.12. Its structs are opaque here, and its enums are found by
//! their names, so that most other versions work too.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libloading::Library;

const DIRECTORY_VARIABLE: &str = "GGML_LIB_DIR";

/// A pointer to any of ggml's objects.
pub type Handle = *mut c_void;

/// Why a library cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("{DIRECTORY_VARIABLE} is not set: set it to the folder that holds libggml-base")]
    NoDirectory,
    #[error("cannot load {}: {source}", path.display())]
    Library {
        path: PathBuf,
        source: libloading::Error,
    },
    #[error("the backend finds no device")]
    NoDevice,
}

/// Loads the library of this `name`, which stays loaded since ggml keeps pointers into it.
pub fn load(name: &str) -> Result<&'static Library, LoadError> {
    let directory = std::env::var_os(DIRECTORY_VARIABLE).ok_or(LoadError::NoDirectory)?;
    let path = Path::new(&directory).join(libloading::library_filename(name));
    // SAFETY: loading runs the library's initializers, and the user has named it as ggml's.
    match unsafe { Library::new(&path) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(source) => Err(LoadError::Library { path, source }),
    }
}

/// The library that has tensors and graphs. Panics without it, which a test reports.
pub fn base() -> &'static Library {
    static BASE: LazyLock<Result<&Library, LoadError>> = LazyLock::new(|| load("ggml-base"));
    match &*BASE {
        Ok(library) => library,
        Err(error) => panic!("{error}"),
    }
}

/// Calls `ggml_NAME`, whose signature is given by the types of the arguments and of the result.
///
/// It must stand in an `unsafe` block: those types must be the header's, and handles must be live.
macro_rules! call {
    (in $library:expr, $name:expr $(, $argument:expr => $type:ty)* ; $result:ty) => {{
        let name = format!("ggml_{}", $name);
        match $library.get::<unsafe extern "C" fn($($type),*) -> $result>(name.as_bytes()) {
            Ok(function) => function($($argument),*),
            Err(error) => panic!("this ggml has no {name}: {error}"),
        }
    }};
    ($name:expr $(, $argument:expr => $type:ty)* ; $result:ty) => {
        $crate::ffi::call!(in $crate::ffi::base(), $name $(, $argument => $type)* ; $result)
    };
}
pub(crate) use call;

/// The number of the member of an enum that `ggml_KIND_name` calls `name`, in any letter case.
///
/// ggml must have the member, since it aborts at a number past the last.
pub fn enum_member(kind: &str, name: &str) -> c_int {
    let is_wanted = |&number: &c_int| {
        // SAFETY: each of these functions takes an enum, and gives null or a static string.
        unsafe {
            let found = call!(format!("{kind}_name"), number => c_int; *const c_char);
            !found.is_null()
                && CStr::from_ptr(found)
                    .to_bytes()
                    .eq_ignore_ascii_case(name.as_bytes())
        }
    };
    (0..64)
        .find(is_wanted)
        .unwrap_or_else(|| panic!("this ggml has no {kind} {name}"))
}
