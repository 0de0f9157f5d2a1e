use std::io;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// A program and every process that it starts. They are killed when this is dropped.
pub struct ProcessTree(Option<Pid>);

impl ProcessTree {
    /// Ctrl-C does not reach the program, so an interruption is never taken for its failure.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let child = command.process_group(0).spawn()?;
        let leader = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        Ok((child, Self(leader)))
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            // Fails when the group is gone already.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// The words of a command line, or `None` if a quote is not closed.
pub fn split_command(line: &str) -> Option<Vec<String>> {
    shlex::split(line)
}
