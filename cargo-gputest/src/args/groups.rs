//! The flags that several commands share.

use std::fmt::Display;
use std::path::PathBuf;

use clap::Args;
use gputest_metadata::choice::Wanted;
use gputest_metadata::filter::Pattern;
use regex::Regex;

use super::values;
use crate::shard::Shard;

#[derive(Debug, Args)]
pub struct TermArgs {
    /// The same as --ops
    #[arg(value_name = "TERMS")]
    pub terms: Vec<String>,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Selecting cases")]
pub struct SelectArgs {
    /// Select by family (ADD), glob (SUBGROUP_*), values (ADD(type=f16)), whole name, or @file
    #[arg(short, long, value_name = "TERMS")]
    pub ops: Vec<String>,
    /// Leave out the cases that these terms match
    #[arg(long, value_name = "TERMS")]
    pub exclude_ops: Vec<String>,
    /// Keep only the cases whose parameters match this
    #[arg(long, value_name = "REGEX")]
    pub params: Option<Regex>,
    /// Keep only the cases in one of these: smoke, extended, regression, or your own
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub category: Vec<String>,
    /// Select the cases of opt-in categories too
    #[arg(long)]
    pub all: bool,
    /// Build a complete name that is not in the catalog from its values, which may be ranges (n=60..70)
    #[arg(long)]
    pub adhoc: bool,
    /// Keep only shard M of N
    #[arg(long, value_name = "hash:M/N")]
    pub partition: Option<Shard>,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Choosing devices")]
pub struct DeviceArgs {
    /// Backends (vulkan, metal, dx12, gl, host) or device labels (vulkan0, gl-sw0)
    #[arg(short, long, value_name = "LIST", value_delimiter = ',')]
    pub backend: Vec<Wanted>,
    /// Adapters whose model matches this glob, or the one at this PCI address
    #[arg(long, value_name = "GLOB|PCI", value_parser = Pattern::caseless)]
    pub device: Vec<Pattern>,
    /// Never run on a software adapter, nor on the host alone
    #[arg(long, conflicts_with_all = ["allow_software", "subgroup_width"])]
    pub require_hardware: bool,
    /// Fall back on software adapters even under CI
    #[arg(long)]
    pub allow_software: bool,
    /// Run on lavapipe at each of these subgroup widths, such as 4,8,16
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = values::subgroup_width)]
    pub subgroup_width: Vec<u32>,
}

impl DeviceArgs {
    /// Whether any flag says which devices to run on.
    pub fn names_a_device(&self) -> bool {
        !self.backend.is_empty() || !self.device.is_empty() || !self.subgroup_width.is_empty()
    }
}

/// Where the suites come from.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Building")]
pub struct SourceArgs {
    /// Take the suites from what `archive` wrote, and build nothing
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["features", "all_features", "no_default_features", "release"])]
    #[arg(conflicts_with_all = ["profile", "target_dir", "manifest_path"])]
    pub archive_file: Option<PathBuf>,
    #[command(flatten)]
    pub cargo: CargoArgs,
}

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Building")]
pub struct CargoArgs {
    /// Only these packages
    #[arg(short, long, value_name = "SPEC")]
    pub package: Vec<String>,
    /// Every package in the workspace
    #[arg(long)]
    pub workspace: bool,
    /// Leave these packages out of --workspace
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    pub exclude: Vec<String>,
    /// Cargo features to turn on
    #[arg(short = 'F', long, value_name = "LIST")]
    pub features: Vec<String>,
    /// Turn on every cargo feature
    #[arg(long)]
    pub all_features: bool,
    /// Turn off the default cargo features
    #[arg(long)]
    pub no_default_features: bool,
    /// Build with the release profile
    #[arg(short, long, conflicts_with = "profile")]
    pub release: bool,
    /// Build with this cargo profile
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Directory for cargo's output
    #[arg(long, value_name = "DIR")]
    pub target_dir: Option<PathBuf>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Fail unless Cargo.lock and gputest.lock are both up to date
    #[arg(long)]
    pub locked: bool,
    /// Build without the network
    #[arg(long)]
    pub offline: bool,
}

impl CargoArgs {
    /// Spells the flags out again. `profile_flag` is what the program that takes them calls
    /// `--profile`.
    pub fn flags(&self, profile_flag: &str) -> Vec<String> {
        let mut words = Vec::new();
        let mut add = |flag: &str, value: &dyn Display| {
            words.push(flag.to_owned());
            words.push(value.to_string());
        };
        if let Some(path) = &self.manifest_path {
            add("--manifest-path", &path.display());
        }
        for package in &self.package {
            add("-p", package);
        }
        for package in &self.exclude {
            add("--exclude", package);
        }
        for features in &self.features {
            add("--features", features);
        }
        if let Some(profile) = &self.profile {
            add(profile_flag, profile);
        }
        if let Some(directory) = &self.target_dir {
            add("--target-dir", &directory.display());
        }

        let switches = [
            ("--workspace", self.workspace),
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--release", self.release),
            ("--locked", self.locked),
            ("--offline", self.offline),
        ];
        for (flag, is_on) in switches {
            if is_on {
                words.push(flag.to_owned());
            }
        }
        words
    }
}
