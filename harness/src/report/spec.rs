//! What a suite asks of its report: the `[[figure]]`, `[[table]]` and `[[claim]]` blocks.
//!
//! The types keep their places in the suite's text, so they are read from TOML only.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::formula::{Condition, Formula, Requirement};
pub use super::validate::{SpecError, validate};

/// The blocks of a suite that concern its report. Other keys are passed over.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Spec {
    pub figure: Vec<Figure>,
    pub table: Vec<Table>,
    pub claim: Vec<Claim>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Figure {
    pub kind: Spanned<FigureKind>,
    /// The file's name, without its extension.
    pub name: Option<Spanned<String>>,
    pub title: Option<String>,
    #[serde(default, rename = "where")]
    pub filter: Selector,
    pub metric: Option<Spanned<Formula>>,
    /// Scatter: either both are metrics, or both pick configurations.
    pub x: Option<Spanned<TextOr<Formula, SelectorTable>>>,
    pub y: Option<Spanned<TextOr<Formula, SelectorTable>>>,
    /// Scatter of two configurations: the metric of `y`, if it differs from that of `x`.
    pub y_metric: Option<Spanned<Formula>>,
    /// Bar: the configuration that the others are divided by.
    pub over: Option<Spanned<Selector>>,
    /// Scatter and speed-up: the label that tells series apart.
    pub by: Option<Spanned<String>>,
    /// Speed-up: the axis along which it is measured.
    pub axis: Option<Spanned<String>>,
    pub curves: Option<Spanned<Vec<Curve>>>,
    pub mark: Option<Spanned<Mark>>,
    pub x_label: Option<String>,
    pub y_label: Option<String>,
    pub x_scale: Option<Scale>,
    pub y_scale: Option<Scale>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FigureKind {
    Bar,
    Scatter,
    Cactus,
    #[serde(alias = "speed-up")]
    Speedup,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    Linear,
    Log,
}

/// A reference line in a scatter plot.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Curve {
    pub label: String,
    /// A formula in `x`.
    pub y: Spanned<Formula>,
}

/// The points of a scatter plot that get a ring.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    pub label: String,
    #[serde(rename = "where")]
    pub filter: Selector,
}

/// Instances by configurations.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub name: Option<Spanned<String>>,
    pub title: Option<String>,
    #[serde(default, rename = "where")]
    pub filter: Selector,
    /// A column for each configuration.
    #[serde(alias = "metric")]
    pub metrics: Spanned<OneOrMore<Formula>>,
    /// One column each: figures of the instance itself, such as `states`.
    #[serde(default)]
    pub info: Vec<Spanned<Formula>>,
    /// Which figure of a row is set in bold. By default the least of a time, a size or a number of allocations.
    pub best: Option<Best>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Best {
    Min,
    Max,
    None,
}

/// A paper's finding as a check. `among`, `order` or `status` makes it a claim about a share of the instances.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// What the LaTeX macros call it.
    pub name: Option<Spanned<String>>,
    pub says: Spanned<String>,
    pub source: Option<String>,
    #[serde(default, rename = "where")]
    pub filter: Selector,
    pub metric: Option<Spanned<Formula>>,
    pub of: Option<Spanned<Selector>>,
    pub over: Option<Spanned<Selector>>,
    /// The metric of `over`, if it differs from that of `of`.
    pub over_metric: Option<Spanned<Formula>>,
    pub aggregate: Option<Spanned<Aggregate>>,
    /// The configurations that compete for the least value.
    pub among: Option<Spanned<Selector>>,
    /// Configurations from the least value to the greatest.
    pub order: Option<Spanned<Vec<Selector>>>,
    pub status: Option<Spanned<OneOrMore<String>>>,
    pub published: Option<f64>,
    pub holds_if: Spanned<Requirement>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Aggregate {
    Mean,
    #[serde(alias = "geometric-mean", alias = "geometric mean", alias = "geometric_mean")]
    Geomean,
    Median,
    Min,
    Max,
    /// With `over`, the ratio of the two sums.
    #[serde(alias = "ratio-of-sums")]
    Sum,
}

/// Picks jobs: `{ store = ["hash", "*tree"], if = "states >= 1e6" }`, or just the condition as a string.
#[derive(Debug, Clone, Default)]
pub struct Selector {
    /// For each label, the values or glob patterns that it may match.
    pub labels: Vec<(Spanned<String>, Vec<String>)>,
    pub condition: Option<Spanned<Condition>>,
}

impl<'de> Deserialize<'de> for Selector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = Spanned::<TextOr<Condition, SelectorTable>>::deserialize(deserializer)?;
        let span = written.span();
        Ok(match written.into_inner() {
            TextOr::Text(condition) => Self { labels: Vec::new(), condition: Some(Spanned::new(span, condition)) },
            TextOr::Other(table) => table.0,
        })
    }
}

/// A selector in its form as a table.
#[derive(Debug, Clone)]
pub struct SelectorTable(pub Selector);

impl<'de> Deserialize<'de> for SelectorTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = SelectorTable;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a table such as `{ store = \"tree\" }`")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<SelectorTable, A::Error> {
                let mut selector = Selector::default();
                while let Some(key) = map.next_key::<Spanned<String>>()? {
                    if key.get_ref() == "if" {
                        selector.condition = Some(map.next_value()?);
                        continue;
                    }
                    let values = match map.next_value()? {
                        toml::Value::Array(values) => values,
                        value => vec![value],
                    };
                    let text = |value| match value {
                        toml::Value::String(text) => text,
                        toml::Value::Float(number) => number.to_string(),
                        other => other.to_string(),
                    };
                    selector.labels.push((key, values.into_iter().map(text).collect()));
                }
                Ok(SelectorTable(selector))
            }
        }
        deserializer.deserialize_map(Entries)
    }
}

/// A `T` written as a string, or an `O` written as a table or a list. Unlike an untagged enum, this keeps spans and
/// the inner error message.
#[derive(Debug, Clone)]
pub enum TextOr<T, O> {
    Text(T),
    Other(O),
}

impl<'de, T: Deserialize<'de>, O: Deserialize<'de>> Deserialize<'de> for TextOr<T, O> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T, O>(PhantomData<(T, O)>);
        impl<'de, T: Deserialize<'de>, O: Deserialize<'de>> Visitor<'de> for Either<T, O> {
            type Value = TextOr<T, O>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string, a table or a list")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                T::deserialize(text.into_deserializer()).map(TextOr::Text)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                O::deserialize(MapAccessDeserializer::new(map)).map(TextOr::Other)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                O::deserialize(SeqAccessDeserializer::new(list)).map(TextOr::Other)
            }
        }
        deserializer.deserialize_any(Either(PhantomData))
    }
}

pub type OneOrMore<T> = TextOr<T, Vec<T>>;

impl<T> OneOrMore<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::Text(one) => std::slice::from_ref(one),
            Self::Other(several) => several,
        }
    }
}

/// The value of an optional key, without its span.
pub fn given<T>(key: &Option<Spanned<T>>) -> Option<&T> {
    key.as_ref().map(Spanned::get_ref)
}
