//! Looks a path up as Linux does, one step at a time, in a tree where only the root can be seen.
//!
//! `..` leaves the directory that the steps before it really reached, so it cannot be worked out as text.

use super::private::TMP;
use super::{Operand, View};
use crate::durable::Effect;
use crate::error::{Errno, Error, Result};
use crate::mounts::Reach;
use crate::path;
use crate::transaction::Transaction;
use crate::tree::{Area, Ending, Found, Kind, MAX_HOPS, Node, OnLink, Place};

const MAX_NAME_BYTES: usize = 255;

enum Step {
    /// `end` is where the name ends in the caller's path, unless a link supplied it.
    Name { name: String, end: Option<usize> },
    /// The target of a link that lies in this area has been walked.
    EndOfLink(Area),
}

/// Makes the directories that the caller's own path names and that are missing.
struct Making {
    mode: Option<u32>,
    now: i64,
    /// Where the first one's name ends in that path.
    first_end: Option<usize>,
}

struct Lookup<'a, 't> {
    view: &'a View,
    tx: &'a Transaction<'t>,
    path: &'a str,
    /// The next is last.
    steps: Vec<Step>,
    names_left: usize,
    /// `/`, and then each entry on the way to `here`.
    above: Vec<(Node, Area)>,
    here: (Node, Area),
    /// The path of `here`, which is empty for `/`.
    real: String,
    ending: Ending,
    hops: usize,
    /// How many links of the tree are being followed. These never lead through the private directory.
    tree_links: usize,
    making: Option<Making>,
}

impl View {
    pub(super) fn locate_confined<'p>(
        &self,
        tx: &Transaction<'_>,
        path: &'p str,
        operand: Operand,
    ) -> Result<Place<'p>> {
        let mut lookup = Lookup::new(self, tx, path)?;
        let follows_last = match operand {
            Operand::Target => true,
            Operand::Link => lookup.ending == Ending::Slash,
            Operand::Name | Operand::Literal => false,
        };
        let found = lookup.walk(follows_last)?;
        Ok(lookup.place(path, found))
    }

    /// Makes a directory and its parents. Gives the part of `path` that names the first one that it made.
    pub fn make_directories(&self, path: &str, mode: Option<u32>, now: i64) -> Result<Option<String>> {
        let path = self.absolute(path)?;
        self.transact(&path, |tx| {
            let mut lookup = Lookup::new(self, tx, &path)?;
            lookup.making = Some(Making { mode, now, first_end: None });
            let found = lookup.walk(true)?;
            let place = lookup.place(&path, found);
            if matches!(found, Found::Outside) {
                place.vacancy()?;
            }
            if place.node()?.kind != Kind::Directory {
                return Err(Errno::Exists.at(&path));
            }
            let first = lookup.making.and_then(|making| making.first_end).map(|end| path[..end].to_owned());
            self.report(|| Effect::Made(first.clone()));
            Ok(first)
        })
    }

    /// A new link may lead to the root and below it, and from the private directory also to that.
    pub(super) fn check_link_target(&self, link: &Place<'_>, target: &str) -> Result<()> {
        let end = path::resolve(path::split(link.real_path()).0, target);
        if self.root.contains(&end) || (link.area == Area::Private && path::is_within(&end, TMP)) {
            return Ok(());
        }
        Err(Error::new("EACCES", format!("a link must lead to a path under {}", self.root.as_str())))
    }
}

impl<'a, 't> Lookup<'a, 't> {
    fn new(view: &'a View, tx: &'a Transaction<'t>, path: &'a str) -> Result<Self> {
        let mut lookup = Self {
            view,
            tx,
            path,
            steps: Vec::new(),
            names_left: 0,
            above: Vec::new(),
            here: Self::on_the_way(view, "/", tx.root()?),
            real: String::new(),
            ending: if path.ends_with('/') { Ending::Slash } else { Ending::Name },
            hops: 0,
            tree_links: 0,
            making: None,
        };
        lookup.push_names(path, true);
        Ok(lookup)
    }

    /// The root, or a directory above it.
    fn on_the_way(view: &View, path: &str, node: Node) -> (Node, Area) {
        if path == view.root.as_str() { (node, Area::Tree) } else { (node.veiled(), Area::Fixed) }
    }

    fn push_names(&mut self, text: &str, is_callers: bool) {
        let mut end = text.len();
        for name in text.rsplit('/') {
            if !name.is_empty() {
                self.steps.push(Step::Name { name: name.to_owned(), end: is_callers.then_some(end) });
                self.names_left += 1;
            }
            end = end.saturating_sub(name.len() + 1);
        }
    }

