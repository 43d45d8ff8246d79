//! Finding the points of a time series that are far from what their neighbours and their day of the week suggest.

/// How many points on each side give a point's level.
const NEIGHBOURS: isize = 7;
/// How many other seasons give its usual distance from that level.
const SEASONS: usize = 8;
const FEWEST_POINTS: usize = 12;
const LEAST_DEVIATION: f64 = 0.05;
/// The median of the square of a standard normal value.
const MEDIAN_SQUARE: f64 = 0.455;

/// The place and the expected value of each unusual one of evenly spaced values. A pattern repeats every `season`
/// places. The more `series` a chart has, the further a point must be, so that chance marks few charts.
pub fn unusual(values: &[Option<f64>], season: Option<usize>, series: usize) -> Vec<(usize, f64)> {
    let is_positive = values.iter().flatten().all(|value| *value >= 0.0);
    let is_count = is_positive && values.iter().flatten().all(|value| value.fract() == 0.0);
    let largest = values.iter().flatten().fold(0.0, |largest, value| value.abs().max(largest));
    let offset = if is_count { 0.5 } else { largest * 1e-4 + f64::MIN_POSITIVE };
    // A weekend takes a share of the traffic and not an amount, so levels are logarithms where they can be.
    let levels = Vec::from_iter(
        values.iter().map(|value| value.map(|value| if is_positive { (value + offset).ln() } else { value })),
    );
    let value_of = |level: f64| if is_positive { (level.exp() - offset).max(0.0) } else { level };
    // Roots, since those of small counts are nearly normal.
    let deviation = |value: f64, expected: f64| match is_positive {
        true => 2.0 * (((value + offset) / (expected + offset)).sqrt() - 1.0),
        false => (value - expected) / largest,
    };
    let counting_variance = |expected: f64| if is_count { 1.0 / (expected + offset) } else { 0.0 };

    let judged = |place: usize| Some((place, values[place]?, expected_levels(&levels, place, season)?.map(value_of)));
    let judged = Vec::from_iter((0..values.len()).filter_map(judged));
    let excess = |(_, value, [low, high]): &(usize, f64, [f64; 2])| {
        let expected = low.midpoint(*high);
        deviation(*value, expected).powi(2) / MEDIAN_SQUARE - counting_variance(expected)
    };
    let Some([_, variance]) = middle(judged.iter().map(excess).collect()).filter(|_| judged.len() >= FEWEST_POINTS)
    else {
        return Vec::new();
    };
    // The variance is itself in doubt, and more so in a short series.
    let limit = (2.0 * (20.0 * (judged.len() * series) as f64).ln()).sqrt() * (1.0 + 8.0 / judged.len() as f64);
    let is_unusual = |(_, value, [low, high]): &&(usize, f64, [f64; 2])| {
        let expected = value.clamp(*low, *high);
        let error = (variance.max(0.0) + counting_variance(expected)).sqrt();
        deviation(*value, expected).abs() > (limit * error).max(LEAST_DEVIATION)
    };
    judged.iter().filter(is_unusual).map(|(place, _, [low, high])| (*place, low.midpoint(*high))).collect()
}

/// The two middle values, which are one if their number is odd.
fn middle(mut values: Vec<f64>) -> Option<[f64; 2]> {
    values.sort_by(f64::total_cmp);
    Some([values[values.len().checked_sub(1)? / 2], values[values.len() / 2]])
}

/// From the least to the most that the level at `place` is expected to be, judged by the other places alone.
fn expected_levels(levels: &[Option<f64>], place: usize, season: Option<usize>) -> Option<[f64; 2]> {
    let at = |place: usize, offset: isize| *levels.get(place.checked_add_signed(offset)?)?;
    let Some(season) = season else {
        // Only in pairs, so that a trend does not make the ends look unusual.
        let pairs =
            Vec::from_iter((1..=NEIGHBOURS / 2).filter_map(|offset| Some([at(place, -offset)?, at(place, offset)?])));
        return middle(pairs.concat()).filter(|_| pairs.len() >= 2);
    };
    // Other seasons are judged by the same neighbours, which matters at the ends.
    let offsets =
        Vec::from_iter((-NEIGHBOURS..=NEIGHBOURS).filter(|offset| *offset != 0 && at(place, *offset).is_some()));
    let around = |place: usize| {
        let near = Vec::from_iter(offsets.iter().filter_map(|offset| at(place, *offset)));
        let is_enough = near.len() >= (NEIGHBOURS as usize - 1).min(offsets.len()).max(4);
        middle(near).filter(|_| is_enough).map(|[low, high]| low.midpoint(high))
    };
    let others = (1..=SEASONS as isize).flat_map(|count| [-count, count]);
    let others = others.filter_map(|count| place.checked_add_signed(count * season as isize));
    let usual = Vec::from_iter(others.filter_map(|other| Some(at(other, 0)? - around(other)?)).take(SEASONS));
    let level = around(place).filter(|_| usual.len() >= 2)?;
    Some(middle(usual)?.map(|distance| level + distance))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Growing, with weekends at half, and with noise beyond that of counting.
    fn daily_counts(days: usize, size: f64, random: &mut Rng) -> Vec<Option<f64>> {
        let mut normal = || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
        let count = |day: usize| {
            let mean = size * (1.0 + day as f64 / 100.0) * if day % 7 >= 5 { 0.5 } else { 1.0 };
            Some((mean * (1.0 + 0.04 * normal()) + mean.sqrt() * normal()).round().max(0.0))
        };
        (0..days).map(count).collect()
    }

    #[test]
    fn weekends_growth_and_noise_are_seldom_marked() {
        for (days, size) in [(21, 5000.0), (30, 20.0), (90, 200.0), (90, 100_000.0)] {
            let is_marked =
                |seed: &u64| !unusual(&daily_counts(days, size, &mut Rng::with_seed(*seed)), Some(7), 1).is_empty();
            let marked = (0..100).filter(is_marked).count();
            assert!(marked <= 10, "{marked} of 100 charts of {days} days at {size}");
        }
    }

    #[test]
    fn a_weekday_as_quiet_as_a_weekend_is_marked_and_so_is_a_busy_weekend() {
        let mut counts = daily_counts(56, 5000.0, &mut Rng::with_seed(1));
        for (day, factor) in [(23, 0.5), (55, 2.0)] {
            counts[day] = counts[day].map(|count| (count * factor).round());
        }
        counts[10] = None;
        let found = unusual(&counts, Some(7), 1);
        assert_eq!(Vec::from_iter(found.iter().map(|(day, _)| *day)), [23, 55]);
        assert!((found[0].1 / 6150.0 - 1.0).abs() < 0.1, "{found:?}");
    }

    #[test]
    fn too_short_a_series_has_no_marks() {
        assert_eq!(unusual(&[1.0, 1.0, 90.0, 1.0, 1.0].map(Some), None, 1), []);
        assert_eq!(unusual(&[], Some(7), 1), []);
    }
}
