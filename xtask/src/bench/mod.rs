//! `cargo xtask bench`: every speed target, measured through the real command line.

mod ggml;
mod growth;
mod instrumented;
mod kernels;
mod merge;
mod runner;
mod table;
mod waits;
mod watch;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use instrumented::Flag;
pub use runner::target_directory;
use runner::{Cost, Runner, VULKAN};
use table::{Table, Target};

#[derive(clap::Args)]
pub struct Options {
    /// Only these parts
    #[arg(value_enum)]
    parts: Vec<Part>,
    /// Measure nothing, and write to DIR all that a machine without Rust needs but cargo-nextest
    #[arg(long, value_name = "DIR", conflicts_with = "packed")]
    pack: Option<PathBuf>,
    /// Measure what --pack wrote: `DIR/xtask bench --packed DIR`
    #[arg(long, value_name = "DIR")]
    packed: Option<PathBuf>,
    /// For `waits`: a directory with the cargo-gputest of an earlier release, and its suites as kernels.tar.zst
    #[arg(long, value_name = "DIR")]
    beside: Option<PathBuf>,
    /// For `waits`: a file of further case names, such as test-backend-ops prints
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Small cases a second, in warm workers and with --isolate
    Throughput,
    /// Time and memory of `list`, and of one case, among 100,000
    Catalog,
    /// The time of whole commands on the built-in cases, beside an earlier release
    Waits,
    /// From an edit of a shader to its verdict, with and without --watch. It needs a checkout
    Watch,
    /// Reading and comparing a large buffer
    Checks,
    /// The smoke tier, a library and matrix products, with and without --sanitize
    Sanitize,
    /// The same work, with and without --coverage
    Coverage,
    /// Small cases a second under `fuzz`, beside a plain run
    Fuzz,
    /// Time and memory of `merge`, for 1,000,000 records in 256 shards
    Merge,
    /// How the cost of `expect`, of glob terms, of expectations and of checks by row grows
    Growth,
    /// Matrix products and attention beside ggml's Vulkan backend, from GGML_LIB_DIR. It needs a GPU
    Ggml,
}

pub fn run(sh: &Shell, options: &Options) -> Result<ExitCode> {
    let runner = match &options.packed {
        Some(directory) => Runner::packed(sh, directory)?,
        None => Runner::build(sh)?,
    };
    if let Some(directory) = &options.pack {
        runner.pack(sh, directory)?;
        kernels::pack(sh, &runner.program, directory)?;
        ggml::pack(sh, &runner.program, directory)?;
        return Ok(ExitCode::SUCCESS);
    }
    // A run of one case says which device is measured, and gives made-up results a true header.
    let header = runner.run(1, &["-o", "small"])?.header;
    let device = &header["devices"][0];
    let cores = std::thread::available_parallelism()?;
    println!("{}, {}, {cores} cores\n", device["name"], device["driver"]);

    let wanted = |part| options.parts.is_empty() || options.parts.contains(&part);
    let mut table = Table::new();
    if wanted(Part::Throughput) {
        throughput(&runner, device["software"] == true, &mut table)?;
    }
    if wanted(Part::Catalog) {
        catalog(&runner, &mut table)?;
    }
    if wanted(Part::Waits) {
        let inputs = waits::Inputs {
            packed: options.packed.as_deref(),
            beside: options.beside.as_deref(),
            names: options.names.as_deref(),
            is_on_software: device["software"] == true,
        };
        waits::measure(sh, &runner, &inputs, &mut table)?;
    }
    if wanted(Part::Watch) && options.packed.is_none() {
        watch::measure(sh, &runner, &mut table)?;
    }
    if wanted(Part::Checks) {
        checks(&runner, &mut table)?;
    }
    if wanted(Part::Merge) {
        merge::measure(&runner, &header, &mut table)?;
    }
    if wanted(Part::Growth) {
        growth::measure(sh, &runner, &header, &mut table)?;
    }
    for (part, flag) in [
        (Part::Sanitize, Flag::Sanitize),
        (Part::Coverage, Flag::Coverage),
    ] {
        if wanted(part) {
            let packed = options.packed.as_deref();
            instrumented::measure(sh, &runner.program, packed, flag, &mut table)?;
        }
    }
    if wanted(Part::Fuzz) {
        fuzz(&runner, &mut table)?;
    }
    if options.parts.contains(&Part::Ggml) || (options.parts.is_empty() && ggml::is_installed()) {
        ensure!(
            device["software"] != true,
            "the comparison with ggml needs a GPU"
        );
        ggml::measure(sh, &runner.program, options.packed.as_deref(), &mut table)?;
    }
    if table.all_met() {
        Ok(ExitCode::SUCCESS)
    } else {
        Ok(ExitCode::FAILURE)
    }
}

