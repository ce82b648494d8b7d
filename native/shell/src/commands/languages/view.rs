//! The files as bashkit's `awk` and `jq` are shown them, since those mishandle some bytes.

use std::io::{self, BufRead, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bashkit::{DirEntry, FileSystem, FileSystemExt, Metadata, Result, async_trait};
use parking_lot::Mutex;

use super::escaped::{self, STDIN};
use crate::call::Call;

type Convert = dyn Fn(&Path, Vec<u8>) -> Vec<u8> + Send + Sync;

/// Names, and what is written, are [`escaped`]. Stdin is left alone unless the file [`STDIN`] is read.
pub struct View {
    files: Arc<dyn FileSystem>,
    stdin: Mutex<Option<Box<dyn BufRead + Send>>>,
    convert: Box<Convert>,
}

impl View {
    pub fn new(
        call: &Call,
        convert: impl Fn(&Path, Vec<u8>) -> Vec<u8> + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            files: Arc::clone(&call.interpreter_fs),
            stdin: Some(call.stdin()).into(),
            convert: Box::new(convert),
        })
    }
}

/// An operand, such that bashkit asks the view for it, rather than look among its own descriptors.
pub fn name(operand: &str) -> String {
    match operand {
        "-" | "/dev/stdin" => STDIN.into(),
        _ => operand.replace("/dev/fd/", "/dev/fd\u{10ff2f}"),
    }
}

fn real(path: &Path) -> PathBuf {
    escaped::decode_text(&path.to_string_lossy()).into()
}

fn unused<T>() -> Result<T> {
    Err(io::Error::from(ErrorKind::Unsupported).into())
}

impl FileSystemExt for View {}

#[async_trait]
impl FileSystem for View {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        let bytes = if path.ends_with(STDIN) {
            let (stdin, mut bytes) = (self.stdin.lock().take(), Vec::new());
            let read = move || stdin.map_or(Ok(0), |mut stdin| stdin.read_to_end(&mut bytes)).map(|_| bytes);
            tokio::task::spawn_blocking(read).await.map_err(io::Error::other)??
        } else {
            self.files.read_file(&real(path)).await?
        };
        Ok((self.convert)(path, bytes))
    }

    async fn write_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.files.write_file(&real(path), &escaped::decode(bytes)).await
    }

    async fn append_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.files.append_file(&real(path), &escaped::decode(bytes)).await
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        if path.ends_with(STDIN) { Ok(Metadata::default()) } else { self.files.stat(&real(path)).await }
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.stat(path).await.is_ok())
    }

    async fn read_dir(&self, _: &Path) -> Result<Vec<DirEntry>> {
        unused()
    }

    async fn mkdir(&self, _: &Path, _: bool) -> Result<()> {
        unused()
    }

    async fn remove(&self, _: &Path, _: bool) -> Result<()> {
        unused()
    }

    async fn rename(&self, _: &Path, _: &Path) -> Result<()> {
        unused()
    }

    async fn copy(&self, _: &Path, _: &Path) -> Result<()> {
        unused()
    }

    async fn symlink(&self, _: &Path, _: &Path) -> Result<()> {
        unused()
    }

    async fn read_link(&self, _: &Path) -> Result<PathBuf> {
        unused()
    }

    async fn chmod(&self, _: &Path, _: u32) -> Result<()> {
        unused()
    }
}
