//! The levels of one stand that lie around one viewer, and which of them are in its range.
//!
//! Two things keep a tick cheap. The levels within a ball somewhat wider than the range are copied
//! here, so the index is searched only when the viewer nears the ball's edge. And a level that is
//! found some metres from changing its standing is not tested again until the viewer's odometer
//! has run that far. Neither changes any result.

use crate::demand::{Ask, Source};
use crate::dues::{Dues, NOW};
use crate::forest::Stand;
use crate::id::Row;
use crate::levels::Levels;
use crate::tree::{Boxes, LEAF};
use crate::vector::{self, Vec3, larger, smaller};
use crate::{Aabb, ViewerId};

/// A ball's room for movement, as a fraction of the range and at the least in metres.
const MARGIN: f64 = 0.25;
const LEAST_MARGIN: f64 = 8.0;
/// Far more than the relative error of any distance computed here.
const ROUNDING: f64 = 1e-12;

/// A level's range for one viewer.
#[inline]
pub(crate) fn scaled(range: f64, scale: f64) -> f64 {
    smaller(range * scale, f64::MAX)
}

/// A viewer, as one tick sees it.
pub(crate) struct Probe {
    pub(crate) viewer: ViewerId,
    pub(crate) position: Vec3,
    pub(crate) lead: Vec3,
    pub(crate) lead_length: f64,
    pub(crate) odometer: f64,
    pub(crate) range_scale: f64,
    pub(crate) default_range: f64,
    /// The range at which a level leaves, over that at which it enters.
    pub(crate) stretch: f64,
    /// Whether the viewer makes levels visible.
    pub(crate) shows: bool,
}

impl Probe {
    /// The distances at which a level enters and leaves, and the look-ahead, cut to its range.
    #[inline]
    fn reach(&self, range: f64) -> (f64, f64, Vec3) {
        let enter = scaled(range, self.range_scale);
        let lead = if self.lead_length > enter {
            vector::scale(self.lead, enter / self.lead_length)
        } else {
            self.lead
        };
        (enter, scaled(enter, self.stretch), lead)
    }

