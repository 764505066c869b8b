//! Tests a selector against the labels of a case.

use std::borrow::Cow;

use super::spec::Selector;
use crate::run_folder::Labels;

/// A stored label, or `instance`, which follows from them.
pub fn label<'a>(labels: &'a Labels, name: &str) -> Option<Cow<'a, str>> {
    match name {
        "instance" => Some(labels.instance().into()),
        _ => labels.get(name).map(Cow::from),
    }
}

/// The names that a case has labels for, variants' parameters aside.
pub fn names(labels: &Labels) -> impl Iterator<Item = String> {
    labels.names().chain(["instance".to_owned()])
}

pub fn matches(labels: &Labels, name: &str, wanted: &str) -> bool {
    match name {
        // It follows the rules of any plain label.
        "instance" => Labels { model: labels.instance(), ..Labels::default() }.matches("model", wanted),
        _ => labels.matches(name, wanted),
    }
}

impl Selector {
    /// Whether a case has every label that is named, with a value that fits.
    pub fn picks(&self, labels: &Labels) -> bool {
        self.mismatches(labels).next().is_none()
    }

    /// As [`Self::picks`], but an axis that a case lacks, as an outside tool's cases do, does not rule it out.
    pub fn allows(&self, labels: &Labels) -> bool {
        self.mismatches(labels).all(|name| label(labels, name).is_none() && !name.starts_with("const."))
    }

    fn mismatches(&self, labels: &Labels) -> impl Iterator<Item = &str> {
        let tests = self.labels.iter().map(|(name, wanted)| (name.get_ref().as_str(), wanted));
        tests.filter(|(name, wanted)| !wanted.iter().any(|wanted| matches(labels, name, wanted))).map(|test| test.0)
    }
}
