//! Reading and writing files, with errors that name them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::os;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// How many bytes are hashed at a time.
const CHUNK_SIZE: usize = 64 << 10;

/// Reads a file's text without a byte order mark, or gives `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<String>, Error> {
    match read(path) {
        Ok(text) => Ok(Some(text)),
        Err(Error::File { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// Reads a file's text without a byte order mark.
pub fn read(path: &Path) -> Result<String, Error> {
    std::fs::read_to_string(path)
        .map(without_bom)
        .map_err(Error::file("read", path))
}

/// Removes the byte order mark that editors on Windows put before UTF-8.
pub fn without_bom(mut text: String) -> String {
    if text.starts_with(BYTE_ORDER_MARK) {
        text.remove(0);
    }
    text
}

/// Hashes a file's bytes, which are never all in memory.
pub fn fingerprint(path: &Path) -> Result<String, Error> {
    let mut file = File::open(path).map_err(Error::file("read", path))?;
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    let mut chunk = vec![0; CHUNK_SIZE];
    loop {
        let length = file.read(&mut chunk).map_err(Error::file("read", path))?;
        if length == 0 {
            return Ok(format!("{:016x}", hasher.digest()));
        }
        hasher.update(&chunk[..length]);
    }
}

/// Creates or empties a file, and creates the directories above it.
pub fn create(path: &Path) -> Result<File, Error> {
    std::fs::create_dir_all(directory_of(path)).map_err(Error::file("write", path))?;
    File::create(path).map_err(Error::file("write", path))
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    create(path)?
        .write_all(contents.as_ref())
        .map_err(Error::file("write", path))
}

/// Replaces a file whole or not at all.
pub fn write_atomically(path: &Path, contents: &str) -> Result<(), Error> {
    write_and_rename(path, contents).map_err(Error::file("write", path))
}

fn write_and_rename(path: &Path, contents: &str) -> io::Result<()> {
    // A rename is atomic only within one file system, so the new file is made beside the old.
    let directory = directory_of(path);
    std::fs::create_dir_all(directory)?;
    // Created as any file would be, since a temporary file is readable by its owner alone.
    let mut file = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
    file.write_all(contents.as_bytes())?;
    // Otherwise a power cut could leave the new name on an empty file.
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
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
    let Ok(canonical) = path.canonicalize() else {
        return false;
    };
    others
        .iter()
        .filter_map(|other| other.as_ref().canonicalize().ok())
        .any(|other| other == canonical)
}

/// Refuses to write over a file that is being read.
pub fn check_apart(output: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    if is_among(output, inputs) {
        return Err(Error::OutputIsInput(output.to_owned()));
    }
    Ok(())
}

/// Refuses one path for two outputs, of which the later would replace the earlier. Each comes with its flag.
pub fn check_distinct(outputs: &[(&'static str, Option<&Path>)]) -> Result<(), Error> {
    let mut flags_by_path = BTreeMap::new();
    for &(flag, path) in outputs {
        // None need exist yet, so they cannot be canonicalized.
        if let Some(Ok(path)) = path.map(std::path::absolute)
            && let Some(earlier) = flags_by_path.insert(path.clone(), flag)
            && earlier != flag
        {
            return Err(Error::OutputTwice {
                flags: [earlier, flag],
                path,
            });
        }
    }
    Ok(())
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

/// Makes a directory that only this user can enter, and that is removed when it is dropped.
pub fn private_directory(parent: &Path) -> Result<tempfile::TempDir, Error> {
    let mut builder = tempfile::Builder::new();
    os::keep_private(&mut builder);
    builder
        .prefix("gputest-")
        .tempdir_in(parent)
        .map_err(Error::file("make a directory in", parent))
}

fn directory_of(path: &Path) -> &Path {
    match path.parent() {
        // The parent of a bare file name is the empty path.
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// Waits for other processes that have locked `path`, and keeps them waiting until it is dropped.
pub fn lock(path: &Path) -> Result<File, Error> {
    let file = create(path)?;
    file.lock().map_err(Error::file("lock", path))?;
    Ok(file)
}
