//! All that differs between operating systems.

use std::ffi::OsString;
use std::path::PathBuf;

/// The variable through which this system finds shared libraries.
pub const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_vendor = "apple") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// How many bytes one argument may have. Windows allows 32,767 for a whole command line, and Linux
/// 128 KiB for each argument.
pub const LONGEST_ARGUMENT: usize = if cfg!(windows) { 30_000 } else { 100_000 };

pub use system::{Watchdog, interrupt, keep_private, stop_supervisors};

/// Where a child would find shared libraries if we did not set [`LIBRARY_PATH`].
pub fn inherited_library_dirs() -> Vec<PathBuf> {
    let inherited = std::env::var_os(LIBRARY_PATH).unwrap_or_default();
    library_dirs(&inherited, cfg!(target_os = "macos"), std::env::home_dir())
}

fn library_dirs(inherited: &OsString, on_macos: bool, home: Option<PathBuf>) -> Vec<PathBuf> {
    if !inherited.is_empty() {
        std::env::split_paths(inherited).collect()
    } else if on_macos {
        // Setting the variable replaces these defaults.
        let mut dirs = Vec::new();
        if let Some(home) = home {
            dirs.push(home.join("lib"));
        }
        dirs.push("/usr/local/lib".into());
        dirs.push("/usr/lib".into());
        dirs
    } else {
        Vec::new()
    }
}

#[cfg(unix)]
mod system {
    use std::ffi::OsStr;
    use std::io::{self, IsTerminal, Read};
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::net::UnixStream;
    use std::os::unix::process::CommandExt;
    use std::path::PathBuf;
    use std::process::{Child, Command, Stdio};
    use std::time::Duration;

    use gputest_metadata::protocol::RunDir;
    use rustix::process::{Pid, Signal, kill_process};

    /// A shell command that prints the ids of the children of process `$1`. Small Linux images have
    /// no `pgrep`.
    const LIST_CHILDREN: &str = if cfg!(target_os = "linux") {
        r#"command -p grep -ls "^PPid:[[:space:]]*$1\$" /proc/[0-9]*/status | command -p cut -d/ -f3"#
    } else {
        r#"command -p pgrep -P "$1""#
    };

    /// How long a supervisor is given to end its worker and itself.
    const SUPERVISOR_EXIT_TIMEOUT: Duration = Duration::from_secs(10);

    /// A shell that does one thing if this process ends, in any way, without having dropped it.
    pub struct Watchdog(Child);

    impl Watchdog {
        /// Interrupts a child that ends its own children, as nextest does in a run.
        pub fn interrupting(child: &Child) -> io::Result<Self> {
            Self::new(r#"kill -s INT "$1""#, [child.id().to_string()])
        }

        /// Starts a command that is to end with this process, as is all that it starts.
        pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            // At a terminal it stays in our group, where it can ask for a password and be stopped by
            // Ctrl-Z. That group may hold our caller too, so its processes are ended one by one.
            if io::stderr().is_terminal() {
                let child = command.spawn()?;
                let watchdog = Self::ending_descendants(&child)?;
                return Ok((child, watchdog));
            }
            // It joins the watchdog's group, so there is no moment at which it is not watched.
            let watchdog = Self::new("kill -s TERM 0", [""; 0])?;
            let group = Pid::from_child(&watchdog.0).as_raw_pid();
            Ok((command.process_group(group).spawn()?, watchdog))
        }

