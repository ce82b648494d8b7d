//! The napi classes: conversion between Node and the other crates.

mod backend;
mod process;
mod workspace;
