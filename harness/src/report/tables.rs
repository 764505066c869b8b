//! Summary tables, as rows of entries under a header row.

use std::collections::HashMap;

use super::claims::Finding;
use super::formula::Formula;
use super::plot::Lane;
use super::select::Selection;
use super::spec::{Aggregate, Best, Selector, Table};
use super::statistics::Summary;
use super::study::{Cell, Ending, Study};
use super::text::{exact, rounded};
use super::units::{self, Unit};
use crate::run_folder::Status;

pub type Rows = Vec<Vec<Entry>>;

/// One cell of a table.
#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub text: String,
    /// The number that the text shows.
    pub value: Option<f64>,
    pub is_best: bool,
    /// The position in the study of the case that it comes from.
    pub case: Option<usize>,
}

impl<T: Into<String>> From<T> for Entry {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// The texts alone.
pub fn plain(rows: &Rows) -> Vec<Vec<String>> {
    rows.iter().map(|row| row.iter().map(|entry| entry.text.clone()).collect()).collect()
}

/// The metrics that every tool has.
pub const TIME: &str = "seconds.wall";
pub const MEMORY: &str = "bytes.peak_rss";

/// Who a table is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reader {
    /// Bare numbers, to six digits.
    Program,
    /// Numbers with units, to three digits.
    Person,
}

impl Reader {
    fn show(self, formula: &Formula, value: Option<f64>) -> Entry {
        let text = value.map(|value| match self {
            Self::Program => rounded(value, 6),
            Self::Person => Unit::of(formula).show(value),
        });
        Entry { value, ..text.unwrap_or_default().into() }
    }

    fn ending(self, ending: Ending) -> Entry {
        match (self, Lane::of(ending)) {
            (Self::Person, lane @ (Lane::Timeout | Lane::Memout)) => lane.legend().0.into(),
            _ => ending.name().into(),
        }
    }

    /// A cell's mean, or else how it ended.
    fn entry(self, formula: &Formula, cell: &Cell) -> Entry {
        let entry = match cell.ending {
            Ending::Solved => self.show(formula, cell.spread(formula).map(|spread| spread.value)),
            ending => self.ending(ending),
        };
        Entry { case: Some(cell.id), ..entry }
    }
}

fn entries(texts: &[&str]) -> Vec<Entry> {
    texts.iter().map(|&text| text.into()).collect()
}

fn tally(count: usize) -> Entry {
    Entry { value: Some(count as f64), ..count.to_string().into() }
}

/// Marks those rivals that read the same as the best one, unless they all do.
fn mark_best<'a>(rivals: impl Iterator<Item = &'a mut Entry>, best: Best) {
    let rivals: Vec<&mut Entry> = rivals.filter(|entry| !entry.text.is_empty()).collect();
    let valued = rivals.iter().filter_map(|entry| Some((entry.value?, &entry.text)));
    let winner = match best {
        Best::Min => valued.min_by(|a, b| a.0.total_cmp(&b.0)),
        Best::Max => valued.max_by(|a, b| a.0.total_cmp(&b.0)),
        Best::None => None,
    };
    if let Some(text) = winner.map(|it| it.1.clone()).filter(|text| rivals.iter().any(|entry| entry.text != *text)) {
        rivals.into_iter().for_each(|entry| entry.is_best = entry.text == text);
    }
}

/// A suite's `[[table]]`.
pub fn requested(study: &Study, table: &Table, reader: Reader) -> Rows {
    let info: Vec<Formula> = table.info.iter().map(|formula| formula.get_ref().clone()).collect();
    let metrics = table.metrics.get_ref().as_slice();
    let mut rows = pivot(&Selection::new(study, &table.filter), &info, metrics, reader);
    for (index, metric) in metrics.iter().enumerate() {
        let is_cost =
            ["seconds.", "bytes.", "allocated.", "counts.allocations"].map(|it| metric.as_str().starts_with(it));
        let best = table.best.unwrap_or(if is_cost.contains(&true) { Best::Min } else { Best::None });
        for row in &mut rows[1..] {
            mark_best(row.iter_mut().skip(1 + info.len() + index).step_by(metrics.len()), best);
        }
    }
    rows
}

