//! Checks, counts and tracks everything that a guest asks of the world.
