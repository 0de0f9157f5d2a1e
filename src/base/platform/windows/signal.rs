use std::io;

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};

pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let (mut cancel, mut pause, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = cancel.recv() => {}
            _ = pause.recv() => {}
            _ = close.recv() => {}
        }
    })
}
