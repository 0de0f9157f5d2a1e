//! Runs someone else's shell command: with a cleared environment, limits on time and output,
//! its process group killed afterwards, and confined by Landlock where the kernel has it.

use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

#[cfg(target_os = "linux")]
pub use super::landlock::gap;
use crate::base::platform::CommandOutput;

const SEARCH_PATH: [&str; 5] = [
    "/usr/local/bin",
    "/usr/bin",
    "/bin",
    "/opt/homebrew/bin",
    "/run/current-system/sw/bin",
];
/// In the shell's blocks of 512 or 1,024 bytes.
const MAX_FILE_BLOCKS: u32 = 1 << 20;
/// How long to wait for output from a process that left the group and holds a pipe open.
const OUTPUT_GRACE: Duration = Duration::from_secs(1);

/// What this system cannot keep a command from doing, if anything.
#[cfg(not(target_os = "linux"))]
pub fn gap() -> Option<String> {
    Some("this system has no Landlock, so checks can use your files and the network".to_owned())
}

/// Runs `command` in `dir`, which it may change: pass a copy. It may also read and run what is in
/// `tools`. Of each of stdout and stderr, `max_output` bytes are kept.
pub fn run(
    dir: &Path,
    command: &str,
    tools: &[PathBuf],
    timeout: Duration,
    max_output: usize,
) -> Result<CommandOutput> {
    let home = tempfile::tempdir().context("cannot create a scratch folder")?;
    let search_path = tools
        .iter()
        .flat_map(|folder| [folder.join("bin"), folder.clone()])
        .chain(SEARCH_PATH.map(PathBuf::from));
    // The limit on processor time ends a runaway loop even if fanaudit itself is killed.
    let cpu_seconds = (timeout.as_secs().saturating_add(1)).saturating_mul(64);
    let limits = format!("ulimit -f {MAX_FILE_BLOCKS} 2>&-; ulimit -t {cpu_seconds} 2>&-");
    let has_bash = Path::new("/bin/bash").exists();
    let mut shell = Command::new(if has_bash { "/bin/bash" } else { "/bin/sh" });
    shell
        .arg("-c")
        .arg(format!("{limits}; {command}"))
        .current_dir(dir)
        .env_clear()
        .env("PATH", std::env::join_paths(search_path)?)
        .env("HOME", home.path())
        .env("TMPDIR", home.path())
        .env("LC_ALL", "C.UTF-8")
        .env("TZ", "UTC")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0);

    // Landlock binds the calling thread and its children for good, so a thread is spent on it.
    let spawn = || -> Result<Child> {
        #[cfg(target_os = "linux")]
        super::landlock::confine_this_thread(&[dir, home.path()], tools)?;
        shell.spawn().context("cannot start the shell")
    };
    let spawned = thread::scope(|scope| scope.spawn(spawn).join());
    let child = spawned.map_err(|_| anyhow!("cannot start the shell"))??;
    supervise(child, timeout, max_output)
}

fn supervise(mut child: Child, timeout: Duration, max_output: usize) -> Result<CommandOutput> {
    let stdout = child.stdout.take().map(|p| capture(p, max_output));
    let stderr = child.stderr.take().map(|p| capture(p, max_output));
    let group = Pid::from_child(&child);
    let timed_out = thread::scope(|scope| {
        let (exited, exit) = mpsc::channel();
        // The shell is left unreaped, so that its id cannot be reused before the kill.
        scope.spawn(move || {
            let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(group), unreaped));
            let _ = exited.send(());
        });
        let timed_out = exit.recv_timeout(timeout).is_err();
        // Both fail only when there is nothing left to kill.
        let _ = kill_process_group(group, Signal::KILL);
        let _ = child.kill();
        timed_out
    });
    let status = child.wait().context("cannot wait for the shell")?;
    let deadline = Instant::now() + OUTPUT_GRACE;
    let [stdout, stderr] = [stdout, stderr].map(|chunks| {
        let next = || {
            chunks
                .as_ref()?
                .recv_timeout(deadline - Instant::now())
                .ok()
        };
        let bytes: Vec<u8> = std::iter::from_fn(next).flatten().collect();
        String::from_utf8_lossy(&bytes).into_owned()
    });
    Ok(CommandOutput {
        exit_code: status.code().filter(|_| !timed_out),
        timed_out,
        stdout,
        stderr,
    })
}

/// Passes on the first `limit` bytes and drains the rest, so that a wordy command can finish.
fn capture(mut pipe: impl Read + Send + 'static, mut limit: usize) -> Receiver<Vec<u8>> {
    let (sender, chunks) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            let kept = length.min(limit);
            limit -= kept;
            if kept > 0 && sender.send(buffer[..kept].to_vec()).is_err() {
                break;
            }
        }
    });
    chunks
}
