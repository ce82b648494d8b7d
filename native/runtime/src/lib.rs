//! Isolate threads, their warm pool and their event loop.
