//! What `#[gputest]` registers for a function, and how a name's values become a case of it.

use std::fmt::Debug;

use gputest_metadata::catalog::Signature;
use gputest_metadata::name::{self, Name, NameError};
use gputest_metadata::value;

use super::collect::Collector;
use super::error::{DeclareError, Problem, Result, catch_panic};
use super::keys::{Keys, ValueReader};
use crate::api::{Handle, TestBody};
use crate::device::Requirements;

/// One `#[gputest]`. It is static data, so a process pays nothing for cases that it does not run.
pub struct Definition {
    /// Its `module_path!()`.
    pub module: &'static str,
    /// The file in which the attribute stands.
    pub file: &'static str,
    /// The line on which it stands.
    pub line: u32,
    /// The family of its cases.
    pub family: &'static str,
    /// Whether it exists only among its crate's unit tests.
    pub is_unit_test: bool,
    /// There is one instance for each combination of generic arguments, and never none.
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
    pub build: fn(&mut ValueReader<'_>) -> Result<BoundTest>,
}

/// A case that is ready to run.
pub(crate) struct ResolvedCase {
    /// Its name, as the catalog would spell it.
    pub(crate) name: String,
    pub(crate) signature: Signature,
    pub(crate) requirements: Requirements,
    pub(crate) body: TestBody,
}

impl Definition {
    /// The `file:line` of the attribute.
    pub(super) fn location(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    /// The error for a problem with this function.
    pub(super) fn error(&self, problem: Problem) -> DeclareError {
        DeclareError::Declaration {
            location: self.location(),
            family: self.family,
            problem,
        }
    }

    /// The function's family and keys, checked against the grammar of names.
    pub(super) fn signature(&self) -> Result<Signature> {
        self.signature_with(&self.keys()?)
    }

    fn keys(&self) -> Result<Keys> {
        let mut keys = Keys::default();
        catch_panic(|| (self.instances[0].keys)(&mut keys)).map_err(Problem::Panic)?;
        Ok(keys)
    }

    fn signature_with(&self, keys: &Keys) -> Result<Signature> {
        let keys = keys.declared.clone();
        name::check_identifier(self.family)?;
        for (index, key) in keys.iter().enumerate() {
            name::check_identifier(&key.name)?;
            if let Some(default) = &key.default {
                value::check(default).map_err(NameError::from)?;
            }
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
    pub(super) fn build(&self, text: &str) -> Result<ResolvedCase> {
        let keys = self.keys()?;
        let signature = self.signature_with(&keys)?;
        let given = keys.values_in(Name::split(text))?;
        // A panic is how a test refuses values that make no sense.
        let (test, canonical) = match catch_panic(|| self.bind(&given)) {
            Ok(bound) => bound?,
            Err(message) => {
                let name = "these values".to_owned();
                return Err(Problem::Refused { name, message });
            }
        };
        let name = signature.name_of(canonical.iter().map(String::as_str));
        // The canonical spelling can be the longer one.
        Name::parse(&name)?;
        Ok(ResolvedCase {
            name,
            signature,
            requirements: test.requirements,
            body: test.body,
        })
    }

    /// Binds the function to the `given` values, and returns it with its own spelling of them.
    fn bind(&self, given: &[(&str, &str)]) -> Result<(BoundTest, Vec<String>)> {
        let SpelledInstance { instance, generics } = self.choose_instance(given)?;
        let mut values = ValueReader {
            given,
            canonical: generics,
        };
        let test = (instance.build)(&mut values)?;
        Ok((test, values.canonical))
    }

    /// The instance that the first values choose.
    fn choose_instance(&self, given: &[(&str, &str)]) -> Result<SpelledInstance> {
        let mut candidates = Vec::new();
        for instance in self.instances {
            let generics = (instance.generics)();
            candidates.push(SpelledInstance { instance, generics });
        }
        let generic_count = candidates[0].generics.len();

        // Going key by key lets the error name the one that is wrong.
        for (index, &(key, text)) in given.iter().enumerate().take(generic_count) {
            let fits = |candidate: &SpelledInstance| value::same(&candidate.generics[index], text);
            if !candidates.iter().any(fits) {
                let mut choices: Vec<_> = candidates
                    .iter()
                    .map(|candidate| candidate.generics[index].as_str())
                    .collect();
                choices.dedup();
                return Err(Problem::Value {
                    key: key.to_owned(),
                    text: text.to_owned(),
                    accepted: format!("one of {}", choices.join(", ")),
                });
            }
            candidates.retain(fits);
        }
        Ok(candidates.swap_remove(0))
    }
}

/// An instance, with its generic arguments as names spell them.
struct SpelledInstance {
    instance: &'static Instance,
    generics: Vec<String>,
}

/// A test function bound to one case's values.
pub struct BoundTest {
    requirements: Requirements,
    body: TestBody,
}

impl BoundTest {
    /// `body` calls the function.
    pub fn new<H: Handle>(requirements: Requirements, body: impl Fn(&H) + 'static) -> Self {
        Self {
            requirements,
            body: H::body(body),
        }
    }
}

/// What a test function may return.
#[diagnostic::on_unimplemented(
    message = "a GPU test cannot return `{Self}`",
    label = "return nothing, or a `Result<(), E>` whose `E` is `Debug`"
)]
pub trait TestReturn {
    /// Panics if the value is a failure.
    #[track_caller]
    fn panic_on_error(self);
}

impl TestReturn for () {
    fn panic_on_error(self) {}
}

impl<E: Debug> TestReturn for std::result::Result<(), E> {
    fn panic_on_error(self) {
        if let Err(error) = self {
            panic!("the test returned an error: {error:?}");
        }
    }
}
