//! A valid shader, and the names that it declares.

use std::ops::Range;
use std::sync::OnceLock;

use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::outcome::{Failure, FailureKind};
use gputest_sanitizer::printing::{self, BadCall, Lowered};
use wgpu::naga;

use crate::compat;
use crate::origin::Origin;

/// How many bytes of a statement a report quotes.
const LONGEST_QUOTE: usize = 100;

/// A shader that naga accepts, on some device if not on every one.
pub(crate) struct Shader {
    /// Of its code.
    pub hash: u128,
    /// It is empty unless the shader was given as WGSL.
    pub source: String,
    pub ir: naga::Module,
    pub info: naga::valid::ModuleInfo,
    pub has_loop: bool,
    /// The text without its prints and assertions, if it has any.
    lowered: Option<Lowered>,
    label: Option<String>,
    origin: OnceLock<Origin>,
}

impl Shader {
    /// The [`hash`](Self::hash) that a shader with this source has.
    pub fn hash_of(source: &str) -> u128 {
        xxhash_rust::xxh3::xxh3_128(source.as_bytes())
    }

    pub fn parse(source: &str, label: Option<&str>) -> Result<Self, Failure> {
        let lowered = printing::lower(source).map_err(|call| refusal_of(&call, source, label))?;
        let text = lowered.as_ref().map_or(source, |lowered| &lowered.text);
        // An error may point into the functions that lowering has put after the source.
        let quoted = || [source, &text[source.len()..]].concat();
        let ir = naga::front::wgsl::parse_str(text).map_err(|error| {
            let location = error.location(text);
            let failure = refusal_at(source, label, location, |name| {
                error.emit_to_string_with_path(&quoted(), name)
            });
            let word =
                location.and_then(|at| source.get(at.offset as usize..)?.get(..at.length as usize));
            if word == Some("subgroups") && error.message().contains("enable") {
                return failure.help(
                    "naga has subgroups without this directive: leave `enable subgroups;` out, and \
                     add `requires(SUBGROUP)` to the case's attribute",
                );
            }
            failure
        })?;
        let info = validate(&ir).map_err(|error| {
            refusal_at(source, label, error.location(text), |name| {
                error.emit_to_string_with_path(&quoted(), name)
            })
        })?;
        Ok(Self {
            lowered,
            ..Self::new(Self::hash_of(source), source, label, ir, info)
        })
    }

    /// A shader that a library has given as naga's IR, unless that is invalid.
    pub fn of_ir(ir: naga::Module, label: Option<&str>) -> Option<Self> {
        let info = validate(&ir).ok()?;
        // A module has no hash of its own.
        let hash = Self::hash_of(&format!("{ir:?}"));
        Some(Self::new(hash, "", label, ir, info))
    }

    /// A shader that a library has given as SPIR-V, unless that is invalid.
    pub fn of_spirv(words: &[u32], label: Option<&str>) -> Option<Self> {
        // These are the options that wgpu reads it with.
        let options = naga::front::spv::Options {
            adjust_coordinate_space: false,
            strict_capabilities: true,
            block_ctx_dump_prefix: None,
        };
        let bytes = bytemuck::cast_slice(words);
        let ir = naga::front::spv::parse_u8_slice(bytes, &options).ok()?;
        let info = validate(&ir).ok()?;
        Some(Self::new(
            xxhash_rust::xxh3::xxh3_128(bytes),
            "",
            label,
            ir,
            info,
        ))
    }

    /// The same text with other code, which has kept its spans. `how` tells it from other such forms.
    pub fn rewritten(&self, ir: naga::Module, how: &str) -> Result<Self, String> {
        let info = validate(&ir).map_err(|error| error.to_string())?;
        let hash = Self::hash_of(&format!("{} {how}", self.hash));
        Ok(Self::new(
            hash,
            &self.source,
            self.label.as_deref(),
            ir,
            info,
        ))
    }

    fn new(
        hash: u128,
        source: &str,
        label: Option<&str>,
        ir: naga::Module,
        info: naga::valid::ModuleInfo,
    ) -> Self {
        Self {
            hash,
            source: source.to_owned(),
            has_loop: gputest_sanitizer::loops::has_loop(&ir),
            ir,
            info,
            lowered: None,
            label: label.map(str::to_owned),
            origin: OnceLock::new(),
        }
    }

    /// The WGSL that a device is given, in which nothing prints.
    pub fn text_for_device(&self) -> &str {
        self.lowered.as_ref().map_or(&self.source, |it| &it.text)
    }

    /// Its prints and assertions, which do nothing until a pass has put them to work.
    pub fn prints(&self) -> &[printing::Call] {
        self.lowered.as_ref().map_or(&[], |it| &it.calls)
    }

    /// Where the code at these `bytes` of its source is written, and how that code starts.
    pub fn quote(&self, bytes: Range<usize>) -> (String, String) {
        let code = self.source.get(bytes.clone()).unwrap_or_default();
        let first_line = code.lines().next().unwrap_or_default();
        let mut start = first_line[..first_line.floor_char_boundary(LONGEST_QUOTE)].to_owned();
        if start.len() < code.len() {
            start += " ..";
        }
        let line = line_at(&self.source, bytes.start);
        (self.origin().place(Some(line)), start)
    }

