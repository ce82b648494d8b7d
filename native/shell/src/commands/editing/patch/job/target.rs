//! Finds the file that a patch means.

use std::io;

use super::{Job, quoted};
use crate::files;

impl Job<'_> {
    /// Whether the name stays below the working directory, with its links followed.
    fn is_inside(&self, name: &str) -> io::Result<bool> {
        let root = files::real_path(&self.call.cwd)?;
        let mut parents = name
            .rmatch_indices('/')
            .filter_map(|(end, _)| files::real_path(&self.call.path(&name[..end])).ok());
        let climbs = name.starts_with('/') || name.split('/').any(|part| part == "..");
        Ok(!climbs && parents.next().is_none_or(|parent| std::path::Path::new(&parent).starts_with(root)))
    }

    /// The file to read and the file to write.
    pub(super) fn names(&self) -> io::Result<Option<[String; 2]>> {
        if let Some(target) = &self.options.target {
            return Ok(Some([target.clone(), target.clone()]));
        }
        let mut names = Vec::new();
        let [old, new] = self.patch.sides.each_ref().map(|side| side.name.as_ref());
        for name in old.into_iter().chain(new.filter(|_| old != new)) {
            if self.is_inside(name)? {
                names.push(name.clone());
            } else {
                self.say(&format!("Ignoring potentially dangerous file name {}", quoted(name)))?;
            }
        }
        if let (Some(_), [from, to]) = (self.patch.origin, &*names)
            && self.stat(from).is_some()
        {
            return Ok(Some([from.clone(), to.clone()]));
        }
        if self.options.reverses {
            names.reverse();
        }
        let best = names
            .iter()
            .min_by_key(|name| (self.stat(name).is_none(), name.matches('/').count(), name.len()));
        let may_lack = self.is_empty(0) || self.patch.sides[1].is_absent;
        Ok(best.filter(|name| may_lack || self.stat(name).is_some()).map(|name| [name.clone(), name.clone()]))
    }

    pub(super) fn report_missing(&mut self) -> io::Result<()> {
        self.remark(&format!("can't find file to patch at input line {}", self.patch.line))?;
        let advice = if self.options.strip.is_some() { "used the wrong" } else { "should have used the" };
        if !self.patch.is_normal {
            self.remark(&format!("Perhaps you {advice} -p or --strip option?"))?;
        }
        self.show_preamble()?;
        if self.options.forces || self.options.is_batch {
            self.say("No file to patch.  Skipping patch.")?;
        } else {
            self.say("File to patch: \nSkip this patch? [y] ")?;
            self.remark("Skipping patch.")?;
        }
        (self.is_skipped, self.failures) = (true, self.patch.hunks.len());
        self.report_failures(None)
    }
}
