//! Archives at addresses, in real time, against servers on loopback.

mod access;
mod cache;
mod faults;
mod reading;
mod runtimes;
mod secrets;
mod support;
mod versions;
mod worlds;
