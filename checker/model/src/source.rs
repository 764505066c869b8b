//! Source texts, positions in them, and errors that point at a position.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// A file, or a text from the command line. Clones share the text.
#[derive(Clone)]
pub struct Source(Arc<(String, String)>);

impl Source {
    /// `name` is what messages call the text: a path, or an option such as `--invariant`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self(Arc::new((name.into(), text.into())))
    }

    /// Reads a UTF-8 file.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let unreadable = |cause: &dyn fmt::Display| Diagnostic::new(format!("cannot read {name}: {cause}"));
        if std::fs::metadata(path).map_err(|error| unreadable(&error))?.len() > MAX_FILE_BYTES {
            return Err(unreadable(&"the file is larger than the limit of 1 GiB"));
        }
        let text = String::from_utf8(std::fs::read(path).map_err(|error| unreadable(&error))?).map_err(|error| {
            let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
            Diagnostic::new(format!("{name}:{line}: this line is not UTF-8; save the file in that encoding"))
        })?;
        Ok(Self::new(name, text))
    }

    pub fn name(&self) -> &str {
        &self.0.0
    }

    /// The text without a byte-order mark. Spans count bytes in this.
    pub fn text(&self) -> &str {
        self.0.1.strip_prefix('\u{feff}').unwrap_or(&self.0.1)
    }

    /// The line on which a span starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.text().bytes().take(span.start as usize).filter(|&byte| byte == b'\n').count() + 1
    }

    /// An error at a place in this text.
    pub fn error(&self, span: impl Into<Span>, message: impl fmt::Display) -> Diagnostic {
        Diagnostic { place: Some((self.clone(), span.into())), ..Diagnostic::new(message) }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name()).finish()
    }
}

/// A range of bytes in a [`Source`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

/// An error in the user's input.
#[derive(Debug, Clone)]
pub struct Diagnostic {
    pub message: String,
    pub place: Option<(Source, Span)>,
    /// Further lines, such as the state in which a fault occurs.
    pub notes: Vec<String>,
    /// The input is valid, but uses something that the checker does not implement.
    pub unsupported: bool,
}

impl Diagnostic {
    /// An error that belongs to no place.
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), place: None, notes: Vec::new(), unsupported: false }
    }

    pub fn note(mut self, note: impl fmt::Display) -> Self {
        self.notes.push(note.to_string());
        self
    }

    pub fn unsupported(self) -> Self {
        Self { unsupported: true, ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some((source, span)) = &self.place {
            write!(f, "{}:{}: ", source.name(), source.line(*span))?;
        }
        write!(f, "{}", self.message)?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}

impl std::error::Error for Diagnostic {}
