use std::io::{self, IsTerminal};

use tokio::signal::unix::{SignalKind, signal};

/// Completes at Ctrl-C or another request to stop. From the call on, none ends the process.
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    // Listening would undo `nohup`, which also takes stderr off the terminal.
    let mut hangup = (io::stderr().is_terminal())
        .then(|| signal(SignalKind::hangup()))
        .transpose()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = async { hangup.as_mut()?.recv().await } => {}
        }
    })
}