    /// Where its lines were written. The first call reads the package's files.
    pub fn origin(&self) -> &Origin {
        self.origin
            .get_or_init(|| Origin::find(&self.source, self.label.as_deref()))
    }

    /// Where its markers say that its lines were written.
    pub fn origin_by_markers(&self) -> Origin {
        Origin::by_markers(&self.source, self.label.as_deref())
    }

    /// Whether it may have a variable of this name, in any scope.
    pub fn has_variable(&self, name: &str) -> bool {
        let mut globals = self.ir.global_variables.iter();
        self.source.contains(name)
            || globals.any(|(_, global)| global.name.as_deref() == Some(name))
    }

    /// The failure of a shader of which a compiler has given this `report`.
    pub fn refusal(report: &str) -> Failure {
        let diagnostic =
            Diagnostic::new("the shader does not compile:").with(Label::Quote, report.trim());
        Failure::of(FailureKind::Validation, diagnostic)
    }

    /// The bytes that its largest `var<immediate>` takes, in whole words, if it has one.
    pub fn immediate_size(&self) -> Option<u32> {
        let mut largest = None;
        for (_, global) in self.ir.global_variables.iter() {
            if global.space == naga::AddressSpace::Immediate {
                let size = self.ir.types[global.ty].inner.size(self.ir.to_ctx());
                largest = largest.max(Some(size.next_multiple_of(wgpu::IMMEDIATE_DATA_ALIGNMENT)));
            }
        }
        largest
    }

    /// Whether it declares a `var<immediate>` of this name, for any entry point.
    pub fn has_immediates_called(&self, name: &str) -> bool {
        self.ir.global_variables.iter().any(|(_, global)| {
            global.space == naga::AddressSpace::Immediate && global.name.as_deref() == Some(name)
        })
    }

    /// The index of the compute entry point with this name, or without a name of the only one.
    pub fn find_entry_point(&self, wanted: Option<&str>) -> Result<usize, Failure> {
        let mut names = Vec::new();
        let mut fitting = Vec::new();
        for (index, entry) in self.ir.entry_points.iter().enumerate() {
            if entry.stage != naga::ShaderStage::Compute {
                continue;
            }
            names.push(entry.name.as_str());
            if wanted.is_none_or(|name| name == entry.name) {
                fitting.push(index);
            }
        }
        if let [only] = fitting[..] {
            return Ok(only);
        }
        let problem = match wanted {
            Some(name) => format!("the shader has no compute entry point `{name}`"),
            None => "name one compute entry point with `.entry_point(..)`".to_owned(),
        };
        Err(Failure::new(
            FailureKind::Validation,
            format!("{problem}; it has {}", list(&names)),
        ))
    }

    /// The key by which wgpu knows the `override` constant with this name or `@id`.
    pub fn override_key(&self, wanted: &str) -> Result<String, Failure> {
        let mut names = Vec::new();
        for (_, constant) in self.ir.overrides.iter() {
            let name = constant.name.as_deref().unwrap_or_default();
            // A constant that has an `@id` is known only by that number.
            let key = match constant.id {
                Some(id) => id.to_string(),
                None => name.to_owned(),
            };
            if constant.name.is_none() && constant.id.is_none() {
                // naga makes these for expressions such as a workgroup size.
                continue;
            }
            if wanted == name || wanted == key {
                return Ok(key);
            }
            names.push(name);
        }
        let headline = format!(
            "the shader has no `override {wanted}`; it has {}",
            list(&names)
        );
        Err(Failure::new(FailureKind::Validation, headline))
    }
}

fn validate(ir: &naga::Module) -> Result<naga::valid::ModuleInfo, Box<compat::Invalid>> {
    // What the device lacks is for wgpu to say.
    let capabilities = naga::valid::Capabilities::all();
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::default(), capabilities);
    compat::boxed(validator.validate(ir))
}

/// The number of the line that holds the byte at `offset`, from 1.
fn line_at(source: &str, offset: usize) -> usize {
    let before = source.bytes().take(offset);
    before.filter(|&byte| byte == b'\n').count() + 1
}

fn refusal_of(call: &BadCall, source: &str, label: Option<&str>) -> Failure {
    let place = Origin::find(source, label).place(Some(line_at(source, call.offset)));
    Shader::refusal(&format!("{place}: {call}"))
}

/// The failure of a shader that naga refuses at `location`. `emit` gives naga's report, in which the
/// text has the given name.
fn refusal_at(
    source: &str,
    label: Option<&str>,
    location: Option<naga::SourceLocation>,
    emit: impl FnOnce(&str) -> String,
) -> Failure {
    let origin = Origin::find(source, label);
    let own_name = origin.place(None);
    let Some(line) = location.map(|at| at.line_number as usize) else {
        return Shader::refusal(&emit(&own_name));
    };
    let name = origin.name_for_line(line);
    let mut failure = Shader::refusal(&emit(name));
    if name == own_name {
        origin.point_to(line, &mut failure.diagnostic);
    }
    failure
}

pub(super) fn list(names: &[&str]) -> String {
    if names.is_empty() {
        return "none".to_owned();
    }
    let quoted: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
    quoted.join(", ")
}
