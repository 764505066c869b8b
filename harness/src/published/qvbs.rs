//! Reads the `index.json` of a family in the Quantitative Verification Benchmark Set.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;
use statebench_checker::Value;
use statebench_model::{Diagnostic, Source};

use super::{Entry, Folder, read_marked};
use crate::run_folder::{Expected, Reference};
use crate::suite::Constants;
use crate::toml_input::Checked;
use crate::units::last_digit;

/// The relative precision at which the tools behind QVBS's inexact values stop by default.
const TOOL_PRECISION: f64 = 1e-6;
const PRISM_MODELS: [&str; 4] = [".prism", ".pm", ".nm", ".sm"];

#[derive(Deserialize)]
struct Index {
    #[serde(default)]
    properties: Vec<Property>,
    files: Vec<File>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct File {
    file: String,
    /// One name or a list: the model, and then its properties.
    #[serde(default)]
    original_file: Json,
    #[serde(default)]
    file_parameter_values: Vec<Parameter>,
    #[serde(default)]
    open_parameter_values: Vec<Instance>,
}

#[derive(Deserialize)]
struct Parameter {
    name: String,
    value: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Instance {
    values: Vec<Parameter>,
    states: Vec<Count>,
    results: Vec<Published>,
}

#[derive(Deserialize)]
struct Count {
    /// A number, or `∞`.
    #[serde(default)]
    number: Json,
}

#[derive(Deserialize)]
struct Published {
    property: String,
    /// Kept as text, since a rational's parts overflow every number type.
    value: Box<RawValue>,
    #[serde(default)]
    note: String,
}

/// The forms of a value that is an object.
#[derive(Deserialize)]
struct Compound {
    num: Option<Box<RawValue>>,
    den: Option<Box<RawValue>>,
    /// The rational as a decimal, which may have as few as ten digits.
    approx: Option<f64>,
    lower: Option<f64>,
    upper: Option<f64>,
}

pub(super) fn read(dir: &Path) -> Checked<Folder> {
    let mut folder = Folder::new();
    let Some(source) = read_marked(&dir.join("index.json"), "\"open-parameter-values\"")? else { return Ok(folder) };
    let index: Index =
        serde_json::from_str(source.text()).map_err(|error| Diagnostic::new(format!("{}: {error}", source.name())))?;
    let properties: Vec<String> = index.properties.into_iter().map(|property| property.name).collect();
    for file in &index.files {
        let entries: Vec<Entry> = file.open_parameter_values.iter().map(|it| it.entry(&properties)).collect();
        if let Some((name, entries)) = file.in_prism(dir, &entries)? {
            folder.entry(name).or_default().extend(entries);
        }
        folder.entry(file.file.clone()).or_default().extend(entries);
    }
    Ok(folder)
}

impl File {
    /// The same instances, for the PRISM file that this one was converted from.
    fn in_prism(&self, dir: &Path, entries: &[Entry]) -> Checked<Option<(String, Vec<Entry>)>> {
        let model = self.original_file.as_str().or(self.original_file[0].as_str());
        let Some(model) = model.filter(|name| PRISM_MODELS.iter().any(|extension| name.ends_with(extension))) else {
            return Ok(None);
        };
        // A copy of the set may lack the property file, and then there is nothing to ask but the count.
        let property_file = self.original_file[1].as_str().filter(|name| dir.join(name).is_file());
        let of_model = open_constants(&dir.join(model))?;
        let of_properties = property_file.map(|name| open_constants(&dir.join(name))).transpose()?.unwrap_or_default();
        let convert = |entry: &Entry| {
            let mut constants = assignments(&self.file_parameter_values);
            constants.extend(entry.constants.clone());
            constants.retain(|name, _| of_model.contains(name) || of_properties.contains(name));
            let mut model_constants = constants.clone();
            model_constants.retain(|name, _| of_model.contains(name));
            let properties = if property_file.is_some() { entry.properties.clone() } else { Vec::new() };
            let property_file = property_file.map(str::to_owned);
            Entry { constants, model_constants, property_file, properties, ..entry.clone() }
        };
        Ok(Some((model.to_owned(), entries.iter().map(convert).collect())))
    }
}

/// The constants that a PRISM file declares without a value. The index does not say which file takes which.
fn open_constants(path: &Path) -> Checked<HashSet<String>> {
    static COMMENT_OR_OPEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"//.*|(?-u)\bconst\s+(?:\w+\s+)?(\w+)\s*;").expect("the pattern is valid"));
    let Some(source) = path.is_file().then(|| Source::read(path)).transpose()? else { return Ok(HashSet::new()) };
    Ok(COMMENT_OR_OPEN.captures_iter(source.text()).filter_map(|it| Some(it.get(1)?.as_str().to_owned())).collect())
}

