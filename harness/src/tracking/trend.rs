//! Finds steps and slow drifts in a history.
//!
//! A night measures its baseline again, and that was usually an earlier night's commit. What the two measurements of one
//! commit differ by, over all cases, is the machine's doing and is divided out. What remains is cut up by binary
//! segmentation, in which a step competes with a straight line.

use std::collections::BTreeMap;
use std::ops::Range;

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::statistics::{Data, Median, Statistics};

use super::comparison::ALPHA;
use super::history::Night;
use super::ratio::Location;

/// The least noise that a series is taken to have.
const QUIETEST: f64 = 0.002;
/// The fewest nights on either side of a step that no single night has shown, and in a drift.
const SHORTEST_LEVEL: usize = 2;
const SHORTEST_DRIFT: usize = 6;

/// One case or benchmark over the nights.
pub struct Series {
    pub name: String,
    /// The positions in the history of the nights that measured it.
    pub nights: Vec<usize>,
    /// The logarithm of its time on each, as on the first night's machine.
    pub levels: Vec<f64>,
    /// The steps and drifts as one line through the levels.
    pub fit: Vec<f64>,
    pub shifts: Vec<Shift>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Step,
    Drift,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Shift {
    pub kind: Kind,
    /// The last night before it and the first night after it, as positions in the history.
    pub nights: [usize; 2],
    /// After over before.
    pub ratio: f64,
}

/// Shifts smaller than `threshold`, a share of the time, are not reported.
pub fn analyse(history: &[Night], threshold: f64) -> Vec<Series> {
    let mut by_name: BTreeMap<&String, (Vec<usize>, Vec<f64>)> = BTreeMap::new();
    for (position, (night, slowness)) in history.iter().zip(slowness(history)).enumerate() {
        for (name, measured) in night.series.iter().filter(|(_, measured)| measured.seconds > 0.0) {
            let (nights, levels) = by_name.entry(name).or_default();
            nights.push(position);
            levels.push(measured.seconds.ln() - slowness);
        }
    }
    // A short series may look quiet by chance, so none counts as quieter than the typical one.
    let typical = median(by_name.values().map(|(_, levels)| noise(levels)).filter(|noise| noise.is_finite()));
    let tests: usize = by_name.values().map(|(nights, _)| nights.len()).sum();
    let critical = Normal::standard().inverse_cdf(ALPHA / 2.0 / tests.max(1) as f64).abs();

    let series = |(name, (nights, levels)): (&String, (Vec<usize>, Vec<f64>))| {
        let least_gain = (critical * noise(&levels).max(typical).max(QUIETEST)).powi(2);
        let mut series = Series { name: name.clone(), nights, fit: levels.clone(), levels, shifts: Vec::new() };
        // A change against any other baseline may be an old one.
        let is_proven = |&at: &usize| {
            let [before, night] = [at - 1, at].map(|at| &history[series.nights[at]]);
            night.series[name].changed && night.baseline == before.commit
        };
        let proven: Vec<usize> = (1..series.nights.len()).filter(is_proven).collect();
        let cuts: Vec<usize> = [0].into_iter().chain(proven.iter().copied()).chain([series.nights.len()]).collect();
        for &[start, end] in cuts.array_windows() {
            series.segment(start..end, least_gain, threshold.ln_1p());
        }
        for at in proven {
            let measured = &history[series.nights[at]].series[name];
            series.record(Kind::Step, [at - 1, at], (measured.seconds / measured.baseline.unwrap_or(f64::NAN)).ln());
        }
        series.shifts.sort_by_key(|shift| shift.nights);
        series
    };
    by_name.into_iter().map(series).collect()
}

/// For each night, the logarithm of how much slower the machine was than on the first.
fn slowness(history: &[Night]) -> Vec<f64> {
    let mut slowness: Vec<f64> = Vec::new();
    for (position, night) in history.iter().enumerate() {
        let anchor = history[..position].iter().rposition(|earlier| earlier.commit == night.baseline);
        let relative = anchor.and_then(|anchor| {
            let ratios = night.series.iter().filter_map(|(name, measured)| {
                Some((measured.baseline? / history[anchor].series.get(name)?.seconds).ln()).filter(|it| it.is_finite())
            });
            let ratios: Vec<f64> = ratios.collect();
            (!ratios.is_empty()).then(|| slowness[anchor] + Location::of(ratios).mean)
        });
        slowness.push(relative.or(slowness.last().copied()).unwrap_or(0.0));
    }
    slowness
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    Data::new(values.collect::<Vec<_>>()).median()
}

/// The standard deviation of one night, from the differences between neighbours, which a few steps do not move.
fn noise(levels: &[f64]) -> f64 {
    const MEDIAN_OF_HALF_NORMAL: f64 = 0.6745;
    median(levels.array_windows().map(|[before, after]| (after - before).abs()))
        / MEDIAN_OF_HALF_NORMAL
        / std::f64::consts::SQRT_2
}

impl Series {
    fn record(&mut self, kind: Kind, ends: [usize; 2], size: f64) {
        self.shifts.push(Shift { kind, nights: ends.map(|at| self.nights[at]), ratio: size.exp() });
    }

    /// Fits a stretch with the step or the line that lowers the squared error most, if that is by `least_gain`.
    fn segment(&mut self, stretch: Range<usize>, least_gain: f64, least_size: f64) {
        let levels = &self.levels[stretch.clone()];
        let (count, mean) = (levels.len() as f64, levels.mean());
        let offset = |index: usize| index as f64 - (count - 1.0) / 2.0;
        let spread: f64 = (0..levels.len()).map(|index| offset(index).powi(2)).sum();
        let slope = levels.iter().enumerate().map(|(index, level)| offset(index) * level).sum::<f64>() / spread;
        let line_gain = if levels.len() >= SHORTEST_DRIFT { slope.powi(2) * spread } else { 0.0 };

        let mut excess = 0.0;
        let steps = levels.iter().zip(1..).filter_map(|(level, cut): (&f64, usize)| {
            excess += level - mean;
            let weight = cut as f64 * (count - cut as f64) / count;
            (cut.min(levels.len() - cut) >= SHORTEST_LEVEL).then(|| (excess.powi(2) / weight, cut, -excess / weight))
        });
        match steps.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((gain, cut, size)) if gain > line_gain.max(least_gain) && size.abs() >= least_size => {
                let cut = stretch.start + cut;
                self.segment(stretch.start..cut, least_gain, least_size);
                self.segment(cut..stretch.end, least_gain, least_size);
                self.record(Kind::Step, [cut - 1, cut], self.fit[cut] - self.fit[cut - 1]);
            }
            _ if line_gain > least_gain && (slope * (count - 1.0)).abs() >= least_size => {
                self.record(Kind::Drift, [stretch.start, stretch.end - 1], slope * (count - 1.0));
                self.fit[stretch].iter_mut().enumerate().for_each(|(index, fit)| *fit = mean + slope * offset(index));
            }
            _ => self.fit[stretch].fill(mean),
        }
    }
}
