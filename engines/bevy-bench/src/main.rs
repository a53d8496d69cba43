//! Flies a city in Bevy, with farfield and with glTF scenes.

fn main() {}
