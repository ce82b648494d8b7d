use crate::error::Result;
use crate::store::Store;
use crate::tree::Kind;

/// Entries read at once. Other users of the database get their turn between pages.
const PAGE: u64 = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The regular files of one tree, and their sizes.
    pub files: u64,
    pub bytes: u64,
    /// The whole database.
    pub stored_bytes: u64,
}

impl Store {
    /// Reads every entry of the tree.
    pub fn usage(&self) -> Result<Usage> {
        let (root, stored_bytes) = self.read(|tx| Ok((tx.root()?, tx.database.stored_bytes()?)))?;
        let mut usage = Usage { stored_bytes, ..Usage::default() };
        let mut pending = vec![(root.id, String::new())];
        while let Some((directory, after)) = pending.pop() {
            let page = self.read(|tx| tx.children(directory, &after, PAGE))?;
            pending.extend(
                page.last().filter(|_| page.len() as u64 == PAGE).map(|(name, _)| (directory, name.clone())),
            );
            for (_, node) in page {
                match node.kind {
                    Kind::File => (usage.files, usage.bytes) = (usage.files + 1, usage.bytes + node.size),
                    Kind::Directory => pending.push((node.id, String::new())),
                    Kind::Symlink => {}
                }
            }
        }
        Ok(usage)
    }
}
