//! Commands that interpret a small language of their own.

mod awk;
mod bc;
mod date;

mod expr;
mod jq;
mod pulse;
mod sed;
mod stack;

use crate::call::Utility;

pub const ALL: &[Utility] = &[
    Utility { name: "awk", run: awk::run, failure_status: 2 },
    Utility { name: "bc", run: bc::run, failure_status: 1 },
    Utility { name: "date", run: date::run, failure_status: 1 },
    Utility { name: "expr", run: expr::run, failure_status: 2 },
    Utility { name: "jq", run: jq::run, failure_status: 2 },
    Utility { name: "sed", run: sed::run, failure_status: 4 },
];

fn characters(text: &[u8], is_utf8: bool) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let length = if is_utf8 { bstr::decode_utf8(rest).1 } else { 1 };
        rest.split_off(..length.max(1))
    })
}
