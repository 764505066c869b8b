//! Intervals for a probability: Clopper and Pearson's (1934), and Okamoto's (1959) case of the Chernoff-Hoeffding bound.

use statrs::function::factorial::ln_binomial;

/// After this many runs, the share of hits is within `margin` of the probability, except with the probability `risk`.
pub(crate) fn okamoto_runs(margin: f64, risk: f64) -> u64 {
    ((2.0 / risk).ln() / (2.0 * margin * margin)).ceil() as u64
}

/// Clopper and Pearson's lower bound: the probability under which at least `hits` hits have the probability `risk`.
pub(crate) fn least(hits: u64, runs: u64, risk: f64) -> f64 {
    // The logarithms of the factorials lose digits as they grow.
    let risk = risk * (1.0 - 1e-12 - 1e-13 * runs as f64);
    let (mut below, mut above) = (0.0, hits as f64 / runs as f64);
    while above - below > above * 1e-13 {
        let middle = f64::midpoint(below, above);
        if tail(hits, runs, middle) <= risk { below = middle } else { above = middle }
    }
    below
}

/// The upper bound that matches [`least`].
pub(crate) fn greatest(hits: u64, runs: u64, risk: f64) -> f64 {
    1.0 - least(runs - hits, runs, risk)
}

/// The probability of at least `hits` hits, which must be no fewer than expected. The terms are summed, because the
/// continued fraction in `statrs` stops after a fixed number of them, however many runs there are.
fn tail(hits: u64, runs: u64, probability: f64) -> f64 {
    let first =
        ln_binomial(runs, hits) + hits as f64 * probability.ln() + (runs - hits) as f64 * (-probability).ln_1p();
    let odds = probability / (1.0 - probability);
    let (mut term, mut sum) = (1.0, 1.0);
    for count in hits..runs {
        term *= odds * (runs - count) as f64 / (count + 1) as f64;
        sum += term;
        if term < sum * f64::EPSILON / 16.0 {
            break;
        }
    }
    first.exp() * sum
}
