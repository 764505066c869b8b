//! Turns a suite's claims into figures and verdicts.
//!
//! Invariant: a job without a value stays in its claim as a bound, so a verdict holds whatever the value would have been.

use std::collections::{BTreeMap, HashMap};

use super::formula::{Formula, Relation, Test, all_of};
use super::labels::label;
use super::select::{Pair, Selection, unpaired};
use super::spec::{Aggregate, Claim, Selector, given};
use super::statistics::{Bounds, Summary};
use super::study::{Cell, Ending, Study, grouped};
use super::text::rounded;
use crate::run_folder::Verdict;
use crate::units;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    Reproduced,
    NotReproduced,
    Inconclusive,
}

impl Conclusion {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reproduced => "reproduced",
            Self::NotReproduced => "not reproduced",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// What the results say about a claim.
#[derive(Debug)]
pub struct Finding<'a> {
    pub claim: &'a Claim,
    /// What the figure is, in words.
    pub measure: String,
    pub ours: Summary,
    /// The figure over the solved comparisons alone, if there are others.
    pub solved_only: Option<f64>,
    /// How many values, pairs or rankings entered the figure.
    pub compared: usize,
    /// How many of them have only a bound, or nothing at all.
    pub open: usize,
    pub notes: Vec<String>,
    pub conclusion: Conclusion,
}

impl<'a> Finding<'a> {
    pub fn new(study: &'a Study<'a>, claim: &'a Claim) -> Self {
        let mut finding = Self {
            claim,
            measure: String::new(),
            ours: Summary::UNKNOWN,
            solved_only: None,
            compared: 0,
            open: 0,
            notes: Vec::new(),
            conclusion: Conclusion::Inconclusive,
        };
        let scope = Selection::new(study, &claim.filter);
        let of = scope.side(given(&claim.of).unwrap_or(&Selector::default()));
        let used = match (given(&claim.metric), given(&claim.over), given(&claim.among), given(&claim.order)) {
            (None, ..) => finding.status(&of),
            (Some(metric), Some(over), ..) => finding.ratio(metric, &of, &scope.side(over)),
            (Some(metric), _, Some(among), _) => finding.wins(metric, &of, &scope.side(among), among),
            (Some(metric), _, _, Some(order)) => finding.order(metric, &scope, order),
            (Some(metric), ..) => finding.absolute(metric, &of),
        };
        finding.describe(used);
        if finding.compared == 0 {
            finding.notes.push("nothing to compare".to_owned());
        }
        if study.left_out > 0 {
            finding.notes.push(format!("filters kept {} out of the run", units::count(study.left_out, "case")));
        } else if finding.compared > 0 {
            finding.conclusion = conclude(claim, finding.ours);
        }
        finding
    }

    /// Our figure for reading: `0.27 [0.25, 0.3]`, or `≥ 12` if it is bounded on one side.
    pub fn figure(&self) -> String {
        let Summary { value, low, high } = self.ours;
        let [low_text, high_text] = [low, high].map(|end| rounded(end, 3));
        match (value, low.is_finite() && low != 0.0, high.is_finite()) {
            (Some(value), ..) if low == high => rounded(value, 3),
            (Some(value), ..) => format!("{} [{low_text}, {high_text}]", rounded(value, 3)),
            (None, true, true) => format!("[{low_text}, {high_text}]"),
            (None, true, false) => format!("≥ {low_text}"),
            (None, false, true) => format!("≤ {high_text}"),
            (None, false, false) => "unknown".to_owned(),
        }
    }

    fn absolute(&mut self, metric: &Formula, of: &Selection<'a>) -> Vec<&'a Cell<'a>> {
        let aggregate = given(&self.claim.aggregate).copied().unwrap_or(Aggregate::Mean);
        self.measure = format!("{} of {metric}", aggregate.name());
        self.summarise(
            &of.cells,
            |cell| cell.bounds(metric),
            |cells| Summary::of(&cells.iter().map(|cell| cell.bounds(metric)).collect::<Vec<_>>(), aggregate),
        );
        of.cells.clone()
    }

    fn ratio(&mut self, metric: &Formula, of: &Selection<'a>, over: &Selection<'a>) -> Vec<&'a Cell<'a>> {
        let divisor = given(&self.claim.over_metric).unwrap_or(metric);
        let aggregate = given(&self.claim.aggregate).copied().unwrap_or(Aggregate::Geomean);
        self.measure = match aggregate {
            Aggregate::Sum => format!("ratio of the sums of {metric}"),
            _ => format!("{} of the ratios of {metric}", aggregate.name()),
        };
        if divisor.as_str() != metric.as_str() {
            self.measure += &format!(" to {divisor}");
        }
        let mut pairs = of.pairs(over);
        self.note(unpaired([of, over], &pairs), "case", "with no counterpart in the suite");
        let all = pairs.len();
        let timed = metric.metrics().any(|name| name.starts_with("seconds."));
        pairs.retain(|(a, b)| {
            !timed
                || a.labels().get("threads") == b.labels().get("threads")
                || !(a.oversubscribed() || b.oversubscribed())
        });
        self.note(all - pairs.len(), "pair", "left out for having more threads than cores");

        let ratio = |(a, b): &Pair| a.bounds(metric).over(&b.bounds(divisor));
        self.summarise(&pairs, ratio, |pairs| {
            if aggregate != Aggregate::Sum || pairs.is_empty() {
                return Summary::of(&pairs.iter().map(ratio).collect::<Vec<_>>(), aggregate);
            }
            let (above, below): (Vec<_>, Vec<_>) =
                pairs.iter().map(|(a, b)| (a.bounds(metric), b.bounds(divisor))).unzip();
            Summary::of(&[Bounds::sum(&above).over(&Bounds::sum(&below))], aggregate)
        });
        pairs.into_iter().flat_map(|(a, b)| [a, b]).collect()
    }

