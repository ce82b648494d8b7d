//! A child's three streams.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;

use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::mpsc;
use workcell_protocol::{Args, Fault};

use crate::reply::Reply;

const MAX_CHUNK_BYTES: usize = 64 << 10;

pub(super) fn chunk(args: &mut Args) -> Result<Vec<u8>, Fault> {
    let chunk = Some(args.bytes()?).filter(|chunk| chunk.len() <= MAX_CHUNK_BYTES);
    chunk.ok_or_else(|| Fault::internal("a chunk for a child is too long"))
}

fn null_device() -> io::Result<OwnedFd> {
    Ok(File::options().read(true).write(true).open("/dev/null")?.into())
}

/// The gate's end, if it is a pipe, and the child's.
pub(super) fn input(is_pipe: bool) -> io::Result<(Option<Sender>, OwnedFd)> {
    if !is_pipe {
        return Ok((None, null_device()?));
    }
    let (reader, writer) = io::pipe()?;
    Ok((Some(Sender::from_owned_fd(writer.into())?), reader.into()))
}

/// The gate's end, if it is a pipe, and the child's.
pub(super) fn output(is_pipe: bool) -> io::Result<(Option<Receiver>, OwnedFd)> {
    if !is_pipe {
        return Ok((None, null_device()?));
    }
    let (reader, writer) = io::pipe()?;
    Ok((Some(Receiver::from_owned_fd(reader.into())?), writer.into()))
}

/// Until the guest closes the pipe, or the child does.
pub(super) async fn serve_writes(pipe: Option<Sender>, mut asked: mpsc::Receiver<(Vec<u8>, Reply)>) {
    let Some(mut pipe) = pipe else { return };
    while let Some((chunk, reply)) = asked.recv().await
        && pipe.write_all(&chunk).await.is_ok()
    {
        reply.send(Ok(true.into()));
    }
}

/// Until the guest closes the pipe, or nothing more can come through it.
pub(super) async fn serve_reads(pipe: Option<Receiver>, mut asked: mpsc::Receiver<Reply>) {
    let Some(pipe) = pipe else { return };
    loop {
        let reply = tokio::select! {
            reply = asked.recv() => reply,
            true = is_spent(&pipe) => None,
        };
        let Some(reply) = reply else { return };
        let chunk = tokio::select! {
            chunk = next_chunk(&pipe) => chunk,
            _ = asked.recv() => None,
        };
        let Some(chunk) = chunk else { return };
        reply.send(Ok(chunk.into()));
    }
}

/// `None` at the end.
pub(super) async fn next_chunk(pipe: &Receiver) -> Option<Vec<u8>> {
    loop {
        pipe.readable().await.ok()?;
        let mut chunk = Vec::with_capacity(waiting_bytes(pipe).clamp(1, MAX_CHUNK_BYTES));
        match pipe.try_read_buf(&mut chunk) {
            Ok(1..) => return Some(chunk),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            _ => return None,
        }
    }
}

/// Lets a pipe that the guest never reads be closed, if the child left nothing in it.
async fn is_spent(pipe: &Receiver) -> bool {
    pipe.ready(Interest::READABLE).await.is_ok_and(tokio::io::Ready::is_read_closed)
        && waiting_bytes(pipe) == 0
}

fn waiting_bytes(pipe: &Receiver) -> usize {
    rustix::io::ioctl_fionread(pipe).map_or(0, |count| count.try_into().unwrap_or(0))
}

/// What the pipe holds at this moment. tokio reads only what its reactor has already noticed.
pub(super) fn take_waiting(pipe: &Receiver) -> Vec<u8> {
    let mut bytes = vec![0; waiting_bytes(pipe)];
    let count = rustix::io::read(pipe, &mut bytes).unwrap_or(0);
    bytes.truncate(count);
    bytes
}
