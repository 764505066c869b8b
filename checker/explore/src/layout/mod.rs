//! Packs the variables of a state into words.
//!
//! A layout rests on a guess of each variable's values. Every write is checked against it, so a wrong guess costs a
//! restart with a wider layout, and never an answer.

mod inference;
mod narrowest;
mod placement;
mod sampling;

use statebench_model::{Interval, Model, VarId, Width};
use statebench_sets::store::{self, Shape};

pub use self::narrowest::{narrowest, owners};
use crate::ExploreError;

/// How the values of a variable map to the numbers `0..2^bits`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding {
    /// The value that is stored as zero.
    pub base: i64,
    pub bits: u32,
    /// Counts modulo 256, so that a byte with small values and the sentinel 255 stays narrow.
    pub wraps: bool,
}

impl Encoding {
    pub fn of(values: Interval) -> Self {
        Self { base: values.low, bits: values.span().bit_width(), wraps: false }
    }

    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(u64::BITS - self.bits).unwrap_or(0)
    }

    /// Contains every value that can be stored.
    pub fn values(self) -> Interval {
        if self.wraps {
            Interval::of(Width::U8)
        } else {
            Interval::new(self.base, self.base.saturating_add_unsigned(self.mask()))
        }
    }

    /// The bits that store a value, if it fits.
    pub fn encode(self, value: i64) -> Option<u64> {
        let raw = value.wrapping_sub(self.base) as u64;
        let raw = if self.wraps { raw & 0xff } else { raw };
        (self.values().contains(value) && raw <= self.mask()).then_some(raw)
    }

    fn decode(self, raw: u64) -> i64 {
        let value = self.base.wrapping_add_unsigned(raw);
        if self.wraps { value & 0xff } else { value }
    }
}

/// Where a variable lies. No field crosses a word boundary.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub word: u32,
    pub shift: u32,
    pub encoding: Encoding,
    /// The first variable of the array that it is indexed in, or its own. The variables of an array share one
    /// encoding, and lie side by side, `per_word` to a word; several words start at their lowest bit.
    pub first: VarId,
    pub per_word: u32,
}

/// The room that a variable is thought to need.
#[derive(Debug, Clone, Copy)]
struct Guess {
    encoding: Encoding,
    /// Only random walks vouch for it, so it gets any free bits.
    sampled: bool,
}

impl Guess {
    fn firm(encoding: Encoding) -> Self {
        Self { encoding, sampled: false }
    }

    fn sampled(values: Interval) -> Self {
        Self { encoding: Encoding::of(values), sampled: true }
    }
}

/// The places of all variables in a packed state.
#[derive(Debug, Clone)]
pub struct Layout {
    fields: Vec<Field>,
    shape: Shape,
    /// Before arrays and free bits widened them.
    guesses: Vec<Guess>,
    restarts: u32,
}

impl Layout {
    /// A layout that is as narrow as the model seems to allow.
    pub fn new(model: &Model) -> Self {
        let ranges = || model.variables.iter().map(|variable| variable.range);
        let declared = Self::with_encodings(model, ranges().map(Encoding::of));
        if declared.words() == 1 {
            return declared;
        }
        let inferred = inference::infer(model);
        let samples = std::cell::LazyCell::new(|| sampling::sample(model));
        let guess = |(index, declared): (usize, Interval), bold: bool| match inferred[index] {
            Some(encoding) => Guess::firm(encoding),
            None if !is_bounded(declared) => Guess::sampled(samples[index].values),
            None if bold && is_machine_type(declared) && samples[index].settled => {
                Guess::sampled(stretch(samples[index].values, 1, false, declared))
            }
            None => Guess::firm(Encoding::of(declared)),
        };
        let layout =
            |bold| Self::with_guesses(model, ranges().enumerate().map(|variable| guess(variable, bold)).collect());
        let cautious = layout(false);
        // A bold guess risks one restart, which is worth it only for a shorter state.
        let bold = (cautious.words() > 1).then(|| layout(true));
        bold.filter(|bold| bold.words() < cautious.words()).unwrap_or(cautious)
    }

    /// A layout in which each variable has room for at least the values of its encoding.
    pub fn with_encodings(model: &Model, encodings: impl IntoIterator<Item = Encoding>) -> Self {
        Self::with_guesses(model, encodings.into_iter().map(Guess::firm).collect())
    }

