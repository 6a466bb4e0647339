//! What `#[gputest]` registers for a function, and how a name's values become a case of it.

use std::collections::BTreeMap;
use std::fmt::Debug;

use gputest_metadata::catalog::Signature;
use gputest_metadata::domain::Domain;
use gputest_metadata::name::{self, Name, NameError};
use gputest_metadata::value;
use gputest_metadata::variation::Variation;

use super::collect::Collector;
use super::domains::Domains;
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
    /// The name of the function, which may have other attributes too.
    pub function: &'static str,
    /// The family of its cases.
    pub family: &'static str,
    /// Whether it exists only among its crate's unit tests.
    pub is_unit_test: bool,
    /// Whether its source shows that it never calls `timed`.
    pub is_untimed: bool,
    /// There is one instance for each combination of generic arguments, and never none.
    pub instances: &'static [Instance],
    /// The keys of each case of `regression(..)`, as they stand between the parentheses of its name.
    pub regressions: &'static [&'static str],
    /// States what `domain(..)` and `pin(..)` say.
    pub domains: fn(&mut Domains) -> Result<()>,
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
    pub(crate) variation: Variation,
    /// What `fuzz` may give each key, where the attribute says.
    pub(crate) domains: BTreeMap<String, Option<Domain>>,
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

    /// What its attribute says of the domains of the keys in `signature`.
    pub(super) fn domains(
        &self,
        signature: &Signature,
    ) -> Result<BTreeMap<String, Option<Domain>>> {
        let mut domains = Domains::default();
        catch_panic(|| (self.domains)(&mut domains)).map_err(Problem::Panic)??;
        domains.checked(signature)
    }

    /// Whether `other` is another attribute of the same function.
    pub(super) fn shares_function_with(&self, other: &Self) -> bool {
        (self.module, self.file, self.function) == (other.module, other.file, other.function)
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
            is_untimed: self.is_untimed,
        })
    }

    /// The case with the values in `text`, whether or not the attribute lists them.
    pub(super) fn build(&self, text: &str) -> Result<ResolvedCase> {
        let keys = self.keys()?;
        let mut signature = self.signature_with(&keys)?;
        let (own_pairs, variation) = take_variation(Name::split(text), &signature)?;
        let given = keys.values_in(own_pairs)?;
        // A panic is how a test refuses values that make no sense.
        let (test, mut canonical) = match catch_panic(|| self.bind(&given)) {
            Ok(bound) => bound?,
            Err(message) => {
                let name = "these values".to_owned();
                return Err(Problem::Refused { name, message });
            }
        };
        let domains = self.domains(&signature)?;
        if variation != Variation::NONE {
            for (key, (_, value)) in Variation::keys().into_iter().zip(variation.pairs()) {
                if !signature.has_key(&key.name) {
                    signature.keys.push(key);
                    canonical.push(value);
                }
            }
        }
        let name = signature.name_of(canonical.iter().map(String::as_str));
        // The canonical spelling can be the longer one.
        Name::parse(&name)?;
        Ok(ResolvedCase {
            name,
            signature,
            requirements: test.requirements,
            body: test.body,
            variation,
            domains,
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

/// Parts the keys of a variation from those of the function. A function's own key always wins.
fn take_variation<'a>(
    name: Name<'a>,
    signature: &Signature,
) -> Result<(Vec<(&'a str, &'a str)>, Variation)> {
    let mut own_pairs = Vec::new();
    let mut variation = Variation::NONE;
    for (key, text) in name.pairs() {
        if !Variation::has_key(key) || signature.has_key(key) {
            own_pairs.push((key, text));
            continue;
        }
        variation
            .set(key, text)
            .map_err(|accepted| Problem::Value {
                key: key.to_owned(),
                text: text.to_owned(),
                accepted,
            })?;
    }
    Ok((own_pairs, variation))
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
