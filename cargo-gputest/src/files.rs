//! Reading and writing files, with errors that name them.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::os;

/// The file's text without a byte order mark, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<String>, Error> {
    match read(path) {
        Err(Error::File { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The file's text without a byte order mark.
pub fn read(path: &Path) -> Result<String, Error> {
    std::fs::read_to_string(path)
        .map(without_bom)
        .map_err(Error::file("read", path))
}

pub fn without_bom(mut text: String) -> String {
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    text
}

/// A hash of the file's bytes, which are never all in memory.
pub fn fingerprint(path: &Path) -> Result<String, Error> {
    let hash = || {
        let (mut file, mut hasher) = (File::open(path)?, xxhash_rust::xxh3::Xxh3::new());
        let mut chunk = vec![0; 1 << 16];
        loop {
            match file.read(&mut chunk)? {
                0 => return Ok(format!("{:016x}", hasher.digest())),
                length => hasher.update(&chunk[..length]),
            }
        }
    };
    hash().map_err(Error::file("read", path))
}

/// Creates or empties a file, and the directories above it.
pub fn create(path: &Path) -> Result<File, Error> {
    std::fs::create_dir_all(directory_of(path))
        .and_then(|()| File::create(path))
        .map_err(Error::file("write", path))
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    create(path)?
        .write_all(contents.as_ref())
        .map_err(Error::file("write", path))
}

/// Replaces a file whole or not at all.
pub fn write_atomically(path: &Path, contents: &str) -> Result<(), Error> {
    let replace = || {
        std::fs::create_dir_all(directory_of(path))?;
        // Created as any file would be, since a temporary file is readable by its owner alone.
        let mut file =
            tempfile::Builder::new().make_in(directory_of(path), |path| File::create_new(path))?;
        file.write_all(contents.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    replace().map_err(Error::file("write", path))
}

/// Moves `new` into the place of `old`, or of the file that `old` is a link to.
pub fn replace(old: &Path, new: &Path) -> Result<(), Error> {
    let moved = if old.is_symlink() {
        std::fs::copy(new, old).and_then(|_| std::fs::remove_file(new))
    } else {
        std::fs::rename(new, old)
    };
    moved.map_err(Error::file("replace", old))
}

/// Whether the file exists, and one of `others` is a path to it too.
pub fn is_among(path: &Path, others: &[impl AsRef<Path>]) -> bool {
    let Ok(real) = path.canonicalize() else {
        return false;
    };
    others.iter().any(|other| {
        other
            .as_ref()
            .canonicalize()
            .is_ok_and(|other| other == real)
    })
}

/// Refuses to write over a file that is being read.
pub fn check_apart(output: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    if is_among(output, inputs) {
        return Err(Error::OutputIsInput(output.to_owned()));
    }
    Ok(())
}

/// Refuses one path for two outputs, of which the later would replace the earlier.
pub fn check_distinct(one: Option<&Path>, other: Option<&Path>) -> Result<(), Error> {
    let absolute = |path: Option<&Path>| std::path::absolute(path?).ok();
    match absolute(one) {
        Some(path) if Some(&path) == absolute(other).as_ref() => Err(Error::OutputTwice(path)),
        _ => Ok(()),
    }
}

/// Removes a file, or else empties it.
pub fn discard(path: &Path) -> Result<(), Error> {
    // A link is the user's arrangement, and a directory may allow writing but not removing.
    if path.is_symlink() || std::fs::remove_file(path).is_err() {
        File::create(path).map_err(Error::file("replace", path))?;
    }
    Ok(())
}

/// Where to write in place of a file that is being read: `FILE.new`, unless that is read too.
pub fn beside(path: &Path, inputs: &[PathBuf]) -> PathBuf {
    let mut beside = path.with_added_extension("new");
    while is_among(&beside, inputs) {
        beside.add_extension("new");
    }
    beside
}

/// A directory that only this user can enter, removed when it is dropped.
pub fn private_directory(parent: &Path) -> Result<tempfile::TempDir, Error> {
    let mut builder = tempfile::Builder::new();
    os::keep_private(&mut builder);
    builder
        .prefix("gputest-")
        .tempdir_in(parent)
        .map_err(Error::file("make a directory in", parent))
}

fn directory_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Waits for other processes that have locked `path`, and keeps them waiting until it is dropped.
pub fn lock(path: &Path) -> Result<File, Error> {
    let file = create(path)?;
    file.lock().map_err(Error::file("lock", path))?;
    Ok(file)
}
