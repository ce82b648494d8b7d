//! GNU's find. Entries come in the order of their names.

mod conditions;
mod expression;
mod format;

use std::io::Write;

use self::expression::{Exec, Expression, Plan};
use super::walk::Entry;
use crate::call::{Call, Failure, Status};
use crate::commands::shared::child::{self, LINE_BYTES};
use crate::files::{self, Kind, Stat};

/// The paths that wait for one `-exec ... +`.
#[derive(Default)]
struct Batch {
    directory: String,
    paths: Vec<String>,
    bytes: usize,
}

struct Find<'a> {
    call: &'a Call,
    plan: &'a Plan,
    batches: Vec<Batch>,
    root: &'a str,
    is_pruned: bool,
    has_quit: bool,
    has_failed: bool,
}

pub fn run(call: &mut Call) -> Status {
    let plan = Plan::parse(call)?;
    let batches = plan.commands.iter().map(|_| Batch::default()).collect();
    let mut find =
        Find { call, plan: &plan, batches, root: "", is_pruned: false, has_quit: false, has_failed: false };
    for root in &plan.roots {
        find.root = root;
        let entry = Entry::root(call, root, plan.follows_roots).or_else(|_| Entry::root(call, root, false));
        match entry {
            _ if find.has_quit => break,
            Ok(entry) => find.visit(&entry)?,
            Err(error) => find.fail(&format!("'{root}': {error}")),
        }
    }
    (0..plan.commands.len()).try_for_each(|index| find.flush(index))?;
    Ok(find.has_failed.into())
}

impl Find<'_> {
    fn fail(&mut self, message: &str) {
        self.has_failed = true;
        self.call.complain(message);
    }

    fn visit(&mut self, entry: &Entry) -> Result<(), Failure> {
        let plan = self.plan;
        if entry.is_loop() {
            self.fail(&format!("File system loop detected at '{}'", entry.path));
            return Ok(());
        }
        let is_deep_enough = entry.depth >= plan.least_depth;
        self.is_pruned = false;
        if is_deep_enough && !plan.is_depth_first {
            self.evaluate(&plan.expression, entry)?;
        }
        if entry.is_directory() && entry.depth < plan.most_depth && !self.is_pruned && !self.has_quit {
            self.call.shell.check_awaited()?;
            match entry.children(self.call, plan.follows_links) {
                Ok(children) => children
                    .iter()
                    .try_for_each(|child| if self.has_quit { Ok(()) } else { self.visit(child) })?,
                Err(error) => self.fail(&format!("'{}': {error}", entry.path)),
            }
        }
        if is_deep_enough && plan.is_depth_first {
            self.evaluate(&plan.expression, entry)?;
        }
        Ok(())
    }

    fn evaluate(&mut self, expression: &Expression, entry: &Entry) -> Result<bool, Failure> {
        match expression {
            _ if self.has_quit => {}
            Expression::Test(test) => return Ok(test(entry)),
            Expression::Not(inner) => return Ok(!self.evaluate(inner, entry)?),
            Expression::Chain { terms, ends_at } => {
                let mut value = true;
                for term in terms {
                    value = self.evaluate(term, entry)?;
                    if Some(value) == *ends_at {
                        break;
                    }
                }
                return Ok(value);
            }
            Expression::Print(format) => {
                self.call.stdout.clone().write_all(&format.render(entry, self.root))?;
            }
            Expression::Prune => self.is_pruned = true,
            Expression::Quit => self.has_quit = true,
            Expression::Delete if entry.path == "." => {}
            Expression::Delete => {
                let is_directory = entry.is_directory() && files::read_link(&entry.absolute).is_err();
                let remove = if is_directory { files::rmdir } else { files::unlink };
                if let Err(error) = remove(&entry.absolute) {
                    self.fail(&format!("cannot delete '{}': {error}", entry.path));
                    return Ok(false);
                }
            }
            Expression::Exec(index) => return self.exec(*index, entry),
        }
        Ok(true)
    }

    fn exec(&mut self, index: usize, entry: &Entry) -> Result<bool, Failure> {
        let Exec { words, is_batched, is_in_directory } = &self.plan.commands[index];
        let (directory, path) = if *is_in_directory {
            let parent =
                entry.absolute.trim_end_matches('/').rsplit_once('/').map_or("", |(parent, _)| parent);
            (files::real_path(&format!("{parent}/"))?, format!("./{}", entry.name()))
        } else {
            (self.call.cwd.clone(), entry.path.clone())
        };
        if !is_batched {
            let words: Vec<_> = words.iter().map(|word| word.replace("{}", &path)).collect();
            return Ok(child::run(self.call, &words, &directory, Vec::new())? == 0);
        }
        if self.batches[index].directory != directory || self.batches[index].bytes + path.len() >= LINE_BYTES
        {
            self.flush(index)?;
        }
        let batch = &mut self.batches[index];
        batch.directory = directory;
        batch.bytes += path.len() + 1;
        batch.paths.push(path);
        Ok(true)
    }

    fn flush(&mut self, index: usize) -> Result<(), Failure> {
        let Batch { directory, paths, .. } = std::mem::take(&mut self.batches[index]);
        if !paths.is_empty() {
            let words = [self.plan.commands[index].words.clone(), paths].concat();
            self.has_failed |= child::run(self.call, &words, &directory, Vec::new())? != 0;
        }
        Ok(())
    }
}

/// Of a link, what it leads to.
fn followed(entry: &Entry) -> Option<Stat> {
    if entry.stat.kind == Kind::Link { files::stat(&entry.absolute).ok() } else { Some(entry.stat.clone()) }
}

fn letter(stat: &Stat) -> char {
    match stat.kind {
        Kind::File => 'f',
        Kind::Directory => 'd',
        Kind::Link => 'l',
    }
}
