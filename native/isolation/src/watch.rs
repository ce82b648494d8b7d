//! How threads wait for a socket. One that sleeps in `read` is also woken whenever the other side takes a frame.

use std::io;
use std::os::unix::net::UnixStream;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, poll};

pub(crate) use system::Watch;

#[cfg(target_os = "linux")]
mod system {
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;

    use rustix::event::{EventfdFlags, Timespec, epoll, eventfd};

    use super::{Instant, PollFd, PollFlags, UnixStream, io, poll};

    /// With `epoll`, another thread can keep a sleeper from being woken.
    pub(crate) struct Watch {
        epoll: OwnedFd,
        bell: OwnedFd,
    }

    const NO_DATA: epoll::EventData = epoll::EventData::new_u64(0);

    impl Watch {
        pub(crate) const CAN_PAUSE: bool = true;

        pub(crate) fn new(socket: &UnixStream) -> io::Result<Self> {
            let epoll = epoll::create(epoll::CreateFlags::CLOEXEC)?;
            epoll::add(&epoll, socket, NO_DATA, epoll::EventFlags::IN)?;
            Ok(Self { epoll, bell: eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)? })
        }

        pub(crate) fn await_input(&self, _: &UnixStream) {
            _ = epoll::wait(&self.epoll, &mut [MaybeUninit::uninit()], None);
        }

        pub(crate) fn set_paused(&self, socket: &UnixStream, is_paused: bool) {
            let events = if is_paused { epoll::EventFlags::empty() } else { epoll::EventFlags::IN };
            _ = epoll::modify(&self.epoll, socket, NO_DATA, events);
        }

        pub(crate) fn await_input_or_ring(&self, socket: &UnixStream, deadline: Option<Instant>) {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let mut both = [PollFd::new(socket, PollFlags::IN), PollFd::new(&self.bell, PollFlags::IN)];
            _ = poll(&mut both, left.and_then(|left| Timespec::try_from(left).ok()).as_ref());
            if !both[1].revents().is_empty() {
                _ = rustix::io::read(&self.bell, &mut [0; 8]);
            }
        }

        pub(crate) fn ring(&self) {
            _ = rustix::io::write(&self.bell, &1_u64.to_ne_bytes());
        }
    }
}

#[cfg(not(target_os = "linux"))]
#[allow(clippy::unused_self, clippy::unnecessary_wraps)]
mod system {
    use super::{Instant, PollFd, PollFlags, UnixStream, io, poll};

    /// The socket is never lent, so it needs only its own thread's wait.
    pub(crate) struct Watch;

    impl Watch {
        pub(crate) const CAN_PAUSE: bool = false;

        pub(crate) fn new(_: &UnixStream) -> io::Result<Self> {
            Ok(Self)
        }

        pub(crate) fn await_input(&self, socket: &UnixStream) {
            _ = poll(&mut [PollFd::new(socket, PollFlags::IN)], None);
        }

        pub(crate) fn set_paused(&self, _: &UnixStream, _: bool) {}

        pub(crate) fn await_input_or_ring(&self, _: &UnixStream, _: Option<Instant>) {}

        pub(crate) fn ring(&self) {}
    }
}
