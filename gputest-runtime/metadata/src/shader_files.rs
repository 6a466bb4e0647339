//! Finding the files that hold shaders.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

const EXTENSIONS: [&str; 2] = ["wgsl", "wesl"];

/// How many files and directories are looked at.
const MOST_ENTRIES: usize = 100_000;

/// The shader files below `directory`, in order of their paths. It leaves out what is hidden, and
/// what was built or saved.
pub fn find(directory: &Path) -> Vec<PathBuf> {
    find_by_extension(directory, &EXTENSIONS)
}

/// Like [`find`], for the files that have one of these extensions.
pub fn find_by_extension(directory: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = WalkDir::new(directory).sort_by_file_name().into_iter();
    let mut paths = Vec::new();
    for entry in entries.filter_entry(is_source).flatten().take(MOST_ENTRIES) {
        let extension = entry.path().extension().unwrap_or_default();
        if extensions.iter().any(|known| extension == *known) {
            paths.push(entry.into_path());
        }
    }
    paths
}

fn is_source(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_cache = || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
    entry.depth() == 0 || !(name.starts_with('.') || name == "target" || is_cache())
}

/// The name of the file in which the text of a shader is saved, which no other text has.
pub fn name_to_save(label: &str, text: &str) -> String {
    /// How much of a label goes into the name.
    const LONGEST_NAME: usize = 60;
    let is_plain = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let name: String = label
        .chars()
        .map(|character| if is_plain(character) { character } else { '-' })
        .take(LONGEST_NAME)
        .collect();
    let hash = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
    format!("{name}-{hash:016x}.wgsl")
}
