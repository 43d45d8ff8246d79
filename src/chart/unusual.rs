//! Finding the points of a time series that are far from what their neighbours and their day of the week suggest.

/// How many points on each side say what to expect. The nearer ones follow a level that moves, and so show a small dip.
/// The wider ones outvote a run of unusual points that lasts a week.
const SEASONAL_NEIGHBOURS: [isize; 2] = [5, 7];
const PLAIN_NEIGHBOURS: isize = 3;
/// How many other seasons give the usual distance between two points.
const SEASONS: usize = 8;
const FEWEST_POINTS: usize = 12;
const LEAST_DEVIATION: f64 = 0.05;
/// The median of the square of a standard normal value.
const MEDIAN_SQUARE: f64 = 0.455;

/// The place and the expected value of each unusual one of evenly spaced values. A pattern repeats every `season`
/// places. The more `series` a chart has, the further a point must be, so that chance marks few charts.
pub fn unusual(values: &[Option<f64>], season: Option<usize>, series: usize) -> Vec<(usize, f64)> {
    let Some(season) = season else { return far_from(values, series, beside_neighbours) };
    let judge = |reach| far_from(values, series, |levels, place| beside_seasons(levels, place, reach, season));
    let mut found = SEASONAL_NEIGHBOURS.map(judge).concat();
    found.sort_by_key(|(place, _)| *place);
    found.dedup_by_key(|(place, _)| *place);
    found
}

/// `expected_levels` gives the least and the most that a place's level is expected to be, judged by the others alone.
fn far_from(
    values: &[Option<f64>],
    series: usize,
    expected_levels: impl Fn(&[Option<f64>], usize) -> Option<[f64; 2]>,
) -> Vec<(usize, f64)> {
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

    let judged = |place: usize| Some((place, values[place]?, expected_levels(&levels, place)?.map(value_of)));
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
    let found = judged.iter().filter(is_unusual).map(|(place, _, [low, high])| (*place, low.midpoint(*high)));
    // What happens on every fifth day, as a sale does in a small shop, is usual.
    Some(Vec::from_iter(found)).filter(|found| 5 * found.len() <= judged.len()).unwrap_or_default()
}

/// The two middle values, which are one if their number is odd.
fn middle(mut values: Vec<f64>) -> Option<[f64; 2]> {
    values.sort_by(f64::total_cmp);
    Some([values[values.len().checked_sub(1)? / 2], values[values.len() / 2]])
}

fn level_at(levels: &[Option<f64>], place: usize, offset: isize) -> Option<f64> {
    *levels.get(place.checked_add_signed(offset)?)?
}

/// Neighbours count only in pairs, so that a trend does not make the ends look unusual.
fn beside_neighbours(levels: &[Option<f64>], place: usize) -> Option<[f64; 2]> {
    let pair = |offset: isize| Some([level_at(levels, place, -offset)?, level_at(levels, place, offset)?]);
    let pairs = Vec::from_iter((1..=PLAIN_NEIGHBOURS).filter_map(pair));
    middle(pairs.concat()).filter(|_| pairs.len() >= 2)
}

/// Each neighbour gives an estimate: its own level, plus how far apart the same two places are in other seasons.
fn beside_seasons(levels: &[Option<f64>], place: usize, reach: isize, season: usize) -> Option<[f64; 2]> {
    let others = (1..=SEASONS as isize).flat_map(|count| [-count, count]);
    let others = others.filter_map(|count| place.checked_add_signed(count * season as isize));
    let estimate = |offset: isize| {
        let distance = |other: usize| Some(level_at(levels, other, 0)? - level_at(levels, other, offset)?);
        let level = level_at(levels, place, offset)?;
        Some(usual(others.clone().filter_map(distance).take(SEASONS).collect())?.map(|distance| level + distance))
    };
    let estimates = Vec::from_iter((-reach..=reach).filter(|offset| *offset != 0).filter_map(estimate));
    let end = |side: usize| Some(middle(estimates.iter().map(|ends| ends[side]).collect())?[side]);
    Some([end(0)?, end(1)?]).filter(|_| estimates.len() >= 3)
}

/// The mean of the middle half of some values. Of only two, either may be the unusual one, so all between is usual.
fn usual(mut values: Vec<f64>) -> Option<[f64; 2]> {
    values.sort_by(f64::total_cmp);
    let outer = (values.len() + 1) / 4;
    match &values[outer..values.len() - outer] {
        _ if values.len() < 3 => values.try_into().ok(),
        inner => Some([inner.iter().sum::<f64>() / inner.len() as f64; 2]),
    }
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
    fn a_busy_week_is_marked_and_does_not_hide_a_dip() {
        let mut counts = daily_counts(84, 5000.0, &mut Rng::with_seed(2));
        for (day, factor) in (21..28).map(|day| (day, 2.5)).chain([(65, 0.65)]) {
            counts[day] = counts[day].map(|count| (count * factor).round());
        }
        let found = Vec::from_iter(unusual(&counts, Some(7), 1).into_iter().map(|(day, _)| day));
        assert_eq!(found, [21, 22, 23, 24, 25, 26, 27, 65]);
    }

    #[test]
    fn an_outage_does_not_make_the_same_day_of_other_weeks_unusual() {
        for days in 21..30 {
            let mut counts = daily_counts(days, 5000.0, &mut Rng::with_seed(3));
            counts[14] = Some(0.0);
            assert_eq!(Vec::from_iter(unusual(&counts, Some(7), 1).into_iter().map(|(day, _)| day)), [14], "{days}");
        }
    }

    #[test]
    fn a_series_that_often_jumps_has_no_marks() {
        let sales = Vec::from_iter((0..90).map(|day| Some(if day % 3 == 0 { 49.5 } else { 0.0 })));
        assert_eq!(unusual(&sales, Some(7), 1), []);
    }

    #[test]
    fn too_short_a_series_has_no_marks() {
        assert_eq!(unusual(&[1.0, 1.0, 90.0, 1.0, 1.0].map(Some), None, 1), []);
        assert_eq!(unusual(&[], Some(7), 1), []);
    }
}
