//! Animations, cut into a clip for each rig that they move.

use std::collections::{BTreeMap, BTreeSet};

use farfield_content::{Animated, CLIP_KIND, ClipWriter, Interpolation};

use super::Tree;
use super::tops::Rigs;
use crate::error::{CookError, Result, ensure};
use crate::gltf::Import;
use crate::gltf::accessor::{Accessor, Data};
use crate::gltf::json::{self, Part};
use crate::store::Draft;

pub struct Animation<'a> {
    index: usize,
    pub channels: Vec<Channel<'a>>,
}

/// A channel whose accessors agree in size, not read yet.
pub struct Channel<'a> {
    number: usize,
    pub place: usize,
    animated: Animated,
    interpolation: Interpolation,
    times: Accessor<'a>,
    values: Accessor<'a>,
    /// The node's rotation or scale, if the clip must hold it while this sets the other.
    held: Option<(Animated, Vec<f32>)>,
}

impl Channel<'_> {
    /// Whether it changes the node's transform.
    pub fn moves(&self) -> bool {
        self.animated != Animated::Weights
    }

    fn bytes(&self) -> u64 {
        let values = (self.values.count as u64).saturating_mul(self.values.width as u64);
        values.saturating_add(self.times.count as u64).saturating_mul(4)
    }

    fn time(&self, key: usize) -> f64 {
        self.times.get::<1>(key)[0]
    }

    /// Exporters mark a jump with two keys at one time, which the second is nudged past.
    fn times(&self, start: f64) -> Result<Vec<f32>> {
        let mut times = Vec::<f32>::with_capacity(self.times.count);
        for key in 0..self.times.count {
            let time = self.time(key);
            ensure!(time.is_finite(), "the time of key {key} is {time}");
            ensure!(key == 0 || time >= self.time(key - 1), "key {key} is earlier than the last");
            times.push(((time - start) as f32).max(times.last().map_or(0.0, |it| it.next_up())));
        }
        Ok(times)
    }

    fn values(&self, shift: [f64; 3]) -> Vec<f32> {
        let mut values = Vec::with_capacity(self.values.count * self.values.width);
        let is_cubic = self.interpolation == Interpolation::Cubic;
        for at in 0..self.values.count {
            let mut value = self.values.get::<4>(at);
            match self.animated {
                _ if is_cubic && at % 3 != 1 => {}
                Animated::Translation => value.iter_mut().zip(shift).for_each(|(it, by)| *it -= by),
                Animated::Rotation => value = unit(value),
                _ => {}
            }
            values.extend(value[..self.values.width].iter().map(|&it| it as f32));
        }
        values
    }
}

impl Import<'_, '_> {
    pub(super) fn animations<'a>(&mut self, tree: &Tree<'a>) -> Result<Vec<Animation<'a>>> {
        let mut animations = Vec::new();
        for (index, source) in tree.data.document.animations.iter().enumerate() {
            let part = Part("animation", index, &source.name);
            let (mut channels, mut taken, mut bytes) =
                (Vec::<Channel>::new(), BTreeSet::new(), 0u64);
            for number in 0..source.channels.len() {
                let part = format_args!("{part}, channel {number}");
                match channel(tree, source, number).map_err(|error| error.in_part(part))? {
                    Ok(channel) if taken.insert((channel.place, channel.animated)) => {
                        bytes = bytes.saturating_add(channel.bytes());
                        channels.push(channel);
                    }
                    Ok(_) => self.left_out("channels that repeat another's target", part),
                    Err(what) => self.left_out(what, part),
                }
            }
            for channel in &mut channels {
                channel.held.take_if(|(held, _)| taken.contains(&(channel.place, *held)));
            }
            self.job.options.limits.check_package(bytes).map_err(|error| error.in_part(&part))?;
            animations.push(Animation { index, channels });
        }
        Ok(animations)
    }

    pub(super) fn attach_clips(
        &mut self,
        data: Data,
        animations: &[Animation],
        rigs: &mut Rigs,
    ) -> Result<()> {
        let (mut drafts, mut owners) = (Vec::new(), Vec::new());
        for animation in animations {
            let name = &data.document.animations[animation.index].name;
            let part = Part("animation", animation.index, name);
            let start = animation.channels.iter().map(|it| it.time(0)).fold(0.0, f64::min);
            if start < 0.0 {
                let what = "an animation starts before 0 seconds, and was moved to start at 0";
                self.job.warnings.note(what, format_args!("{}: {part}", self.label));
            }
            let clips = clips(animation, name.as_deref().unwrap_or_default(), start, rigs);
            for (rig, payload) in clips.map_err(|error| error.in_part(&part))? {
                let (folder, blob) = (self.folder("clips"), self.job.store.put(&payload)?);
                drafts.push(Draft { folder, name: name.clone(), blob, dependencies: Vec::new() });
                owners.push(rig);
            }
        }
        for (rig, clip) in owners.into_iter().zip(self.job.store.name(CLIP_KIND, &drafts)) {
            rigs.all[rig].clips.push(clip);
        }
        Ok(())
    }
}

