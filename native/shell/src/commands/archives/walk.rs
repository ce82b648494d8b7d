use std::io;

use crate::files::{self, Kind, Stat};

/// The files to put in an archive: one operand, and then what is below each directory that is entered.
pub struct Walk {
    follows_links: bool,
    pending: Vec<(Found, Option<Stat>)>,
}

pub struct Found {
    /// The operand as it was written, and the way from there.
    pub name: String,
    pub path: String,
}

impl Walk {
    pub fn new(name: &str, path: String, follows_links: bool) -> Self {
        Self { follows_links, pending: vec![(Found { name: name.to_owned(), path }, None)] }
    }

    pub fn enter(&mut self, directory: &Found) -> io::Result<()> {
        for stat in files::list(&directory.path)?.into_iter().rev() {
            let below = |parent: &str| format!("{}/{}", parent.trim_end_matches('/'), stat.name);
            self.pending
                .push((Found { name: below(&directory.name), path: below(&directory.path) }, Some(stat)));
        }
        Ok(())
    }
}

impl Iterator for Walk {
    type Item = (Found, io::Result<Stat>);

    fn next(&mut self) -> Option<Self::Item> {
        let (found, listed) = self.pending.pop()?;
        let stat = listed.map_or_else(|| files::lstat(&found.path), Ok).and_then(|stat| {
            if self.follows_links && stat.kind == Kind::Link { followed(&found.path) } else { Ok(stat) }
        });
        Some((found, stat))
    }
}

fn followed(link: &str) -> io::Result<Stat> {
    let stat = files::stat(link)?;
    if stat.kind == Kind::Directory {
        let mut parents = link.rmatch_indices('/').map(|(end, _)| files::stat(&link[..=end]));
        if parents.any(|parent| parent.is_ok_and(|parent| parent.inode == stat.inode)) {
            return Err(io::Error::other("Too many levels of symbolic links"));
        }
    }
    Ok(stat)
}
