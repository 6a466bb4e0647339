//! `merge` of many shards, made up after the header of a real run.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::runner::{Cost, Runner};
use super::table::{Table, Target};

const SHARDS: usize = 256;

pub fn measure(runner: &Runner, header: &Value, table: &mut Table) -> Result<()> {
    let some = median_cost(runner, header, 250_000)?;
    let many = median_cost(runner, header, 1_000_000)?;
    table.row(
        "`merge` of 250,000 records, seconds",
        some.seconds,
        Target::None,
    );
    table.row(
        "`merge` of 1,000,000 records, seconds",
        many.seconds,
        Target::AtMost(5.0),
    );
    table.row("  its memory, MB", many.megabytes, Target::AtMost(500.0));
    let growth = many.seconds / some.seconds / 4.0;
    table.row(
        "  cost per record, 1,000,000 over 250,000",
        growth,
        Target::AtMost(1.25),
    );
    Ok(())
}

/// The cost of merging this many records, to both outputs. The command succeeds only if it
/// accounts for every record.
fn median_cost(runner: &Runner, header: &Value, records: usize) -> Result<Cost> {
    let directory = xshell::Shell::new()?.create_temp_dir()?;
    let path = |name: &str| directory.path().join(name).display().to_string();
    let shards: Vec<_> = (0..SHARDS)
        .map(|shard| path(&format!("{shard}.jsonl")))
        .collect();
    for (shard, file) in shards.iter().enumerate() {
        write_shard(Path::new(file), header.clone(), shard, records)?;
    }
    let outputs = [
        "--results".into(),
        path("all.jsonl"),
        "--junit".into(),
        path("all.xml"),
    ];
    Cost::median_of(3, || {
        let mut merge = runner.command();
        merge.arg("merge").args(&shards).args(&outputs);
        runner.cost_of(&mut merge)
    })
}

/// Writes the results of one shard. One case in twenty is skipped, and the names are as long as a
/// matrix product's.
fn write_shard(path: &Path, mut header: Value, shard: usize, records: usize) -> Result<()> {
    let device = header["devices"][0]["label"]
        .as_str()
        .context("the header of the run names no device")?
        .to_owned();
    let cases = (shard..records).step_by(SHARDS);
    header["devices"] = json!([header["devices"][0].take()]);
    header["fell_back"] = json!(false);
    header["shard"] = json!({ "index": shard + 1, "count": SHARDS });
    header["planned"] = json!({ &device: cases.len() });
    header["selection"]["cases"] = json!(records);

    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "{header}")?;
    for case in cases {
        let name =
            format!("MUL_MAT(type_a=f16,type_b=f32,m={case},n=512,k=14336,bs=[1,1],nr=[1,1])");
        let status = if case % 20 == 0 {
            r#""skip","message":"needs SHADER_F16""#
        } else {
            r#""pass""#
        };
        writeln!(
            file,
            r#"{{"type":"case","suite":"kernels::gpu","device":"{device}","name":"{name}","status":{status},"seed":0,"seconds":0.000123456}}"#
        )?;
    }
    Ok(file.flush()?)
}
