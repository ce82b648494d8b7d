//! The one form in which a failure reaches JavaScript, and work on Node's thread pool that may end in one.

use std::panic::{AssertUnwindSafe, catch_unwind};

use napi::bindgen_prelude::{AsyncTask, JsObjectValue, JsValue, ToNapiValue, TypeName};
use napi::{Env, Task};
use napi_derive::napi;
use workcell_protocol::Fault;

/// Describes an error, which `errorFrom` then makes in the caller's realm.
#[napi(object, object_from_js = false)]
pub struct Failure {
    pub name: String,
    pub message: String,
    pub code: Option<String>,
    pub path: Option<String>,
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        let (name, message) = (fault.name.clone(), fault.message.clone());
        Self { name, message, code: fault.code.clone(), path: fault.path.clone() }
    }
}

impl From<workcell_store::Error> for Failure {
    fn from(error: workcell_store::Error) -> Self {
        let name = if error.code() == "ERR_INVALID_PATTERN" { "TypeError" } else { "WorkspaceFsError" };
        Self {
            name: name.to_owned(),
            message: error.to_string(),
            code: Some(error.code().to_owned()),
            path: error.path().map(str::to_owned),
        }
    }
}

pub trait OrThrow<T> {
    /// Throws an error that carries the [`Failure`] as its `failure`, for `attempt` or `awaited` to take.
    fn or_throw(self, env: Env) -> napi::Result<T>;
}

impl<T, E: Into<Failure>> OrThrow<T> for Result<T, E> {
    fn or_throw(self, env: Env) -> napi::Result<T> {
        self.or_else(|error| {
            let failure: Failure = error.into();
            let mut carrier = env.create_error(napi::Error::from_reason(&failure.message))?;
            carrier.set_named_property("failure", failure)?;
            Err(carrier.to_unknown().into())
        })
    }
}

/// Under this name, the generated declarations give it the right type.
pub type Promise<T> = AsyncTask<Work<T>>;

/// Does `work` on Node's thread pool.
pub fn off_thread<T, E>(work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Promise<T>
where
    T: ToNapiValue + TypeName + Send + 'static,
    E: Into<Failure>,
{
    AsyncTask::new(Work(Some(Box::new(|| work().map_err(Into::into)))))
}

type Outcome<T> = Result<T, Failure>;

pub struct Work<T>(Option<Box<dyn FnOnce() -> Outcome<T> + Send>>);

impl<T: ToNapiValue + TypeName + Send + 'static> Task for Work<T> {
    type Output = Outcome<T>;
    type JsValue = T;

    fn compute(&mut self) -> napi::Result<Outcome<T>> {
        let outcome = self.0.take().and_then(|work| catch_unwind(AssertUnwindSafe(work)).ok());
        Ok(outcome.unwrap_or_else(|| Err(Fault::internal("work on the thread pool panicked").into())))
    }

    fn resolve(&mut self, env: Env, outcome: Outcome<T>) -> napi::Result<T> {
        outcome.or_throw(env)
    }
}
