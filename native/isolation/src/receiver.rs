//! Reads frames from the socket between the application and a helper.
//!
//! Each side has a thread for that. A thread that waits for a message can borrow the socket, and is then the only
//! one that the message wakes.

use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rustix::buffer::spare_capacity;
use rustix::io::Errno;
use rustix::net::{RecvFlags, recv};
use workcell_gate::spin::Spinner;
use workcell_protocol::Listener;

use crate::watch::Watch;

const HEADER_BYTES: usize = 4;
const READ_BYTES: usize = 64 << 10;

/// A borrower takes no more at once, so that Node's thread never works on a large message.
const BORROWED_BYTES: usize = 4 << 10;

/// About twice what a guest takes from the answer to a file call to its next.
const AFTER_ANSWER: Duration = Duration::from_micros(50);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Handled {
    Passed,
    /// It has had its answer, so the next may come at once.
    Answered,
    Senseless,
}

pub(crate) trait Handler {
    fn allows(&self, length: u64) -> bool;

    fn handle(&self, frame: &[u8]) -> Handled;
}

pub(crate) struct Receiver {
    socket: UnixStream,
    watch: Watch,
    /// Its lock is the right to read, and keeps the frames in order.
    unread: Mutex<Unread>,
    is_lent: AtomicBool,
}

#[derive(Default)]
struct Unread {
    /// The start of a frame.
    bytes: Vec<u8>,
    is_over: bool,
}

impl Receiver {
    pub(crate) fn new(socket: UnixStream) -> std::io::Result<Self> {
        Ok(Self { watch: Watch::new(&socket)?, socket, unread: Mutex::default(), is_lent: false.into() })
    }

    /// Returns once the other side has gone, or has sent something that `handler` refuses.
    pub(crate) fn serve(&self, handler: &impl Handler) {
        let spinner = Spinner::default();
        let take = || {
            let unread = &mut *self.unread.lock();
            // The buffer grows with what really arrives, whatever was announced.
            unread.bytes.reserve(READ_BYTES);
            let received = recv(&self.socket, spare_capacity(&mut unread.bytes), RecvFlags::DONTWAIT);
            self.handle(unread, received.map(|(count, _)| count), handler)
        };
        let mut last = None;
        while last != Some(Handled::Senseless) {
            let expects_more = last.take() == Some(Handled::Answered) && spinner.is_due();
            let has_come = || {
                last = take();
                last.is_some()
            };
            if !(expects_more && spinner.spin(AFTER_ANSWER, has_come)) {
                self.watch.await_input(&self.socket);
                last = take();
            }
        }
    }

    /// Calls `wait`, unless the socket cannot be had. Only a thread that `may_wait` waits for a read in progress.
    pub(crate) fn lend(
        &self,
        handler: &impl Handler,
        may_wait: bool,
        wait: &mut dyn FnMut(&mut dyn Listener),
    ) {
        if !Watch::CAN_PAUSE || self.is_lent.swap(true, Ordering::Acquire) {
            return;
        }
        let unread = if may_wait { Some(self.unread.lock()) } else { self.unread.try_lock() };
        if let Some(unread) = unread.filter(|unread| unread.bytes.is_empty()) {
            self.watch.set_paused(&self.socket, true);
            wait(&mut Loan { receiver: self, unread, handler });
        }
        self.is_lent.store(false, Ordering::Release);
    }

    /// Ends a borrower's sleep.
    pub(crate) fn ring(&self) {
        self.watch.ring();
    }

    /// Handles the frames that are now whole. Gives nothing if no byte has come.
    fn handle(
        &self,
        unread: &mut Unread,
        received: Result<usize, Errno>,
        handler: &impl Handler,
    ) -> Option<Handled> {
        if matches!(received, Err(Errno::AGAIN | Errno::INTR)) && !unread.is_over {
            return None;
        }
        let is_open = received.is_ok_and(|count| count > 0) && !unread.is_over;
        let (mut last, mut rest) =
            (if is_open { Handled::Passed } else { Handled::Senseless }, &unread.bytes[..]);
        while last != Handled::Senseless
            && let Some((header, body)) = rest.split_first_chunk::<HEADER_BYTES>()
        {
            let length = u32::from_le_bytes(*header);
            match body.split_at_checked(length as usize) {
                _ if !handler.allows(length.into()) => last = Handled::Senseless,
                Some((frame, later)) => (last, rest) = (handler.handle(frame), later),
                None => break,
            }
        }
        let used = unread.bytes.len() - rest.len();
        unread.bytes.drain(..used);
        if used > 0 {
            unread.bytes.shrink_to(2 * READ_BYTES);
        }
        if last == Handled::Senseless {
            unread.is_over = true;
            // So that the socket's own thread wakes, if a borrower has found this.
            _ = self.socket.shutdown(std::net::Shutdown::Read);
        }
        Some(last)
    }
}

struct Loan<'a, H> {
    receiver: &'a Receiver,
    unread: MutexGuard<'a, Unread>,
    handler: &'a H,
}

impl<H: Handler> Listener for Loan<'_, H> {
    fn listen(&mut self) -> bool {
        // The rest of a frame that has begun will wake the socket's own thread.
        let is_usable = |unread: &Unread| unread.bytes.is_empty() && !unread.is_over;
        if is_usable(&self.unread) {
            let mut bytes = [0; BORROWED_BYTES];
            let received =
                recv(&self.receiver.socket, &mut bytes[..], RecvFlags::DONTWAIT).map(|(count, _)| count);
            self.unread.bytes.extend_from_slice(&bytes[..received.unwrap_or(0)]);
            self.receiver.handle(&mut self.unread, received, self.handler);
        }
        is_usable(&self.unread)
    }

    fn sleep(&mut self, deadline: Option<Instant>) {
        self.receiver.watch.await_input_or_ring(&self.receiver.socket, deadline);
    }
}

impl<H> Drop for Loan<'_, H> {
    fn drop(&mut self) {
        self.receiver.watch.set_paused(&self.receiver.socket, false);
    }
}
