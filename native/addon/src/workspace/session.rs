//! Turns requests into calls on the store, and holds the streams that are open between them.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use workcell_store::{Access, Links, Reader, Store, View, Writer};

use super::outcome::{Continuation, Entry, Failure, Found, MatchedLine, Reply};
use super::request::{Arguments, Operation, Request};

pub struct Session {
    store: Arc<Store>,
    readers: HashMap<u64, Reader>,
    writers: HashMap<u64, Writer>,
    last_stream: u64,
}

impl Session {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store, readers: HashMap::new(), writers: HashMap::new(), last_stream: 0 }
    }

    pub fn perform(&mut self, Request { op, arguments }: Request, bytes: &[u8]) -> Result<Reply, Failure> {
        let Arguments { ref path, mode, recursive, force, stream, .. } = arguments;
        let access = if arguments.unrestricted { Access::Fill } else { Access::Write };
        let links = if arguments.refuses_links { Links::Stop } else { Links::Follow };
        let host = View::whole(Arc::clone(&self.store), access, links);
        match op {
            Operation::ReadFile => read_whole(&host, &arguments),
            Operation::WriteFile => {
                done(host.write_file(path, bytes, arguments.write_options(), arguments.now()))
            }
            Operation::Mkdir => done(host.mkdir(path, recursive, mode, arguments.now())),
            Operation::Rm => done(host.rm(path, recursive, force, arguments.now())),
            Operation::Rename => done(host.rename(path, &arguments.to, arguments.now())),
            Operation::Chmod => done(host.chmod(path, mode.unwrap_or_default(), arguments.now())),
            Operation::Symlink => done(host.symlink(&arguments.target, path, arguments.now())),
            Operation::Readlink => value(host.readlink(path)?),
            Operation::Stat => value(Entry::from(host.stat(path)?)),
            Operation::Lstat => value(Entry::from(host.lstat(path)?)),
            Operation::Readdir => list(host.readdir(path, arguments.page())?, Entry::from),
            Operation::Ls => value(host.ls(path)?),
            Operation::Find => list(host.find(path, &arguments.selection())?, Found::from),
            Operation::Grep => {
                list(host.grep(path, &arguments.grep(), &arguments.selection())?, MatchedLine::from)
            }
            Operation::OpenReader => {
                let stream = self.new_stream();
                self.read(stream, host.open_reader(path, arguments.page())?)
            }
            Operation::Read => {
                let reader = self.readers.remove(&stream).ok_or_else(closed)?;
                self.read(stream, reader)
            }
            Operation::OpenWriter => {
                let stream = self.new_stream();
                self.writers.insert(stream, host.open_writer(path, arguments.write_options())?);
                value(stream)
            }
            Operation::Write => done(self.writers.get_mut(&stream).ok_or_else(closed)?.write(bytes)),
            Operation::FinishWriter => {
                let mut writer = self.writers.remove(&stream).ok_or_else(closed)?;
                writer.write(bytes)?;
                done(writer.finish(arguments.now()))
            }
            Operation::CloseStream => {
                self.readers.remove(&stream);
                self.writers.remove(&stream);
                Ok(Reply::nothing())
            }
            Operation::MountVersion => self.store.mount_version(path)?.map_or(Ok(Reply::nothing()), value),
            Operation::SetMountVersion => {
                done(self.store.set_mount_version(path, arguments.version.as_deref()))
            }
            Operation::Release => {
                self.store.release();
                Ok(Reply::nothing())
            }
        }
    }

    fn new_stream(&mut self) -> u64 {
        self.last_stream += 1;
        self.last_stream
    }

    /// A reader that fails or reaches its end is not kept.
    fn read(&mut self, stream: u64, mut reader: Reader) -> Result<Reply, Failure> {
        let bytes = reader.read()?;
        let has_more = reader.remaining() > 0;
        if has_more {
            self.readers.insert(stream, reader);
        }
        Reply::new(Continuation { stream: has_more.then_some(stream) }, Some(bytes))
    }
}

fn read_whole(host: &View, arguments: &Arguments) -> Result<Reply, Failure> {
    let mut reader = host.open_reader(&arguments.path, arguments.page())?;
    if reader.remaining() > arguments.max_bytes {
        let reason = "the file is too large for a string: read it as a stream";
        return Err(Failure::new("ERR_FILE_TOO_LARGE", reason, Some(&arguments.path)));
    }
    let mut bytes = reader.read()?;
    while reader.remaining() > 0 {
        bytes.append(&mut reader.read()?);
    }
    Reply::new((), Some(bytes))
}

fn done(result: workcell_store::Result<()>) -> Result<Reply, Failure> {
    result?;
    Ok(Reply::nothing())
}

fn value(value: impl Serialize) -> Result<Reply, Failure> {
    Reply::new(value, None)
}

fn list<T, Shape: Serialize>(items: Vec<T>, shape: impl Fn(T) -> Shape) -> Result<Reply, Failure> {
    value(items.into_iter().map(shape).collect::<Vec<_>>())
}

fn closed() -> Failure {
    Failure::new("EBADF", "the stream is closed", None)
}
