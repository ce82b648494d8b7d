//! The napi classes: conversion between Node and the other crates.

mod backend;
mod failure;
mod hosts;
mod hunks;
mod mirror;
// Public, because napi registers its functions only outside test builds, where they would seem unused.
pub mod process;
mod workspace;
