//! All that differs between operating systems.

/// The variable through which this system finds shared libraries.
pub const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_vendor = "apple") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

pub use system::{interrupt, keep_private, stop_supervisors};

#[cfg(unix)]
mod system {
    use std::io::Read;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::net::UnixStream;
    use std::process::Child;
    use std::time::Duration;

    use gputest_metadata::protocol::RunDir;
    use rustix::process::{Pid, Signal, kill_process};

    /// Does to a child what Ctrl-C would.
    pub fn interrupt(child: &mut Child) {
        kill_process(Pid::from_child(child), Signal::INT).ok();
    }

    /// Lets only this user enter the directory.
    pub fn keep_private(directory: &mut tempfile::Builder<'_, '_>) {
        directory.permissions(PermissionsExt::from_mode(0o700));
    }

    /// They would notice by themselves that nextest has gone, but only after we had returned.
    pub fn stop_supervisors(run_dir: &RunDir) {
        let files = std::fs::read_dir(&run_dir.0).into_iter().flatten().flatten();
        let sockets = files.map(|file| file.path()).filter(|path| RunDir::is_socket(path));
        let connections: Vec<_> =
            sockets.filter_map(|socket| UnixStream::connect(socket).ok()).collect();
        for connection in &connections {
            connection.shutdown(std::net::Shutdown::Write).ok();
        }
        for mut connection in &connections {
            let limit = Some(Duration::from_secs(10));
            connection.set_read_timeout(limit).and_then(|()| connection.read(&mut [0])).ok();
        }
    }
}

#[cfg(not(unix))]
mod system {
    use std::process::Child;

    use gputest_metadata::protocol::RunDir;

    pub fn interrupt(child: &mut Child) {
        child.kill().ok();
    }

    /// Each user has a temporary directory of their own.
    pub fn keep_private(_: &mut tempfile::Builder<'_, '_>) {}

    /// There are no warm workers.
    pub fn stop_supervisors(_: &RunDir) {}
}
