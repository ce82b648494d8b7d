//! The napi classes: conversion between Node and the other crates.

mod backend;
mod failure;
mod hosts;
mod mirror;
// These two and `shipping` are public, because napi registers functions only outside test builds, where they would seem unused.
pub mod hunks;
pub mod process;
mod workspace;

pub use backend::outcome_of_failure;
pub use workspace::shipping;
