//! The one form in which a failure reaches JavaScript, and work on another thread that may end in one.

use std::panic::{AssertUnwindSafe, catch_unwind};

use napi::bindgen_prelude::{JsObjectValue, JsValue, ToNapiValue};
use napi::{Env, sys};
use napi_derive::napi;
use workcell_gate::background;
use workcell_protocol::Fault;

/// Describes an error, which `errorFrom` then makes in the caller's realm.
#[napi(object, object_from_js = false)]
pub struct Failure {
    pub name: String,
    pub message: String,
    pub code: Option<String>,
    pub path: Option<String>,
    /// Those of a conflict.
    pub paths: Option<Vec<String>>,
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        let (name, message) = (fault.name.clone(), fault.message.clone());
        Self { name, message, code: fault.code.clone(), path: fault.path.clone(), paths: None }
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
            paths: (!error.conflicts().is_empty()).then(|| error.conflicts().to_vec()),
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

/// Work that starts as it is handed to JavaScript. Under this name, the generated declarations give it the
/// right type.
pub struct Promise<T>(Box<dyn FnOnce() -> Result<T, Failure> + Send>);

/// Does `work` on a thread of ours. Node's few are the application's, and long work would take them all.
pub fn off_thread<T, E: Into<Failure>>(work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Promise<T> {
    Promise(Box::new(|| work().map_err(Into::into)))
}

#[allow(unsafe_code, reason = "napi declares the method unsafe, and this body does nothing that is")]
impl<T: ToNapiValue + Send + 'static> ToNapiValue for Promise<T> {
    unsafe fn to_napi_value(env: sys::napi_env, Self(work): Self) -> napi::Result<sys::napi_value> {
        let env = Env::from_raw(env);
        let (deferred, promise) = env.create_deferred()?;
        // Without threads of our own, `elsewhere` does the work here, which is better than not at all.
        let _ = background::runtime();
        background::elsewhere(move || {
            let outcome = catch_unwind(AssertUnwindSafe(work))
                .unwrap_or_else(|_| Err(Fault::internal("work in the background panicked").into()));
            deferred.resolve(move |env| outcome.or_throw(env));
        });
        Ok(promise.raw())
    }
}
