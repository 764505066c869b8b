//! Numbers for reading, and users' text made inert for CSV, Markdown, SVG and terminals.

use std::collections::HashSet;

use anyhow::Result;
use statebench_checker::Value;

/// A number with all its digits.
pub fn exact(value: f64) -> String {
    Value::Number(value).to_string()
}

/// A number to `digits` significant digits. Whole numbers below 10^15 keep all their digits.
pub fn rounded(value: f64, digits: usize) -> String {
    let size = value.abs();
    if !value.is_finite() || (value.fract() == 0.0 && size < 1e15) {
        return (value + 0.0).to_string();
    }
    if !(1e-4..1e15).contains(&size) {
        return format!("{value:.*e}", digits - 1);
    }
    let decimals = (digits as f64 - 1.0 - size.log10().floor()).max(0.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// A number with a decimal prefix: `1.5 MB`, or `20k` with an empty unit.
pub fn prefixed(value: f64, unit: &str) -> String {
    const PREFIXES: [&str; 6] = ["", "k", "M", "G", "T", "P"];
    let scale = |power: usize| value / 1000f64.powi(power as i32);
    let gap = if unit.is_empty() { "" } else { " " };
    match (0..PREFIXES.len()).find(|&power| scale(power).abs() < 999.5) {
        Some(power) => format!("{}{gap}{}{unit}", rounded(scale(power), 3), PREFIXES[power]),
        None => format!("{}{gap}{unit}", rounded(value, 3)),
    }
}

/// The text on one line, without the characters that XML forbids or that a terminal would act on.
pub fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

pub fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '>' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A file name's worth of a text.
pub fn slug(text: &str) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").to_lowercase().chars().take(60).collect();
    slug.trim_end_matches('-').to_owned()
}

/// `name`, or `name-2` if that is taken.
pub fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    let name = if name.is_empty() { "suite" } else { name };
    let mut candidate = name.to_owned();
    let mut number = 1;
    while !taken.insert(candidate.to_lowercase()) {
        number += 1;
        candidate = format!("{name}-{number}");
    }
    candidate
}

/// A CSV file. A cell that a spreadsheet would run as a formula gets a leading apostrophe.
pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.into_iter().map(|cell| {
            let runs = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
            if runs && cell.parse::<f64>().is_err() { format!("'{cell}") } else { cell }
        }))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// Columns for a terminal: the first flush left, the others flush right.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            let padding = " ".repeat(width - cell.chars().count());
            if column == 0 { one_line(cell) + &padding } else { format!("  {padding}{}", one_line(cell)) }
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn markdown_table(rows: &[Vec<String>]) -> String {
    markdown_grid(rows.iter().map(|row| row.iter().map(|cell| markdown(cell)).collect()))
}

/// A table of cells that are Markdown already.
pub fn markdown_grid(rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut text = String::new();
    for (index, row) in rows.enumerate() {
        text += &format!("| {} |\n", row.join(" | "));
        if index == 0 {
            text += &("|---".repeat(row.len()) + "|\n");
        }
    }
    text
}
