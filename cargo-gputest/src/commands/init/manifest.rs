//! A Cargo.toml that is being edited, and the edits in words.

use std::path::{Path, PathBuf};

use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};

use crate::discover::workspace;
use crate::error::Error;
use crate::{files, terminal};

/// A manifest whose edits stay in memory until it is saved.
pub struct EditedManifest {
    path: PathBuf,
    pub document: DocumentMut,
    /// What has been added to it, as the user is told.
    additions: Vec<String>,
}

impl EditedManifest {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Ok(Self {
            path: path.to_owned(),
            document: workspace::read_manifest(path)?,
            additions: Vec::new(),
        })
    }

    /// Adds a dev-dependency. `purpose` completes the sentence that reports it.
    pub fn add_dev_dependency(&mut self, name: &str, entry: InlineTable, purpose: &str) {
        table(self.document.as_item_mut(), "dev-dependencies")[name] = value(entry);
        self.additions
            .push(format!("the dev-dependency {name}, {purpose}"));
    }

    /// Adds a test target that has its own harness.
    pub fn add_suite(&mut self, name: &str) {
        let target =
            InlineTable::from_iter([("name", Value::from(name)), ("harness", false.into())]);
        let tests = self
            .document
            .entry("test")
            .or_insert(ArrayOfTables::new().into());
        match tests {
            Item::Value(Value::Array(targets)) => targets.push(target),
            Item::ArrayOfTables(targets) => targets.push(target.into_table()),
            // cargo has read the manifest, and takes no other form.
            _ => {}
        }
        self.additions
            .push(format!("the test target `{name}`, with `harness = false`"));
    }

    /// Optimises these crates in the test profile.
    pub fn optimize(&mut self, crates: &[&str]) {
        if crates.is_empty() {
            return;
        }
        let profiles = table(self.document.as_item_mut(), "profile");
        let packages = table(table(profiles, "test"), "package");
        for name in crates {
            let settings = packages[name].or_insert(value(InlineTable::new()));
            settings["opt-level"] = value(1);
            // Debug information for optimised code takes half as long again to build.
            settings["debug"] = value(false);
        }
        self.additions.push(format!(
            "`opt-level = 1` and `debug = false` in tests for {}, and not for your own code",
            crates.join(", ")
        ));
    }

    /// Writes the manifest if it changed, with the line endings that it had, and says what is new.
    pub fn save(&self) -> Result<(), Error> {
        if self.additions.is_empty() {
            return Ok(());
        }
        let old = files::read(&self.path)?;
        let new = with_line_endings_of(&old, &self.document.to_string());
        files::write_atomically(&self.path, &new)?;
        terminal::status("Updated", self.path.display());
        for addition in &self.additions {
            terminal::status("Added", addition);
        }
        Ok(())
    }
}

/// Gives the table under `key`, which is made if it is not there.
fn table<'a>(parent: &'a mut Item, key: &str) -> &'a mut Item {
    // A table with a header cannot stand inside an inline one, and would be left out of the file.
    if parent.is_inline_table() {
        return parent[key].or_insert(value(InlineTable::new()));
    }
    let mut new = Table::new();
    // An implicit table gets no header of its own while it holds only other tables.
    new.set_implicit(true);
    parent[key].or_insert(new.into())
}

/// Gives `text` the line endings of Windows if `model` has them.
pub fn with_line_endings_of(model: &str, text: &str) -> String {
    if model.contains("\r\n") {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text.to_owned()
    }
}
