//! Chooses the statistics for a question, makes the runs, and words what is guaranteed.

use std::ops::ControlFlow;

use statebench_model::property::Direction;
use statebench_model::{BinaryOp, ModelKind};
use statebench_sets::registry::Arguments;

use crate::objective::Objective;
use crate::resolver::{Promise, Resolver, Scheduler};
use crate::simulation::{Batches, Halt, Simulator};
use crate::statistics::sprt::{Side, Sprt};
use crate::statistics::{Summary, binomial, mean};

/// Beyond this, doubles no longer give the binomial distribution to three digits.
pub const MAX_RUNS: u64 = 10_000_000_000;
/// A sequential test gives up after this many runs, or after as many as an estimate to the same margin takes.
const SPRT_RUNS: u64 = 10_000_000;
/// It looks at the runs this many at a time.
const SPRT_BLOCK: u64 = 32;

/// How sure and how close an answer has to be.
#[derive(Debug, Clone, Copy)]
pub struct Accuracy {
    /// Fixes the number of runs, and `margin` is then unused.
    pub runs: Option<u64>,
    pub margin: f64,
    pub confidence: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Finding {
    Number { value: Option<f64>, lower: f64, upper: f64 },
    Truth(Option<bool>),
}

#[derive(Debug)]
pub struct Conclusion {
    pub finding: Finding,
    pub promise: Promise,
    /// The method, and what it guarantees.
    pub note: String,
    /// The runs that were cut off.
    pub undecided: u64,
}

/// Answers the simulator's question.
pub fn estimate(
    simulator: &Simulator,
    (resolver, arguments): (&Resolver, &Arguments),
    accuracy: Accuracy,
) -> Result<Conclusion, Halt> {
    let has_choices = !matches!(simulator.space.model.kind, ModelKind::Dtmc | ModelKind::Ctmc);
    let scheduler = if has_choices { Some((resolver.scheduler)(simulator, arguments)?) } else { None };
    let promise = if has_choices { resolver.promise } else { Promise::EveryScheduler };
    let study = Study { simulator, scheduler: scheduler.as_deref(), accuracy, promise };
    let (finding, summary, mut remarks) = match (simulator.question.threshold, study.sprt()) {
        (Some((op, _)), Some(test)) => study.test(op, &test)?,
        _ => study.measure()?,
    };
    if summary.undecided > 0 {
        let (undecided, steps) = (summary.undecided, simulator.max_steps);
        remarks
            .push(format!("{undecided} runs were cut off after {steps} steps, and count both ways: raise --max-steps"));
    }
    if has_choices {
        remarks.push(study.scope().into());
    }
    Ok(Conclusion { finding, promise, note: remarks.join("; "), undecided: summary.undecided })
}

struct Study<'a> {
    simulator: &'a Simulator<'a>,
    scheduler: Option<&'a dyn Scheduler>,
    accuracy: Accuracy,
    promise: Promise,
}

type Found = (Finding, Summary, Vec<String>);