fn assignments(parameters: &[Parameter]) -> Constants {
    let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    parameters.iter().map(|parameter| (parameter.name.clone(), text(&parameter.value))).collect()
}

impl Instance {
    fn entry(&self, properties: &[String]) -> Entry {
        let values = self.results.iter().filter_map(|result| Some((result.property.clone(), result.reference()?)));
        Entry {
            constants: assignments(&self.values),
            model_constants: assignments(&self.values),
            size: self.states.iter().map(|count| count.number.as_f64().unwrap_or(f64::INFINITY)).reduce(f64::max),
            property_file: None,
            properties: properties.to_vec(),
            temporal: false,
            expected: Expected { states: None, values: values.collect() },
        }
    }
}

impl Published {
    fn reference(&self) -> Option<Reference> {
        let source = if self.note.is_empty() { "QVBS".to_owned() } else { format!("QVBS ({})", self.note) };
        let text = self.value.get();
        let is_exact = self.note.split('/').any(|part| part == "exact");
        let number = |value: f64, rounding: f64| {
            // Even an exact value went through a conversion to a double that need not round correctly.
            let error = if is_exact { value.abs() * 1e-14 } else { rounding.max(value.abs() * TOOL_PRECISION) };
            Reference::around(value, error, &source)
        };
        match serde_json::from_str(text) {
            Ok(Json::Bool(truth)) => Some(Reference::exact(Value::Bool(truth), &source)),
            Ok(Json::String(word)) => (word == "∞").then(|| number(f64::INFINITY, 0.0)),
            Ok(Json::Number(value)) => {
                // A short number such as 0.5 was not rounded to its one digit.
                let value = value.as_f64()?;
                Some(number(value, (last_digit(text) / 2.0).min(value.abs() * 1e-3)))
            }
            _ => match serde_json::from_str(text).ok()? {
                Compound { num: Some(num), den: Some(den), approx, .. } => {
                    quotient(num.get(), den.get()).or(approx).map(|value| number(value, 0.0))
                }
                Compound { lower: Some(lower), upper: Some(upper), .. } => {
                    Some(Reference::between(lower, upper, &source))
                }
                _ => None,
            },
        }
    }
}

/// Of two natural numbers of any length.
fn quotient(numerator: &str, denominator: &str) -> Option<f64> {
    let scaled = |digits: &str| format!("{digits}e-{}", denominator.len()).parse::<f64>().ok();
    Some(scaled(numerator)? / scaled(denominator)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run_folder::metric::number;

    fn bounds(value: &str, note: &str) -> Option<(f64, f64)> {
        let text = format!(r#"{{"property": "p", "value": {value}, "note": "{note}"}}"#);
        let reference = serde_json::from_str::<Published>(&text).unwrap().reference()?;
        Some((number(reference.lower), number(reference.upper)))
    }

    #[test]
    fn each_form_of_reference_has_its_own_precision() {
        let width = |value: &str, note| bounds(value, note).map(|(lower, upper)| upper - lower).unwrap();
        let huge = "7".repeat(5000);
        let rational = format!(r#"{{"num": {huge}, "approx": 0.1, "den": {huge}000}}"#);
        let (lower, upper) = bounds(&rational, "Storm/exact").unwrap();
        assert!(lower < 0.001 && 0.001 < upper && upper - lower < 1e-16);
        assert!(width("0.7", "Storm/exact") < 1e-13);
        assert!((0.22..0.23).contains(&width("112032.8394", "Storm")));
        assert!((0.9e-4..1.1e-4).contains(&width("0.1234", "mcsta")));
        assert_eq!(bounds(r#"{"lower": 0.1, "upper": 0.2}"#, "mcsta"), Some((0.1, 0.2)));
        assert_eq!(bounds("true", ""), Some((1.0, 1.0)));
        assert_eq!(bounds(r#""∞""#, "Storm/exact"), Some((f64::INFINITY, f64::INFINITY)));
        assert_eq!(bounds(r#""unknown""#, ""), None);
    }
}