/// A row for each instance, and a column for each configuration and metric.
pub fn pivot(selection: &Selection, info: &[Formula], metrics: &[Formula], reader: Reader) -> Rows {
    let configs = selection.configs();
    let title = |metric: &Formula| match reader {
        Reader::Program => metric.to_string(),
        Reader::Person => units::title(metric).trim_end_matches(" (s)").to_owned(),
    };
    let mut names = entries(&["instance"]);
    names.extend(info.iter().map(|formula| title(formula).into()));
    for (config, _) in &configs {
        names.extend(metrics.iter().map(|metric| match metrics.len() {
            1 => config.into(),
            _ => format!("{config}: {}", title(metric)).into(),
        }));
    }
    let row = |cells: &[&Cell]| {
        let mut row = entries(&[&selection.study.instances[cells[0].instance]]);
        for formula in info {
            row.push(reader.show(formula, cells.iter().find_map(|cell| Some(cell.spread(formula)?.value))));
        }
        let by_config: HashMap<usize, &Cell> = cells.iter().map(|&cell| (cell.config, cell)).collect();
        for (_, members) in &configs {
            let cell = by_config.get(&members[0].config);
            row.extend(metrics.iter().map(|metric| cell.map(|cell| reader.entry(metric, cell)).unwrap_or_default()));
        }
        row
    };
    [names].into_iter().chain(selection.instances().map(row)).collect()
}

/// A row for each instance and configuration, over its repetitions. A person gets only the means.
pub fn cases(study: &Study, reader: Reader) -> Rows {
    let (metrics, ends): (&[&str], &[&str]) = match reader {
        Reader::Program => (&[TIME, "seconds.total", MEMORY], &["", ".min", ".max"]),
        Reader::Person => (&[TIME, MEMORY], &[""]),
    };
    let mut names = entries(&["instance", "config", "status", "repetitions", "states"]);
    match reader {
        Reader::Program => {
            names.extend(metrics.iter().flat_map(|it| ends.iter().map(move |end| format!("{it}{end}").into())))
        }
        Reader::Person => names.extend(entries(&["time", "memory"])),
    }
    let (metrics, states): (Vec<_>, _) =
        (metrics.iter().map(|it| Formula::metric(it)).collect(), Formula::metric("states"));
    let row = |cell: &Cell| {
        let mut figures = vec![reader.ending(cell.ending), tally(cell.jobs.len())];
        figures.push(reader.show(&states, cell.spread(&states).map(|spread| spread.value)));
        for metric in &metrics {
            let spread = cell.spread(metric);
            let values = [spread.map(|s| s.value), spread.map(|s| s.low), spread.map(|s| s.high)];
            figures.extend(values[..ends.len()].iter().map(|&value| reader.show(metric, value)));
        }
        let config = format!("{}{}", study.configs[cell.config], if cell.is_unsound() { " (unsound)" } else { "" });
        let names = entries(&[&study.instances[cell.instance], &config]);
        names.into_iter().chain(figures.into_iter().map(|entry| Entry { case: Some(cell.id), ..entry })).collect()
    };
    [names].into_iter().chain(study.cells.iter().map(row)).collect()
}

/// For each configuration, the first of its rivals: those that it is linked with by shared instances.
fn rivalries(configs: &[(String, Vec<&Cell>)]) -> Vec<usize> {
    let (mut leaders, mut first_solver) = (Vec::from_iter(0..configs.len()), HashMap::new());
    for (config, (_, cells)) in configs.iter().enumerate().filter(|(_, (_, cells))| solved(cells).next().is_some()) {
        for cell in cells {
            let [x, y] = [config, *first_solver.entry(cell.instance).or_insert(config)].map(|it| leaders[it]);
            if x != y {
                leaders.iter_mut().filter(|leader| **leader == x.max(y)).for_each(|leader| *leader = x.min(y));
            }
        }
    }
    leaders
}

fn solved<'a>(cells: &[&'a Cell<'a>]) -> impl Iterator<Item = &'a Cell<'a>> {
    cells.iter().copied().filter(|cell| cell.ending == Ending::Solved)
}