    fn summarise<T: Copy>(&mut self, items: &[T], bounds: impl Fn(&T) -> Bounds, summary: impl Fn(&[T]) -> Summary) {
        let solved: Vec<T> = items.iter().copied().filter(|item| bounds(item).is_measured()).collect();
        (self.ours, self.compared, self.open) = (summary(items), items.len(), items.len() - solved.len());
        if self.open > 0 {
            let unknown = items.iter().filter(|item| bounds(item).is_unknown()).count();
            self.note(self.open - unknown, "value", "known only by a bound");
            self.note(unknown, "value", "unknown");
            self.solved_only = summary(&solved).value;
            let rest = units::count(solved.len(), "other");
            self.notes.extend(self.solved_only.map(|value| format!("{} on the {rest}", rounded(value, 3))));
        }
    }

    /// The share of instances that `of` wins or, without `of`, the largest share that any rival wins.
    fn wins(
        &mut self,
        metric: &Formula,
        of: &Selection<'a>,
        field: &Selection<'a>,
        among: &Selector,
    ) -> Vec<&'a Cell<'a>> {
        let identity = |cell: &'a Cell| -> Vec<_> {
            among.labels.iter().map(|(name, _)| label(cell.labels(), name.get_ref())).collect()
        };
        let rivals = grouped(field.cells.iter().map(|&cell| (identity(cell), cell)));
        let rivals: Vec<Selection> = rivals.into_iter().map(|(_, cells)| field.with(cells)).collect();
        let (candidates, whose) = match self.claim.of {
            Some(_) => (std::slice::from_ref(of), "share"),
            None => (&rivals[..], "largest share, for one rival,"),
        };
        self.measure = format!("{whose} of instances with the least {metric}");
        let outcomes = |candidate: &Selection<'a>| -> Vec<Tally> {
            let pairs = rivals.iter().flat_map(|rival| candidate.pairs(rival));
            let contests = grouped(pairs.map(|(a, b)| (a.id, beats(metric, a, b))));
            contests.into_iter().map(|(_, duels)| Tally::all(duels)).collect()
        };
        self.shares(&candidates.iter().map(outcomes).collect::<Vec<_>>());
        candidates.iter().chain(&rivals).flat_map(|side| side.cells.clone()).collect()
    }

    /// The share of instances on which the metric rises strictly along `order`.
    fn order(&mut self, metric: &Formula, scope: &Selection<'a>, order: &[Selector]) -> Vec<&'a Cell<'a>> {
        self.measure = format!("share of instances with {metric} in this order");
        let sides: Vec<Selection> = order.iter().map(|selector| scope.side(selector)).collect();
        let starts = sides.iter().take(1).flat_map(|first| &first.cells);
        let mut chains: Vec<(usize, Tally)> = starts.map(|cell| (cell.id, Tally::known(Some(true)))).collect();
        for [lower, higher] in sides.array_windows() {
            let pairs = lower.pairs(higher);
            self.note(unpaired([lower, higher], &pairs), "case", "with no counterpart in the suite");
            let links = grouped(pairs.into_iter().map(|(a, b)| (a.id, (b.id, Tally::below(metric, a, b)))));
            let links: HashMap<_, _> = links.into_iter().collect();
            let extend = |(last, so_far): (usize, Tally)| {
                links.get(&last).into_iter().flatten().map(move |&(next, link)| (next, Tally::all([so_far, link])))
            };
            chains = chains.into_iter().flat_map(extend).collect();
        }
        self.shares(&[chains.into_iter().map(|(_, tally)| tally).collect()]);
        sides.into_iter().flat_map(|side| side.cells).collect()
    }

    fn status(&mut self, of: &Selection<'a>) -> Vec<&'a Cell<'a>> {
        let wanted = given(&self.claim.status).map_or(&[][..], |wanted| wanted.as_slice());
        self.measure = format!("share of cases that end as {}", wanted.join(" or "));
        let wants = |name: &str| wanted.iter().any(|wanted| wanted == name);
        let ends_so = |cell: &&Cell| match cell.ending {
            ending if wants(ending.name()) || ending.is_wrong() && wants(Verdict::Wrong.name()) => Some(true),
            ending => ending.ran().then(|| ending != Ending::Solved && wants(Ending::UNSOLVED)),
        };
        self.shares(&[of.cells.iter().map(ends_so).map(Tally::known).collect()]);
        of.cells.clone()
    }

    /// Takes the largest share among the lists. Undecided entries count for the upper end, and not for the lower.
    fn shares(&mut self, lists: &[Vec<Tally>]) {
        let largest = |counts: fn(&Tally) -> bool| {
            let share =
                |list: &Vec<Tally>| list.iter().filter(|tally| counts(tally)).count() as f64 / list.len() as f64;
            lists.iter().map(share).fold(0.0, f64::max)
        };
        let most = |counts: fn(&&Tally) -> bool| lists.iter().map(|list| list.iter().filter(counts).count()).max();
        self.compared = most(|_| true).unwrap_or(0);
        self.open = most(|tally| tally.by_means.is_none()).unwrap_or(0);
        let undecided = most(|tally| tally.surely.is_none()).unwrap_or(0);
        self.note(undecided.saturating_sub(self.open), "comparison", "too close to call");
        self.note(self.open, "outcome", "unknown");
        if self.compared > 0 {
            let (least, greatest) = (largest(|t| t.by_means == Some(true)), largest(|t| t.by_means != Some(false)));
            let (low, high) = (largest(|t| t.surely == Some(true)), largest(|t| t.surely != Some(false)));
            self.ours = Summary { value: (least == greatest).then_some(least), low, high };
        }
    }

    fn note(&mut self, count: usize, noun: &str, what: &str) {
        if count > 0 {
            self.notes.push(format!("{} {what}", units::count(count, noun)));
        }
    }

    /// Says what became of the cells that the figure rests on.
    fn describe(&mut self, mut cells: Vec<&Cell>) {
        cells.sort_by_key(|cell| cell.id);
        cells.dedup_by_key(|cell| cell.id);
        let (solved, unsolved): (Vec<&Cell>, Vec<&Cell>) = cells.iter().partition(|cell| cell.ending == Ending::Solved);
        let mut endings = BTreeMap::new();
        for cell in unsolved {
            *endings.entry(cell.ending).or_insert(0) += 1;
        }
        self.notes.extend(endings.into_iter().map(|(ending, count)| format!("{count} {}", ending.name())));
        let short = solved.iter().filter(|cell| cell.jobs.len() < cell.case.repetitions as usize).count();
        self.note(short, "case", "short of repetitions");
        if self.claim.metric.is_some() {
            let single = solved.iter().filter(|cell| cell.jobs.len() == 1).count();
            self.note(single, "case", "measured once, whose noise is not in the interval");
        }
    }
}

