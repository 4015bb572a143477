//! Expanding `RUNS`, `GRID` and `SEEDS` into cells.

#[cfg(test)]
mod tests;

use crate::SEED_VARIABLE;
use anyhow::{Context, Result, bail, ensure};

/// The variables that `SEEDS` sets.
pub const SEED_VARIABLES: [&str; 3] = [SEED_VARIABLE, "FIT_SEED", "SAMPLE_SEED"];
const MAX_CELL_COUNT: usize = 10_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    pub variable: String,
    pub value: String,
}

impl Assignment {
    pub fn new(variable: &str, value: &str) -> Self {
        Self { variable: variable.to_owned(), value: value.to_owned() }
    }
}

/// The settings that distinguish one cell.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GridCell {
    /// From `RUNS`, then from `GRID`.
    pub assignments: Vec<Assignment>,
    /// From `SEEDS`.
    pub seed: Option<u64>,
}

impl GridCell {
    /// `assignments`, and each of [`SEED_VARIABLES`] if the cell has a seed.
    pub fn list_overrides(&self) -> Vec<Assignment> {
        let assign_seed =
            |seed: u64| SEED_VARIABLES.map(|variable| Assignment::new(variable, &seed.to_string()));
        self.assignments.iter().cloned().chain(self.seed.into_iter().flat_map(assign_seed)).collect()
    }

    pub fn overrides_variable(&self, variable: &str) -> bool {
        self.list_overrides().iter().any(|assignment| assignment.variable == variable)
    }

    /// `assignments`, and `SEED` if the cell has a seed.
    pub fn list_label_assignments(&self) -> Vec<Assignment> {
        let seed = self.seed.map(|seed| Assignment::new(SEED_VARIABLE, &seed.to_string()));
        self.assignments.iter().cloned().chain(seed).collect()
    }

    /// Such as `WINDOW=2,DIM=50,SEED=1`.
    pub fn format_label(&self) -> String {
        format_assignments(&self.list_label_assignments())
    }
}

/// The syntax of one word of `RUNS`.
pub fn format_assignments(assignments: &[Assignment]) -> String {
    let format_assignment = |Assignment { variable, value }: &Assignment| {
        let value = value.replace(char::is_control, " ");
        if value.contains(',') {
            format!("{variable}=\"{}\"", value.replace('"', "\"\""))
        } else {
            format!("{variable}={value}")
        }
    };
    assignments.iter().map(format_assignment).collect::<Vec<_>>().join(",")
}

/// A cursor over words that consist of comma-separated items.
struct Scanner<'a> {
    remainder: &'a str,
}

fn is_separator(character: char) -> bool {
    character == ',' || character.is_whitespace()
}

impl Scanner<'_> {
    /// Skips whitespace, and returns whether a word follows.
    fn find_next_word(&mut self) -> bool {
        self.remainder = self.remainder.trim_start();
        !self.remainder.is_empty()
    }

    fn skip_character(&mut self, character: char) -> bool {
        self.remainder.strip_prefix(character).inspect(|rest| self.remainder = rest).is_some()
    }

    fn read_until(&mut self, is_end: impl Fn(char) -> bool) -> String {
        let (text, rest) =
            self.remainder.split_at(self.remainder.find(is_end).unwrap_or(self.remainder.len()));
        self.remainder = rest;
        text.to_owned()
    }

    /// Reads `NAME=`.
    fn read_variable(&mut self) -> Result<String> {
        let variable = self.read_until(|character| character == '=' || is_separator(character));
        ensure!(
            !variable.is_empty() && self.skip_character('='),
            "expected NAME=value, found {variable:?}; put a value that has spaces or commas in quotes"
        );
        Ok(variable)
    }

    /// A quote is special only at the start of a value. Within quotes, a doubled quote stands for itself.
    fn read_value(&mut self) -> Result<String> {
        let Some(quote) = ['"', '\''].into_iter().find(|quote| self.skip_character(*quote)) else {
            return Ok(self.read_until(is_separator));
        };
        let mut value = String::new();
        loop {
            value += &self.read_until(|character| character == quote);
            ensure!(self.skip_character(quote), "the quote before {value:?} is not closed");
            if !self.skip_character(quote) {
                break;
            }
            value.push(quote);
        }
        let trailing_text = self.read_until(is_separator);
        ensure!(
            trailing_text.is_empty(),
            "expected a comma or a space after {value:?}, found {trailing_text:?}"
        );
        Ok(value)
    }
}

