//! The explanations in words.

use std::fmt::{self, Display, Formatter};

use farfield_streaming::{LayerState, Target, ViewerId};

use super::{Cap, Reason, Timings, Wait, Why};

/// Short enough for an overlay, and shared by no two viewers that exist at once.
fn number(viewer: &ViewerId) -> u32 {
    viewer.to_bits() as u32
}

fn manner(target: &Target) -> &'static str {
    if *target == Target::LoadedVisible { "" } else { ", to be kept hidden" }
}

impl Display for Reason {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Always => write!(f, "it is always loaded"),
            Self::Requested(target) => write!(f, "game code asked for it{}", manner(target)),
            Self::InRange { viewer, distance, range, target } => {
                let (viewer, manner) = (number(viewer), manner(target));
                let place = if distance <= range { "within" } else { "in the margin past" };
                write!(f, "viewer {viewer} is {distance:.0} m away, ")?;
                write!(f, "{place} its range of {range:.0} m{manner}")
            }
            Self::Ahead { viewer, distance, range } => {
                write!(f, "viewer {} is {distance:.0} m away, ", number(viewer))?;
                write!(f, "heading for its range of {range:.0} m")
            }
            Self::Volume { viewer, name, inside, target, .. } => {
                let verb = if *inside { "is in" } else { "has just left" };
                write!(f, "viewer {} {verb} ", number(viewer))?;
                match name {
                    Some(name) => write!(f, "the volume {name}{}", manner(target)),
                    None => write!(f, "a volume that game code added{}", manner(target)),
                }
            }
            Self::StandsIn => write!(f, "it stands in for a level that is wanted"),
            Self::Grouped(stand_in) => {
                write!(f, "it is shown together with the others under {}", stand_in.name)
            }
        }
    }
}

impl Display for Cap {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Layer { name, state: LayerState::Unloaded } => {
                write!(f, "the data layer {name} is unloaded")
            }
            Self::Layer { name, .. } => write!(f, "the data layer {name} is loaded, not active"),
            Self::Replaced => write!(f, "finer levels have its place"),
            Self::Hidden => write!(f, "its world is kept hidden"),
            Self::Restoring => write!(f, "a save is being restored"),
            Self::Ended => write!(f, "it was removed, or its world is closing"),
        }
    }
}

impl Display for Wait {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Room => write!(f, "its turn for room under the cap"),
            Self::DoesNotFit { shortfall_bytes } => {
                let mebibytes = (*shortfall_bytes as f64 / f64::from(1 << 20) * 10.0).ceil() / 10.0;
                write!(f, "room that nothing will free: the cap is {mebibytes} MiB short")
            }
            Self::Read => write!(f, "its packages to be read"),
            Self::Upload => write!(f, "the engine to upload its assets"),
            Self::Spawn => write!(f, "its actors to be spawned"),
            Self::Despawn => write!(f, "its actors to be despawned"),
            Self::Group(stand_in) => write!(f, "the others under {} to load", stand_in.name),
            Self::Blocked(other) => write!(f, "{}, which failed or does not fit", other.name),
            Self::StandIn => write!(f, "its stand-in to be visible"),
        }
    }
}

impl Display for Timings {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [queued, reading, uploading, spawning] =
            [self.queued, self.reading, self.uploading, self.spawning]
                .map(|time| time.as_secs_f64() * 1e3);
        write!(f, "{queued:.1} ms queued, {reading:.1} reading, ")?;
        write!(f, "{uploading:.1} uploading, {spawning:.1} spawning")
    }
}

/// The name and the state, then an indented line for each fact.
impl Display for Why {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.state)?;
        let mut line = |label: &str, fact: &dyn Display| write!(f, "\n  {label}: {fact}");
        if self.reasons.is_empty() {
            line("wanted", &"by nothing")?;
        }
        self.reasons.iter().try_for_each(|reason| line("wanted", reason))?;
        self.caps.iter().try_for_each(|cap| line("capped", cap))?;
        self.wait.iter().try_for_each(|wait| line("waits for", wait))?;
        self.error.iter().try_for_each(|error| line("failed", error))?;
        if self.timings.total().is_zero() { Ok(()) } else { line("time", &self.timings) }
    }
}