/// Whether something is true of the measured means, and whether it is so beyond their noise.
#[derive(Debug, Clone, Copy)]
struct Tally {
    by_means: Option<bool>,
    surely: Option<bool>,
}

impl Tally {
    fn known(truth: Option<bool>) -> Self {
        Self { by_means: truth, surely: truth }
    }

    fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(Self::known(Some(true)), |all, part| Self {
            by_means: all_of([all.by_means, part.by_means]),
            surely: all_of([all.surely, part.surely]),
        })
    }

    fn below(metric: &Formula, a: &Cell, b: &Cell) -> Self {
        let (a, b) = (a.bounds(metric), b.bounds(metric));
        let by_means = Relation::Less.decide(a.low.value - b.high.value, a.high.value - b.low.value, 0.0);
        Self { by_means, surely: a.is_below(&b) }
    }
}

/// Whether `a` does at least as well as `b`. Only a solved job can win, and it beats any that ran in vain.
fn beats(metric: &Formula, a: &Cell, b: &Cell) -> Tally {
    let failed = |cell: &Cell| cell.ending.ran() && cell.ending != Ending::Solved;
    if failed(a) || a.ending == Ending::Solved && failed(b) {
        return Tally::known(Some(!failed(a)));
    }
    let worse = Tally::below(metric, b, a);
    Tally { by_means: worse.by_means.map(|worse| !worse), surely: worse.surely.map(|worse| !worse) }
}

fn conclude(claim: &Claim, ours: Summary) -> Conclusion {
    let bounds = match claim.holds_if.get_ref().test {
        Test::Bounds(ref bounds) => bounds.clone(),
        Test::Within(fraction) => {
            let Some(published) = claim.published else { return Conclusion::Inconclusive };
            let slack = published.abs() * fraction;
            vec![(Relation::AtLeast, published - slack), (Relation::AtMost, published + slack)]
        }
    };
    match all_of(bounds.into_iter().map(|(relation, limit)| relation.decide(ours.low, ours.high, limit))) {
        Some(true) => Conclusion::Reproduced,
        Some(false) => Conclusion::NotReproduced,
        None => Conclusion::Inconclusive,
    }
}

impl Aggregate {
    fn name(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::Geomean => "geometric mean",
            Self::Median => "median",
            Self::Min => "minimum",
            Self::Max => "maximum",
            Self::Sum => "sum",
        }
    }
}
