//! The `View` class. Each method queues one call on the store's view, or prepares a search, with arguments that the caller has checked.

// napi hands arguments over by value.
#![allow(clippy::needless_pass_by_value)]

use std::sync::Arc;

use napi_derive::napi;
use workcell_gate::background::epoch_ms;
use workcell_store as store;

use super::outcome::{Answer, Entry, Found, MatchedLine, done, list, value};
use super::search::Search;
use super::{Queue, Streams, copy_of};

#[napi(string_enum = "camelCase")]
pub enum ViewAccess {
    Read,
    Write,
    /// Ignores read-only mounts.
    Fill,
}

#[napi(string_enum = "camelCase")]
pub enum ViewLinks {
    Follow,
    /// Follows those that lead to the root, and refuses all below it.
    FollowToRoot,
    /// A call fails where it would have followed one.
    Stop,
}

impl From<&ViewLinks> for store::Links {
    fn from(links: &ViewLinks) -> Self {
        match links {
            ViewLinks::Follow => Self::Follow,
            ViewLinks::FollowToRoot => Self::FollowToRoot,
            ViewLinks::Stop => Self::Stop,
        }
    }
}

#[napi(object, object_to_js = false)]
pub struct ViewScope {
    pub root: String,
    pub access: ViewAccess,
    pub links: ViewLinks,
    /// Whether the quota refuses its writes.
    pub is_bounded: Option<bool>,
}

#[napi(object, object_to_js = false)]
pub struct Page {
    pub offset: Option<i64>,
    pub limit: Option<i64>,
}

impl From<Page> for store::Page {
    fn from(Page { offset, limit }: Page) -> Self {
        Self { offset: offset.map_or(0, i64::cast_unsigned), limit: limit.map(i64::cast_unsigned) }
    }
}

#[napi(object, object_to_js = false)]
pub struct WriteOptions {
    pub mode: Option<u32>,
    pub exclusive: bool,
}

impl From<WriteOptions> for store::WriteOptions {
    fn from(WriteOptions { mode, exclusive }: WriteOptions) -> Self {
        Self { mode, keeps_mode: false, exclusive }
    }
}

#[napi(object, object_to_js = false)]
pub struct Selection {
    pub include: Option<String>,
    pub exclude: Vec<String>,
    pub page: Page,
}

impl From<Selection> for store::Selection {
    fn from(Selection { include, exclude, page }: Selection) -> Self {
        Self { include, exclude, page: page.into(), cancellation: store::Cancellation::default() }
    }
}

#[napi(object, object_to_js = false)]
pub struct Grep {
    pub pattern: String,
    pub is_regex: bool,
    pub ignore_case: bool,
    pub context: i64,
}

/// `now` is the application's clock, if it has one.
#[napi]
pub struct View {
    view: Arc<store::View>,
    queue: Arc<Queue>,
}

impl View {
    pub(super) fn new(tree: Arc<store::Store>, scope: &ViewScope, queue: Arc<Queue>) -> store::Result<Self> {
        let access = match scope.access {
            ViewAccess::Read => store::Access::Read,
            ViewAccess::Write => store::Access::Write,
            ViewAccess::Fill => store::Access::Fill,
        };
        let view = store::View::new(tree, store::Root::new(&scope.root)?, access, (&scope.links).into());
        let view = if scope.is_bounded == Some(true) { view } else { view.without_quota() };
        Ok(Self { view: Arc::new(view), queue })
    }

    fn submit(&self, call: impl FnOnce(&store::View, &mut Streams) -> Answer + Send + 'static) {
        let view = Arc::clone(&self.view);
        self.queue.submit(move |streams| call(&view, streams));
    }

    fn search(
        &self,
        selection: Selection,
        call: impl FnOnce(&store::View, &store::Selection) -> Answer + Send + 'static,
    ) -> Search {
        let (view, selection) = (Arc::clone(&self.view), store::Selection::from(selection));
        Search::new(&self.queue, selection.cancellation.clone(), Box::new(move || call(&view, &selection)))
    }

    fn change(
        &self,
        now: Option<i64>,
        call: impl FnOnce(&store::View, i64) -> store::Result<()> + Send + 'static,
    ) {
        self.submit(move |view, _| done(call(view, now.unwrap_or_else(epoch_ms))));
    }
}

