//! What `#[gputest]` registers for a function, and how a name's values become a case of it.

use std::fmt::Debug;

use gputest_metadata::catalog::Signature;
use gputest_metadata::name::{self, Name, NameError};
use gputest_metadata::value;

use super::collect::Collector;
use super::error::{DeclareError, Problem, Result, catch};
use super::keys::{Keys, Values};
use crate::gpu::{Gpu, Requirements};

/// One `#[gputest]`. It is static data, so a process pays nothing for cases that it does not run.
pub struct Definition {
    /// Its `module_path!()`.
    pub module: &'static str,
    /// Where the attribute stands.
    pub file: &'static str,
    /// Where the attribute stands.
    pub line: u32,
    /// The family of its cases.
    pub family: &'static str,
    /// One for each combination of generic arguments, and never none.
    pub instances: &'static [Instance],
}

inventory::collect!(Definition);

/// A test function with its generic arguments chosen.
pub struct Instance {
    /// Those arguments, as names spell them. They are the first values of every case.
    pub generics: fn() -> Vec<String>,
    /// Declares every key.
    pub keys: fn(&mut Keys),
    /// Enumerates the cases.
    pub cases: fn(&mut Collector<'_>) -> Result<()>,
    /// Makes one case from the values after the generic ones.
    pub build: fn(&mut Values<'_>) -> Result<Built>,
}

/// A case that is ready to run.
pub(crate) struct Resolved {
    /// As the catalog would spell it.
    pub(crate) name: String,
    pub(crate) signature: Signature,
    pub(crate) requirements: Requirements,
    pub(crate) body: Box<dyn Fn(&Gpu)>,
}

impl Definition {
    pub(super) fn location(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    pub(super) fn error(&self, problem: Problem) -> DeclareError {
        DeclareError::Declaration {
            location: self.location(),
            family: self.family,
            problem,
        }
    }

    pub(super) fn signature(&self) -> Result<Signature> {
        let mut keys = Keys(Vec::new());
        let declare = || {
            (self.instances[0].keys)(&mut keys);
            Ok(())
        };
        catch(declare, Problem::Panic)?;
        let Keys(keys) = keys;
        name::check_identifier(self.family)?;
        for (index, key) in keys.iter().enumerate() {
            name::check_identifier(&key.name)?;
            key.default
                .as_deref()
                .map_or(Ok(()), value::check)
                .map_err(NameError::from)?;
            if keys[..index].iter().any(|earlier| earlier.name == key.name) {
                return Err(NameError::RepeatedKey(key.name.clone()).into());
            }
        }
        Ok(Signature {
            family: self.family.to_owned(),
            keys,
            location: self.location(),
        })
    }

    /// The case with the values in `text`, whether or not the attribute lists them.
    pub(super) fn build(&self, text: &str) -> Result<Resolved> {
        let signature = self.signature()?;
        check_keys(&signature, Name::split(text))?;
        let given: Vec<_> = signature.values_of(text).collect();
        let build = || {
            let (instance, canonical) = self.instance(&given)?;
            let mut values = Values {
                given: &given,
                canonical,
            };
            Ok(((instance.build)(&mut values)?, values.canonical))
        };
        let refused = |message| Problem::Refused {
            name: "these values".to_owned(),
            message,
        };
        let (Built { requirements, body }, canonical) = catch(build, refused)?;
        let name = signature.name_of(canonical.iter().map(String::as_str));
        // The canonical spelling can be the longer one.
        Name::parse(&name)?;
        Ok(Resolved {
            name,
            signature,
            requirements,
            body,
        })
    }

    /// The instance that the first values choose, and its own spelling of them.
    fn instance(&self, given: &[(&str, &str)]) -> Result<(&Instance, Vec<String>)> {
        let mut left: Vec<_> = self
            .instances
            .iter()
            .map(|each| (each, (each.generics)()))
            .collect();
        for (index, &(key, text)) in given.iter().enumerate().take(left[0].1.len()) {
            let (fitting, others) = left
                .into_iter()
                .partition::<Vec<_>, _>(|(_, words)| value::same(&words[index], text));
            if fitting.is_empty() {
                let mut words: Vec<_> = others.iter().map(|(_, words)| &*words[index]).collect();
                words.dedup();
                let accepted = format!("one of {}", words.join(", "));
                return Err(Problem::Value {
                    key: key.to_owned(),
                    text: text.to_owned(),
                    accepted,
                });
            }
            left = fitting;
        }
        Ok(left.swap_remove(0))
    }
}

fn check_keys(signature: &Signature, name: Name) -> Result<()> {
    let names = || signature.keys.iter().map(|key| key.name.as_str());
    if let Some((key, _)) = name
        .pairs()
        .find(|(key, _)| !names().any(|known| known == *key))
    {
        let keys = names().collect::<Vec<_>>().join(", ");
        return Err(Problem::UnknownKey {
            key: key.to_owned(),
            keys,
        });
    }
    let is_missing = |key: &&str| name.get(key).or(signature.default_of(key)).is_none();
    let missing: Vec<_> = names()
        .filter(is_missing)
        .map(|key| format!("`{key}`"))
        .collect();
    if missing.is_empty() {
        Ok(())
    } else {
        Err(Problem::MissingKeys(missing.join(", ")))
    }
}

/// A test function bound to one case's values.
pub struct Built {
    requirements: Requirements,
    body: Box<dyn Fn(&Gpu)>,
}

impl Built {
    /// `body` calls the function.
    pub fn new(requirements: Requirements, body: impl Fn(&Gpu) + 'static) -> Self {
        Self {
            requirements,
            body: Box::new(body),
        }
    }
}

/// What a test function may return.
#[diagnostic::on_unimplemented(
    message = "a GPU test cannot return `{Self}`",
    label = "return nothing, or a `Result<(), E>` whose `E` is `Debug`"
)]
pub trait Verdict {
    /// Panics if the value is a failure.
    #[track_caller]
    fn enforce(self);
}

impl Verdict for () {
    fn enforce(self) {}
}

impl<E: Debug> Verdict for std::result::Result<(), E> {
    fn enforce(self) {
        if let Err(error) = self {
            panic!("the test returned an error: {error:?}");
        }
    }
}