    fn place<'p>(&self, path: &'p str, found: Found) -> Place<'p> {
        let real = if self.real.is_empty() { "/" } else { &self.real };
        Place { path, redirected: Some(real.to_owned()), found, area: self.here.1, ending: self.ending }
    }

    fn walk(&mut self, follows_last: bool) -> Result<Found> {
        while let Some(step) = self.steps.pop() {
            let stop = match step {
                Step::Name { name, end } => self.take(&name, end, follows_last)?,
                Step::EndOfLink(area) => {
                    self.tree_links -= usize::from(area == Area::Tree);
                    (self.here.1 == Area::Fixed).then_some(Found::Outside)
                }
            };
            if let Some(found) = stop {
                return Ok(found);
            }
        }
        let (node, area) = self.here;
        Ok(match self.above.last() {
            Some(&(_, parents_area)) if parents_area == area && area != Area::Fixed => Found::Entry(node),
            _ => Found::Root(node),
        })
    }

    /// Gives an answer where the walk can go no further.
    fn take(&mut self, name: &str, end: Option<usize>, follows_last: bool) -> Result<Option<Found>> {
        self.names_left -= 1;
        let is_last = self.names_left == 0;
        // Unlike on Linux, `file/..` names the file's directory, as it does in the other views.
        if self.here.0.kind != Kind::Directory && !(is_last && name == "..") {
            return Err(Errno::NotDirectory.at(self.path));
        }
        if name == "." || name == ".." {
            if is_last {
                self.ending = if name == "." { Ending::Dot } else { Ending::DotDot };
            }
            if name == ".." {
                self.climb();
            }
            return Ok(None);
        }
        let parent_length = self.real.len();
        self.real.push('/');
        self.real.push_str(name);
        path::check_length(&self.real)?;
        let Some(entry) = self.entry(name)?.map_or_else(|| self.make(name, end), |entry| Ok(Some(entry)))?
        else {
            return match self.here {
                (_, Area::Fixed) => Ok(Some(Found::Outside)),
                (directory, _) if is_last => Ok(Some(Found::Vacant { parent: directory.id })),
                _ => Err(Errno::Missing.at(self.path)),
            };
        };
        if entry.0.kind == Kind::Symlink && (follows_last || !is_last) {
            self.real.truncate(parent_length);
            self.follow(&entry.0, is_last)?;
        } else {
            self.above.push(std::mem::replace(&mut self.here, entry));
        }
        Ok(None)
    }

    fn climb(&mut self) {
        if let Some(parent) = self.above.pop() {
            self.here = parent;
            self.real.truncate(self.real.rfind('/').unwrap_or(0));
        }
    }

    /// What is called `name` in `here`. `real` already ends with that name.
    fn entry(&self, name: &str) -> Result<Option<(Node, Area)>> {
        let (view, (directory, area)) = (self.view, self.here);
        let private = view.private.as_deref();
        if area == Area::Tree {
            return match (self.tx.child(directory.id, name)?, private) {
                (Some(node), _) => Ok(Some((node, area))),
                (None, Some(private)) => {
                    Ok(private.lent_file(self.tx, &self.real)?.map(|node| (node, Area::Fixed)))
                }
                (None, None) => Ok(None),
            };
        }
        if let Some(private) = private.filter(|_| self.real == TMP && self.tree_links == 0)
            && let Some(tmp) = private.directory(self.tx)?
        {
            return Ok(Some((tmp, Area::Private)));
        }
        if path::is_within(view.root.as_str(), &self.real) {
            let node = self.tx.locate(&self.real, OnLink::Refuse)?.existing();
            let node = node.ok_or_else(|| Errno::Missing.at(self.path))?;
            return Ok(Some(Self::on_the_way(view, &self.real, node)));
        }
        let child = if area == Area::Private { self.tx.child(directory.id, name)? } else { None };
        Ok(child.map(|node| (node, area)))
    }

    /// For a name that is missing.
    fn make(&mut self, name: &str, end: Option<usize>) -> Result<Option<(Node, Area)>> {
        if name.len() > MAX_NAME_BYTES {
            return Err(Error::new("ENAMETOOLONG", format!("a name has at most {MAX_NAME_BYTES} bytes")));
        }
        let (directory, area) = self.here;
        let Some(Making { mode, now, first_end }) = self.making else { return Ok(None) };
        if end.is_none() || area == Area::Fixed {
            return Ok(None);
        }
        let place = self.place(self.path, Found::Vacant { parent: directory.id });
        self.view.check_writable(self.tx, &place, Reach::Entry)?;
        self.tx.mkdir(&place, false, mode, now)?;
        self.making = Some(Making { mode, now, first_end: first_end.or(end) });
        self.entry(name)
    }

    fn follow(&mut self, link: &Node, is_last: bool) -> Result<()> {
        self.hops += 1;
        if self.hops > MAX_HOPS {
            return Err(Errno::Loop.at(self.path));
        }
        let target = self.tx.followable_target(link)?;
        if is_last && target.ends_with('/') {
            self.ending = Ending::Slash;
        }
        self.tree_links += usize::from(self.here.1 == Area::Tree);
        self.steps.push(Step::EndOfLink(self.here.1));
        self.push_names(&target, false);
        while target.starts_with('/') && !self.above.is_empty() {
            self.climb();
        }
        Ok(())
    }
}
