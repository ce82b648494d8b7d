//! Writes frames to the socket between the application and a helper.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::{Condvar, Mutex};
use rustix::net::{SendFlags, send};
use workcell_gate::background;
use workcell_protocol::Launch;

/// The largest frame that a helper may send for this run. Escapes can make JSON text this much
/// larger than what a limit counts.
pub(crate) fn max_frame_bytes(launch: &Launch) -> u64 {
    let largest = launch.max_call_bytes.max(launch.max_result_bytes).max(launch.max_stdio_bytes);
    largest.saturating_mul(40).max(launch.max_file_call_bytes.saturating_mul(3)).max(32 << 20)
}

fn send_without_waiting(socket: &UnixStream, bytes: &[u8]) -> io::Result<usize> {
    if cfg!(target_os = "linux") {
        Ok(send(socket, bytes, SendFlags::DONTWAIT)?)
    } else {
        // macOS ignores that flag, so a helper that stopped reading would hold the caller for good.
        Err(io::ErrorKind::WouldBlock.into())
    }
}

/// Sends from any thread without blocking. What the socket cannot take at once is queued.
pub(crate) struct Sender {
    socket: UnixStream,
    backlog: Mutex<Backlog>,
    progress: Condvar,
    /// Read without the lock, whose holder has often lost its core to the reader that it has just woken.
    has_backlog: AtomicBool,
    frames_sent: AtomicU64,
}

#[derive(Default)]
struct Backlog {
    frames: VecDeque<Vec<u8>>,
    /// Includes the frame that is being written, so it is zero only when nobody is writing.
    bytes: usize,
}

impl Sender {
    pub(crate) fn new(socket: UnixStream) -> Arc<Self> {
        Arc::new(Self {
            socket,
            backlog: Mutex::default(),
            progress: Condvar::new(),
            has_backlog: AtomicBool::new(false),
            frames_sent: AtomicU64::new(0),
        })
    }

    /// A failure is left for the receiving thread to find, since it means that the other side has gone.
    pub(crate) fn send(self: &Arc<Self>, mut frame: Vec<u8>) {
        let mut backlog = self.backlog.lock();
        self.frames_sent.fetch_add(1, Ordering::Relaxed);
        if backlog.bytes == 0 {
            let sent = match send_without_waiting(&self.socket, &frame) {
                Ok(sent) if sent == frame.len() => return,
                Ok(sent) => sent,
                Err(error)
                    if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) =>
                {
                    0
                }
                Err(_) => return,
            };
            frame.drain(..sent);
            let sender = Arc::clone(self);
            background::elsewhere(move || sender.write_backlog());
        }
        backlog.bytes += frame.len();
        backlog.frames.push_back(frame);
        self.has_backlog.store(true, Ordering::Relaxed);
    }

    pub(crate) fn frames_sent(&self) -> u64 {
        self.frames_sent.load(Ordering::Relaxed)
    }

    pub(crate) fn has_backlog(&self) -> bool {
        self.has_backlog.load(Ordering::Relaxed)
    }

    /// Holds the calling thread back while the other side is more than `bytes` behind.
    pub(crate) fn wait_until_backlog_is_under(&self, bytes: usize) {
        if self.has_backlog() {
            self.progress.wait_while(&mut self.backlog.lock(), |backlog| backlog.bytes > bytes);
        }
    }

    /// The other side finds the end of its input, and can still answer.
    pub(crate) fn hang_up(&self) {
        _ = self.socket.shutdown(Shutdown::Write);
    }

    /// Ends every read and write under way, on both sides.
    pub(crate) fn close(&self) {
        _ = self.socket.shutdown(Shutdown::Both);
    }

    fn write_backlog(&self) {
        let mut backlog = self.backlog.lock();
        while let Some(frame) = backlog.frames.pop_front() {
            drop(backlog);
            _ = (&self.socket).write_all(&frame);
            backlog = self.backlog.lock();
            backlog.bytes -= frame.len();
            self.has_backlog.store(backlog.bytes > 0, Ordering::Relaxed);
            self.progress.notify_all();
        }
    }
}
