//! One entry as it lies in the index.

use std::ops::Range;

use super::{field, u32_at, u64_at};
use crate::entry::{Block, Dependency, Payload, Record};
use crate::memory::ALIGN;
use crate::name::Name;
use crate::{Codec, Error, Kind, Limits};

const FIXED_BYTES: usize = 56;
const BLOCK_ROW_BYTES: usize = 12;
const DEPENDENCY_FIXED_BYTES: usize = 10;
const TOMBSTONE: u8 = 1;
/// By their numbers in the file.
const CODECS: [Codec; 3] = [Codec::None, Codec::Lz4, Codec::Zstd];

pub(super) fn encoded_bytes(record: &Record) -> u64 {
    let dependencies: usize =
        record.dependencies.iter().map(|each| DEPENDENCY_FIXED_BYTES + each.name.len()).sum();
    (FIXED_BYTES + record.name.len() + record.payload.blocks.len() * BLOCK_ROW_BYTES + dependencies)
        as u64
}

/// Appends the record, whose lengths the writer has checked against the limits.
pub(super) fn encode(record: &Record, out: &mut Vec<u8>) {
    let payload = &record.payload;
    out.extend((encoded_bytes(record) as u32).to_le_bytes());
    out.extend(record.kind.to_bytes());
    out.push(
        CODECS.iter().position(|&codec| codec == payload.codec).expect("every codec has a number")
            as u8,
    );
    out.push(if record.tombstone { TOMBSTONE } else { 0 });
    out.extend((record.name.len() as u16).to_le_bytes());
    out.extend((record.dependencies.len() as u32).to_le_bytes());
    for number in [payload.offset, payload.stored, payload.decoded] {
        out.extend(number.to_le_bytes());
    }
    out.extend(payload.hash);
    out.extend(record.name.as_bytes());
    let mut start = 0;
    for block in &payload.blocks {
        out.extend(((block.end - start) as u32).to_le_bytes());
        out.extend(block.checksum.to_le_bytes());
        start = block.end;
    }
    for dependency in &record.dependencies {
        out.extend(dependency.position.to_le_bytes());
        out.extend((dependency.name.len() as u16).to_le_bytes());
        out.extend(dependency.name.as_bytes());
    }
}

/// Whether `bytes` start with enough of a record to show that it has this name.
pub(super) fn has_name(bytes: &[u8], name: &str) -> bool {
    bytes.get(FIXED_BYTES..FIXED_BYTES + name.len()) == Some(name.as_bytes())
        && usize::from(u16::from_le_bytes(field(bytes, 10))) == name.len()
}

fn malformed() -> Error {
    Error::corrupt("an index entry is malformed")
}

#[inline]
fn take<'a>(rest: &mut &'a [u8], len: usize) -> Result<&'a [u8], Error> {
    rest.split_off(..len).ok_or_else(malformed)
}

#[inline]
fn take_name(rest: &mut &[u8], len: [u8; 2], limits: &Limits) -> Result<Name, Error> {
    let len = u16::from_le_bytes(len).into();
    limits.check_name(len)?;
    str::from_utf8(take(rest, len)?).map(Name::new).map_err(|_| malformed())
}

/// Parses a whole record. What it returns lies inside `data` and is consistent in its sizes.
pub(super) fn parse(mut rest: &[u8], data: &Range<u64>, limits: &Limits) -> Result<Record, Error> {
    let fixed = take(&mut rest, FIXED_BYTES)?;
    let name = take_name(&mut rest, field(fixed, 10), limits)?;
    let mut parse_rest = || {
        if fixed[9] & !TOMBSTONE != 0 {
            return Err(Error::newer("a flag of its entry"));
        }
        let payload = parse_payload(fixed, &mut rest, data, limits)?;
        let dependencies = parse_dependencies(u32_at(fixed, 12) as usize, &mut rest, limits)?;
        if !rest.is_empty() {
            return Err(malformed());
        }
        Ok((payload, dependencies))
    };
    let (payload, dependencies) = parse_rest().map_err(|error| error.in_package(&name))?;
    Ok(Record {
        name,
        kind: Kind::new(field(fixed, 4)),
        tombstone: fixed[9] == TOMBSTONE,
        payload,
        dependencies,
    })
}

#[inline]
fn parse_payload(
    fixed: &[u8],
    rest: &mut &[u8],
    data: &Range<u64>,
    limits: &Limits,
) -> Result<Payload, Error> {
    let unknown = || Error::newer(format_args!("its codec {}", fixed[8]));
    let mut payload = Payload {
        codec: *CODECS.get(usize::from(fixed[8])).ok_or_else(unknown)?,
        offset: u64_at(fixed, 16),
        stored: u64_at(fixed, 24),
        decoded: u64_at(fixed, 32),
        hash: field(fixed, 40),
        blocks: Box::default(),
    };
    limits.check_package(payload.decoded)?;
    let inside = payload.offset >= data.start
        && payload.offset.checked_add(payload.stored).is_some_and(|end| end <= data.end);
    if !inside || !payload.offset.is_multiple_of(ALIGN as u64) {
        return Err(malformed());
    }
    let mut end = payload.decoded;
    if payload.has_block_table() {
        let rows =
            take(rest, payload.block_count() * BLOCK_ROW_BYTES)?.chunks_exact(BLOCK_ROW_BYTES);
        let mut blocks = Vec::with_capacity(rows.len());
        end = 0;
        for (block, row) in rows.enumerate() {
            let (stored, decoded) = (u32_at(row, 0) as usize, payload.decoded_range(block).len());
            if stored == 0
                || stored > decoded
                || (payload.codec == Codec::None && stored != decoded)
            {
                return Err(malformed());
            }
            end += stored as u64;
            blocks.push(Block { end, checksum: u64_at(row, 4) });
        }
        payload.blocks = blocks.into();
    }
    if end == payload.stored { Ok(payload) } else { Err(malformed()) }
}

#[inline]
fn parse_dependencies(
    count: usize,
    rest: &mut &[u8],
    limits: &Limits,
) -> Result<Box<[Dependency]>, Error> {
    if count > rest.len() / DEPENDENCY_FIXED_BYTES {
        return Err(malformed());
    }
    let mut dependencies = Vec::with_capacity(count);
    for _ in 0..count {
        let fixed = take(rest, DEPENDENCY_FIXED_BYTES)?;
        dependencies.push(Dependency {
            position: u64_at(fixed, 0),
            name: take_name(rest, field(fixed, 8), limits)?,
        });
    }
    Ok(dependencies.into())
}