    fn with_guesses(model: &Model, guesses: Vec<Guess>) -> Self {
        let (fields, words) = placement::place(model, &guesses);
        let owners = placement::owners(model);
        let field = |(field, owner): (&Field, Option<u32>)| store::Field {
            offset: field.word * u64::BITS + field.shift,
            bits: field.encoding.bits,
            process: owner,
        };
        let mut occupied: Vec<_> = fields.iter().zip(owners).map(field).filter(|field| field.bits > 0).collect();
        occupied.sort_unstable_by_key(|field| field.offset);
        Self { fields, shape: Shape { words, fields: occupied }, guesses, restarts: 0 }
    }

    /// The layout to try after a value did not fit.
    pub fn widened(&self, model: &Model, variable: VarId, value: i64) -> Self {
        let overflowed = self.field(variable).encoding;
        let downwards = value < overflowed.base;
        let widen = |(id, &guess): (VarId, &Guess)| {
            let declared = model.variables[id.index()].range;
            // Variables that were guessed alike tend to overflow one after the other, so later restarts widen them all.
            let is_peer = self.restarts >= 2 && guess.encoding.bits <= self.guesses[variable.index()].encoding.bits;
            if is_bounded(declared) {
                if id == variable || guess.sampled || is_peer { Guess::firm(Encoding::of(declared)) } else { guess }
            } else if id == variable {
                let values = overflowed.values().hull(Interval::point(value));
                Guess::sampled(stretch(values, 1 + overflowed.bits / 2, downwards, declared))
            } else if is_peer {
                Guess::sampled(stretch(guess.encoding.values(), 1, downwards, declared))
            } else {
                guess
            }
        };
        let guesses = (0..).map(VarId).zip(&self.guesses).map(widen).collect();
        Self { restarts: self.restarts + 1, ..Self::with_guesses(model, guesses) }
    }

    /// How often the layout was widened.
    pub fn restarts(&self) -> u32 {
        self.restarts
    }

    pub fn words(&self) -> usize {
        self.shape.words
    }

    /// The bits of a state that are in use.
    pub fn bits(&self) -> u64 {
        self.shape.fields.iter().map(|field| u64::from(field.bits)).sum()
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    pub fn field(&self, variable: VarId) -> Field {
        self.fields[variable.index()]
    }

    /// Changes one variable of a packed state.
    #[inline]
    pub fn write(&self, state: &mut [u64], variable: VarId, value: i64) -> Result<(), ExploreError> {
        let Field { word, shift, encoding, .. } = self.field(variable);
        let raw = encoding.encode(value).ok_or(ExploreError::Overflow { variable, value })?;
        let word = &mut state[word as usize];
        *word = *word & !(encoding.mask() << shift) | raw << shift;
        Ok(())
    }

    /// Appends a packed state.
    pub fn pack(&self, values: &[i64], states: &mut Vec<u64>) -> Result<(), ExploreError> {
        let start = states.len();
        states.resize(start + self.words(), 0);
        (0..)
            .map(VarId)
            .zip(values)
            .try_for_each(|(variable, &value)| self.write(&mut states[start..], variable, value))
    }

    pub fn unpack(&self, state: &[u64]) -> Vec<i64> {
        let mut values = Vec::new();
        self.unpack_into(state, &mut values);
        values
    }

    pub fn unpack_into(&self, state: &[u64], values: &mut Vec<i64>) {
        let value =
            |field: &Field| field.encoding.decode(state[field.word as usize] >> field.shift & field.encoding.mask());
        values.clear();
        values.extend(self.fields.iter().map(value));
    }
}

/// Whether a declared range is narrow enough to be stored as it is. Wider ones stand for "any integer".
fn is_bounded(range: Interval) -> bool {
    range.span() < 1 << 30
}

/// Whether a declared range is that of DVE's `byte` or `int`, which says little about the values.
fn is_machine_type(range: Interval) -> bool {
    [Width::U8, Width::I16].map(Interval::of).contains(&range)
}

/// The values, and more on one side, so that they take `extra` more bits where the declared range allows it.
fn stretch(values: Interval, extra: u32, downwards: bool, declared: Interval) -> Interval {
    let span = Encoding { bits: (Encoding::of(values).bits + extra).min(u64::BITS), ..Encoding::of(values) }.mask();
    let stretched = match downwards {
        true => Interval::new(values.high.saturating_sub_unsigned(span), values.high),
        false => Interval::new(values.low, values.low.saturating_add_unsigned(span)),
    };
    stretched.intersection(declared).unwrap_or(declared)
}
