//! `cargo xtask bench`: every speed target, measured through the real command line.

mod growth;
mod merge;
mod sanitize;
mod subject;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use xshell::Shell;

use subject::{Subject, VULKAN};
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
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// Small cases a second, in warm workers and with --isolate
    Throughput,
    /// Time and memory of `list`, and of one case, among 100,000
    Catalog,
    /// Reading and comparing a large buffer
    Checks,
    /// The smoke tier of the built-in suites, with and without --sanitize
    Sanitize,
    /// Time and memory of `merge`, for 1,000,000 records in 256 shards
    Merge,
    /// How the cost of `expect`, of glob terms, of expectations and of checks by row grows
    Growth,
}

pub fn run(sh: &Shell, options: &Options) -> Result<ExitCode> {
    let subject = match &options.packed {
        Some(directory) => Subject::packed(sh, directory)?,
        None => Subject::build(sh)?,
    };
    if let Some(directory) = &options.pack {
        subject.pack(sh, directory)?;
        sanitize::pack(sh, &subject.program, directory)?;
        return Ok(ExitCode::SUCCESS);
    }
    let header = subject.run(1, &["-o", "small"])?.header;
    let device = &header["devices"][0];
    let cores = std::thread::available_parallelism()?;
    println!("{}, {}, {cores} cores\n", device["name"], device["driver"]);

    let wanted = |part| options.parts.is_empty() || options.parts.contains(&part);
    let mut table = Table::new();
    if wanted(Part::Throughput) {
        throughput(&subject, device["software"] == true, &mut table)?;
    }
    if wanted(Part::Catalog) {
        catalog(&subject, &mut table)?;
    }
    if wanted(Part::Checks) {
        checks(&subject, &mut table)?;
    }
    if wanted(Part::Merge) {
        merge::measure(&subject, &header, &mut table)?;
    }
    if wanted(Part::Growth) {
        growth::measure(sh, &subject, &header, &mut table)?;
    }
    if wanted(Part::Sanitize) {
        sanitize::measure(sh, &subject.program, options.packed.as_deref(), &mut table)?;
    }
    Ok(if table.all_met() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// Rates are of the whole command, with its start-up and the opening of devices.
fn throughput(subject: &Subject, software: bool, table: &mut Table) -> Result<()> {
    let isolated = subject.run(
        if software { 500 } else { 50 },
        &["-o", "small", "--isolate"],
    )?;
    let some = subject.run(10_000, &["-o", "small"])?;
    let many = subject.run(100_000, &["-o", "small"])?;
    let (rate, gain) = if software {
        (Target::None, 10.0)
    } else {
        (Target::AtLeast(1500.0), 300.0)
    };
    table.row(
        "cases a second with --isolate",
        isolated.rate(),
        Target::None,
    );
    table.row("cases a second, 10,000 cases", some.rate(), Target::None);
    table.row("cases a second, 100,000 cases", many.rate(), rate);
    table.row(
        "that, over --isolate",
        many.rate() / isolated.rate(),
        Target::AtLeast(gain),
    );
    table.row(
        "cost per case, 100,000 over 10,000",
        some.rate() / many.rate(),
        Target::AtMost(1.2),
    );

    let resident = many.figures("resident_kib");
    let peak = |samples: &[f64]| samples.iter().copied().fold(0.0, f64::max) / 1024.0;
    let early = peak(&resident[..resident.len() / 20]);
    table.row(
        "largest worker in the first 5,000 cases, MiB",
        early,
        Target::None,
    );
    table.row(
        "largest worker in all 100,000, MiB",
        peak(&resident),
        Target::AtMost(early * 1.1),
    );
    Ok(())
}

fn catalog(subject: &Subject, table: &mut Table) -> Result<()> {
    subject.lock(100_000)?;
    let one_case = [["-o", "small(i=54321)"], VULKAN].concat();
    for (name, args) in [("`list`", vec!["list", "small"]), ("one case", one_case)] {
        let mut costs = (0..5)
            .map(|_| subject.cost(100_000, &args))
            .collect::<Result<Vec<_>>>()?;
        costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let median = &costs[costs.len() / 2];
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
    subject.unlock();
    Ok(())
}

fn checks(subject: &Subject, table: &mut Table) -> Result<()> {
    let run = subject.run(1, &["-o", "large"])?;
    for step in ["read", "assert_eq", "assert_close"] {
        for rate in run.figures(step) {
            table.row(
                &format!("`{step}` of 64 MiB, GB/s"),
                rate,
                Target::AtLeast(1.0),
            );
        }
    }
    Ok(())
}
