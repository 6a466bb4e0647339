//! A valid shader, and the names that it declares.

use gputest_metadata::diagnostic::{Diagnostic, Label};
use gputest_metadata::outcome::{Failure, FailureKind};
use wgpu::naga;

/// A shader that naga accepts, on some device if not on every one.
pub(crate) struct Shader {
    /// Of its source.
    pub hash: u128,
    pub source: String,
    pub ir: naga::Module,
    pub info: naga::valid::ModuleInfo,
    pub has_loop: bool,
}

impl Shader {
    /// The [`hash`](Self::hash) that a shader with this source has.
    pub fn hash_of(source: &str) -> u128 {
        xxhash_rust::xxh3::xxh3_128(source.as_bytes())
    }

    pub fn parse(source: &str) -> Result<Self, Failure> {
        let ir = naga::front::wgsl::parse_str(source)
            .map_err(|error| Self::refusal(&error.emit_to_string(source)))?;
        // What the device lacks is for wgpu to say.
        let capabilities = naga::valid::Capabilities::all();
        let info =
            naga::valid::Validator::new(naga::valid::ValidationFlags::default(), capabilities)
                .validate(&ir)
                .map_err(|error| Self::refusal(&error.emit_to_string(source)))?;
        Ok(Self {
            hash: Self::hash_of(source),
            source: source.to_owned(),
            has_loop: gputest_sanitizer::loops::has_loop(&ir),
            ir,
            info,
        })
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

fn list(names: &[&str]) -> String {
    if names.is_empty() {
        return "none".to_owned();
    }
    let quoted: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
    quoted.join(", ")
}
