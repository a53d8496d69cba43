use zerocopy::little_endian::{F32, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::Error;
use crate::container::{Layout, coded, float_bytes};

const LAYOUT: Layout<4> =
    Layout { name: "clip", magic: *b"FFCL", tags: [*b"HEAD", *b"CHAN", *b"KEYS", *b"NAME"] };

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Row {
    target: U32,
    animated: u8,
    interpolation: u8,
    reserved: [u8; 2],
    width: U32,
    keys: U32,
}

coded! {
    /// What a [`Channel`] sets. A transform is relative to the actor's parent.
    #[non_exhaustive]
    Animated {
        /// X, Y and Z.
        Translation = 1,
        /// A unit quaternion: X, Y, Z and W.
        Rotation = 2,
        /// X, Y and Z.
        Scale = 3,
        /// The weight of each morph target.
        Weights = 4,
    }
}

coded! {
    /// How a [`Channel`] passes from one key to the next, as in glTF.
    #[non_exhaustive]
    Interpolation {
        /// It holds each value until the next key.
        Step = 1,
        /// In a straight line, or for a rotation along the shorter arc.
        Linear = 2,
        /// Along a Hermite spline. Each key has three values: the tangent in, the value itself and
        /// the tangent out.
        Cubic = 3,
    }
}

impl Interpolation {
    /// The values of each key: 3 for a spline, else 1.
    pub fn values_per_key(self) -> usize {
        if self == Self::Cubic { 3 } else { 1 }
    }
}

/// An animation of the actors of one [rig](crate::RIG_PROPERTY).
#[derive(Clone, Copy, Debug)]
pub struct Clip<'a> {
    name: &'a str,
    duration: f32,
    rows: &'a [Row],
    keys: &'a [F32],
}

/// How one thing about one actor changes in a [`Clip`].
#[derive(Clone, Copy, Debug)]
pub struct Channel<'a> {
    target: u32,
    animated: Animated,
    interpolation: Interpolation,
    width: usize,
    times: &'a [F32],
    values: &'a [F32],
}

impl<'a> Clip<'a> {
    /// Validates a payload and borrows it. It reads every key.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [head, rows, keys, name] = LAYOUT.split(bytes)?;
        let clip = Self {
            name: LAYOUT.names(name)?,
            duration: LAYOUT.record::<F32>(head)?.get(),
            rows: LAYOUT.table(rows)?,
            keys: LAYOUT.table(keys)?,
        };
        if !(0.0..=f32::MAX).contains(&clip.duration) {
            return Err(LAYOUT.error(format_args!("it lasts {} seconds", clip.duration)));
        }
        let mut rest = clip.keys;
        for (index, row) in clip.rows.iter().enumerate() {
            if Animated::from_code(row.animated).is_none()
                || Interpolation::from_code(row.interpolation).is_none()
            {
                return Err(LAYOUT.newer(format_args!("channel {index}")));
            }
            let problem = match Channel::take(row, &mut rest) {
                None => "has a bad type or size",
                Some(it) if !it.values().all(f32::is_finite) => "has a value that is not finite",
                Some(it) if !it.times().is_sorted_by(|a, b| a < b) => "has times that do not rise",
                Some(it) if !it.times().all(|time| (0.0..=clip.duration).contains(&time)) => {
                    "has a time outside the clip"
                }
                Some(_) => continue,
            };
            return Err(LAYOUT.error(format_args!("channel {index} {problem}")));
        }
        if !rest.is_empty() {
            return Err(LAYOUT.error("it has keys of no channel"));
        }
        Ok(clip)
    }

    /// What the artist called it; perhaps empty.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// In seconds, from 0.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// The channels, in the order written.
    pub fn channels(&self) -> impl Iterator<Item = Channel<'a>> + use<'a> {
        let mut rest = self.keys;
        self.rows.iter().map_while(move |row| Channel::take(row, &mut rest))
    }
}

impl<'a> Channel<'a> {
    fn take(row: &Row, rest: &mut &'a [F32]) -> Option<Self> {
        let animated = Animated::from_code(row.animated)?;
        let interpolation = Interpolation::from_code(row.interpolation)?;
        let (width, keys) = (row.width.get() as usize, row.keys.get() as usize);
        let fits = match animated {
            Animated::Translation | Animated::Scale => width == 3,
            Animated::Rotation => width == 4,
            Animated::Weights => width > 0,
        };
        let times = rest.split_off(..keys).filter(|_| fits && keys > 0)?;
        let values = rest
            .split_off(..keys.checked_mul(width)?.checked_mul(interpolation.values_per_key())?)?;
        Some(Self { target: row.target.get(), animated, interpolation, width, times, values })
    }

    /// Which actor of the rig it moves: the one with this
    /// [`RIG_TARGET_PROPERTY`](crate::RIG_TARGET_PROPERTY).
    pub fn target(&self) -> u32 {
        self.target
    }

    /// What it sets.
    pub fn animated(&self) -> Animated {
        self.animated
    }

    /// How it passes between keys.
    pub fn interpolation(&self) -> Interpolation {
        self.interpolation
    }

    /// The numbers in one value: 3, 4, or the number of morph targets.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The time of each key, in seconds. They rise, and there is at least one.
    pub fn times(&self) -> impl ExactSizeIterator<Item = f32> + Clone + use<'a> {
        self.times.iter().map(|time| time.get())
    }

    /// The numbers of all values, key by key.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f32> + Clone + use<'a> {
        self.values.iter().map(|value| value.get())
    }

    /// The times as little-endian `f32`s.
    pub fn time_bytes(&self) -> &'a [u8] {
        self.times.as_bytes()
    }

    /// The values as little-endian `f32`s.
    pub fn value_bytes(&self) -> &'a [u8] {
        self.values.as_bytes()
    }
}

/// Writes the payload of a [`Clip`]. All checks are made in `finish`.
#[derive(Debug)]
#[must_use]
pub struct ClipWriter<'a> {
    name: &'a str,
    duration: f32,
    rows: Vec<Row>,
    keys: Vec<u8>,
}

impl<'a> ClipWriter<'a> {
    /// A clip that lasts `duration` seconds.
    pub fn new(name: &'a str, duration: f32) -> Self {
        Self { name, duration, rows: Vec::new(), keys: Vec::new() }
    }

    /// Adds a channel. Its width follows from the numbers of times and values.
    pub fn channel(
        mut self,
        target: u32,
        animated: Animated,
        interpolation: Interpolation,
        times: &[f32],
        values: &[f32],
    ) -> Self {
        let slots = times.len() * interpolation.values_per_key();
        let width = values.len().checked_div(slots).filter(|width| width * slots == values.len());
        // What does not fit is written as 0, which `finish` refuses.
        let count = |count: usize| U32::new(count.try_into().unwrap_or(0));
        self.rows.push(Row {
            target: target.into(),
            animated: animated as u8,
            interpolation: interpolation as u8,
            reserved: [0; 2],
            width: count(width.unwrap_or(0)),
            keys: count(times.len()),
        });
        self.keys.extend([times, values].into_iter().flat_map(float_bytes));
        self
    }

    /// The payload. It fails unless every number is finite, the times of each channel rise within
    /// the clip, and its values are as wide as what it sets.
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        let (head, name) = (self.duration.to_le_bytes(), self.name.as_bytes());
        let payload = LAYOUT.join([&[&head], &[self.rows.as_bytes()], &[&self.keys], &[name]]);
        Clip::parse(&payload)?;
        Ok(payload)
    }
}
