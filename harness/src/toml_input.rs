//! Reads the TOML that people write, keeping the place of every value for error messages.

use std::fmt;

use serde::de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use statebench_model::{Diagnostic, Source};
use statebench_sets::registry::unknown;
use toml::Spanned;

/// The largest suite or tool definition.
const MAX_BYTES: usize = 16 << 20;

pub type Checked<T> = Result<T, Diagnostic>;

/// Parses a whole file. An unknown key or keyword gets a suggestion.
pub fn parse<T: DeserializeOwned>(source: &Source) -> Checked<T> {
    if source.text().len() > MAX_BYTES {
        return Err(Diagnostic::new(format!("{} is larger than the limit of 16 MiB", source.name())));
    }
    toml::from_str(source.text()).map_err(|error| {
        let message = with_suggestion(error.message()).unwrap_or_else(|| error.message().to_owned());
        let span = error.span().unwrap_or(0..0);
        let next = source.text().get(span.start..).and_then(|rest| rest.chars().next());
        match next.filter(|next| next.is_whitespace() && !next.is_ascii()) {
            Some(space) => source.error(span, format!("TOML takes a plain space here, not U+{:04X}", u32::from(space))),
            None => source.error(span, message),
        }
    })
}

/// Rewrites serde's "unknown field `a`, expected one of `b`, `c`".
fn with_suggestion(message: &str) -> Option<String> {
    let kinds = [("unknown field `", "key"), ("unknown variant `", "value")];
    let (kind, rest) = kinds.iter().find_map(|(prefix, kind)| Some((kind, message.strip_prefix(prefix)?)))?;
    let (name, expected) = rest.rsplit_once("`, expected ")?;
    Some(unknown(kind, name, expected.split('`').skip(1).step_by(2)))
}

/// A value that may take several shapes, such as one number or a sweep.
pub type Node = Spanned<Shape>;
/// The keys and values of a table, in the order in which they are written.
pub type Entries = [(Spanned<String>, Node)];

#[derive(Debug, Clone)]
pub enum Shape {
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Table(Vec<(Spanned<String>, Node)>),
}

/// The elements of a list, which must have some, or else the one value.
pub fn one_or_more<'a>(source: &Source, node: &'a Node) -> Checked<&'a [Node]> {
    match node.get_ref() {
        Shape::List(items) if items.is_empty() => Err(source.error(node.span(), "an empty list leaves nothing to run")),
        Shape::List(items) => Ok(items),
        _ => Ok(std::slice::from_ref(node)),
    }
}

/// A single value as it would be typed on a command line.
pub fn text(source: &Source, node: &Node) -> Checked<String> {
    match node.get_ref() {
        Shape::Bool(truth) => Ok(truth.to_string()),
        Shape::Integer(integer) => Ok(integer.to_string()),
        Shape::Float(number) => Ok(number.to_string()),
        Shape::Text(text) => Ok(text.clone()),
        Shape::List(_) | Shape::Table(_) => Err(source.error(node.span(), "expected a string, a number or a Boolean")),
    }
}

/// One value or a list of them, each with its place.
pub fn texts(source: &Source, node: &Node) -> Checked<Vec<Spanned<String>>> {
    one_or_more(source, node)?.iter().map(|item| Ok(Spanned::new(item.span(), text(source, item)?))).collect()
}

pub fn table<'a>(source: &Source, node: &'a Node) -> Checked<&'a Entries> {
    match node.get_ref() {
        Shape::Table(entries) => Ok(entries),
        _ => Err(source.error(node.span(), "expected a table such as `{ name = value }`")),
    }
}

/// The value under a key.
pub fn entry<'a>(entries: &'a Entries, key: &str) -> Option<&'a Node> {
    entries.iter().find(|entry| entry.0.get_ref() == key).map(|entry| &entry.1)
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyShape)
    }
}

struct AnyShape;

impl<'de> Visitor<'de> for AnyShape {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string, a 64-bit number, a Boolean, a list or a table")
    }

    fn visit_bool<E: de::Error>(self, truth: bool) -> Result<Shape, E> {
        Ok(Shape::Bool(truth))
    }

    fn visit_i64<E: de::Error>(self, integer: i64) -> Result<Shape, E> {
        Ok(Shape::Integer(integer))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Shape, E> {
        Ok(Shape::Float(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Shape, E> {
        Ok(Shape::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Shape, A::Error> {
        let mut entries: Vec<(Spanned<String>, Node)> =
            std::iter::from_fn(|| table.next_entry().transpose()).collect::<Result<_, _>>()?;
        entries.sort_by_key(|(key, _)| key.span().start);
        Ok(Shape::Table(entries))
    }
}
