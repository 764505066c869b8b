//! Tables for booktabs, and macros for the numbers that a paper's text quotes.

use super::claims::Finding;
use super::spec::given;
use super::tables::{self, Entry, Rows};
use super::text::{exact, one_line, rounded, slug};
use super::{Attachment, Section, Sheet};

/// The text as LaTeX prints it.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars() {
        match c {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => escaped.extend(['\\', c]),
            '\\' => escaped += r"\textbackslash{}",
            '~' => escaped += r"\textasciitilde{}",
            '^' => escaped += r"\textasciicircum{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            '"' => escaped += r"\texttt{\char34}",
            '`' => escaped += r"\textasciigrave{}",
            '≥' => escaped += r"\ensuremath{\geq}",
            '≤' => escaped += r"\ensuremath{\leq}",
            // At the start of a row these would be read as arguments of `\\`.
            '[' | '*' => escaped.extend(['{', c, '}']),
            '-' if escaped.ends_with('-') => escaped += "{}-",
            '–' | '—' | '‘' | '’' | '“' | '”' => escaped.push(c),
            // pdfLaTeX stops at most characters beyond the Latin ones.
            '\u{180}'.. => escaped += &format!("{{[}}U+{:04X}]", u32::from(c)),
            _ => escaped.push(c),
        }
    }
    escaped
}

fn tabular(rows: &Rows, columns: &str) -> String {
    let cell = |entry: &Entry| match escaped(&entry.text) {
        text if entry.is_best => format!(r"\textbf{{{text}}}"),
        text => text,
    };
    let line = |row: &Vec<Entry>| row.iter().map(cell).collect::<Vec<_>>().join(" & ") + " \\\\\n";
    let (header, body) = (line(&rows[0]), rows[1..].iter().map(line).collect::<String>());
    format!("\\begin{{tabular}}{{{columns}}}\n\\toprule\n{header}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n")
}

/// A `tabular`, with its columns of numbers flush right.
pub fn table(Attachment { title, contents: Sheet { shown, note, .. }, .. }: &Attachment<Sheet>) -> String {
    let alignment = |column: usize| if shown.iter().any(|row| row[column].value.is_some()) { 'r' } else { 'l' };
    let columns: String = (0..shown[0].len()).map(alignment).collect();
    format!("% {}\n% {note} Needs booktabs.\n{}", escaped(title), tabular(shown, &columns))
}

/// Each claim with its verdict, the published figure and ours.
pub fn verdicts(findings: &[Finding]) -> String {
    let mut rows = tables::verdicts(findings);
    rows.iter_mut().for_each(|row| row.truncate(4));
    format!("% Needs booktabs.\n{}", tabular(&rows, r"p{0.38\linewidth}lrr"))
}

const LOOKUP: &str = r"% \statebench{KEY} gives a figure of this report. An unknown key is an error.
\providecommand{\statebench}[1]{\ifcsname statebench:\detokenize{#1}\endcsname
  \csname statebench:\detokenize{#1}\endcsname
  \else\PackageError{statebench}{The report has no figure `\detokenize{#1}'}{See macros.tex for the keys.}\fi}
\providecommand{\statebenchdef}[2]{\expandafter\gdef\csname statebench:\detokenize{#1}\endcsname{#2}}
";

/// Defines `\statebench{SUITE/CLAIM/ours}` and the like, and `\statebench{SUITE/CONFIG/solved}` and the like.
pub fn macros(sections: &[Section]) -> String {
    let mut text = LOOKUP.to_owned();
    for section in sections {
        let mut define = |name: &str, field: &str, value: &str| {
            text += &format!("\\statebenchdef{{{}/{name}/{field}}}{{{}}}\n", section.folder, escaped(value));
        };
        for (finding, number) in section.findings.iter().zip(1..) {
            let name = given(&finding.claim.name).cloned().unwrap_or_else(|| format!("claim-{number}"));
            let ours = finding.ours;
            define(&name, "verdict", finding.conclusion.name());
            define(&name, "figure", &finding.figure());
            finding.claim.published.into_iter().for_each(|published| define(&name, "published", &exact(published)));
            let numbers = [("ours", ours.value), ("low", Some(ours.low)), ("high", Some(ours.high))];
            for (field, value) in numbers.into_iter().chain([("percent", ours.value.map(|value| value * 100.0))]) {
                value.filter(|it| it.is_finite()).into_iter().for_each(|it| define(&name, field, &rounded(it, 3)));
            }
        }
        let totals = tables::configurations(section.study, tables::Reader::Person);
        let mut taken = std::collections::HashSet::new();
        for row in &totals[1..] {
            let config = super::text::unique(&slug(&row[0].text), &mut taken);
            totals[0]
                .iter()
                .zip(row)
                .skip(1)
                .for_each(|(field, entry)| define(&config, &slug(&field.text), &entry.text));
        }
    }
    text
}
