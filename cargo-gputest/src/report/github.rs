//! Annotations and a job summary, on GitHub Actions.

use std::fs::File;
use std::io::{self, Write};

use askama::Template;
use gputest_metadata::name;
use gputest_metadata::record::Record;

use super::digest::Digest;
use super::{console, rerun};
use crate::terminal;

/// GitHub shows no more errors than this for one step.
const MOST_ANNOTATIONS: usize = 10;

/// With this limit on problems and on the characters of a text, a summary stays below GitHub's 1 MiB.
const MOST_PROBLEMS: usize = 50;
const LONGEST_TEXT: usize = 2000;

#[derive(Template)]
#[template(path = "summary.html")]
struct Summary<'a> {
    digest: &'a Digest,
    problems: &'a [String],
}

/// Does nothing anywhere else.
pub fn publish(digest: &Digest, problems: &[String]) {
    if std::env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return;
    }
    // The runner reads commands on both streams, and stdout may be data.
    annotations(digest, problems).for_each(terminal::say);
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
        let append = || {
            let summary = Summary { digest, problems }.render().map_err(io::Error::other)?;
            File::options().create(true).append(true).open(&path)?.write_all(summary.as_bytes())
        };
        if let Err(cause) = append() {
            terminal::warning(format_args!("cannot write the job summary: {cause}"));
        }
    }
}

fn annotations(digest: &Digest, problems: &[String]) -> impl Iterator<Item = String> {
    let failure = |record: &Record| {
        let place = record.location.rsplit_once(':').map(|(file, line)| {
            format!("file={},line={},", escape_property(file), escape_property(line))
        });
        let title = escape_property(&title(record));
        let report = escape(&report(digest, record));
        format!("::error {}title={title}::{report}", place.unwrap_or_default())
    };
    // Neither kind may crowd out the other.
    let room = MOST_ANNOTATIONS - digest.failures.len().min(MOST_ANNOTATIONS / 2);
    let problems = problems.iter().take(room);
    let problems =
        problems.map(|problem| format!("::error title=cargo gputest::{}", escape(problem)));
    problems.chain(digest.failures.iter().map(failure)).take(MOST_ANNOTATIONS)
}

fn title(record: &Record) -> String {
    let test = name::on_device(&record.device, &record.name);
    format!("{} {test}", record.status.to_string().to_uppercase())
}

fn report(digest: &Digest, record: &Record) -> String {
    format!("{}\nrerun: {}", shortened(&record.message), rerun::anywhere(&digest.header, record))
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// A blank line would end the HTML around it, and let Markdown in.
fn one_line(text: &str) -> String {
    shortened(text).replace(['\n', '\r'], " ")
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape(text).replace(':', "%3A").replace(',', "%2C")
}
