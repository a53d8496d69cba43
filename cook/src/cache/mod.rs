//! What one cook keeps for the next.
#![allow(dead_code)]

mod key;

pub(crate) use key::Key;
