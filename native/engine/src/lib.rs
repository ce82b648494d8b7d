//! The bridge to the V8 inside Node, and its safe wrapper.
