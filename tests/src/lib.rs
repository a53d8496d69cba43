//! Whole-system tests and the rig that they run on.