    fn ask(&self, standing: Standing) -> Option<Ask> {
        let inside = standing == Standing::Inside;
        let shown = inside && self.shows;
        (standing != Standing::Outside).then_some(Ask {
            visible: shown,
            interested: inside,
            present: shown,
            blocks: false,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Outside,
    /// In range only of where the viewer is heading.
    Ahead,
    Inside,
}

struct Neighbour {
    bounds: Aabb,
    range: f64,
    level: Row,
    standing: Standing,
}

impl Neighbour {
    fn new(level: Row, bounds: Aabb, levels: &Levels, default_range: f64) -> Self {
        let range = levels.rule(level).range().unwrap_or(default_range);
        Self { bounds, range, level, standing: Standing::Outside }
    }

    /// The level's standing now, and how far the odometer can run before it might change.
    #[inline]
    fn test(&self, probe: &Probe, flat: bool) -> (Standing, f64) {
        let (enter, leave, lead) = probe.reach(self.range);
        // Relative to the viewer, so that the lead is not rounded away far from the origin.
        let bounds = self.bounds.translated(vector::scale(probe.position, -1.0));
        let here = vector::length(bounds.offset_within([0.0; 3], flat));
        let nearest = smaller(here, vector::length(bounds.offset_within(lead, flat)));
        let (standing, gap) =
            if here <= if self.standing == Standing::Inside { leave } else { enter } {
                (Standing::Inside, leave - here)
            } else if nearest <= if self.standing == Standing::Outside { enter } else { leave } {
                (Standing::Ahead, smaller(here - enter, leave - nearest))
            } else {
                (Standing::Outside, nearest - enter)
            };
        (standing, larger(gap - ROUNDING * larger(here, leave), 0.0))
    }
}

#[derive(Clone, Copy)]
struct Ball {
    center: Vec3,
    radius: f64,
    flat: bool,
}

impl Ball {
    const EMPTY: Ball = Ball { center: [0.0; 3], radius: -1.0, flat: false };

    /// Never true of a box and false of one around it, rounding included.
    #[inline]
    fn touches(&self, bounds: &Aabb) -> bool {
        self.spans(bounds.offset_from(self.center))
    }

    /// Whether the ball touches every box within `bounds`.
    #[inline]
    fn covers(&self, bounds: &Aabb) -> bool {
        let (low, high) =
            (vector::sub(self.center, bounds.min()), vector::sub(bounds.max(), self.center));
        self.spans(std::array::from_fn(|i| larger(low[i], high[i])))
    }

    #[inline]
    fn spans(&self, offset: Vec3) -> bool {
        let offset = vector::flatten(offset, self.flat);
        if self.radius < 1e150 {
            vector::dot(offset, offset) <= self.radius * self.radius.abs()
        } else {
            // Squares would overflow. The cube around the ball does as well.
            offset.iter().all(|c| c.abs() <= self.radius)
        }
    }

    /// How far the viewer and its look-ahead point are from the centre, whichever is further.
    fn stray(&self, position: Vec3, lead: Vec3) -> f64 {
        let offset = vector::sub(position, self.center);
        let length = |offset| vector::length(vector::flatten(offset, self.flat));
        larger(length(offset), length(vector::add(offset, lead)))
    }
}

pub(crate) struct Neighbourhood {
    /// The odometer reading before which nothing here can change.
    due: f64,
    /// The same for the ball alone, and for each neighbour.
    ball_due: f64,
    dues: Dues,
    /// Exactly those levels of the stand that touch the ball.
    neighbours: Vec<Neighbour>,
    ball: Ball,
    /// The stand's range when the ball was last checked.
    range: Option<f64>,
}

impl Neighbourhood {
    pub(crate) fn new() -> Self {
        let (dues, neighbours) = Default::default();
        Self { due: NOW, ball_due: NOW, dues, neighbours, ball: Ball::EMPTY, range: None }
    }

    /// Tests what is due, and claims or gives up the levels whose standing changed.
    #[inline]
    pub(crate) fn update(&mut self, probe: &Probe, stand: &Stand, levels: &mut Levels) {
        if probe.odometer < self.due {
            return;
        }
        if probe.odometer >= self.ball_due {
            self.follow(probe, stand, levels);
        }
        let soonest = self.dues.renew(probe.odometer, |at| {
            let neighbour = &mut self.neighbours[at];
            let (standing, gap) = neighbour.test(probe, self.ball.flat);
            if standing != neighbour.standing {
                neighbour.standing = standing;
                levels.claim(neighbour.level, probe.viewer, Source::Distance, probe.ask(standing));
            }
            probe.odometer + gap
        });
        self.due = smaller(soonest, self.ball_due);
    }

    /// Moves the ball if it no longer holds all that the viewer could want, or is far too large.
    fn follow(&mut self, probe: &Probe, stand: &Stand, levels: &mut Levels) {
        let (enter, leave, lead) = probe.reach(stand.range.unwrap_or(probe.default_range));
        let margin = larger(enter * MARGIN, LEAST_MARGIN);
        let room =
            |ball: &Ball| ball.radius * (1.0 - ROUNDING) - leave - ball.stray(probe.position, lead);
        let fits = room(&self.ball) > margin / 64.0 && self.ball.radius <= 2.0 * (leave + margin);
        if !fits {
            // Set ahead of a moving viewer, a ball of the same size lasts nearly twice as long.
            let length = vector::length(lead);
            let shift = smaller(length, 0.75 * margin);
            let forward = if length > 0.0 { 0.5 + shift / length } else { 0.0 };
            let center = vector::add(probe.position, vector::scale(lead, forward));
            let mut ball = Ball { center, radius: 0.0, flat: stand.flat };
            ball.radius = (leave + ball.stray(probe.position, lead) + (margin - shift))
                * (1.0 + 2.0 * ROUNDING);
            self.move_ball(ball, probe, stand, levels);
        }
        self.range = stand.range;
        self.ball_due = probe.odometer + larger(room(&self.ball), 0.0);
    }

    fn move_ball(&mut self, new: Ball, probe: &Probe, stand: &Stand, levels: &mut Levels) {
        let old = std::mem::replace(&mut self.ball, new);
        for at in (0..self.neighbours.len()).rev() {
            if !new.touches(&self.neighbours[at].bounds) {
                self.drop_neighbour(at, probe.viewer, levels);
            }
        }
        let mut leaf = [Aabb::point([0.0; 3]); LEAF];
        stand.tree.visit(&|bounds| new.touches(bounds) && !old.covers(bounds), &mut |items| {
            // Copied first, with no branch between the loads, so that their cache misses overlap.
            for (bounds, &item) in leaf.iter_mut().zip(items) {
                *bounds = levels.bounds_of(item);
            }
            for (bounds, &item) in leaf.iter().zip(items) {
                if new.touches(bounds) & !old.touches(bounds) {
                    let level = Row(item);
                    self.push(Neighbour::new(level, *bounds, levels, probe.default_range));
                }
            }
        });
        let ample = 4 * self.neighbours.len() + 256;
        if self.neighbours.capacity() > ample {
            self.neighbours.shrink_to(ample / 2);
            self.dues.shrink();
        }
    }

    fn push(&mut self, neighbour: Neighbour) {
        self.dues.push();
        self.neighbours.push(neighbour);
    }

    fn drop_neighbour(&mut self, at: usize, viewer: ViewerId, levels: &mut Levels) {
        let neighbour = self.neighbours.swap_remove(at);
        self.dues.swap_remove(at);
        if neighbour.standing != Standing::Outside {
            levels.claim(neighbour.level, viewer, Source::Distance, None);
        }
    }

    /// Takes in a level that was added to the stand, and says whether it is a neighbour.
    pub(crate) fn offer(&mut self, level: Row, levels: &Levels, default_range: f64) -> bool {
        let bounds = levels.bounds_of(level.index());
        let near = self.ball.touches(&bounds);
        if near {
            self.push(Neighbour::new(level, bounds, levels, default_range));
            self.due = NOW;
        }
        near
    }

    /// Takes in the stand's levels from `first` on, which were added together.
    pub(crate) fn offer_from(
        &mut self,
        first: u32,
        stand: &Stand,
        levels: &Levels,
        default_range: f64,
    ) {
        let ball = self.ball;
        stand.tree.visit(&|bounds| ball.touches(bounds), &mut |items| {
            for &item in items.iter().filter(|&&item| item >= first) {
                self.offer(Row(item), levels, default_range);
            }
        });
    }

    /// Lets go of a level that is leaving the stand.
    pub(crate) fn withdraw(&mut self, level: Row, viewer: ViewerId, levels: &mut Levels) {
        if self.ball.touches(&levels.bounds_of(level.index()))
            && let Some(at) = self.neighbours.iter().position(|neighbour| neighbour.level == level)
        {
            self.drop_neighbour(at, viewer, levels);
        }
    }

    /// Has the next update check the ball if it was not made for so long a range, and says so.
    pub(crate) fn widen(&mut self, range: Option<f64>) -> bool {
        let wider = range > self.range;
        if wider {
            (self.due, self.ball_due) = (NOW, NOW);
        }
        wider
    }

    /// Forgets every odometer reading and restates every claim, since what they rested on changed.
    pub(crate) fn reset(&mut self, probe: &Probe, stand: &Stand, levels: &mut Levels) {
        (self.due, self.ball_due) = (NOW, NOW);
        self.dues.expire();
        for neighbour in &mut self.neighbours {
            if stand.range.is_none() {
                neighbour.range = probe.default_range;
            }
            if let Some(ask) = probe.ask(neighbour.standing) {
                levels.claim(neighbour.level, probe.viewer, Source::Distance, Some(ask));
            }
        }
    }

    /// Gives up every claim.
    pub(crate) fn release(self, viewer: ViewerId, levels: &mut Levels) {
        for neighbour in
            self.neighbours.iter().filter(|neighbour| neighbour.standing != Standing::Outside)
        {
            levels.claim(neighbour.level, viewer, Source::Distance, None);
        }
    }
}
