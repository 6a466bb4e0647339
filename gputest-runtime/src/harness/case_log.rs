//! Printing what a case and its library give to `log` and `tracing`, from any thread.
//!
//! A process can have one global logger and one global subscriber, and neither can be taken back.
//! So ours are never in a process whose verdict counts, unless the user asks for that. A failed case
//! runs again in one that has them: see `warm::log_rerun`.

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gputest_metadata::trace;
use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;

use super::error::HarnessError;

/// Has every case print its log from this level up as it runs. With any value, `off` included, no
/// case runs again for its log.
pub const VARIABLE: &str = "GPUTEST_CASE_LOG";

/// Begins each line of the log, among the other output of a case. The level follows it.
pub const LINE_PREFIX: &str = "[log] ";

/// A longer line is cut, since it may hold a whole shader or tensor.
const LONGEST_LINE: usize = 400;

/// Whether lines are printed at present.
static IS_ON: AtomicBool = AtomicBool::new(false);

/// The level that [`VARIABLE`] gives, if it is set.
pub fn requested_level() -> Result<Option<LevelFilter>, HarnessError> {
    let value = std::env::var(VARIABLE).unwrap_or_default();
    if value.trim().is_empty() {
        return Ok(None);
    }
    match value.trim().parse() {
        Ok(level) => Ok(Some(level)),
        Err(_) => Err(HarnessError::Variable {
            name: VARIABLE,
            value,
            wanted: "one of the levels off, error, warn, info, debug and trace",
        }),
    }
}

/// Prints the log on stderr from now on. The first call of a process decides the level.
pub fn start(level: LevelFilter) {
    static INSTALL: Once = Once::new();
    if level != LevelFilter::OFF {
        INSTALL.call_once(|| install(level));
        IS_ON.store(true, Relaxed);
    }
}

/// Prints nothing until the next [`start`].
pub fn pause() {
    IS_ON.store(false, Relaxed);
}

fn install(level: LevelFilter) {
    let targets = trace::case_log_filter(level);

    // Either fails only if the suite has installed its own, which then prints the lines.
    if log::set_logger(Box::leak(Box::new(Logger(targets.clone())))).is_ok() {
        // The two crates have the same names for their levels.
        let same_level = level.to_string().parse();
        log::set_max_level(same_level.unwrap_or(log::LevelFilter::Trace));
    }
    let events = tracing_subscriber::fmt::layer()
        .without_time()
        .with_ansi(false)
        .with_writer(|| EventWriter);
    let subscriber = tracing_subscriber::registry().with(events).with(targets);
    tracing::subscriber::set_global_default(subscriber).ok();
}

/// Prints one record or event, which begins with its level.
fn print(text: &str) {
    if !IS_ON.load(Relaxed) {
        return;
    }
    let text = text.trim();
    let kept = &text[..text.floor_char_boundary(LONGEST_LINE)];
    let cut_mark = if kept.len() < text.len() { "..." } else { "" };
    let line = format!("{LINE_PREFIX}{}{cut_mark}\n", kept.replace('\n', "\\n"));
    // One write, so that the lines of several threads stay whole.
    io::stderr().write_all(line.as_bytes()).ok();
}

/// Takes the records of `log`.
struct Logger(Targets);

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        let level = match metadata.level() {
            log::Level::Error => Level::ERROR,
            log::Level::Warn => Level::WARN,
            log::Level::Info => Level::INFO,
            log::Level::Debug => Level::DEBUG,
            log::Level::Trace => Level::TRACE,
        };
        self.0.would_enable(metadata.target(), &level)
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            let level = record.level();
            print(&format!("{level} {}: {}", record.target(), record.args()));
        }
    }

    fn flush(&self) {}
}

/// Takes the events of `tracing`, each of which is formatted first and then written at once.
struct EventWriter;

impl Write for EventWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        print(&String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
