//! Under `--watch`, the shader files that have been edited since the suite was built.
//!
//! They are kept for the whole process, since a library may compile on any thread and any device.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Mutex;

use gputest_metadata::trial::Edit;
use xxhash_rust::xxh3::xxh3_64;

use super::files;
use crate::support::{lock, pages};

/// A shorter line, such as a closing brace, could be in any shader.
const SHORTEST_TELLING_LINE: usize = 12;

static STATE: Mutex<State> = Mutex::new(State {
    edits: Vec::new(),
    taken: BTreeSet::new(),
    has_met_stale_text: false,
    has_shown_its_work: false,
    compiled: None,
    compiled_by_case: BTreeMap::new(),
});

struct State {
    edits: Vec<Edit>,
    /// The indices of those whose texts have been exchanged.
    taken: BTreeSet<usize>,
    has_met_stale_text: bool,
    /// Whether the running case has compiled or submitted anything through us.
    has_shown_its_work: bool,
    /// What the running case has compiled, if it is watched.
    compiled: Option<Versions>,
    /// The same for all runs of each case, by its name.
    compiled_by_case: BTreeMap<String, Versions>,
}

/// For the hash of each text that a case has given, the hash of the one that was compiled for it.
type Versions = BTreeMap<u64, u64>;

impl State {
    fn note_compiled(&mut self, given: &str, compiled: &str) {
        if let Some(versions) = &mut self.compiled {
            versions.insert(hash(given), hash(compiled));
        }
    }

    /// Whether the text with the hash `given` now stands for another one than `compiled`.
    fn has_changed(&self, given: u64, compiled: u64) -> bool {
        match self.edits.iter().find(|edit| hash(&edit.built) == given) {
            Some(edit) => hash(&edit.current) != compiled,
            None => given != compiled,
        }
    }
}

fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// Whether these are other edits than the ones in force.
pub(crate) fn would_change(edits: &[Edit]) -> bool {
    lock(&STATE).edits != edits
}

/// Begins a case of a watched run, with these edits in the place of any others.
pub(crate) fn begin_case(edits: &[Edit]) {
    let mut state = lock(&STATE);
    state.compiled = Some(Versions::new());
    if state.edits != edits {
        state.edits = edits.to_vec();
        state.taken.clear();
        files::forget();
    }
}

/// The text that stands in the file now, if `text` is what an edited file held. Otherwise `text`.
pub(crate) fn current(text: &str) -> Cow<'_, str> {
    let mut state = lock(&STATE);
    state.has_shown_its_work = true;
    if let Some(index) = state.edits.iter().position(|edit| edit.built == text) {
        // A text that was put together is another shader, which only happens to equal the file.
        state.has_met_stale_text |= !pages::is_constant(text);
        state.taken.insert(index);
        let current = state.edits[index].current.clone();
        state.note_compiled(text, &current);
        return Cow::Owned(current);
    }
    state.note_compiled(text, text);
    let is_stale = |edit: &Edit| edit.current != text && may_be_made_from(text, &edit.built);
    // Shaders of one package often share half their lines.
    let is_another_file = || files::of_package().iter().any(|file| file.text == text);
    state.has_met_stale_text |= state.edits.iter().any(is_stale) && !is_another_file();
    Cow::Borrowed(text)
}

/// Notes that a shader has come in a form that does not tell which files it was made from.
pub(crate) fn note_unknown_text() {
    let mut state = lock(&STATE);
    state.has_met_stale_text |= !state.edits.is_empty();
}

/// Notes that a library has submitted work, whose shaders an earlier case may have compiled.
pub(crate) fn note_submission() {
    lock(&STATE).has_shown_its_work = true;
}

/// Tells whether the case that has ended is known to have had every edit. One that has shown no work,
/// as on the host or on a device of its own, may have handed its shaders to any compiler.
pub(crate) fn end_case() -> bool {
    let mut state = lock(&STATE);
    let has_met_stale_text = std::mem::take(&mut state.has_met_stale_text);
    std::mem::take(&mut state.has_shown_its_work) && !has_met_stale_text
}

/// Tells whether the case that has ended has left out a file which has changed since it compiled that.
/// It may then have kept the old one's results, in a static or with `gpu.cached`.
pub(crate) fn may_have_kept_results(name: &str) -> bool {
    let mut state = lock(&STATE);
    let now = state.compiled.take().unwrap_or_default();
    let before = state.compiled_by_case.remove(name).unwrap_or_default();
    let has_left_one_out = before
        .iter()
        .any(|(given, &compiled)| !now.contains_key(given) && state.has_changed(*given, compiled));
    // What it has kept in one run, it may still have after many.
    let all = before.into_iter().chain(now).collect();
    state.compiled_by_case.insert(name.to_owned(), all);
    has_left_one_out
}

/// The indices of the edits in force whose texts have been exchanged.
pub(crate) fn taken() -> Vec<usize> {
    lock(&STATE).taken.iter().copied().collect()
}

/// Whether `text` holds `file`, or at least half of its telling lines.
fn may_be_made_from(text: &str, file: &str) -> bool {
    let own: HashSet<_> = text.lines().map(str::trim).collect();
    let lines = file.lines().map(str::trim);
    let telling: Vec<_> = lines
        .filter(|line| line.len() >= SHORTEST_TELLING_LINE)
        .collect();
    let shared = telling.iter().filter(|line| own.contains(*line)).count();
    text.contains(file.trim()) || 2 * shared >= telling.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_known_by_the_lines_that_it_has_kept() {
        let file = "const WIDTH = SIZE;\nfn twice(x: f32) -> f32 {\n    return x + x + 0.0;\n}";
        assert!(may_be_made_from(
            &format!("enable f16; {file} fn more() {{}}"),
            file
        ));
        assert!(may_be_made_from(&file.replace("SIZE", "64"), file));
        assert!(!may_be_made_from("fn thrice(x: f32) -> f32 {\n}", file));
    }
}
