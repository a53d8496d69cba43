//! Decides what is requested, and when. It does no I/O and is told the time: messages go in, orders
//! come out, and wants are ended as their bytes arrive.
//!
//! | module | its mechanism |
//! |---|---|
//! | `starting` | when a request may start, and which wants it joins |
//! | `reach` | what a request fetches beyond its wants |
//! | `ending` | retries, and telling a new version from damage |
//! | `recent` | bytes that came before anyone wanted them |

mod ending;
mod reach;
mod recent;
mod starting;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use bytes::Bytes;

use self::recent::Recent;
use super::client::Fetch;
use super::fault::Fault;
use super::options::Tuning;
use super::want::{Part, Want};
use crate::{Priority, ReadId};

pub(super) type FlightId = u64;

pub(super) enum Message {
    Want(Want),
    Cancel(ReadId),
    Rank(ReadId, Priority),
    /// The next piece of a request's range, and the size of the whole file.
    Bytes {
        flight: FlightId,
        bytes: Bytes,
        size: u64,
    },
    Ended(FlightId, Result<(), Fault>),
    Close,
}

pub(super) enum Order {
    Start(FlightId, Fetch),
    Abort(FlightId),
}

/// A request under way.
struct Flight {
    range: Range<u64>,
    purpose: Purpose,
    started: Instant,
    body: Vec<u8>,
    size: Option<u64>,
    /// Those whose bytes have not all come.
    wants: Vec<Want>,
    /// The bytes that wants have taken.
    taken: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// It is aborted when the last of its wants is cancelled.
    Wants,
    /// It fetches what will be wanted next.
    Guess,
    /// It reads the header again, for the suspects.
    Probe,
}

pub(super) struct Dispatcher {
    pub orders: Vec<Order>,
    tuning: Tuning,
    random: fastrand::Rng,
    waiting: Vec<Want>,
    flights: BTreeMap<FlightId, Flight>,
    next_flight: FlightId,
    /// Wants that got bytes which are not the archive's, until a probe says why.
    suspects: Vec<Want>,
    recent: Recent,
    /// When the first and the last of a burst of wants came.
    burst: Option<(Instant, Instant)>,
    /// The least that a request has waited for its first byte.
    round_trip: Option<Duration>,
    /// Until when the server has asked to be left alone, and how it said so.
    hold: Option<(Instant, Fault)>,
    /// The requests that have failed since one last brought something of use.
    failures: u32,
    has_guessed: bool,
    has_dialled: bool,
}

impl Flight {
    fn received(&self) -> u64 {
        self.range.start + self.body.len() as u64
    }

    fn priority(&self) -> Option<Priority> {
        self.wants.iter().map(|want| want.priority).max()
    }
}

fn covers(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Dispatcher {
    /// `seed` is that of the jitter.
    pub fn new(tuning: Tuning, seed: u64) -> Dispatcher {
        Dispatcher {
            orders: Vec::new(),
            tuning,
            random: fastrand::Rng::with_seed(seed),
            waiting: Vec::new(),
            flights: BTreeMap::new(),
            next_flight: 0,
            suspects: Vec::new(),
            recent: Recent::default(),
            burst: None,
            round_trip: None,
            hold: None,
            failures: 0,
            has_guessed: false,
            has_dialled: false,
        }
    }

    pub fn handle(&mut self, message: Message, now: Instant) {
        match message {
            Message::Want(want) => self.admit(want, now),
            Message::Cancel(id) => self.cancel(id),
            Message::Rank(id, priority) => {
                let flying = self.flights.values_mut().flat_map(|flight| &mut flight.wants);
                let mut all = self.waiting.iter_mut().chain(flying);
                if let Some(want) = all.find(|want| want.id() == Some(id)) {
                    want.priority = priority;
                }
            }
            Message::Bytes { flight: id, bytes, size } => {
                if let Some(flight) = self.flights.get_mut(&id) {
                    let waited = now - flight.started;
                    self.round_trip =
                        Some(self.round_trip.map_or(waited, |least| least.min(waited)));
                    flight.body.extend_from_slice(&bytes);
                    flight.size = Some(size);
                    self.deliver(id);
                }
            }
            Message::Ended(id, result) => self.ended(id, result, now),
            Message::Close => {}
        }
    }

    /// Starts what may start, and returns when to call again if no message comes first.
    pub fn advance(&mut self, now: Instant) -> Option<Instant> {
        [self.start_requests(now), self.recent.expire(now)].into_iter().flatten().min()
    }

    fn admit(&mut self, want: Want, now: Instant) {
        if want.part == Part::Header {
            return self.waiting.push(want);
        }
        if want.part == Part::Opening {
            self.guess_opening(&want, now);
        }
        match self.recent.get(&want.range, now) {
            Some(bytes) if want.is_intact(bytes) => return want.complete(bytes),
            Some(_) => self.recent.clear(),
            None => {}
        }
        let carrier = self.flights.iter_mut().find(|(_, flight)| {
            flight.purpose != Purpose::Probe && covers(&flight.range, &want.range)
        });
        if let Some((&id, flight)) = carrier {
            flight.wants.push(want);
            return self.deliver(id);
        }
        // A blocking reader has nothing more to send until it is answered.
        if !want.is_for_tool() {
            self.burst = Some((self.burst.map_or(now, |(first, _)| first), now));
        }
        self.waiting.push(want);
    }

    /// Ends the wants of a flight whose bytes have all come.
    fn deliver(&mut self, id: FlightId) {
        let Some(flight) = self.flights.get_mut(&id) else { return };
        let (start, received) = (flight.range.start, flight.received());
        let has_come = |want: &mut Want| want.part != Part::Header && want.range.end <= received;
        for want in flight.wants.extract_if(.., has_come) {
            let bytes = &flight.body[(want.range.start - start) as usize..][..want.len()];
            if want.is_intact(bytes) {
                (flight.taken, self.failures) = (flight.taken + bytes.len() as u64, 0);
                want.complete(bytes);
            } else {
                self.suspects.push(want);
            }
        }
    }

    fn cancel(&mut self, id: ReadId) {
        let remove = |wants: &mut Vec<Want>| {
            let at = wants.iter().position(|want| want.id() == Some(id));
            at.map(|at| wants.swap_remove(at)).is_some()
        };
        if remove(&mut self.waiting) || remove(&mut self.suspects) {
            return;
        }
        let mut flights = self.flights.iter_mut();
        let found =
            flights.find_map(|(&id, flight)| remove(&mut flight.wants).then_some((id, flight)));
        if let Some((id, flight)) = found
            && flight.wants.is_empty()
            && flight.purpose == Purpose::Wants
        {
            self.flights.remove(&id);
            self.orders.push(Order::Abort(id));
        }
    }

    fn launch(&mut self, fetch: Fetch, purpose: Purpose, wants: Vec<Want>, now: Instant) {
        let range = fetch.range.clone();
        let flight =
            Flight { range, purpose, started: now, body: Vec::new(), size: None, wants, taken: 0 };
        self.next_flight += 1;
        self.flights.insert(self.next_flight, flight);
        self.orders.push(Order::Start(self.next_flight, fetch));
    }
}
