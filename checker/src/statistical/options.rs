//! The settings of the statistical engine.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use statebench_statistical::{Accuracy, MAX_RUNS, RESOLVERS};

use crate::settings::{Axis, Engine, variant, variants};
use crate::{CheckError, Job};

const DEFAULT_MARGIN: f64 = 0.01;
const DEFAULT_CONFIDENCE: f64 = 0.95;

/// How to simulate. `None` leaves the choice to the checker.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    pub resolver: Option<String>,
    pub runs: Option<u64>,
    pub margin: Option<f64>,
    pub confidence: Option<f64>,
    pub max_steps: Option<u64>,
}

impl Options {
    pub(super) fn accuracy(&self) -> Result<Accuracy, CheckError> {
        if self.runs.is_some() && self.margin.is_some() {
            return Err(CheckError::Job("`runs` and `margin` each fix the number of runs: give one of them".into()));
        }
        let confidence = self.confidence.unwrap_or(DEFAULT_CONFIDENCE);
        Ok(Accuracy { runs: self.runs, margin: self.margin.unwrap_or(DEFAULT_MARGIN), confidence })
    }
}

pub(crate) const AXES: &[Axis] = &[
    Axis {
        name: "resolver",
        help: "How simulation resolves nondeterminism [default: auto]",
        choices: || variants(&RESOLVERS),
        set: |settings, value| variant(&RESOLVERS, value).map(|name| settings.statistical.resolver = Some(name)),
        bears_on: simulates,
    },
    Axis {
        name: "runs",
        help: "The number of simulated runs [default: as many as --margin needs]",
        choices: Vec::new,
        set: |settings, value| within("runs", value, 1..=MAX_RUNS).map(|runs| settings.statistical.runs = Some(runs)),
        bears_on: simulates,
    },
    Axis {
        name: "margin",
        help: "The absolute error of a simulated probability, or the indifference around a threshold [default: 0.01]",
        choices: Vec::new,
        set: |settings, value| {
            within("margin", value, 5e-5..=0.5).map(|margin| settings.statistical.margin = Some(margin))
        },
        bears_on: simulates,
    },
    Axis {
        name: "confidence",
        help: "The least probability that a simulated answer is right [default: 0.95]",
        choices: Vec::new,
        set: |settings, value| {
            within("confidence", value, 0.5..=0.999_999_999_999)
                .map(|level| settings.statistical.confidence = Some(level))
        },
        bears_on: simulates,
    },
    Axis {
        name: "max-steps",
        help: "Where a run is cut off undecided [default: 100000 if the property has no upper bound]",
        choices: Vec::new,
        set: |settings, value| {
            within("max-steps", value, 1..=u64::MAX).map(|steps| settings.statistical.max_steps = Some(steps))
        },
        bears_on: simulates,
    },
];

fn within<T: FromStr + PartialOrd + Display>(axis: &str, value: &str, range: RangeInclusive<T>) -> Result<T, String> {
    let number = value.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("`{axis}` takes a number from {} to {}, not `{value}`", range.start(), range.end()))
}

fn simulates(job: &Job) -> bool {
    job.settings.engine == Engine::Statistical
}
