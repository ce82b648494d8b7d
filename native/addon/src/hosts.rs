//! The `HostList` class: the rules of a guest's `fetch`, for requests that the application makes for a guest.

#![expect(clippy::needless_pass_by_value, reason = "napi gives its arguments by value")]

use napi::Env;
use napi_derive::napi;
use workcell_gate::Policy;

use crate::failure::OrThrow;

#[napi]
pub struct HostList(Policy);

#[napi]
impl HostList {
    /// `option` names the list, if an entry is refused.
    #[napi(constructor, catch_unwind)]
    pub fn new(env: Env, option: String, entries: Vec<String>) -> napi::Result<Self> {
        Policy::listing(&option, &entries).map(Self).or_throw(env)
    }

    /// Whether the URL's host may be looked up.
    #[napi(catch_unwind)]
    pub fn admits(&self, url: String) -> bool {
        self.0.admits(&url)
    }

    /// Whether a request for the URL may connect to this address.
    #[napi(catch_unwind)]
    pub fn permits(&self, url: String, address: String) -> bool {
        address.parse().is_ok_and(|address| self.0.permits(&url, address))
    }
}
