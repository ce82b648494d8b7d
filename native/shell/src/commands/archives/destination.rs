//! The directory that an archive is unpacked into. No member leaves it, by `..` or through a link.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read, Write};

use super::streams::pour;
use crate::call::Call;
use crate::files::{self, Kind, Stat};

#[derive(Clone, Copy)]
pub struct Attributes {
    pub mode: u32,
    /// In epoch milliseconds.
    pub mtime: Option<i64>,
}

impl Attributes {
    fn apply(self, path: &str) -> io::Result<()> {
        self.mtime.map_or(Ok(()), |mtime| files::set_mtime(path, mtime, false))?;
        files::chmod(path, self.mode & 0o777)
    }
}

/// Where a member goes. Its parents exist, and none is a link.
pub struct Place {
    path: String,
    pub occupant: Option<Stat>,
}

pub struct Destination {
    /// It has no link in it, and no final slash.
    root: String,
    /// The real paths of the parents seen so far.
    resolved: HashMap<String, String>,
    /// Their attributes wait until nothing more is written in them.
    directories: Vec<(String, Attributes)>,
}

impl Destination {
    pub fn new(directory: &str) -> io::Result<Self> {
        let root = files::real_path(&format!("{directory}/."))?.trim_end_matches('/').to_owned();
        Ok(Self { root, resolved: HashMap::new(), directories: Vec::new() })
    }

    pub fn place(&mut self, member: &str) -> io::Result<Place> {
        if member.split('/').any(|part| part == "..") {
            return Err(io::Error::other("Member name contains '..'"));
        }
        let mut path = self.root.clone();
        for (depth, part) in member.split('/').filter(|part| !matches!(*part, "" | ".")).enumerate() {
            path = format!("{}/{part}", if depth == 0 { path } else { self.resolve(path)? });
        }
        Ok(Place { occupant: files::lstat(if path.is_empty() { "/" } else { &path }).ok(), path })
    }

    fn resolve(&mut self, parent: String) -> io::Result<String> {
        if let Some(real) = self.resolved.get(&parent) {
            return Ok(real.clone());
        }
        let real = match files::lstat(&parent) {
            Ok(_) => files::real_path(&parent)?,
            Err(_) => files::mkdir(&parent, false).map(|()| parent.clone())?,
        };
        if !format!("{real}/").starts_with(&format!("{}/", self.root)) {
            return Err(io::Error::other("Cannot extract through a link that leaves the target directory"));
        }
        self.resolved.insert(parent, real.clone());
        Ok(real)
    }

    fn vacate(&mut self, place: &Place) -> io::Result<()> {
        if place.path == self.root {
            return Err(files::error(ErrorKind::IsADirectory));
        }
        let Some(Stat { kind, .. }) = place.occupant else { return Ok(()) };
        if kind != Kind::File || self.resolved.contains_key(&place.path) {
            self.resolved.clear();
        }
        if kind == Kind::Directory { files::rmdir(&place.path) } else { files::unlink(&place.path) }
    }

    pub fn directory(&mut self, place: Place, attributes: Attributes) -> io::Result<()> {
        if place.occupant.as_ref().is_none_or(|stat| stat.kind != Kind::Directory) {
            self.vacate(&place)?;
            files::mkdir(&place.path, false)?;
        }
        self.directories.push((place.path, attributes));
        Ok(())
    }

    pub fn file(
        &mut self,
        call: &Call,
        place: &Place,
        content: &mut dyn Read,
        attributes: Attributes,
    ) -> io::Result<()> {
        self.vacate(place)?;
        let mut output = call.create(&place.path, false)?;
        pour(call, content, &mut output)?;
        output.flush()?;
        drop(output);
        attributes.apply(&place.path)
    }

    pub fn link(&mut self, place: &Place, target: &str) -> io::Result<()> {
        self.vacate(place)?;
        self.resolved.remove(&place.path);
        files::symlink(target, &place.path)
    }

    /// The workspace has no hard links, so one becomes a copy of the earlier member.
    pub fn copy(&mut self, place: &Place, member: &str, attributes: Attributes) -> io::Result<()> {
        let source = self.place(member)?;
        if source.path == place.path {
            return Ok(());
        } else if source.occupant.is_some_and(|stat| stat.kind == Kind::Link) {
            return self.link(place, &files::read_link(&source.path)?);
        }
        self.vacate(place)?;
        files::copy(&source.path, &place.path)?;
        attributes.apply(&place.path)
    }

    pub fn finish(self) -> io::Result<()> {
        // A later member may have put a link where one of them was.
        let is_intact = |path: &str| files::real_path(path).is_ok_and(|real| real == path);
        let mut intact = self.directories.iter().rev().filter(|(path, _)| is_intact(path));
        intact.try_for_each(|(path, attributes)| attributes.apply(path))
    }
}