impl Study<'_> {
    fn risk(&self) -> f64 {
        1.0 - self.accuracy.confidence
    }

    fn okamoto_runs(&self) -> u64 {
        binomial::okamoto_runs(self.accuracy.margin, self.risk())
    }

    fn is_probability(&self) -> bool {
        matches!(self.simulator.question.objective, Objective::Until(_))
    }

    /// The side on which the optimum may lie anywhere beyond the scheduler's value.
    fn open_side(&self) -> Option<Side> {
        let side = if self.simulator.question.direction == Direction::Max { Side::Above } else { Side::Below };
        (self.promise == Promise::OneSide).then_some(side)
    }

    fn scope(&self) -> &'static str {
        match (self.promise, self.open_side()) {
            (Promise::EveryScheduler, _) => {
                "every choice met was spurious, so this holds for the minimum and the maximum"
            }
            (_, None) => {
                "this is about uniformly random choices, whose value lies somewhere between the minimum and the maximum"
            }
            (_, Some(Side::Above)) => {
                "this is about the best scheduler found, on fresh runs: the maximum may be any amount higher"
            }
            (_, Some(_)) => {
                "this is about the best scheduler found, on fresh runs: the minimum may be any amount lower"
            }
        }
    }

    fn sprt(&self) -> Option<Sprt> {
        let (op, threshold) = self.simulator.question.threshold?;
        let applies = self.is_probability()
            && self.accuracy.runs.is_none()
            && !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual)
            && 0.0 < threshold
            && threshold < 1.0;
        applies.then(|| Sprt::new(threshold, self.accuracy.margin, self.risk()))
    }

    fn summarise(&self, batches: Batches, is_enough: impl Fn(&Summary) -> bool + Sync) -> Result<Summary, Halt> {
        let mut summary = Summary::default();
        self.simulator.run(self.scheduler, batches, &mut |block| {
            summary.add(&block.summary);
            if is_enough(&summary) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(summary)
    }

    fn test(&self, op: BinaryOp, test: &Sprt) -> Result<Found, Halt> {
        let batches = Batches { block: SPRT_BLOCK, ..Batches::evaluation(SPRT_RUNS.max(self.okamoto_runs())) };
        let summary = self.summarise(batches, |summary| test.verdict(summary).is_some())?;
        let side = test.verdict(&summary).filter(|&side| side != Side::Unknown);
        // One scheduler that stays short of the threshold says nothing about the best one.
        let side = side.filter(|&side| self.open_side().is_none_or(|open| open == side));
        let truth = side.map(|side| op.compare(if side == Side::Above { 1 } else { -1 }, 0));
        let (runs, risk, indifference) = (summary.runs(), self.risk() as f32, test.indifference as f32);
        let remark = match truth {
            Some(_) => format!(
                "SPRT on {runs} runs: wrong with a probability of at most {risk}, unless the value lies within \
                 {indifference} of the threshold"
            ),
            None => format!("SPRT on {runs} runs does not decide it"),
        };
        Ok((Finding::Truth(truth), summary, vec![remark]))
    }

    fn measure(&self) -> Result<Found, Halt> {
        let runs = self.accuracy.runs.unwrap_or_else(|| self.okamoto_runs());
        let summary = self.summarise(Batches::evaluation(runs), |summary| summary.lower.sum.is_infinite())?;
        let (method, mut lower, mut upper) = self.interval(&summary);
        let ceiling = self.simulator.question.objective.ceiling();
        match self.open_side() {
            Some(Side::Above) => upper = ceiling,
            Some(_) => lower = 0.0,
            None => {}
        }
        let percent = (self.accuracy.confidence * 1e12).round() / 1e10;
        let mut remarks = vec![format!("{method} from {} runs, with {percent}% confidence", summary.runs())];
        if summary.lower.sum.is_infinite() {
            remarks = vec!["a run came to states from which it cannot reach the goal".into()];
        } else if ceiling.is_infinite() {
            remarks.push("no bound is known on what one run can earn, so runs give no upper bound".into());
        }
        let finding = match self.simulator.question.threshold {
            Some((op, threshold)) => {
                let truth = decide(op, threshold, lower, upper);
                remarks.insert(0, format!("the value lies between {lower} and {upper}"));
                Finding::Truth(truth)
            }
            None => {
                let value = summary.lower.sum.midpoint(summary.upper.sum) / summary.runs() as f64;
                let is_known = summary.undecided < summary.runs() && (value.is_finite() || summary.lower.sum == value);
                Finding::Number { value: is_known.then_some(value), lower, upper }
            }
        };
        Ok((finding, summary, remarks))
    }

    fn interval(&self, Summary { lower, upper, .. }: &Summary) -> (&'static str, f64, f64) {
        let (question, margin, tail) = (self.simulator.question, self.accuracy.margin, self.risk() / 2.0);
        if !self.is_probability() {
            let least = if lower.sum.is_infinite() { lower.sum } else { mean::least(lower, tail) };
            ("a betting interval", least, mean::greatest(upper, question.objective.ceiling(), tail))
        } else if self.accuracy.runs.is_none() && question.threshold.is_none() {
            ("the Chernoff-Hoeffding bound", (lower.mean() - margin).max(0.0), (upper.mean() + margin).min(1.0))
        } else {
            let least = binomial::least(lower.sum as u64, lower.count, tail);
            ("a Clopper-Pearson interval", least, binomial::greatest(upper.sum as u64, upper.count, tail))
        }
    }
}

/// The result of a comparison, if it is the same all over the interval.
fn decide(op: BinaryOp, threshold: f64, lower: f64, upper: f64) -> Option<bool> {
    let [first, second, third] =
        [lower, threshold.clamp(lower, upper), upper].map(|value| op.compare(value, threshold));
    (first == second && second == third).then_some(first)
}
