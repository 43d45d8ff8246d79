//! The textbook tests that `change`, `drivers` and `experiment` share.

use statrs::distribution::{ChiSquared, ContinuousCDF, Normal, StudentsT};
use statrs::function::factorial::ln_binomial;

/// Beyond this, Student's distribution is the normal one to six digits.
const MOST_FREEDOM: f64 = 1e7;

fn student(freedom: f64) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom.clamp(1.0, MOST_FREEDOM)).expect("the degrees of freedom are positive")
}

pub fn two_sided_p(t: f64, freedom: f64) -> f64 {
    if t.is_nan() { 1.0 } else { 2.0 * student(freedom).sf(t.abs()) }
}

pub fn t_quantile(share: f64, freedom: f64) -> f64 {
    // The library's search loses digits from here on, where the first term of Fisher's expansion is exact enough.
    if freedom < 1e4 {
        return student(freedom).inverse_cdf(share);
    }
    let z = Normal::standard().inverse_cdf(share);
    z + (z.powi(3) + z) / (4.0 * freedom)
}

/// Pearson's test that two or more counts are in proportion to their positive weights.
pub fn goodness_of_fit_p(counts: &[f64], weights: &[f64]) -> f64 {
    let scale = counts.iter().sum::<f64>() / weights.iter().sum::<f64>();
    let misfit = |(count, weight): (&f64, &f64)| (count - weight * scale).powi(2) / (weight * scale);
    let distribution = ChiSquared::new(counts.len() as f64 - 1.0).expect("there are two counts or more");
    distribution.sf(counts.iter().zip(weights).map(misfit).sum())
}

/// The likelihood-ratio statistic G of a two-by-two table. A negative cell counts as empty.
pub fn g_statistic(table: [[f64; 2]; 2]) -> f64 {
    let [[a, b], [c, d]] = table.map(|row| row.map(|cell| cell.max(0.0)));
    let all = a + b + c + d;
    let term = |cell: f64, margins: f64| if cell > 0.0 { cell * (cell * all / margins).ln() } else { 0.0 };
    let top = term(a, (a + b) * (a + c)) + term(b, (a + b) * (b + d));
    let bottom = term(c, (c + d) * (a + c)) + term(d, (c + d) * (b + d));
    (2.0 * (top + bottom)).max(0.0)
}

/// The logarithm of the two-sided p-value of Fisher's exact test. The value itself is often too small for a float.
pub fn fisher_log_p([[a, b], [c, d]]: [[u64; 2]; 2]) -> f64 {
    const TIE: f64 = 1e-6;
    const NEGLIGIBLE: f64 = -40.0;
    let row = a + b;
    let ways = |cell: u64| ln_binomial(a + c, cell) + ln_binomial(b + d, row - cell);
    let observed = ways(a);
    let tail = |cells: &mut dyn Iterator<Item = u64>| -> f64 {
        let no_likelier = cells.map(|cell| ways(cell) - observed).skip_while(|ratio| *ratio > TIE);
        no_likelier.take_while(|ratio| *ratio > NEGLIGIBLE).map(f64::exp).sum()
    };
    let mode = (u128::from(row + 1) * u128::from(a + c + 1) / u128::from(row + c + d + 2)) as u64;
    let tails = tail(&mut (row.saturating_sub(b + d)..=mode).rev()) + tail(&mut (mode + 1..=row.min(a + c)));
    (observed - ln_binomial(row + c + d, row) + tails.ln()).min(0.0)
}

/// Benjamini and Hochberg's correction of p-values that are in rising order.
pub fn q_values(p_values: &[f64]) -> Vec<f64> {
    let mut least: f64 = 1.0;
    let mut corrected = vec![1.0; p_values.len()];
    for (index, p_value) in p_values.iter().enumerate().rev() {
        least = least.min(p_value * p_values.len() as f64 / (index + 1) as f64);
        corrected[index] = least;
    }
    corrected
}

/// The upper of the two middle values, if their number is even.
pub fn median(values: Vec<f64>) -> Option<f64> {
    quantile(values, 0.5)
}

pub fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let place = ((values.len() as f64 * share) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(place, f64::total_cmp).1)
}

/// The expected values are SciPy's.
#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_close(found: f64, expected: f64) {
        assert!((found / expected - 1.0).abs() < 1e-6, "{found} is not {expected}");
    }

    #[test]
    fn fishers_test_is_exact_for_small_and_large_tables() {
        for (table, p_value) in [
            ([[3, 1], [1, 3]], 0.485_714_285_7),
            ([[30, 10], [15, 45]], 1.364_726_985e-6),
            ([[0, 5], [7, 0]], 0.001_262_626_263),
            ([[1, 9], [11, 3]], 0.002_759_456_185),
            ([[8502, 36198], [8279, 37210]], 0.001_590_961_584),
            ([[0, 4], [0, 9]], 1.0),
        ] {
            assert_close(fisher_log_p(table).exp(), p_value);
        }
        assert_close(fisher_log_p([[5000, 0], [0, 5000]]), -6_925.947_671_88);
    }

    #[test]
    fn students_distribution_holds_for_any_degrees_of_freedom() {
        for (t, freedom, p_value, critical) in [
            (2.0, 4.5, 0.108_257_907_2, 2.658_912_347),
            (1.96, 9e4, 0.049_998_871_3, 1.959_990_343),
            (-6.0, 30.0, 1.394_276_877e-6, 2.042_272_456),
            (2.0, 9e6, 0.045500294, 1.959964248),
            (1.7, 9e3, 0.089165478, 1.960227605),
            (0.5, 5e6, 0.617_075_099_5, 1.959_964_459),
        ] {
            assert_close(two_sided_p(t, freedom), p_value);
            assert_close(t_quantile(0.975, freedom), critical);
        }
    }

    #[test]
    fn tests_of_counts_and_the_correction_match() {
        assert_close(goodness_of_fit_p(&[1000.0, 700.0], &[1.0, 1.0]), 3.436_884_824e-13);
        assert_close(goodness_of_fit_p(&[48.0, 30.0, 22.0], &[2.0, 1.0, 1.0]), 0.486_752_256);
        assert_close(g_statistic([[52.0, 10.0], [101.0, 112.0]]), 28.232_978_68);
        for (found, expected) in q_values(&[0.001, 0.02, 0.021, 0.9]).into_iter().zip([0.004, 0.028, 0.028, 0.9]) {
            assert_close(found, expected);
        }
    }
}
