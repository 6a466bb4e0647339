//! The family or one value of a term: a literal, or a glob.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use globset::{GlobBuilder, GlobMatcher};

use crate::value;

/// A literal text, or a glob in which square brackets are literal.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    glob: Option<Arc<Glob>>,
}

/// A glob that all patterns with its text share.
///
/// Compiling a glob costs far more than matching it, and a file of terms or expectations repeats a
/// few globs many times and never uses most others. So each is compiled once, at its first use.
#[derive(Debug)]
struct Glob {
    parsed: globset::Glob,
    is_caseless: bool,
    matcher: OnceLock<GlobMatcher>,
}

impl Pattern {
    /// A glob if `text` holds `*`, `?` or `{`, and otherwise a literal.
    pub fn new(text: &str) -> Result<Self, globset::Error> {
        let mut glob = None;
        if text.contains(['*', '?', '{']) {
            glob = Some(Glob::shared(text, false)?);
        }
        Ok(Self {
            text: text.to_owned(),
            glob,
        })
    }

    /// A glob that disregards letter case, for the names of devices and drivers.
    pub fn caseless(text: &str) -> Result<Self, globset::Error> {
        Ok(Self {
            text: text.to_owned(),
            glob: Some(Glob::shared(text, true)?),
        })
    }

    /// The pattern as it was typed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The one text that matches, unless this is a glob.
    pub fn literal(&self) -> Option<&str> {
        match self.glob {
            Some(_) => None,
            None => Some(&self.text),
        }
    }

    /// Whether all of `text` matches.
    pub fn matches(&self, text: &str) -> bool {
        match &self.glob {
            Some(glob) => glob.matches(text),
            None => self.text == text,
        }
    }

    /// As [`Self::matches`], but numbers compare by value.
    pub(super) fn matches_value(&self, text: &str) -> bool {
        match &self.glob {
            Some(glob) => glob.matches(text),
            None => value::same(&self.text, text),
        }
    }

    /// Patterns without braces that between them match what this one does, in their own letter case.
    /// `None` if that takes more than `most`.
    pub(super) fn alternatives(&self, most: usize) -> Option<Vec<String>> {
        let Some(glob) = &self.glob else {
            return Some(vec![self.text.clone()]);
        };
        // It stands for every mix of upper and lower case, and those are too many to list.
        if glob.is_caseless {
            return None;
        }
        let mut done = Vec::new();
        let mut waiting = vec![self.text.clone()];
        while let Some(text) = waiting.pop() {
            // The first pair of braces to close has no other inside it.
            let Some((before_close, after)) = text.split_once('}') else {
                done.push(text);
                continue;
            };
            let (before, choices) = before_close.rsplit_once('{')?;
            for choice in choices.split(',') {
                waiting.push(format!("{before}{choice}{after}"));
            }
            if done.len() + waiting.len() > most {
                return None;
            }
        }
        Some(done)
    }

    /// The pattern with letter case disregarded, unless that makes a literal ambiguous.
    pub(super) fn in_other_case<'a>(&self, names: impl Iterator<Item = &'a str>) -> Option<Self> {
        if self.glob.is_some() {
            return Self::caseless(&self.text).ok();
        }
        let lower = self.text.to_lowercase();
        let mut fitting = names.filter(|name| name.to_lowercase() == lower);
        let first = fitting.next()?;
        if fitting.any(|other| other != first) {
            return None;
        }
        Some(Self {
            text: first.to_owned(),
            glob: None,
        })
    }
}

impl Glob {
    fn shared(text: &str, is_caseless: bool) -> Result<Arc<Self>, globset::Error> {
        type Known = HashMap<(String, bool), Arc<Glob>>;
        static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (text.to_owned(), is_caseless);
        if let Some(glob) = known.get(&key) {
            return Ok(Arc::clone(glob));
        }
        let parsed = parse(text, is_caseless)?;
        let glob = Arc::new(Self {
            parsed,
            is_caseless,
            matcher: OnceLock::new(),
        });
        known.insert(key, Arc::clone(&glob));
        Ok(glob)
    }

    fn matches(&self, text: &str) -> bool {
        self.matcher
            .get_or_init(|| self.parsed.compile_matcher())
            .is_match(text)
    }
}

fn parse(text: &str, caseless: bool) -> Result<globset::Glob, globset::Error> {
    let mut glob = String::new();
    for c in text.chars() {
        match c {
            // In a name, square brackets enclose a list and not a class of characters.
            '[' | ']' | '\\' => glob.extend(['\\', c]),
            // `**` has a meaning for paths that names have no use for.
            '*' if glob.ends_with('*') => {}
            _ => glob.push(c),
        }
    }
    let mut builder = GlobBuilder::new(&glob);
    builder
        .case_insensitive(caseless)
        .backslash_escape(true)
        .empty_alternates(true);
    builder.build()
}
