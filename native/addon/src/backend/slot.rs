use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;

/// The right to have one run, or a place in the line for it. A Node thread that ends gives up all of its own.
#[napi]
pub struct Slot(pub(super) Option<workcell_gate::Slot>);

#[napi]
impl Slot {
    #[napi(catch_unwind)]
    pub fn is_held(&self) -> bool {
        self.0.as_ref().is_some_and(workcell_gate::Slot::is_held)
    }

    /// The wait keeps Node alive.
    #[napi(catch_unwind)]
    pub fn when_held(&self, listener: Function<'_, (), ()>) -> napi::Result<()> {
        let listener = listener.build_threadsafe_function::<()>().build()?;
        if let Some(slot) = &self.0 {
            slot.when_held(move || _ = listener.call((), ThreadsafeFunctionCallMode::NonBlocking));
        }
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn release(&mut self) {
        self.0 = None;
    }
}
