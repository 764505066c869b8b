//! Wald's sequential probability ratio test (1945), for runs of which some may be undecided.
//!
//! It is two tests. The one that can say "above" counts undecided runs as misses, and the other counts them as hits.
//! Each likelihood ratio is a supermartingale under the hypothesis that it can reject, so by Ville's inequality it
//! ever reaches `1 / risk` with a probability of at most `risk`. Wald's narrower limits would only approximate that.

use super::Summary;

pub(crate) struct Sprt {
    /// Probabilities this close to the threshold may get either verdict.
    pub indifference: f64,
    /// What a hit and a miss add to the logarithm of the ratio.
    hit: f64,
    miss: f64,
    enough: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Above,
    Below,
    /// The verdict hangs on the undecided runs.
    Unknown,
}

impl Sprt {
    /// The threshold lies strictly between 0 and 1.
    pub fn new(threshold: f64, margin: f64, risk: f64) -> Self {
        let indifference = margin.min(threshold / 2.0).min((1.0 - threshold) / 2.0);
        let (low, high) = (threshold - indifference, threshold + indifference);
        Self { indifference, hit: (high / low).ln(), miss: (-high).ln_1p() - (-low).ln_1p(), enough: -risk.ln() }
    }

    /// `None` asks for more runs.
    pub fn verdict(&self, summary: &Summary) -> Option<Side> {
        let evidence = |hits: f64| hits * self.hit + (summary.runs() as f64 - hits) * self.miss;
        match (evidence(summary.lower.sum), evidence(summary.upper.sum)) {
            (least, _) if least >= self.enough => Some(Side::Above),
            (_, most) if most <= -self.enough => Some(Side::Below),
            (least, most) => (least <= -self.enough && most >= self.enough).then_some(Side::Unknown),
        }
    }
}
