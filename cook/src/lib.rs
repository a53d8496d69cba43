//! Cooks scenes into farfield archives.
