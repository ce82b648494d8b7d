//! Filters of lines and bytes.

mod cat;
mod column;
mod cut;
mod ends;
mod merging;
mod nl;
mod od;
mod paste;
mod reshape;
mod reverse;
mod seq;
mod sort;
mod split;
mod streams;
mod tee;
pub mod tr;
mod uniq;
mod wc;
mod xxd;
mod yes;

use crate::call::Utility;

pub const ALL: &[Utility] = &[
    Utility { name: "cat", run: cat::run, failure_status: 1 },
    Utility { name: "column", run: column::run, failure_status: 1 },
    Utility { name: "comm", run: merging::comm, failure_status: 1 },
    Utility { name: "cut", run: cut::run, failure_status: 1 },
    Utility { name: "envsubst", run: reshape::envsubst, failure_status: 1 },
    Utility { name: "expand", run: reshape::expand, failure_status: 1 },
    Utility { name: "fold", run: reshape::fold, failure_status: 1 },
    Utility { name: "head", run: ends::head, failure_status: 1 },
    Utility { name: "join", run: merging::join, failure_status: 1 },
    Utility { name: "nl", run: nl::run, failure_status: 1 },
    Utility { name: "od", run: od::run, failure_status: 1 },
    Utility { name: "paste", run: paste::run, failure_status: 1 },
    Utility { name: "rev", run: reverse::rev, failure_status: 1 },
    Utility { name: "seq", run: seq::run, failure_status: 1 },
    Utility { name: "shuf", run: reshape::shuf, failure_status: 1 },
    Utility { name: "sort", run: sort::run, failure_status: 2 },
    Utility { name: "split", run: split::run, failure_status: 1 },
    Utility { name: "tac", run: reverse::tac, failure_status: 1 },
    Utility { name: "tail", run: ends::tail, failure_status: 1 },
    Utility { name: "tee", run: tee::run, failure_status: 1 },
    Utility { name: "tr", run: tr::run, failure_status: 1 },
    Utility { name: "uniq", run: uniq::run, failure_status: 1 },
    Utility { name: "wc", run: wc::run, failure_status: 1 },
    Utility { name: "xxd", run: xxd::run, failure_status: 2 },
    Utility { name: "yes", run: yes::run, failure_status: 1 },
];
