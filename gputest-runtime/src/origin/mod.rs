//! Where the text of a shader came from, so that a report can name a place that people can open.
//!
//! A line is placed by the first of these that knows it: a preprocessor's marker before it, a file of
//! the package whose text the shader holds, or else the shader's own text, which is then saved.

pub(crate) mod edits;
mod embedded;
mod files;
mod markers;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_sanitizer::printing;

use files::ShaderFile;

/// What a shader without a label is called.
const UNLABELLED: &str = "wgsl";

/// Whether a shader prints or asserts that is a file of the package, or a string in this binary.
pub(crate) fn package_prints() -> bool {
    static PRINTS: LazyLock<bool> = LazyLock::new(|| {
        let files = files::of_package();
        // A device on which shaders can print suits those that do not, should the binary be unreadable.
        files.iter().any(|file| printing::is_mentioned(&file.text))
            || embedded::any_prints().unwrap_or(true)
    });
    *PRINTS
}

/// The place of every line of one shader.
pub(crate) struct Origin {
    label: String,
    text: String,
    lines: Vec<Line>,
}

struct Line {
    /// Its bytes in the shader's text.
    bytes: Range<usize>,
    written_at: Option<FileLine>,
}

#[derive(Clone)]
struct FileLine {
    file: Arc<str>,
    /// It counts from 1.
    number: usize,
}

impl Origin {
    pub fn find(text: &str, label: Option<&str>) -> Self {
        Self::among(text, label, &files::of_package())
    }

    /// Like [`Self::find`], without looking at any file.
    pub fn by_markers(text: &str, label: Option<&str>) -> Self {
        Self::among(text, label, &[])
    }

    fn among(text: &str, label: Option<&str>, files: &[ShaderFile]) -> Self {
        let mut lines = Vec::new();
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            lines.push(Line {
                bytes: start..start + line.len(),
                written_at: None,
            });
            start += line.len();
        }
        for file in files {
            file.claim(text, &mut lines);
        }
        markers::follow(text, &mut lines);
        let label = label.filter(|label| !label.trim().is_empty());
        Self {
            label: label.unwrap_or(UNLABELLED).to_owned(),
            text: text.to_owned(),
            lines,
        }
    }

    /// What people know a line of the text as, such as `src/scan.wgsl:12`. Lines count from 1.
    /// Without a line, it is the shader's label.
    pub fn place(&self, line: Option<usize>) -> String {
        match (line, line.and_then(|number| self.written_at(number))) {
            (_, Some(FileLine { file, number })) => format!("{file}:{number}"),
            (Some(number), None) => format!("{}:{number}", self.label),
            (None, None) => self.label.clone(),
        }
    }

    /// The name of the file in which this line of the text has the same number, or else the label.
    pub fn name_for_line(&self, line: usize) -> &str {
        match self.written_at(line) {
            Some(FileLine { file, number }) if *number == line => file,
            Some(_) | None => &self.label,
        }
    }

    /// Gives the report that `write` makes from the places of lines. If one of those is in no file,
    /// the text is saved, and the report says where.
    pub fn report(
        &self,
        write: impl FnOnce(&dyn Fn(Option<usize>) -> String) -> Diagnostic,
    ) -> Diagnostic {
        let first_unplaced = Cell::new(None);
        let mut report = write(&|line| {
            let unplaced = line.filter(|&number| self.written_at(number).is_none());
            first_unplaced.set(first_unplaced.get().or(unplaced));
            self.place(line)
        });
        if let Some(line) = first_unplaced.get() {
            self.point_to(line, &mut report);
        }
        report
    }

    /// Tells where to find a line that `report` gives under the label, and by its number in the text.
    pub fn point_to(&self, line: usize, report: &mut Diagnostic) {
        let own_name = format!("{}:{line}", self.label);
        let note = if self.written_at(line).is_some() {
            format!("{own_name} is {}", self.place(Some(line)))
        } else {
            match files::save(&self.label, &self.text) {
                Ok(path) => format!("{own_name} is saved as {}:{line}", path.display()),
                Err(cause) => format!("the text of `{}` could not be saved: {cause}", self.label),
            }
        };
        report.push(Label::Note, note);
    }

    /// The bytes of the text that people know by `name`, which is the label or the end of a file's
    /// path. With a `line`, they are those of that line.
    pub fn bytes_of(&self, name: &str, line: Option<usize>) -> Vec<Range<usize>> {
        let is_wanted = |number| line.is_none_or(|wanted| wanted == number);
        let mut found = Vec::new();
        for (index, Line { bytes, written_at }) in self.lines.iter().enumerate() {
            let by_label = name == self.label && is_wanted(index + 1);
            let by_file = written_at
                .as_ref()
                .is_some_and(|at| Path::new(&*at.file).ends_with(name) && is_wanted(at.number));
            if by_label || by_file {
                found.push(bytes.clone());
            }
        }
        found
    }

    /// Whether it has the label `name`, or holds some of a file whose path ends so.
    pub fn is_known_as(&self, name: &str) -> bool {
        name == self.label || !self.bytes_of(name, None).is_empty()
    }

    /// The number of each line that has a place, with the file and the line of that place.
    pub fn placed_lines(&self) -> Vec<(usize, String, usize)> {
        let mut placed = Vec::new();
        for (line, own_number) in self.lines.iter().zip(1..) {
            if let Some(FileLine { file, number }) = &line.written_at {
                placed.push((own_number, file.to_string(), *number));
            }
        }
        placed
    }

    fn written_at(&self, line: usize) -> Option<&FileLine> {
        self.lines.get(line.checked_sub(1)?)?.written_at.as_ref()
    }
}
