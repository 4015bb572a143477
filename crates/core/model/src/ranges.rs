//! Ranges for `#[param(range = ...)]` that follow from the limits of the artifact kinds.

use crate::{corpus::MAX_WINDOW, vectors::MAX_DIM, words::MAX_WORDS};
use std::ops::RangeInclusive;

pub const WORD_COUNT: RangeInclusive<usize> = 1..=MAX_WORDS;
pub const DIMENSION: RangeInclusive<usize> = 1..=MAX_DIM;
pub const WINDOW: RangeInclusive<usize> = 1..=MAX_WINDOW;
