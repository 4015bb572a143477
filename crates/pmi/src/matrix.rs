//! The `pmi matrix` stage: PMI as sparse rows.

use analogon_model::{Counts, counts, kinds, rows::Row, vectors};
use analogon_numeric::LOG_TABLE;
use analogon_runtime::Progress;
use analogon_stage::{ArtifactId, FRACTION, POSITIVE, Stage, StageContext, StageInputs, StageParams};
use analogon_store::Writer;
use anyhow::{Result, ensure};
use rayon::prelude::*;

#[derive(Debug, Clone, StageParams)]
pub struct PmiParams {
    /// Subtract ln K from each observed cell, as K negative samples do
    #[param(default = 1.0, range = POSITIVE, value_name = "K", variable = "SHIFT")]
    pub shift: f64,
    /// Clip negative values to 0, which gives PPMI
    #[param(variable = "POSITIVE")]
    pub positive: bool,
    /// Raise context counts to this power
    #[param(default = 1.0, range = FRACTION, variable = "SMOOTHING")]
    pub smoothing: f64,
}

#[derive(StageInputs)]
pub struct PmiInputs {
    /// A result of `count pairs`
    pub pairs: ArtifactId<kinds::Pairs>,
}

pub struct PmiMatrix;

impl Stage for PmiMatrix {
    const NAME: &'static str = "pmi matrix";
    const FUNCTION_NAME: &'static str = "compute_pmi";
    const DESCRIPTION: &'static str = "PMI of the observed pairs, as sparse vectors";
    const EXAMPLES: &'static [&'static str] = &["pmi matrix pairs --positive --smoothing 0.75 --save ppmi"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = PmiParams;
    type Inputs = PmiInputs;
    type Output = kinds::PmiMatrix;

    fn compute_output(inputs: &PmiInputs, params: &PmiParams, context: &mut StageContext<'_>) -> Result<()> {
        let artifact = inputs.pairs.open(context.store)?;
        let pairs = Counts::open(&artifact, counts::PAIRS_KIND)?;
        if !params.positive {
            context.require_disk_space(8 * pairs.metadata.cells)?;
        }
        write_pmi(&pairs, params, context.progress, &mut context.writer)
    }
}

/// ln(p(w,c) / (p(w) p(c))) − ln k on observed pairs, where p(c) is in proportion to N(c)^smoothing
/// (Levy, Goldberg and Dagan 2015).
pub fn write_pmi(
    pairs: &Counts<'_>,
    params: &PmiParams,
    progress: &Progress,
    writer: &mut Writer,
) -> Result<()> {
    let smooth_total =
        |total: &u64| if *total == 0 { 0.0 } else { libm::pow(*total as f64, params.smoothing) };
    let context_weights: Vec<f64> = pairs.context_totals.iter().map(smooth_total).collect();
    let scale = context_weights.iter().sum::<f64>() / params.shift;
    let is_cell_stored = |row: &Row<'_>, context: u32, count: u64| {
        !params.positive || count as f64 * scale > row.total as f64 * context_weights[context as usize]
    };
    let read_row = |word: u32| {
        progress.check_cancelled()?;
        let row = pairs.read_word_row(word)?;
        if !params.positive {
            return Ok((row, row.len()));
        }
        let mut stored_cell_count = 0;
        row.for_each(|context, count| stored_cell_count += usize::from(is_cell_stored(&row, context, count)));
        Ok((row, stored_cell_count))
    };
    let words = (0..pairs.group_count()).into_par_iter().with_max_len(64);
    let (rows, row_lengths): (Vec<Row<'_>>, Vec<usize>) = words.map(read_row).collect::<Result<_>>()?;
    let mut row_offsets = vec![0];
    let mut cell_count = 0;
    for row_length in row_lengths {
        cell_count += row_length as u64;
        row_offsets.push(cell_count);
    }
    ensure!(cell_count > 0, "no cell is positive; lower `shift`");

    let context_terms: Vec<f64> = context_weights.iter().map(|weight| libm::log(*weight)).collect();
    let log_table = &*LOG_TABLE;
    let append_columns = |word: u32, columns: &mut Vec<u32>| {
        let row = &rows[word as usize];
        row.for_each_in_order(|context, count| {
            if is_cell_stored(row, context, count) {
                columns.push(context)
            }
        });
    };
    let append_values = |word: u32, values: &mut Vec<f32>| {
        let row = &rows[word as usize];
        let word_term = libm::log(scale / row.total as f64);
        row.for_each_in_order(|context, count| {
            if is_cell_stored(row, context, count) {
                values.push((log_table.ln(count) + word_term - context_terms[context as usize]) as f32);
            }
        });
    };
    vectors::write_sparse(pairs.words, &row_offsets, append_columns, append_values, writer)
}
