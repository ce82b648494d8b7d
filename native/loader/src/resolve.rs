//! Decides what a specifier means. Configured and built-in modules come before any file.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use workcell_protocol::{Catalog, Digest, Fault, Format, LENT_ROOT};

use crate::packages::Packages;
use crate::{Engine, Gate, faults, path};

/// How a module was asked for, which picks the conditions of `exports` and the code of a failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Import,
    Require,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// A module's name, so it starts with `/` exactly when it is a file or the entry.
    pub importer: &'a str,
    pub specifier: &'a str,
    pub syntax: Syntax,
}

#[derive(Clone)]
pub struct Target {
    pub name: String,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    Builtin,
    Host,
    Source,
    /// The name is this path, and the query and fragment of an `import`.
    File {
        path: String,
        format: Option<Format>,
    },
}

pub struct Resolver {
    catalog: Arc<Catalog>,
    gate: Arc<dyn Gate>,
    /// Most runs import no file.
    packages: Option<Packages>,
}

impl Resolver {
    pub fn new(catalog: Arc<Catalog>, gate: Arc<dyn Gate>) -> Self {
        Self { catalog, gate, packages: None }
    }

    /// `directory` is where the importer lies, if it is a file.
    pub fn resolve(
        &mut self,
        engine: &dyn Engine,
        request: &Request,
        directory: Option<&str>,
    ) -> Result<Target, Fault> {
        if let Some(target) = self.without_files(request)? {
            return Ok(target);
        }
        let Request { importer, specifier, syntax } = *request;
        let is_path = specifier.starts_with(['.', '/']);
        let Some(directory) = directory.or_else(|| self.catalog.lends(specifier).then_some(LENT_ROOT)) else {
            return self.source_module(specifier).ok_or_else(|| {
                if is_path {
                    faults::file_from_source_module(importer, specifier)
                } else {
                    faults::not_configured(&self.catalog, importer, specifier)
                }
            });
        };
        if !self.catalog.profile.policy().imports_like_node {
            if is_path {
                return self.exact_file(path::join(directory, specifier));
            }
            return self
                .source_module(specifier)
                .ok_or_else(|| faults::not_configured(&self.catalog, importer, specifier));
        }
        if let Some(target) = self.source_module(specifier).filter(|_| !is_path) {
            return Ok(target);
        }
        if has_scheme(specifier) && !(syntax == Syntax::Import && specifier.starts_with("file:")) {
            return Err(faults::not_configured(&self.catalog, importer, specifier));
        }
        // To `import`, a path is a URL.
        let decoded =
            percent_decode_str(specifier).decode_utf8().ok().filter(|_| is_path && syntax == Syntax::Import);
        let request = Request { specifier: decoded.as_deref().unwrap_or(specifier), ..*request };
        let packages = self.packages.get_or_insert_with(|| Packages::new(Arc::clone(&self.gate)));
        let target = packages.resolve(engine, &self.catalog, &request, directory)?;
        self.refuse_reserved(target)
    }

    /// The digest and size of a file that has just been resolved, if the gate gave them.
    pub fn take_known(&self, path: &str) -> Option<(Digest, u64)> {
        self.packages.as_ref()?.take_known(path)
    }

    /// A built-in or a host module.
    pub fn without_files(&self, request: &Request) -> Result<Option<Target>, Fault> {
        if let Some(name) = self.catalog.builtin(request.specifier) {
            return Ok(Some(Target { name, origin: Origin::Builtin }));
        }
        match self.catalog.hosts.get(request.specifier) {
            Some(exports) if exports.is_empty() => {
                Err(faults::empty_host_module(request.importer, request.specifier))
            }
            Some(_) => Ok(Some(Target { name: request.specifier.to_owned(), origin: Origin::Host })),
            None => Ok(None),
        }
    }

    /// The source module that `name` means, and that `./name` means to another source module.
    pub fn source_module(&self, specifier: &str) -> Option<Target> {
        let name = specifier.strip_prefix("./").unwrap_or(specifier);
        self.catalog
            .sources
            .contains_key(name)
            .then(|| Target { name: name.to_owned(), origin: Origin::Source })
    }

    /// The file at an absolute path, which is no URL and so has no query.
    pub fn file(&mut self, engine: &dyn Engine, importer: &str, path: &str) -> Result<Target, Fault> {
        if !self.catalog.profile.policy().imports_like_node {
            return self.exact_file(path.to_owned());
        }
        let specifier = format!("./{}", path::file_name(path));
        let request = Request { importer, specifier: &specifier, syntax: Syntax::Require };
        self.resolve(engine, &request, Some(path::directory_of(path)))
    }

    fn exact_file(&self, path: String) -> Result<Target, Fault> {
        self.refuse_reserved(Target {
            name: path.clone(),
            origin: Origin::File { path, format: Some(Format::Module) },
        })
    }

    fn refuse_reserved(&self, target: Target) -> Result<Target, Fault> {
        let (name, policy) = (path::file_name(&target.name), self.catalog.profile.policy());
        if name.starts_with("ws:") || (name == policy.entry_name && !policy.imports_like_node) {
            return Err(faults::reserved(&target.name));
        }
        Ok(target)
    }
}

fn has_scheme(specifier: &str) -> bool {
    specifier
        .split_once(':')
        .is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}