        /// Ends a child and all that descends from it.
        fn ending_descendants(child: &Child) -> io::Result<Self> {
            // Each process is stopped first, so that it starts no other once its children are listed.
            let script = format!(
                r#"end() {{
                    kill -s STOP "$1" || return
                    for child in $({LIST_CHILDREN}); do end "$child"; done
                    kill -s TERM "$1"
                    kill -s CONT "$1"
                }}
                end "$1""#
            );
            Self::new(&script, [child.id().to_string()])
        }

        /// Removes these files and directories.
        pub fn removing(paths: &[PathBuf]) -> io::Result<Self> {
            // Again after a moment, for the files of processes that were still on their way out.
            let remove = r#"command -p rm -rf -- "$@""#;
            Self::new(
                &format!("{remove} || {{ command -p sleep 1; {remove}; }}"),
                paths,
            )
        }

        fn new(action: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> io::Result<Self> {
            // Only this process holds the other end of its input, so `read` ends when we do.
            let mut command = Command::new("/bin/sh");
            command
                .args(["-c", &format!("read -r _; {action}"), "gputest-watchdog"])
                .args(args);
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            // A signal to our whole group must spare it.
            let child = command.process_group(0).spawn()?;
            // Below the debug level, since a watchdog does no work unless this process is killed.
            tracing::trace!(id = child.id(), ?action, "started a watchdog");
            Ok(Self(child))
        }
    }

    impl Drop for Watchdog {
        fn drop(&mut self) {
            // It is killed before its input closes, so its action never runs.
            if self.0.kill().is_ok() {
                self.0.wait().ok();
            }
        }
    }

    /// Does to a child what Ctrl-C would.
    pub fn interrupt(child: &mut Child) {
        kill_process(Pid::from_child(child), Signal::INT).ok();
    }

    /// Lets only this user enter the directory.
    pub fn keep_private(directory: &mut tempfile::Builder<'_, '_>) {
        directory.permissions(PermissionsExt::from_mode(0o700));
    }

    /// Tells the run's supervisors to end, and waits until they have.
    ///
    /// They would notice by themselves that nextest has gone, but only after we had returned.
    pub fn stop_supervisors(run_dir: &RunDir) {
        let Ok(entries) = std::fs::read_dir(&run_dir.0) else {
            return;
        };
        let connections: Vec<UnixStream> = entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| RunDir::is_socket(path))
            .filter_map(|socket| UnixStream::connect(socket).ok())
            .collect();
        if !connections.is_empty() {
            tracing::debug!(count = connections.len(), "telling the supervisors to end");
        }
        // All are told before any is waited for, so that they end at the same time.
        for connection in &connections {
            connection.shutdown(std::net::Shutdown::Write).ok();
        }
        for mut connection in &connections {
            if connection
                .set_read_timeout(Some(SUPERVISOR_EXIT_TIMEOUT))
                .is_ok()
            {
                // The read returns when the supervisor closes its end.
                match connection.read(&mut [0]) {
                    Ok(0) => tracing::debug!("a supervisor has ended"),
                    outcome => tracing::debug!(?outcome, "stopped waiting for a supervisor"),
                }
            }
        }
    }
}

#[cfg(not(unix))]
mod system {
    use std::io;
    use std::path::PathBuf;
    use std::process::{Child, Command};

    use gputest_metadata::protocol::RunDir;

    /// Does nothing. Ctrl-C reaches every process of a console by itself.
    pub struct Watchdog;

    impl Watchdog {
        pub fn interrupting(_: &Child) -> io::Result<Self> {
            Ok(Self)
        }

        pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
            Ok((command.spawn()?, Self))
        }

        pub fn removing(_: &[PathBuf]) -> io::Result<Self> {
            Ok(Self)
        }
    }

    pub fn interrupt(child: &mut Child) {
        child.kill().ok();
    }

    /// Each user has a temporary directory of their own.
    pub fn keep_private(_: &mut tempfile::Builder<'_, '_>) {}

    /// There are no warm workers.
    pub fn stop_supervisors(_: &RunDir) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macos_keeps_its_default_library_directories_unless_the_user_replaced_them() {
        let dirs = |set: &str, on_macos| library_dirs(&set.into(), on_macos, Some("/home".into()));
        assert_eq!(
            dirs("", true),
            ["/home/lib", "/usr/local/lib", "/usr/lib"].map(PathBuf::from)
        );
        assert_eq!(dirs("/mine", true), [PathBuf::from("/mine")]);
        assert_eq!(dirs("", false), [] as [PathBuf; 0]);
    }
}
