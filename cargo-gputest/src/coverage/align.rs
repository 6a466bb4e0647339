//! Finds the line of a source file from which each line of a shader came.
//!
//! Tests and libraries join files, leave parts out, repeat others and replace words, and say nothing
//! of it. So this seeks the cheapest walk through the files that spells the shader, with the Viterbi
//! algorithm. A line scores by its likeness, and each jump costs something.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::source::{self, CodeLine};
use crate::discover::ShaderFile;

/// A line scores at most as many points as it has tokens, up to this.
const MOST_POINTS: usize = 12;

/// A line with this share of its tokens in common with a file's scores nothing, and with less it loses.
const EVEN_LIKENESS: f64 = 0.5;

/// A line that is not the next in its file needs this much likeness.
const LIKENESS_FOR_A_JUMP: f64 = 0.6;

const COST_OF_ENTERING_A_FILE: f64 = 4.0;
const COST_OF_A_JUMP: f64 = 2.0;

/// A shader that has less of a file's unconditional lines has them only by chance.
const LEAST_SHARE_OF_A_FILE: f64 = 0.6;

/// A walk that is this far behind the best is given up, since the best could enter its file for less.
const BEAM: f64 = 1.5 * COST_OF_ENTERING_A_FILE;

/// A line of code, as the index of its file and its index among that file's lines of code.
type Position = (usize, usize);

pub struct Aligner<'a> {
    sources: &'a [ShaderFile],
    /// Whether a suite holds the text of the file with some index.
    is_included: &'a dyn Fn(usize) -> bool,
    files: Vec<Vec<CodeLine>>,
    /// The lines with each punctuation, which replacing a word does not change.
    by_skeleton: HashMap<String, Vec<Position>>,
    /// For the tokens of a shader's line, the lines that are like it, with their likeness.
    candidates: HashMap<Vec<String>, Rc<[(Position, f64)]>>,
}

/// The best walk that ends at one place, after some lines of the shader.
#[derive(Clone, Copy)]
struct Walk {
    /// The last line of a file that it has taken.
    at: Option<Position>,
    /// Whether the shader's latest line is that line, rather than one of no file.
    has_matched: bool,
    score: f64,
    /// The index of the walk that it continues, among those of the line before.
    before: usize,
}

impl<'a> Aligner<'a> {
    pub fn new(sources: &'a [ShaderFile], is_included: &'a dyn Fn(usize) -> bool) -> Self {
        let files: Vec<_> = sources
            .iter()
            .map(|it| source::code_lines(&it.text))
            .collect();
        let mut by_skeleton: HashMap<_, Vec<_>> = HashMap::new();
        for (file, lines) in files.iter().enumerate() {
            for (index, line) in lines.iter().enumerate() {
                let same = by_skeleton.entry(skeleton(&line.tokens)).or_default();
                same.push((file, index));
            }
        }
        Self {
            sources,
            is_included,
            files,
            by_skeleton,
            candidates: HashMap::new(),
        }
    }

    /// For the number of each line of `text` that is in a file, that file's index and the line's number.
    pub fn align(&mut self, text: &str) -> BTreeMap<usize, (usize, usize)> {
        let lines = source::code_lines(text);
        let mut excluded = BTreeSet::new();
        loop {
            let positions = self.best_walk(&lines, &excluded);
            // Without such a file, its lines may turn out to be another's.
            let mut by_chance = self.files_met_by_chance(&positions);
            by_chance.extend(self.files_only_imitated(&lines, &positions));
            if by_chance.is_empty() {
                let placed = lines.iter().zip(positions).filter_map(|(line, position)| {
                    let (file, index) = position?;
                    Some((line.number, (file, self.files[file][index].number)))
                });
                return placed.collect();
            }
            excluded.extend(by_chance);
        }
    }

