//! Runs of decimal digits, eight at a time where there are that many.

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// The eight bytes less `template`, if that leaves a digit's value in each.
#[inline(always)]
fn digit_values(bytes: [u8; 8], template: [u8; 8]) -> Option<u64> {
    let values = u64::from_le_bytes(bytes) ^ u64::from_le_bytes(template);
    ((values | values.wrapping_add(0x76 * EACH_BYTE)) & (0x80 * EACH_BYTE) == 0).then_some(values)
}

#[inline(always)]
fn eight(bytes: [u8; 8]) -> Option<u64> {
    let ones = digit_values(bytes, *b"00000000")?;
    let pairs = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff)
}

/// The value of the first `len` of `bytes`, if they are one to eight digits and eight bytes can be loaded.
#[inline(always)]
pub fn short_whole(bytes: &[u8], len: usize) -> Option<i64> {
    let unused = 8usize.checked_sub(len).filter(|unused| *unused < 8)? * 8;
    let zeros = u64::from_le_bytes(*b"00000000");
    let right_aligned = (u64::from_le_bytes(*bytes.first_chunk()?) ^ zeros) << unused;
    eight((right_aligned ^ zeros).to_le_bytes()).map(|value| value as i64)
}

/// The value of the digits at the front, which wraps past 19 of them, and the rest of the text.
#[inline(always)]
pub fn leading(mut text: &[u8]) -> (u64, &[u8]) {
    let mut value = 0u64;
    while let Some((chunk, rest)) = text.split_first_chunk()
        && let Some(digits) = eight(*chunk)
    {
        value = value.wrapping_mul(100_000_000).wrapping_add(digits);
        text = rest;
    }
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        text = rest;
    }
    (value, text)
}

#[inline(always)]
pub fn pair(tens: u8, ones: u8) -> Option<u8> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| (tens - b'0') * 10 + (ones - b'0'))
}

/// `HH:MM:SS` as seconds.
#[inline(always)]
pub fn seconds_of_day(bytes: [u8; 8]) -> Option<i64> {
    const COLONS: u64 = 0x0000_ff00_00ff_0000;
    let ones = digit_values(bytes, *b"00:00:00").filter(|ones| ones & COLONS == 0)?;
    let [hour, _, _, minute, _, _, second, _] = (ones * 10 + (ones >> 8)).to_le_bytes().map(i64::from);
    (hour < 24 && minute < 60 && second < 60).then_some(hour * 3600 + minute * 60 + second)
}

/// The millionths that a decimal mark and its digits at the front stand for, and the rest of the text.
#[inline(always)]
pub fn millionths(text: &[u8]) -> (i64, &[u8]) {
    const PLACES: [i64; 6] = [100_000, 10_000, 1000, 100, 10, 1];
    let [b'.' | b',', b'0'..=b'9', ..] = text else { return (0, text) };
    let mut value = 0;
    let mut place = 0;
    let mut text = &text[1..];
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        value += i64::from(digit - b'0') * PLACES.get(place).unwrap_or(&0);
        place += 1;
        text = rest;
    }
    (value, text)
}
