//! Vets a WebAssembly module before V8 sees it, since V8 counts none of a module's memory.

mod code;
mod rewrite;
mod survey;

use workcell_protocol::{Args, Fault, Value};

use crate::{Context, unknown};
use survey::{Store, Survey};

const HEADER: &[u8] = b"\0asm\x01\0\0\0";

enum Refusal {
    Invalid(wasmparser::Error),
    Fault(Fault),
}

impl From<wasmparser::Error> for Refusal {
    fn from(error: wasmparser::Error) -> Self {
        Self::Invalid(error)
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// `vet` gives a `Vetted` of `web/webassembly/modules.ts`, or the reason that the module is not valid.
pub(crate) fn run(member: &str, mut args: Args, context: &Context<'_>) -> Result<Value, Fault> {
    match member {
        "vet" => match vet(args.bytes()?, context) {
            Ok(vetted) => Ok(vetted),
            Err(Refusal::Invalid(error)) => Ok(format!("{} @+{}", error.message(), error.offset()).into()),
            Err(Refusal::Fault(fault)) => Err(fault),
        },
        "relay" => Ok(rewrite::relay().into()),
        _ => Err(unknown(member)),
    }
}

fn vet(bytes: Vec<u8>, context: &Context<'_>) -> Result<Value, Refusal> {
    let _copy = context.budget.reserve(bytes.len())?;
    // V8 goes no further than a wrong header, and programs know its words for that.
    let survey =
        if bytes.starts_with(HEADER) { Survey::of(&bytes, context.budget)? } else { Survey::default() };
    let can_grow = !survey.growths.is_empty();
    let imports_table = survey.stores.iter().any(|store| store.is_table && store.import.is_some());
    let can_escape = imports_table || (survey.start.is_some() && !can_grow);
    Ok(Value::List(vec![
        if can_grow { rewrite::asking_first(&bytes, &survey)? } else { bytes }.into(),
        Value::count(survey.module_bytes()),
        Value::count(survey.instance_bytes()),
        Value::List(survey.stores.into_iter().map(describe).collect()),
        can_grow.into(),
        can_escape.into(),
    ]))
}

fn describe(store: Store) -> Value {
    let texts = |texts: Vec<String>| Value::List(texts.into_iter().map(Value::from).collect());
    Value::List(vec![
        store.is_table.into(),
        Value::count(store.initial),
        store.maximum.map(Value::count).into(),
        store.import.map(|names| texts(names.into())).into(),
        store.export.into(),
    ])
}
