//! Marking the unusual points of a plot over time.

use super::{Plot, Series, Style};
use crate::chart::unusual::unusual;
use crate::chart::{Mark, Scale};

const MOST_PLACES: usize = 20_000;

impl Plot {
    /// Gives a note that explains the marks, if there are any.
    pub fn mark_unusual(&mut self) -> Option<&'static str> {
        if !self.x.is_calendar() || matches!(self.style, Style::Bins | Style::Dots) {
            return None;
        }
        let [first, last] = self.places_within([f64::MIN, f64::MAX])?;
        let place = |x: f64| ((x - first) / self.slot).round() as usize;
        let is_measured = |series: &&Series| !series.is_reference && !series.is_smoothed && series.band.is_empty();
        let count = self.series.iter().filter(is_measured).count();
        if place(last).saturating_mul(count) > MOST_PLACES {
            return None;
        }
        let per_day = Scale::date_place(1) / self.slot;
        let (season, note) = match per_day.round() as usize {
            _ if per_day < 0.9 => (None, "Ringed: unusual beside its neighbours."),
            1 => (Some(7), "Ringed: unusual for its day of the week."),
            per_day if place(last) >= 21 * per_day => (Some(7 * per_day), "Ringed: unusual for its time of the week."),
            per_day if place(last) >= 2 * per_day => (Some(per_day), "Ringed: unusual for its time of day."),
            _ => (None, "Ringed: unusual beside its neighbours."),
        };
        let mut found = Vec::new();
        for (number, series) in self.series.iter().enumerate().filter(|(_, series)| is_measured(series)) {
            let mut values = vec![None; place(last) + 1];
            for datum in series.data.iter().filter(|datum| !datum.is_incomplete && !datum.is_projected) {
                values[place(datum.x)] = datum.y;
            }
            let index = |own: usize| series.data.partition_point(|datum| place(datum.x) < own);
            found.extend(
                unusual(&values, season, count).into_iter().map(|(own, usual)| (Mark(number, index(own)), usual)),
            );
        }
        self.unusual = found;
        (!self.unusual.is_empty()).then_some(note)
    }

    /// What was expected instead of a point, if it is unusual.
    pub(super) fn expected(&self, mark: Mark) -> Option<f64> {
        self.unusual.iter().find(|(own, _)| *own == mark).map(|(_, expected)| *expected)
    }
}
