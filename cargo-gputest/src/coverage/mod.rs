//! From the probes that cases have set, to the lines and branches of the workspace's shader files.

mod align;
mod source;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gputest_metadata::shader_files;
use gputest_metadata::shader_map::{Reached, ShaderMap};
use rayon::prelude::*;

use align::Aligner;

use crate::discover::ShaderFile;
use crate::error::Error;
use crate::files;
use crate::results::{Arm, FileCoverage};

/// The probes that the cases of a run have set so far.
#[derive(Default)]
pub struct Tally {
    /// For the key of each shader, how many cases have set each of its probes.
    counts: BTreeMap<String, Vec<u64>>,
    /// For each reason why a dispatch was not followed, how many cases had one.
    pub gaps: BTreeMap<String, usize>,
}

/// The files of a run, or of several, by their paths.
#[derive(Default)]
pub struct Coverage(pub BTreeMap<String, FileCoverage>);

/// Where the texts of shaders that are in no file are saved.
pub struct SavedTexts {
    pub directory: PathBuf,
    /// Paths below this are given relative to it.
    pub root: PathBuf,
}

/// Where a line of a shader was written: the path of a file, and the number of a line in it.
type Place = (String, usize);

impl Tally {
    /// Adds what one case has run.
    pub fn add(&mut self, reached: Reached) {
        for (key, words) in reached.shaders {
            let counts = self.counts.entry(key).or_default();
            counts.resize(counts.len().max(32 * words.len()), 0);
            for (probe, count) in counts.iter_mut().enumerate().take(32 * words.len()) {
                *count += u64::from(words[probe / 32] >> (probe % 32) & 1);
            }
        }
        for gap in reached.gaps {
            *self.gaps.entry(gap).or_default() += 1;
        }
    }

    /// Finds the place of every probe among `sources`. `is_included` says whether a suite holds a
    /// text, and `map_of` gives the map with a key.
    pub fn place(
        &self,
        sources: &[ShaderFile],
        saved: &SavedTexts,
        is_included: impl Fn(&str) -> bool + Sync,
        map_of: impl Fn(&str) -> Result<ShaderMap, Error> + Sync,
    ) -> Result<Coverage, Error> {
        // Searching the suites takes a while, and few files need it.
        let answers = vec![OnceLock::new(); sources.len()];
        let is_included =
            |file: usize| *answers[file].get_or_init(|| is_included(&sources[file].text));
        let shaders = Vec::from_iter(&self.counts);
        // A suite may make thousands of shaders, and each takes milliseconds.
        let shaders_per_task = shaders.len().div_ceil(4 * rayon::current_num_threads());
        let placed = shaders
            .par_iter()
            .with_min_len(shaders_per_task.max(1))
            .map_init(
                || Aligner::new(sources, &is_included),
                |aligner, (key, counts)| {
                    let map = map_of(key)?;
                    let places = places_in_sources(&map, sources, aligner);
                    Ok((map, places, *counts))
                },
            );

        let mut coverage = Coverage::default();
        let mut compiled = BTreeSet::new();
        for (map, mut places, counts) in placed.collect::<Result<Vec<_>, Error>>()? {
            compiled.extend(places.values().cloned());
            if let Some(path) = saved.save_unless_placed(&map, &mut places)? {
                let file = coverage.file(&path);
                file.is_saved_text = true;
                file.keep_text(&map.text);
            }
            coverage.add_shader(&map, counts, &places);
        }

        // Nothing tells which of two files with one text a shader was made from, so both have run.
        let mut first_with_text = BTreeMap::new();
        for file in sources {
            if coverage.0.contains_key(&path_text(&file.path)) {
                first_with_text
                    .entry(&file.text)
                    .or_insert(path_text(&file.path));
            }
        }
        for file in sources {
            let path = path_text(&file.path);
            let twin = first_with_text.get(&file.text).unwrap_or(&path).clone();
            if file.is_under_test && twin != path && !coverage.0.contains_key(&path) {
                let copy = FileCoverage {
                    path: path.clone(),
                    ..coverage.0[&twin].clone()
                };
                coverage.add(copy);
            }
            if !file.is_under_test && !coverage.0.contains_key(&path) {
                continue;
            }
            let mut lines = source::statement_lines(&file.text);
            lines.retain(|&line| {
                ![&path, &twin]
                    .iter()
                    .any(|&it| compiled.contains(&(it.clone(), line)))
            });
            // Even without such lines, since a sum over shards keeps only those that all of them have.
            let covered = coverage.file(&path);
            covered.never_compiled = lines;
            covered.keep_text(&file.text);
        }
        Ok(coverage)
    }
}