#[napi]
impl View {
    #[napi(catch_unwind)]
    pub fn read_file(&self, path: String, window: Page, max_bytes: u32) {
        self.submit(move |view, _| {
            let mut reader = view.open_reader(&path, window.into())?;
            if reader.remaining() > max_bytes.into() {
                let reason = "the file is too large for a string: read it as a stream";
                return Err(store::Error::new("ERR_FILE_TOO_LARGE", reason).at(&path).into());
            }
            let mut bytes = reader.read()?;
            while reader.remaining() > 0 {
                bytes.append(&mut reader.read()?);
            }
            Ok(bytes.into())
        });
    }

    /// Answers as `Workspace.read` does.
    #[napi(catch_unwind)]
    pub fn open_reader(&self, path: String, window: Page) {
        self.submit(move |view, streams| {
            let stream = streams.new_id();
            streams.read(stream, view.open_reader(&path, window.into())?)
        });
    }

    #[napi(catch_unwind)]
    pub fn open_writer(&self, path: String, options: WriteOptions) {
        self.submit(move |view, streams| {
            let stream = streams.new_id();
            streams.writers.insert(stream, view.open_writer(&path, options.into())?);
            value(stream)
        });
    }

    #[napi(catch_unwind)]
    pub fn write_file(
        &self,
        path: String,
        bytes: &[u8],
        options: WriteOptions,
        now: Option<i64>,
    ) -> napi::Result<()> {
        let bytes = copy_of(bytes)?;
        self.change(now, move |view, now| view.write_file(&path, &bytes, options.into(), now));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn mkdir(&self, path: String, recursive: bool, mode: Option<u32>, now: Option<i64>) {
        self.change(now, move |view, now| view.mkdir(&path, recursive, mode, now));
    }

    #[napi(catch_unwind)]
    pub fn rm(&self, path: String, recursive: bool, force: bool, now: Option<i64>) {
        self.change(now, move |view, now| view.rm(&path, recursive, force, now));
    }

    #[napi(catch_unwind)]
    pub fn rename(&self, from: String, to: String, now: Option<i64>) {
        self.change(now, move |view, now| view.rename(&from, &to, now));
    }

    #[napi(catch_unwind)]
    pub fn chmod(&self, path: String, mode: u32, now: Option<i64>) {
        self.change(now, move |view, now| view.chmod(&path, mode, now));
    }

    #[napi(catch_unwind)]
    pub fn symlink(&self, path: String, target: String, now: Option<i64>) {
        self.change(now, move |view, now| view.symlink(&target, &path, now));
    }

    #[napi(catch_unwind)]
    pub fn readlink(&self, path: String) {
        self.submit(move |view, _| value(view.readlink(&path)?));
    }

    #[napi(catch_unwind)]
    pub fn stat(&self, path: String) {
        self.submit(move |view, _| value(Entry::from(view.stat(&path)?)));
    }

    #[napi(catch_unwind)]
    pub fn lstat(&self, path: String) {
        self.submit(move |view, _| value(Entry::from(view.lstat(&path)?)));
    }

    #[napi(catch_unwind)]
    pub fn readdir(&self, path: String, page: Page) {
        self.submit(move |view, _| list(view.readdir(&path, page.into())?, Entry::from));
    }

    #[napi(catch_unwind)]
    pub fn ls(&self, path: String) {
        self.submit(move |view, _| value(view.ls(&path)?));
    }

    #[napi(catch_unwind)]
    pub fn find(&self, path: String, selection: Selection) -> Search {
        self.search(selection, move |view, selection| list(view.find(&path, selection)?, Found::from))
    }

    #[napi(catch_unwind)]
    pub fn grep(&self, path: String, selection: Selection, grep: Grep) -> Search {
        let Grep { pattern, is_regex, ignore_case, context } = grep;
        let grep = store::Grep { pattern, is_regex, ignore_case, context: context.cast_unsigned() };
        self.search(selection, move |view, selection| {
            list(view.grep(&path, &grep, selection)?, MatchedLine::from)
        })
    }
}
