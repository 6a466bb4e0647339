//! Checks that some costs grow linearly. Done naively, each would be quadratic: every term would be
//! tried on every case, or a whole buffer read for every row.

use std::ffi::OsString;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use xshell::Shell;

use super::runner::{Runner, VULKAN};
use super::table::{Table, Target};

/// The cases in each row of the suite's family `grid`.
const COLUMNS: usize = 100;

/// The larger size of each pair is this many times the smaller. Quadratic work then costs that many
/// times more for each item.
const STEP: usize = 8;

const LINEAR: Target = Target::AtMost(1.5);

/// A copy of the suite's workspace.
struct Grid<'a> {
    sh: &'a Shell,
    runner: &'a Runner,
    directory: &'a Path,
    source: Vec<OsString>,
}

pub fn measure(sh: &Shell, runner: &Runner, header: &Value, table: &mut Table) -> Result<()> {
    let directory = sh.create_temp_dir()?;
    if let Some(source) = runner.copy_workspace(sh, directory.path())? {
        let grid = Grid {
            sh,
            runner,
            directory: directory.path(),
            source,
        };
        // This builds the suite, which must not count towards the first figure.
        grid.seconds(1, &["list"])?;
        compare(
            "`expect`, half of 80,000 cases failing",
            800,
            table,
            |rows| grid.expect(header, rows),
        )?;
        compare("`list` of 40,000 glob terms", 400, table, |rows| {
            grid.globs(rows)
        })?;
        compare(
            "a run with 20,000 `[[expect]]` entries",
            200,
            table,
            |rows| grid.entries(rows),
        )?;
    }

    let run = runner.run(1, &["-o", "rows", "-j1"])?;
    let seconds = |name| run.figures(name).pop().context("`rows` left no figure");
    let few = seconds("rows_512")?;
    let many = seconds("rows_4096")?;
    table.row(
        "a check for each of 4,096 rows, seconds",
        many,
        Target::None,
    );
    table.row(
        "  cost per row, over that of 512",
        many / few / STEP as f64,
        LINEAR,
    );
    Ok(())
}

/// Compares the cost of `rows` rows with that of fewer. `seconds` gives the cost for a number of rows.
fn compare(
    what: &str,
    rows: usize,
    table: &mut Table,
    seconds: impl Fn(usize) -> Result<f64>,
) -> Result<()> {
    let few = seconds(rows / STEP)?;
    let many = seconds(rows)?;
    table.row(&format!("{what}, processor seconds"), many, Target::None);
    table.row(
        "  cost per item, over that of an eighth as many",
        many / few / STEP as f64,
        LINEAR,
    );
    Ok(())
}

/// The parameters `a` and `b` of each case in this many rows.
fn cells(rows: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(|row| (0..COLUMNS).map(move |column| (row, column)))
}

impl Grid<'_> {
    /// Times `expect` on failures that follow no rule, and so take many terms.
    fn expect(&self, header: &Value, rows: usize) -> Result<f64> {
        let device = header["devices"][0]["label"]
            .as_str()
            .context("the header of the run names no device")?;
        let mut header = header.clone();
        header["planned"] = json!({ device: rows * COLUMNS });
        let mut results = format!("{header}\n");
        for (a, b) in cells(rows) {
            let mut hasher = DefaultHasher::new();
            (a, b).hash(&mut hasher);
            let mut case = json!({
                "type": "case",
                "suite": "bench-suite::gpu",
                "device": device,
                "name": format!("grid(a={a},b={b})"),
                "status": "pass",
            });
            if hasher.finish().is_multiple_of(2) {
                case["status"] = json!("fail");
                case["kind"] = json!("wrong-value");
            }
            writeln!(results, "{case}")?;
        }
        let file = self.write("results.jsonl", &results)?;
        self.seconds(rows, &["expect", &file])
    }

    /// Times `list` with a glob term for each case.
    fn globs(&self, rows: usize) -> Result<f64> {
        let terms: String = cells(rows)
            .map(|(a, b)| format!("grid(a={a},b={b}*)\n"))
            .collect();
        let file = self.write("terms.txt", &terms)?;
        self.seconds(rows, &["list", &format!("@{file}")])
    }

    /// Times a run with an `[[expect]]` entry for each case. Most are skips, which the plan looks up,
    /// and workers look up the rest.
    fn entries(&self, rows: usize) -> Result<f64> {
        let mut config = "devices.software = 'fallback'\n".to_owned();
        for (a, b) in cells(rows) {
            let result = if b == 0 { "flaky" } else { "skip" };
            writeln!(
                config,
                "[[expect]]\ncases = ['grid(a={a},b={{{b},none}})']\non.device = '*'\n\
                 result = '{result}'\nreason = 'measured'"
            )?;
        }
        self.write("gputest.toml", &config)?;
        self.seconds(rows, &[&["-o", "grid"], &VULKAN[..]].concat())
    }

    /// Writes a file in the workspace, and gives its path.
    fn write(&self, name: &str, text: &str) -> Result<String> {
        let path = self.directory.join(name);
        self.sh.write_file(&path, text)?;
        Ok(path.display().to_string())
    }

    /// The processor time of a command, with this many rows of cases in the catalog.
    fn seconds(&self, rows: usize, args: &[&str]) -> Result<f64> {
        let mut command = self.runner.command();
        command
            .args(args)
            .args(&self.source)
            .env("BENCH_GRID", rows.to_string());
        Ok(self.runner.cost_of(&mut command)?.processor_seconds)
    }
}