/// The assignments of each word of `RUNS`.
fn parse_runs(text: &str) -> Result<Vec<Vec<Assignment>>> {
    let mut scanner = Scanner { remainder: text };
    let mut runs = Vec::new();
    while scanner.find_next_word() {
        let mut assignments = Vec::new();
        while assignments.is_empty() || scanner.skip_character(',') {
            assignments.push(Assignment { variable: scanner.read_variable()?, value: scanner.read_value()? });
        }
        runs.push(assignments);
    }
    Ok(runs)
}

/// The alternatives of each word of `GRID`.
fn parse_grid(text: &str) -> Result<Vec<Vec<Assignment>>> {
    let mut scanner = Scanner { remainder: text };
    let mut axes = Vec::new();
    while scanner.find_next_word() {
        let variable = scanner.read_variable()?;
        let mut axis = Vec::new();
        while axis.is_empty() || scanner.skip_character(',') {
            let is_missing = scanner.remainder.chars().next().is_none_or(is_separator);
            ensure!(!is_missing, "{variable} has an empty value; write \"\" for the stage's default");
            axis.push(Assignment::new(&variable, &scanner.read_value()?));
        }
        axes.push(axis);
    }
    Ok(axes)
}

fn parse_seed_count(text: &str) -> Result<Option<u64>> {
    match text.parse() {
        Ok(seed_count @ 1..) => Ok(Some(seed_count)),
        _ if text.is_empty() => Ok(None),
        _ => bail!("SEEDS: expected a whole number above 0, found {text:?}"),
    }
}

fn validate_cells(cells: &[GridCell]) -> Result<()> {
    let mut labels = std::collections::HashSet::new();
    for cell in cells {
        let overrides = cell.list_overrides();
        for (index, Assignment { variable, .. }) in overrides.iter().enumerate() {
            let is_repeated = overrides[..index].iter().any(|earlier| earlier.variable == *variable);
            ensure!(
                !is_repeated,
                "{variable} is set twice in one cell; keep it in one of RUNS, GRID and SEEDS"
            );
        }
        ensure!(labels.insert(cell.format_label()), "the cell {} is listed twice", cell.format_label());
    }
    Ok(())
}

/// The Cartesian product of the three variables' values. The seed varies fastest, then the last word of
/// `grid_text`. If all are empty, the result is one cell without assignments.
pub fn expand_cells(runs_text: &str, grid_text: &str, seeds_text: &str) -> Result<Vec<GridCell>> {
    let mut combinations = parse_runs(runs_text).context("RUNS")?;
    if combinations.is_empty() {
        combinations.push(Vec::new());
    }
    let axes = parse_grid(grid_text).context("GRID")?;
    let seed_count = parse_seed_count(seeds_text)?;
    let factors = axes.iter().map(Vec::len).chain(seed_count.map(|count| count as usize));
    let cell_count = factors.fold(combinations.len(), usize::saturating_mul);
    ensure!(
        cell_count <= MAX_CELL_COUNT,
        "RUNS, GRID and SEEDS give {cell_count} cells; the limit is {MAX_CELL_COUNT}"
    );

    for axis in &axes {
        let mut extended_combinations = Vec::new();
        for combination in &combinations {
            for assignment in axis {
                extended_combinations
                    .push([combination.as_slice(), std::slice::from_ref(assignment)].concat());
            }
        }
        combinations = extended_combinations;
    }
    let seeds: Vec<Option<u64>> = seed_count.map_or(vec![None], |count| (1..=count).map(Some).collect());
    let mut cells = Vec::new();
    for assignments in combinations {
        cells.extend(seeds.iter().map(|&seed| GridCell { assignments: assignments.clone(), seed }));
    }
    validate_cells(&cells)?;
    Ok(cells)
}

/// Splits `text` at whitespace and commas, except within a quoted value.
pub fn split_values(text: &str) -> Result<Vec<String>> {
    let mut scanner = Scanner { remainder: text };
    let mut values = Vec::new();
    while scanner.find_next_word() {
        if !scanner.skip_character(',') {
            values.push(scanner.read_value()?);
        }
    }
    Ok(values)
}