/// The place of each line of a shader that a marker gives, or that is a line of a source file.
fn places_in_sources(
    map: &ShaderMap,
    sources: &[ShaderFile],
    aligner: &mut Aligner<'_>,
) -> BTreeMap<usize, Place> {
    let mut places = BTreeMap::new();
    for (line, (file, number)) in aligner.align(&map.text) {
        places.insert(line, (path_text(&sources[file].path), number));
    }
    for (line, name, number) in &map.marked {
        // A preprocessor may know a file only by the end of its path.
        let fitting: Vec<_> = sources
            .iter()
            .filter(|it| it.path.ends_with(name))
            .collect();
        let path = match fitting[..] {
            [only] => path_text(&only.path),
            _ => name.clone(),
        };
        places.insert(*line, (path, *number));
    }
    places
}

impl SavedTexts {
    /// If some statement of a shader has no place, saves the shader's text, places all such
    /// statements in that, and gives its path.
    fn save_unless_placed(
        &self,
        map: &ShaderMap,
        places: &mut BTreeMap<usize, Place>,
    ) -> Result<Option<String>, Error> {
        let lines = || map.probes.lines.iter().map(|&(line, _)| line);
        if lines().all(|line| places.contains_key(&line)) {
            return Ok(None);
        }
        let name = shader_files::name_to_save(&map.label, &map.text);
        let path = self.directory.join(name);
        files::write(&path, &map.text)?;
        let path = path_text(path.strip_prefix(&self.root).unwrap_or(&path));
        for line in lines() {
            places.entry(line).or_insert_with(|| (path.clone(), line));
        }
        Ok(Some(path))
    }
}

impl Coverage {
    /// Adds what another run has found of one file.
    pub fn add(&mut self, file: FileCoverage) {
        match self.0.get_mut(&file.path) {
            Some(known) => known.add(file),
            None => {
                self.0.insert(file.path.clone(), file);
            }
        }
    }

    /// Whether any statement has run.
    pub fn has_any(&self) -> bool {
        let mut counts = self.0.values().flat_map(|file| file.lines.values());
        counts.any(|&count| count > 0)
    }

    fn file(&mut self, path: &str) -> &mut FileCoverage {
        self.0.entry(path.to_owned()).or_insert(FileCoverage {
            path: path.to_owned(),
            ..FileCoverage::default()
        })
    }

    fn add_shader(&mut self, map: &ShaderMap, counts: &[u64], places: &BTreeMap<usize, Place>) {
        let count_of = |probe: usize| counts.get(probe).copied().unwrap_or(0);
        // A line may have several statements, and an unrolled one has many copies. A case counts once.
        let mut lines: BTreeMap<&Place, u64> = BTreeMap::new();
        for (line, probe) in &map.probes.lines {
            let most = lines.entry(&places[line]).or_default();
            *most = count_of(*probe).max(*most);
        }
        let mut arms: BTreeMap<(&str, Arm), u64> = BTreeMap::new();
        let mut choices_in_line: BTreeMap<usize, usize> = BTreeMap::new();
        for branch in &map.probes.branches {
            let Some((path, line)) = places.get(&branch.line) else {
                continue;
            };
            let choice = choices_in_line.entry(branch.line).or_default();
            for (arm, &probe) in branch.arms.iter().enumerate() {
                let most = arms.entry((path, (*line, *choice, arm))).or_default();
                *most = count_of(probe).max(*most);
            }
            *choice += 1;
        }

        for ((path, line), count) in lines {
            *self.file(path).lines.entry(*line).or_default() += count;
        }
        for ((path, arm), count) in arms {
            *self.file(path).arms.entry(arm).or_default() += count;
        }
    }
}

/// A path as LCOV and results files have it, on any system.
fn path_text(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}