    fn files_met_by_chance(&self, positions: &[Option<Position>]) -> Vec<usize> {
        let taken: BTreeSet<Position> = positions.iter().flatten().copied().collect();
        let mut files: Vec<usize> = taken.iter().map(|&(file, _)| file).collect();
        files.dedup();
        files.retain(|&file| {
            let lines = self.files[file].iter().enumerate();
            let unconditional = lines.filter(|(_, line)| !line.is_conditional);
            let are_taken: Vec<_> = unconditional
                .map(|(index, _)| taken.contains(&(file, index)))
                .collect();
            let count = are_taken.iter().filter(|&&is_taken| is_taken).count();
            (count as f64) < LEAST_SHARE_OF_A_FILE * are_taken.len() as f64
        });
        files
    }

    /// The files from which the shader differs in more than placeholders, and which no suite holds. Its
    /// code could not have replaced words in those, so it has a text of its own that is like theirs.
    fn files_only_imitated(
        &self,
        lines: &[CodeLine],
        positions: &[Option<Position>],
    ) -> BTreeSet<usize> {
        let mut altered = BTreeSet::new();
        for (line, position) in lines.iter().zip(positions) {
            if let Some((file, index)) = *position
                && has_lost_code(&self.files[file][index], line)
            {
                altered.insert(file);
            }
        }
        altered.retain(|&file| {
            // A preprocessor or a linker reads its files for itself, and changes much.
            let source = &self.sources[file];
            let is_template = source.path.extension().is_some_and(|it| it == "wesl")
                || ["#", "{{", "$"]
                    .iter()
                    .any(|mark| source.text.contains(mark));
            !is_template && !(self.is_included)(file)
        });
        altered
    }

    fn best_walk(
        &mut self,
        lines: &[CodeLine],
        excluded: &BTreeSet<usize>,
    ) -> Vec<Option<Position>> {
        let start = Walk {
            at: None,
            has_matched: false,
            score: 0.0,
            before: 0,
        };
        let mut steps = vec![vec![start]];
        for line in lines {
            let candidates = self.candidates_for(line);
            let allowed = candidates
                .iter()
                .filter(|((file, _), _)| !excluded.contains(file));
            let walks = self.step(&steps[steps.len() - 1], line, allowed.copied());
            steps.push(walks);
        }

        // The best walk of each step comes first.
        let mut index = 0;
        let mut positions = Vec::new();
        for walks in steps[1..].iter().rev() {
            let walk = walks[index];
            positions.push(walk.at.filter(|_| walk.has_matched));
            index = walk.before;
        }
        positions.reverse();
        positions
    }

    /// Continues the walks of `earlier`, which are sorted from the best, by one line.
    fn step(
        &self,
        earlier: &[Walk],
        line: &CodeLine,
        candidates: impl Iterator<Item = (Position, f64)>,
    ) -> Vec<Walk> {
        let weight = line.tokens.len().min(MOST_POINTS) as f64;
        let points = |likeness: f64| weight * (likeness - EVEN_LIKENESS) / (1.0 - EVEN_LIKENESS);
        let mut walks = Vec::new();
        let mut best = f64::MIN;
        let mut offer = |at, has_matched, before: usize, gain: f64| {
            let score = earlier[before].score + gain;
            best = best.max(score);
            // Most candidates are behind already.
            if score >= best - BEAM {
                walks.push(Walk {
                    at,
                    has_matched,
                    score,
                    before,
                });
            }
        };

        let mut best_in_file = vec![None; self.files.len()];
        for (before, walk) in earlier.iter().enumerate() {
            offer(walk.at, false, before, 0.0);
            let Some((file, index)) = walk.at else {
                continue;
            };
            best_in_file[file].get_or_insert(before);
            for (next_index, next) in successors(&self.files[file], index) {
                if !may_have_become(next, line) {
                    continue;
                }
                // Between two lines that match, one that is much altered still beats a jump over it.
                let gain = points(likeness(line, next)).max(-COST_OF_A_JUMP / 2.0);
                offer(Some((file, next_index)), true, before, gain);
            }
        }
        for (position, likeness) in candidates {
            let (file, index) = position;
            let mut cost = COST_OF_ENTERING_A_FILE;
            // Of two files with the same lines, that which starts here, or is under test, is likelier.
            cost -= 2.0 * f64::from(index == 0) + 0.1 * f64::from(self.sources[file].is_under_test);
            offer(Some(position), true, 0, points(likeness) - cost);
            if let Some(before) = best_in_file[file] {
                offer(
                    Some(position),
                    true,
                    before,
                    points(likeness) - COST_OF_A_JUMP,
                );
            }
        }

        walks.retain(|walk| walk.score >= best - BEAM);
        walks.sort_by(|one, other| other.score.total_cmp(&one.score));
        let mut ends = HashSet::with_capacity(walks.len());
        walks.retain(|walk| ends.insert(walk.at));
        walks
    }

