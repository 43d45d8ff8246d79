//! Reads a column of times, most of which differ from the one before only in their time of day.

use super::{TimeReader, Unread, digits};
use crate::data::{Bytes32, DAY, SECOND, Texts};

const CLOCK_LEN: usize = "10:00:00".len();

/// A value as `Texts::onward` gives it.
type Onward<'a> = (&'a [u8], usize);

/// A time in any spelling, less its `HH:MM:SS` and the fraction after that.
#[derive(Clone, Copy)]
struct Outline {
    text: Bytes32,
    len: usize,
    /// Where `HH:MM:SS` starts, and where its fraction ends.
    clock: usize,
    end: usize,
    /// A bit for each byte that may differ.
    free: u32,
}

impl Outline {
    fn of((bytes, len): Onward) -> Option<Self> {
        let text = Bytes32::of(bytes);
        let beyond = u32::MAX.unbounded_shl(len as u32);
        let colons = text.equal(b':') & !beyond;
        let clock = ((colons & colons >> 3).checked_ilog2()? as usize).checked_sub(2)?;
        let (_, rest) = digits::millionths(bytes.get(clock + CLOCK_LEN..len).filter(|_| len <= Bytes32::BYTES)?);
        let end = len - rest.len();
        let clock_bits = !u32::MAX.unbounded_shl(end as u32) & u32::MAX << clock;
        Some(Self { text, len, clock, end, free: beyond | clock_bits })
    }

    /// The time of day of a text that has this outline.
    #[inline(always)]
    fn time_of_day(&self, (bytes, len): Onward) -> Option<i64> {
        if len != self.len || Bytes32::of(bytes).same(self.text) | self.free != u32::MAX {
            return None;
        }
        let (clock, fraction) = bytes.get(self.clock..self.end)?.split_first_chunk()?;
        let (fraction, []) = digits::millionths(fraction) else { return None };
        Some(digits::seconds_of_day(*clock)? * SECOND + fraction)
    }

    /// What to add to a time of day, if that is the same all day: no clocks change, and there is no `PM`.
    fn midnight(&self, text: Onward, time: i64, reader: &mut TimeReader) -> Option<i64> {
        let time_of_day = self.time_of_day(text)?;
        let midnight = time - time_of_day;
        let mut reads_as = |clock: &[u8; CLOCK_LEN], since_midnight: i64| {
            let mut other = self.text.bytes();
            other[self.clock..][..CLOCK_LEN].copy_from_slice(clock);
            reader.read(&other[..self.len]) == Ok(midnight + since_midnight + time_of_day % SECOND)
        };
        (reads_as(b"00:00:00", 0) && reads_as(b"23:59:59", DAY - SECOND)).then_some(midnight)
    }
}

impl TimeReader {
    /// As `read` does for each. `note` is told of each text that gives no time.
    pub fn read_all(&mut self, texts: &Texts, mut note: impl FnMut(Unread, &[u8])) -> Vec<Option<i64>> {
        let mut times = vec![None; texts.len()];
        let mut day: Option<(Outline, i64)> = None;
        // Checking an outline takes two readings, so it waits for a second text that has it.
        let mut candidate: Option<(Outline, bool)> = None;
        for (time, text) in times.iter_mut().zip(texts.iter_onward()) {
            let Some(text @ (bytes, len)) = text else { continue };
            if let Some((outline, midnight)) = &day
                && let Some(time_of_day) = outline.time_of_day(text)
            {
                *time = Some(midnight + time_of_day);
                continue;
            }
            *time = self.read(&bytes[..len]).map_err(|why| note(why, &bytes[..len])).ok();
            match (&mut candidate, *time) {
                (Some((outline, is_checked)), Some(time)) if outline.time_of_day(text).is_some() => {
                    if !std::mem::replace(is_checked, true) {
                        day = outline.midnight(text, time, self).map(|midnight| (*outline, midnight));
                    }
                }
                _ => candidate = Outline::of(text).map(|outline| (outline, false)),
            }
        }
        times
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{DayOrder, Zone};

    #[test]
    fn a_column_reads_as_its_values_do_one_by_one() {
        let spellings = [
            "2026-03-29T{}Z",
            "2026-03-29 {}",
            "2026-10-25 {}",
            "2026-01-05 {}+01",
            "2026-01-05T{}-03:30",
            "05/Jan/2026:{} +0100",
            "2026-01-05 {} UTC",
            "2026-10-25 {} CET",
            "1/15/2026 {} PM",
            "1/15/2026 {} AM",
            "Mon Jan  5 {} 2026",
            "2026-01-05 {}:12",
            "2026-01-05 {}:123",
            "{}",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let zone = Zone::named("Europe/Paris").unwrap();
        for spelling in spellings.iter().cycle().take(140) {
            let fractions = ["", ".5", ",125", ".123456789", ".1x5"];
            let usual = fractions[random.usize(..4)];
            let text = |_| {
                let fraction = if random.u8(..9) == 0 { fractions[random.usize(..5)] } else { usual };
                let clock = format!("{:02}:{:02}:{:02}{fraction}", random.u8(..25), random.u8(..61), random.u8(..61));
                Some(spelling.replace("{}", &clock))
            };
            let texts = Texts::from_iter((0..100).map(text));
            let reader = || TimeReader::new(&zone, DayOrder::Unsettled);
            let alone = Vec::from_iter(texts.iter().flatten().map(|text| reader().read(text).ok()));
            assert_eq!(reader().read_all(&texts, |_, _| {}), alone, "{spelling}");
        }
    }
}
