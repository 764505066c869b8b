//! Reads stored JSON that names its format, so that another format is refused as such and not as damage.

use std::fmt::Display;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// `place` names the text in errors.
pub fn parse<T: DeserializeOwned>(text: &str, version: u32, place: impl Display) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let damaged = || format!("{place} is damaged");
    let Versioned { format } = serde_json::from_str(text).with_context(damaged)?;
    ensure!(format == version, "{place} has format {format}, and this program reads {version}");
    serde_json::from_str(text).with_context(damaged)
}