    fn candidates_for(&mut self, line: &CodeLine) -> Rc<[(Position, f64)]> {
        if let Some(known) = self.candidates.get(&line.tokens) {
            return Rc::clone(known);
        }
        let mut found = Vec::new();
        for &(file, index) in self
            .by_skeleton
            .get(&skeleton(&line.tokens))
            .into_iter()
            .flatten()
        {
            let likeness = likeness(line, &self.files[file][index]);
            if likeness >= LIKENESS_FOR_A_JUMP && may_have_become(&self.files[file][index], line) {
                found.push(((file, index), likeness));
            }
        }
        let found: Rc<[_]> = found.into();
        self.candidates
            .insert(line.tokens.clone(), Rc::clone(&found));
        found
    }
}

/// The lines that can come after the one at `index`: the next, and if that is conditional, the first
/// of each later arm and the first after them all.
fn successors(lines: &[CodeLine], index: usize) -> Vec<(usize, &CodeLine)> {
    let mut found = Vec::new();
    for (later_index, later) in lines.iter().enumerate().skip(index + 1) {
        if found.is_empty() || later.follows_directive {
            found.push((later_index, later));
        }
        if !later.is_conditional || !lines[index + 1].follows_directive {
            break;
        }
    }
    found
}

/// The arms of an `#if` are often alike, and the wrong one must not pass for having run. So such a
/// line must keep its lower-case words, which are seldom the ones that get replaced.
fn may_have_become(written: &CodeLine, line: &CodeLine) -> bool {
    let is_lost =
        |token: &String| token.starts_with(char::is_lowercase) && !line.tokens.contains(token);
    !written.is_conditional || !written.tokens.iter().any(is_lost)
}

/// Whether `line` lacks a token of `written` that is no placeholder, as one in capitals may be.
fn has_lost_code(written: &CodeLine, line: &CodeLine) -> bool {
    let is_lost =
        |token: &String| !token.starts_with(char::is_uppercase) && !line.tokens.contains(token);
    written.tokens.iter().any(is_lost)
}

/// The punctuation of a line, but for the brackets that a replaced word often brings or loses.
fn skeleton(tokens: &[String]) -> String {
    let is_kept = |token: &&String| !source::is_word(token) && !"{}<>$".contains(token.as_str());
    tokens.iter().filter(is_kept).map(String::as_str).collect()
}

/// From 0 to 1: the mean of the share of words, and of the share of all tokens, that two lines have
/// in common.
fn likeness(one: &CodeLine, other: &CodeLine) -> f64 {
    if one.tokens == other.tokens {
        return 1.0;
    }
    let common_words = in_common(&one.words, &other.words);
    let common = common_words + in_common(&one.punctuation, &other.punctuation);
    let of_words = common_words as f64 / (one.words.len() + other.words.len()) as f64;
    let of_all = common as f64 / (one.tokens.len() + other.tokens.len()) as f64;
    // Lines with the same tokens in another order must still lose to the very same line.
    0.95 * (of_words + of_all)
}

/// How many items of two sorted lists can be paired.
fn in_common(one: &[u64], other: &[u64]) -> usize {
    let mut unpaired = other.iter().peekable();
    let is_paired = |item: &&u64| {
        while unpaired.next_if(|next| next < item).is_some() {}
        unpaired.next_if_eq(item).is_some()
    };
    one.iter().filter(is_paired).count()
}