/// A row for each configuration. So that the means can be compared, they cover only the instances that all its rivals
/// solved. A configuration that solved nothing is no one's rival.
pub fn configurations(study: &Study, reader: Reader) -> Rows {
    let configs = Selection::new(study, &Selector::default()).configs();
    let (leaders, mut rivals, mut solvers) = (rivalries(&configs), HashMap::new(), HashMap::new());
    for ((_, cells), &leader) in configs.iter().zip(&leaders).filter(|((_, cells), _)| solved(cells).next().is_some()) {
        *rivals.entry(leader).or_insert(0) += 1;
        solved(cells).for_each(|cell| *solvers.entry(cell.instance).or_insert(0) += 1);
    }

    let means = [TIME, MEMORY].map(Formula::metric);
    let mut names = entries(&["config", "cases", "solved", "timeout", "memout", "wrong", "other", "solved by all"]);
    names.extend(entries(if reader == Reader::Person { &["time", "memory"] } else { &[TIME, MEMORY] }));
    let row = |((name, cells), leader): ((String, Vec<&Cell>), usize)| {
        let common: Vec<_> = solved(&cells).filter(|cell| solvers[&cell.instance] == rivals[&leader]).collect();
        let count = |ending| cells.iter().filter(|cell| cell.ending == ending).count();
        let [solved, timeouts, memouts] =
            [Ending::Solved, Ending::Stopped(Status::Timeout), Ending::Stopped(Status::Memout)].map(count);
        let wrong = cells.iter().filter(|cell| cell.ending.is_wrong()).count();
        let other = cells.len() - solved - timeouts - memouts - wrong;
        let mut row = vec![name.into()];
        row.extend([cells.len(), solved, timeouts, memouts, wrong, other, common.len()].map(tally));
        row.extend(means.iter().map(|metric| {
            let values: Vec<_> = common.iter().map(|cell| cell.bounds(metric)).collect();
            reader.show(metric, Summary::of(&values, Aggregate::Geomean).value)
        }));
        row
    };
    let mut rows: Rows = [names].into_iter().chain(configs.into_iter().zip(leaders).map(row)).collect();
    for from_end in (0..means.len()).filter(|_| rivals.len() == 1) {
        mark_best(rows[1..].iter_mut().filter_map(|row| row.iter_mut().nth_back(from_end)), Best::Min);
    }
    rows
}

/// A row for each claim, for reading.
pub fn verdicts(findings: &[Finding]) -> Rows {
    let row = |finding: &Finding| {
        let claim = finding.claim;
        let source = claim.source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
        let basis = [vec![format!("{}, n = {}", finding.measure, finding.compared)], finding.notes.clone()].concat();
        vec![
            format!("{}{source}", claim.says.get_ref()).into(),
            finding.conclusion.name().into(),
            Entry { value: claim.published, ..claim.published.map(exact).unwrap_or_default().into() },
            Entry { value: finding.ours.value, ..finding.figure().into() },
            claim.holds_if.get_ref().text.as_str().into(),
            basis.join("; ").into(),
        ]
    };
    let names = entries(&["claim", "verdict", "published", "ours", "holds if", "basis"]);
    [names].into_iter().chain(findings.iter().map(row)).collect()
}

/// `claims.csv`, from each finding with its suite's name.
pub fn claims<'a>(findings: impl Iterator<Item = (&'a str, &'a Finding<'a>)>) -> Vec<Vec<String>> {
    let names = ["suite", "claim", "source", "verdict", "published", "holds_if", "ours", "lower", "upper"];
    let names = names.into_iter().chain(["ours_solved_only", "measure", "compared", "open", "notes"]);
    let row = |(suite, finding): (&str, &Finding)| {
        let Finding { claim, ours, .. } = finding;
        let number = |value: Option<f64>| value.map(|value| rounded(value, 6)).unwrap_or_default();
        let source = claim.source.as_deref().unwrap_or_default();
        let mut row = [suite, claim.says.get_ref(), source, finding.conclusion.name()].map(str::to_owned).to_vec();
        row.extend([claim.published.map(exact).unwrap_or_default(), claim.holds_if.get_ref().text.clone()]);
        row.extend([ours.value, Some(ours.low), Some(ours.high), finding.solved_only].map(number));
        row.extend([finding.measure.clone(), finding.compared.to_string(), finding.open.to_string()]);
        row.push(finding.notes.join("; "));
        row
    };
    [names.map(str::to_owned).collect()].into_iter().chain(findings.map(row)).collect()
}