/// The payload for each rig. All last as long as the whole, so that they loop in step.
fn clips(
    animation: &Animation,
    name: &str,
    start: f64,
    rigs: &Rigs,
) -> Result<Vec<(usize, Vec<u8>)>> {
    let (mut by_rig, mut duration) = (BTreeMap::<usize, Vec<_>>::new(), 0.0f32);
    for channel in &animation.channels {
        let in_channel = |it: CookError| it.in_part(format_args!("channel {}", channel.number));
        let (times, member) =
            (channel.times(start).map_err(in_channel)?, rigs.members[&channel.place]);
        let values = channel.values(member.shift);
        if !values.iter().all(|value| value.is_finite()) {
            return Err(in_channel(CookError::invalid("a value is not finite")));
        }
        duration = duration.max(times[times.len() - 1]);
        by_rig.entry(member.rig).or_default().push((member.target, channel, times, values));
    }
    let mut payloads = Vec::new();
    for (rig, channels) in by_rig {
        let mut writer = ClipWriter::new(name, duration);
        for (target, Channel { animated, interpolation, held, .. }, times, values) in channels {
            writer = writer.channel(target, *animated, *interpolation, &times, &values);
            if let Some((held, value)) = held {
                writer = writer.channel(target, *held, Interpolation::Step, &[0.0], value);
            }
        }
        payloads.push((rig, writer.finish().map_err(CookError::invalid)?));
    }
    Ok(payloads)
}

/// The channel, or what to call it in leaving it out.
fn channel<'a>(
    tree: &Tree<'a>,
    animation: &json::Animation,
    number: usize,
) -> Result<Result<Channel<'a>, &'static str>> {
    let json::Channel { sampler, target } = &animation.channels[number];
    let (node, animated, width) = match (target.node, &*target.path) {
        (Some(node), "translation") => (node, Animated::Translation, 3),
        (Some(node), "rotation") => (node, Animated::Rotation, 4),
        (Some(node), "scale") => (node, Animated::Scale, 3),
        (Some(node), "weights") => (node, Animated::Weights, 1),
        _ => return Ok(Err("animation of other than transforms and morph weights")),
    };
    let Some(place) = tree.place(node)? else {
        return Ok(Err("animation of nodes that are not in the scene"));
    };
    let per_value = match (animated, tree.shape(node).map_or(0, |shape| shape.targets)) {
        (Animated::Weights, 0) => return Ok(Err("animated weights of no morph targets")),
        (Animated::Weights, _) if tree.is_instanced(node) => {
            return Ok(Err("animated weights of GPU instances"));
        }
        (Animated::Weights, targets) => targets,
        _ => 1,
    };
    let sampler = sampler.of(&animation.samplers, "sampler")?;
    let interpolation = match sampler.interpolation.as_deref() {
        None | Some("LINEAR") => Interpolation::Linear,
        Some("STEP") => Interpolation::Step,
        Some("CUBICSPLINE") => Interpolation::Cubic,
        Some(other) => {
            let message = format_args!("`{other:.40}` is not LINEAR, STEP or CUBICSPLINE");
            return Err(CookError::invalid(message));
        }
    };
    let times = tree.data.accessor(sampler.input, &[1])?;
    let values = tree.data.accessor(sampler.output, &[width])?;
    let needed = times.count.saturating_mul(per_value * interpolation.values_per_key());
    let (keys, found) = (times.count, values.count);
    ensure!(found == needed, "it has {found} values, and its {keys} keys need {needed}");
    if keys == 0 {
        return Ok(Err("channels with no keys"));
    }
    let held = held(&tree.data.document.nodes[node.0], animated);
    Ok(Ok(Channel { number, place, animated, interpolation, times, values, held }))
}

/// An actor's transform is a matrix. With a scale that is negative or 0, an engine cannot tell the
/// file's rotation and scale from it, so a clip that sets one of them must give the other too.
fn held(node: &json::Node, animated: Animated) -> Option<(Animated, Vec<f32>)> {
    let scale = node.scale.filter(|scale| scale.iter().any(|&factor| factor <= 0.0))?;
    let (other, value) = match animated {
        Animated::Rotation => (Animated::Scale, &scale[..]),
        Animated::Scale => (Animated::Rotation, &unit(node.rotation)[..]),
        _ => return None,
    };
    Some((other, value.iter().map(|&it| it as f32).collect()))
}

fn unit(rotation: [f64; 4]) -> [f64; 4] {
    let length = rotation.iter().map(|it| it * it).sum::<f64>().sqrt();
    if length == 0.0 { [0.0, 0.0, 0.0, 1.0] } else { rotation.map(|it| it / length) }
}
