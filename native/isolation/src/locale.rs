//! ICU takes its default locale from the environment as Node starts, and a helper starts with none.

#![expect(unsafe_code, reason = "Node exports ICU, but offers no way to set its default locale")]

use std::ffi::{CString, c_char, c_int, c_void};

type SetDefault = unsafe extern "C" fn(locale: *const c_char, status: *mut c_int);

/// Sets the locale of the isolates made from now on. Does nothing in a Node that does not export ICU.
pub fn set_default_locale(locale: &str, icu_major: u32) {
    let (Ok(locale), Ok(name)) = (CString::new(locale), CString::new(format!("uloc_setDefault_{icu_major}")))
    else {
        return;
    };
    let mut status = 0;
    // SAFETY: both strings end in NUL, and a symbol of that name has this signature in every ICU.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        if let Some(set_default) = std::mem::transmute::<*mut c_void, Option<SetDefault>>(symbol) {
            set_default(locale.as_ptr(), &raw mut status);
        }
    }
}