/// Measures the cases that run in a second. Rates are of the whole command, with its start-up
/// and the opening of devices.
fn throughput(runner: &Runner, software: bool, table: &mut Table) -> Result<()> {
    // Each isolated case opens the device, which takes a hardware driver much longer.
    let isolated_cases = if software { 500 } else { 50 };
    let rate_target = if software {
        Target::None
    } else {
        Target::AtLeast(1500.0)
    };
    let least_gain = if software { 10.0 } else { 300.0 };

    let isolated = runner.run(isolated_cases, &["-o", "small", "--isolate"])?;
    let some = runner.run(10_000, &["-o", "small"])?;
    let many = runner.run(100_000, &["-o", "small"])?;
    table.row(
        "cases a second with --isolate",
        isolated.rate(),
        Target::None,
    );
    table.row("cases a second, 10,000 cases", some.rate(), Target::None);
    table.row("cases a second, 100,000 cases", many.rate(), rate_target);
    table.row(
        "that, over --isolate",
        many.rate() / isolated.rate(),
        Target::AtLeast(least_gain),
    );
    table.row(
        "cost per case, 100,000 over 10,000",
        some.rate() / many.rate(),
        Target::AtMost(1.2),
    );
    worker_memory(&many.figures("resident_kib"), table);
    Ok(())
}

fn fuzz(runner: &Runner, table: &mut Table) -> Result<()> {
    let plain = runner.run(10_000, &["-o", "small"])?.rate();
    let fuzzed = runner.fuzz_rate(&["sized", "--budget", "10", "--seed", "0"])?;
    table.row("small cases a second in a plain run", plain, Target::None);
    table.row("small cases a second under `fuzz`", fuzzed, Target::None);
    table.row("  over a plain run", fuzzed / plain, Target::AtLeast(0.5));
    Ok(())
}

/// Checks that workers do not grow, from their sizes in KiB through a run of 100,000 cases.
fn worker_memory(resident_kib: &[f64], table: &mut Table) {
    let first_twentieth = &resident_kib[..resident_kib.len() / 20];
    let early_peak = peak_mib(first_twentieth);
    table.row(
        "largest worker in the first 5,000 cases, MiB",
        early_peak,
        Target::None,
    );
    table.row(
        "largest worker in all 100,000, MiB",
        peak_mib(resident_kib),
        Target::AtMost(early_peak * 1.1),
    );
}

fn peak_mib(samples_kib: &[f64]) -> f64 {
    samples_kib.iter().copied().fold(0.0, f64::max) / 1024.0
}

fn catalog(runner: &Runner, table: &mut Table) -> Result<()> {
    runner.lock(100_000)?;
    let one_case = [["-o", "small(i=54321)"], VULKAN].concat();
    for (name, args) in [("`list`", vec!["list", "small"]), ("one case", one_case)] {
        let median = Cost::median_of(5, || runner.cost(100_000, &args))?;
        table.row(
            &format!("{name} among 100,000, seconds"),
            median.seconds,
            Target::AtMost(1.0),
        );
        table.row(
            "  its largest process, MB",
            median.megabytes,
            Target::AtMost(200.0),
        );
    }
    runner.unlock();
    Ok(())
}

fn checks(runner: &Runner, table: &mut Table) -> Result<()> {
    let run = runner.run(1, &["-o", "large"])?;
    let rate = |step: &str| {
        let first = run.figures(step).first().copied();
        first.with_context(|| format!("the suite gave no figure for {step}"))
    };
    let read = rate("read")?;
    let least = Target::AtLeast(1.0);
    table.row("`read` of 64 MiB, GB/s", read, least);
    table.row("`assert_eq` with a slice, GB/s", rate("assert_eq")?, least);
    for (step, source) in [
        ("assert_close", "a slice"),
        ("from_an_iterator", "an iterator"),
    ] {
        let close = rate(step)?;
        table.row(&format!("`assert_close` with {source}, GB/s"), close, least);
        table.row(
            "  over the rate of `read`",
            close / read,
            Target::AtLeast(0.8),
        );
    }
    Ok(())
}
