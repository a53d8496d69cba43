//! What follows the end of a request: retries, and telling a new version from damage.
//!
//! No ETag is trusted, or even read. Each block and page is checked against the header that the
//! archive was opened with, and one that fails has the header read again.

use std::time::{Duration, Instant};

use super::{Dispatcher, Flight, FlightId, Purpose};
use crate::ErrorKind;
use crate::memory::ALIGN;
use crate::remote::fault::{Fault, Outlook};
use crate::remote::want::{Part, Want, parse_header};

const LONGEST_DELAY: Duration = Duration::from_secs(30);
/// A `Retry-After` beyond this is cut to it.
const LONGEST_HOLD: Duration = Duration::from_secs(600);
/// How often bytes that fail their checksum are fetched again.
const REFETCHES: u32 = 2;

impl Dispatcher {
    pub(super) fn ended(&mut self, id: FlightId, result: Result<(), Fault>, now: Instant) {
        let Some(mut flight) = self.flights.remove(&id) else { return };
        let wants = match flight.purpose {
            Purpose::Probe => std::mem::take(&mut self.suspects),
            _ => std::mem::take(&mut flight.wants),
        };
        match result {
            Err(fault) => self.failed(wants, fault, now),
            Ok(()) if flight.purpose == Purpose::Probe => self.judge(wants, &flight, now),
            Ok(()) => {
                for want in wants {
                    match want.part {
                        Part::Header => {
                            self.failures = 0;
                            want.complete_header(&flight.body, flight.size);
                        }
                        // The file has become shorter.
                        _ => self.suspects.push(want),
                    }
                }
            }
        }
        // Payloads are padded, so a body that went to its wants whole still has a little left.
        let left = (flight.body.len() as u64).saturating_sub(flight.taken);
        let is_of_use = left >= (ALIGN as u64).max(flight.body.len() as u64 / 256);
        if is_of_use && flight.range.start > 0 && self.tuning.max_gap_bytes > 0 {
            flight.body.shrink_to_fit();
            self.recent.keep(flight.range.start, flight.body, now);
        }
    }

    fn failed(&mut self, wants: Vec<Want>, fault: Fault, now: Instant) {
        self.failures = self.failures.saturating_add(1);
        let passing = fault.outlook == Outlook::Passing;
        if let Some(pause) = fault.retry_after.filter(|_| passing) {
            // With jitter, so that all the players who were sent away do not return at once.
            let pause = pause.min(LONGEST_HOLD).mul_f64(1.0 + self.random.f64() / 4.0);
            let until = self.hold.as_ref().map_or(now, |(until, _)| *until).max(now + pause);
            self.hold = Some((until, fault.clone()));
        }
        // They wait together, so that one request takes them all again.
        let not_before = Some(now + self.delay(wants.iter().map(|want| want.tries).max()));
        let retry = not_before.max(self.hold.as_ref().map(|(until, _)| *until)).unwrap_or(now);
        let mut gave_up = false;
        for mut want in wants {
            (want.tries, want.not_before) = (want.tries + 1, not_before);
            if passing && want.tries <= self.tuning.retries && want.can_wait_until(retry) {
                self.waiting.push(want);
            } else {
                gave_up = true;
                want.fail(fault.clone());
            }
        }
        // Nothing gets through, and each want in the queue would take as long to find that out.
        if gave_up && passing && self.failures > self.tuning.retries.max(1) {
            self.waiting.drain(..).for_each(|want| want.fail(fault.clone()));
        }
    }

    fn delay(&mut self, tries: Option<u32>) -> Duration {
        let full = self.tuning.first_delay.saturating_mul(1 << tries.unwrap_or(0).min(30));
        full.min(LONGEST_DELAY).mul_f64(1.0 - self.random.f64() / 2.0)
    }

    /// Returns until when no request may start. Wants do not sit out a long hold, but fail.
    pub(super) fn keep_hold(&mut self, now: Instant) -> Option<Instant> {
        self.hold.take_if(|(until, _)| *until <= now);
        let (until, fault) = self.hold.as_ref()?;
        if *until - now > LONGEST_DELAY {
            let wants = self.waiting.drain(..).chain(self.suspects.drain(..));
            wants.for_each(|want| want.fail(fault.clone()));
        }
        Some(*until)
    }

    /// Ends or retries the suspects, by the header that the server has now.
    fn judge(&mut self, suspects: Vec<Want>, probe: &Flight, now: Instant) {
        self.recent.clear();
        let current = parse_header(&probe.body, None);
        let flaw = parse_header(&probe.body, probe.size).err();
        let not_before = Some(now + self.delay(suspects.iter().map(|want| want.mismatches).max()));
        for mut want in suspects {
            let opened = want.version().map(|header| header.content_id);
            let is_replaced = match &current {
                Ok(header) => Some(header.content_id) != opened,
                Err(error) => error.kind() == ErrorKind::Unsupported,
            };
            if is_replaced {
                want.fail(Fault::replaced());
            } else if want.mismatches < REFETCHES.min(self.tuning.retries) {
                (want.mismatches, want.not_before) = (want.mismatches + 1, not_before);
                self.waiting.push(want);
            } else if let Some(flaw) = &flaw {
                // As during an upload, or behind a portal. The same version may be back soon.
                want.fail(Fault::misbehaviour(format_args!("has no whole archive now: {flaw}")));
            } else {
                let message = format!(
                    "bytes {:?} from the server fail their checksum, though the header is the same: \
                     the archive is damaged, or was replaced and a cache holds parts of both",
                    want.range
                );
                want.fail(Fault::lasting(ErrorKind::Corrupt, message));
            }
        }
    }
}
