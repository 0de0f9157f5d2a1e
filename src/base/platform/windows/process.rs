use std::io;

use tokio::process::{Child, Command};
use win32job::{ExtendedLimitInfo, Job};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub struct ProcessTree {
    _job: Job,
}

impl ProcessTree {
    /// A process that the program starts before it joins the job is not part of the tree.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let command = command.creation_flags(CREATE_NEW_PROCESS_GROUP);
        let mut child = command.kill_on_drop(true).spawn()?;
        if let Some(handle) = child.raw_handle()
            && let Err(error) = job.assign_process(handle as isize)
            // A program that has ended already cannot join.
            && child.try_wait()?.is_none()
        {
            return Err(error.into());
        }
        Ok((child, Self { _job: job }))
    }
}

/// A backslash separates folders, and escapes nothing.
pub fn split_command(line: &str) -> Option<Vec<String>> {
    shlex::split(&line.replace('\\', r"\\"))
}
