//! Parses a guest's modules and follows their imports.
