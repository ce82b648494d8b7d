//! Writes the patched file, its backup and its rejects.

use std::io::{self, Write};

use super::{Job, quoted};
use crate::files::{self, Kind};

impl Job<'_> {
    /// It replaces a link, and never writes through one.
    fn replace(&self, name: &str, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
        let path = self.call.path(name);
        match self.stat(name) {
            None => path.rfind('/').map_or(Ok(()), |end| files::mkdir(&path[..=end], true))?,
            Some(stat) if stat.kind == Kind::Link => files::unlink(&path)?,
            Some(stat) if stat.mode & 0o200 == 0 => files::chmod(&path, stat.mode | 0o200)?,
            Some(_) => {}
        }
        files::write(&path, bytes)?;
        mode.map_or(Ok(()), |mode| files::chmod(&path, mode & 0o777))
    }

    /// For a file that several jobs may add to.
    fn add_to(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let is_first = self.written.insert(name.to_owned());
        if is_first && name != "-" && !name.starts_with("/dev/") {
            return self.replace(name, bytes, None);
        }
        let mut output = self.call.create(if name == "-" { "/dev/stdout" } else { name }, true)?;
        output.write_all(bytes).and_then(|()| output.flush())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        files::unlink(&self.call.path(name))?;
        _ = name.rmatch_indices('/').try_for_each(|(end, _)| files::rmdir(&self.call.path(&name[..end])));
        Ok(())
    }

    pub(super) fn save(
        &mut self,
        [from, to]: [&str; 2],
        [old, new]: [&[u8]; 2],
        mode: Option<u32>,
    ) -> io::Result<()> {
        let options = self.options;
        if options.output.is_some() {
            return self.add_to(to, new);
        }
        let backup = format!("{to}{}", options.suffix.as_deref().unwrap_or(".orig"));
        if (options.backs_up || self.is_inexact && !options.omits_mismatch_backup)
            && self.written.insert(backup.clone())
        {
            self.replace(&backup, old, mode)?;
        }
        if new.is_empty() && (options.removes_empty || self.patch.sides[1].is_absent) {
            return if mode.is_some() { self.remove(from) } else { Ok(()) };
        }
        self.replace(to, new, self.patch.sides[1].mode.or(mode))?;
        if from != to && self.patch.origin == Some("renamed") { self.remove(from) } else { Ok(()) }
    }

    pub(super) fn report_failures(&mut self, name: Option<&str>) -> io::Result<()> {
        let (failures, total) = (self.failures, self.patch.hunks.len());
        if failures == 0 {
            return Ok(());
        }
        let (plural, fate) =
            (if total == 1 { "" } else { "s" }, if self.is_skipped { "ignored" } else { "FAILED" });
        let summary = format!("{failures} out of {total} hunk{plural} {fate}");
        let file = name.map(|name| self.options.rejects.clone().unwrap_or_else(|| format!("{name}.rej")));
        let Some(file) = file.filter(|file| file != "-" && !self.options.is_dry) else {
            return self.say(&summary);
        };
        let [old, new] = self
            .patch
            .sides
            .each_ref()
            .map(|side| format!("{}{}", side.name.as_deref().unwrap_or("/dev/null"), side.time));
        self.add_to(&file, &[format!("--- {old}\n+++ {new}\n").as_bytes(), &self.rejects].concat())?;
        self.say(&format!("{summary} -- saving rejects to file {}", quoted(&file)))
    }
}
