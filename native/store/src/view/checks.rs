//! The checks, which every method of a view passes through.

use super::{Access, Links, Operand, TMP, View};
use crate::error::{Errno, Error, Result};
use crate::mounts::Reach;
use crate::path;
use crate::record::Listing;
use crate::transaction::Transaction;
use crate::tree::{Area, Found, Kind, OnLink, Place};

impl View {
    pub(super) fn is_confined(&self) -> bool {
        self.links == Links::Confine
    }

    /// Not for use inside a transaction, if the view is confined.
    pub(crate) fn absolute(&self, path: &str) -> Result<String> {
        let absolute = match &self.cwd {
            None => path::normalize(path)?,
            Some(_) if path.is_empty() => return Err(Errno::Missing.at(path)),
            Some(cwd) if self.is_confined() => {
                let absolute = if path.starts_with('/') { path.to_owned() } else { format!("{cwd}/{path}") };
                path::check_text(&absolute)?;
                if let Some(private) = &self.private {
                    private.prepare_for(&absolute, &self.root)?;
                }
                return Ok(absolute);
            }
            Some(cwd) => {
                path::check_text(path)?;
                let absolute = path::resolve(cwd, path);
                path::check_text(&absolute)?;
                absolute
            }
        };
        if !self.root.contains(&absolute) {
            let reason = format!("the path must stay under {}", self.root.as_str());
            return Err(Error::new("ERR_PATH_OUTSIDE_ROOT", reason).at(&absolute));
        }
        Ok(absolute)
    }

    pub(super) fn locate<'p>(
        &self,
        tx: &Transaction<'_>,
        path: &'p str,
        operand: Operand,
    ) -> Result<Place<'p>> {
        let on_link = match (self.links, operand) {
            (Links::Confine, _) => {
                return self.locate_confined(tx, path, operand).map_err(|error| error.at(path));
            }
            (Links::FollowToRoot, Operand::Link) if path == self.root.as_str() => OnLink::FollowParents,
            (Links::FollowToRoot, _) => return tx.locate_below(self.root.as_str(), path),
            (Links::Follow, Operand::Target) => OnLink::Follow,
            (Links::Follow, Operand::Link | Operand::Name) => OnLink::FollowParents,
            (Links::Follow | Links::Stop, Operand::Literal) => OnLink::Keep,
            (Links::Stop, Operand::Name) | (_, Operand::Link) => OnLink::RefuseParents,
            (Links::Stop | Links::Refuse, _) => OnLink::Refuse,
        };
        tx.locate(path, on_link)
    }

    pub(super) fn check_writable(&self, tx: &Transaction<'_>, place: &Place<'_>, reach: Reach) -> Result<()> {
        match self.access {
            Access::Read => Err(Error::new("EROFS", "these files can only be read").at(place.path)),
            _ if place.area == Area::Fixed && place.existing().is_some() => Err(Errno::Denied.at(place.path)),
            _ if place.area != Area::Tree => Ok(()),
            Access::Contents | Access::Write => tx.check_writable(place, reach),
            Access::Fill => Ok(()),
        }
    }

    pub(super) fn spare_root(&self, place: &Place<'_>) -> Result<()> {
        let is_root = if self.is_confined() {
            matches!(place.found, Found::Root(_))
        } else {
            place.path == self.root.as_str()
        };
        if self.access == Access::Contents && is_root {
            return Err(Error::new("EPERM", "the root cannot be removed, renamed or replaced").at(place.path));
        }
        Ok(())
    }

    pub(crate) fn inspect<T>(
        &self,
        path: &str,
        operand: Operand,
        action: impl FnOnce(&mut Transaction<'_>, &Place<'_>) -> Result<T>,
    ) -> Result<T> {
        let path = self.absolute(path)?;
        let outcome = self.tree.read(|tx| {
            let place = self.locate(tx, &path, operand)?;
            action(tx, &place)
        });
        outcome.map_err(|error| error.at(&path))
    }

    pub(crate) fn change<T>(
        &self,
        path: &str,
        operand: Operand,
        reach: Reach,
        mut action: impl FnMut(&mut Transaction<'_>, &Place<'_>) -> Result<T>,
    ) -> Result<T> {
        let path = self.absolute(path)?;
        self.transact(&path, |tx| {
            let place = self.locate(tx, &path, operand)?;
            self.check_writable(tx, &place, reach)?;
            action(tx, &place)
        })
    }

    pub(super) fn transact<T>(
        &self,
        path: &str,
        action: impl FnMut(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.tree.write_with(self.quota, self.rider(), action).map_err(|error| {
            error.at(path).explain_denial(|| {
                format!("only files under {} and {TMP} can be changed", self.root.as_str())
            })
        })
    }

    /// `action` gives the real path in the tree that it moved the entry to, if it did.
    pub(super) fn take_away(
        &self,
        path: &str,
        operand: Operand,
        may_take_subtree: bool,
        action: impl Fn(&Transaction<'_>, &Place<'_>) -> Result<Option<String>>,
    ) -> Result<()> {
        let listing = if may_take_subtree { self.list_for_record(path, operand)? } else { None };
        let (from, to) = self.change(path, operand, Reach::Subtree, |tx, place| {
            self.spare_root(place)?;
            tx.notes_subtrees = listing.is_none();
            let from = place.existing().filter(|_| listing.is_some()).map(|_| place.real_path().to_owned());
            Ok((from, action(tx, place)?))
        })?;
        if let (Some(listing), Some(from)) = (listing, from)
            && to.as_ref() != Some(&from)
        {
            self.tree.record_listing(&from, &listing, false);
            to.inspect(|to| self.tree.record_listing(to, &listing, true));
        }
        Ok(())
    }

    fn list_for_record(&self, path: &str, operand: Operand) -> Result<Option<Listing>> {
        if self.tree.record.is_none() {
            return Ok(None);
        }
        // The change itself reports what is wrong with the path.
        let found = self.inspect(path, operand, |_, place| match place.found {
            Found::Entry(node) if node.kind == Kind::Directory && place.area == Area::Tree => Ok(Some(node)),
            _ => Ok(None),
        });
        found.ok().flatten().map_or(Ok(None), |directory| self.tree.list_for_record(&directory))
    }
}
