//! Joins an agent's loader to its gate, its isolate and the guest's runtime.

use std::fmt::Write;
use std::sync::Arc;

use workcell_loader::{Engine, Gate, Leaf, Loader, Located, Required, Syntax};
use workcell_protocol::{
    Args, BLOCKING_REQUEST, Fault, Format, Outcome, Rejection, Script, ToGate, Value, builtins,
};

use super::State;
use crate::control::Control;

impl Control {
    fn ask_about_modules(&self, service: &str, name: &str) -> Result<Args, Fault> {
        let request =
            ToGate::Request { id: BLOCKING_REQUEST, service: service.to_owned(), args: vec![name.into()] };
        self.ask_and_wait(request).map(|answer| vec![answer].into())
    }
}

impl Gate for Control {
    fn locate(&self, path: &str) -> Result<Located, Fault> {
        let mut answer = self.ask_about_modules("module.locate", path)?.list()?;
        let (real_path, is_directory) = (answer.text()?, answer.flag());
        let digest = answer.optional(Args::bytes)?.and_then(|digest| digest.try_into().ok());
        Ok(Located { real_path, is_directory, known: digest.zip(answer.optional(Args::integer)?) })
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, Fault> {
        self.ask_about_modules("module.read", path)?.bytes()
    }

    fn source_module(&self, name: &str) -> Result<String, Fault> {
        self.ask_about_modules("module.source", name)?.text()
    }

    fn permit_choice(&self) -> Result<(), Fault> {
        self.ask_about_modules("module.choose", "").map(drop)
    }

    fn is_stopping(&self) -> bool {
        self.is_stopping()
    }
}

impl Engine for State {
    fn compile(&self, name: &str, script: &Arc<Script>) -> Result<Vec<String>, Rejection> {
        workcell_engine::compile(name, script)
    }
}

impl State {
    pub(super) fn module_op(&self, name: &str, mut args: Args) -> Result<Value, Fault> {
        if name == "frames" {
            return Ok(self.guest_frames(&args.text()?).into());
        }
        let job = self.job()?;
        let loader = &mut *job.loader.try_borrow_mut().map_err(Fault::internal)?;
        Ok(match name {
            "entry" => {
                let entry = loader.entry(self, &job.launch.entry, &job.launch.cwd);
                let (name, format, leaves) = entry.map_err(|fault| self.refuse(fault))?;
                let (name, is_commonjs) = (name.to_owned(), format == Format::CommonJs);
                let logs = loader.script(&name).is_some_and(|script| script.code.contains("console.log("));
                Value::List(vec![name.into(), is_commonjs.into(), leaves_value(leaves), logs.into()])
            }
            "linked" => {
                // An entry that does not link has no exports to judge, and fails as a run.
                if let Some(exports) = args.optional(Args::list)? {
                    loader.check_exports(&exports.each(Args::text)?).map_err(|fault| self.refuse(fault))?;
                }
                self.control.ask_about_modules("module.linked", "").map_err(|fault| self.refuse(fault))?;
                Value::Undefined
            }
            "import" => {
                let (name, leaves) = loader.import(self, &args.text()?, &args.text()?)?;
                Value::List(vec![name.into(), leaves_value(leaves)])
            }
            "resolve" => {
                let (importer, specifier) = (args.text()?, args.text()?);
                let syntax = if args.flag() { Syntax::Require } else { Syntax::Import };
                loader.resolve(self, &importer, &specifier, syntax)?.into()
            }
            "require" => Value::List(match loader.require(self, &args.text()?, &args.text()?)? {
                Required::CommonJs => vec!["commonjs".into()],
                Required::Json(text) => vec!["json".into(), Value::Json(text)],
                Required::Module(leaves) => vec!["module".into(), leaves_value(leaves)],
            }),
            "line" => {
                let (script, number) = (loader.script(&args.text()?), args.integer()?);
                script.and_then(|script| script.line(number)).map(str::to_owned).into()
            }
            "path" => loader.path(&args.text()?).into(),
            "builtin" => job.launch.catalog.builtin(&args.text()?).into(),
            "isStandIn" => builtins::STAND_INS.contains(&args.text()?.as_str()).into(),
            "builtins" => {
                let spelled = |name| {
                    if builtins::ONLY_WITH_PREFIX.contains(&name) {
                        format!("node:{name}")
                    } else {
                        name.to_owned()
                    }
                };
                texts(job.launch.catalog.node_builtins().map(spelled).collect())
            }
            _ => return Err(workcell_ops::unknown(name)),
        })
    }

    /// Ends an agent whose code has not begun. One that was told to stop says that instead.
    fn refuse(&self, fault: Fault) -> Fault {
        self.control.end_if_stopped(|| None);
        self.control.end(Outcome::Refused(fault.clone()));
        fault
    }

    /// `None` before the run starts, and while the loader is at work.
    pub(super) fn with_loader<T>(&self, look: impl FnOnce(&Loader) -> Option<T>) -> Option<T> {
        look(&*self.job.get()?.loader.try_borrow().ok()?)
    }

    /// Keeps the frames that are in the guest's own modules, at the places that their authors wrote.
    /// Each frame starts with a line break, in and out.
    pub(super) fn guest_frames(&self, frames: &str) -> String {
        let mut kept = String::new();
        for frame in frames.split('\n') {
            if let Some((before, (line, column), after)) = self.with_loader(|loader| locate(loader, frame)) {
                _ = write!(kept, "\n{before}:{line}:{column}{after}");
            }
        }
        kept
    }
}

/// Splits `at f (name:line:column)` around the place, which it maps.
fn locate<'a>(loader: &Loader, frame: &'a str) -> Option<(&'a str, (u32, u32), &'a str)> {
    let (rest, after) = frame.strip_suffix(')').map_or((frame, ""), |rest| (rest, ")"));
    let (rest, column) = rest.rsplit_once(':')?;
    let (before, line) = rest.rsplit_once(':')?;
    // Line 0 is the one that we put before an entry that returns.
    let place = (line.parse().ok().filter(|&line| line > 0)?, column.parse().ok()?);
    // A name may hold spaces and brackets itself, so each place where it could start is tried.
    let script = before.match_indices([' ', '(']).find_map(|(at, _)| loader.script(&before[at + 1..]))?;
    Some((before, script.original(place), after))
}

fn texts(texts: Vec<String>) -> Value {
    Value::List(texts.into_iter().map(Value::from).collect())
}

fn leaves_value(leaves: Vec<Leaf>) -> Value {
    let value = |leaf| match leaf {
        Leaf::Builtin(name) => vec!["builtin".into(), name.into()],
        Leaf::Host(name, exports) => vec!["host".into(), name.into(), texts(exports)],
        Leaf::PartOfHost(name, exports) => vec!["part".into(), name.into(), texts(exports)],
        Leaf::Required(name, exports) => vec!["required".into(), name.into(), texts(exports)],
    };
    Value::List(leaves.into_iter().map(|leaf| Value::List(value(leaf))).collect())
}
