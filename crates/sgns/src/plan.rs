//! The windows and the rows of one shard's round. Rows are indices into the weight matrix.

/// A set of rows, one bit each. The hot loops take its 64-bit blocks directly, to rank and to split it.
pub type RowBitSet = Vec<u64>;

#[derive(Debug, Clone, Copy)]
pub struct PlannedWindow {
    /// The index of its centre in [`RoundPlan::inputs`].
    pub centre: u32,
    /// Its range in [`RoundPlan::inputs`], which includes the centre.
    pub inputs_start: u32,
    pub inputs_end: u32,
    /// The end of its rows in [`RoundPlan::outputs`].
    pub outputs_end: u32,
    /// The end, in [`RoundPlan::distinct_rows`], of the rows that no earlier window uses.
    pub distinct_rows_end: u32,
}

impl PlannedWindow {
    pub fn pair_count(&self) -> u32 {
        self.inputs_end - self.inputs_start - 1
    }
}

#[derive(Default)]
pub struct RoundPlan {
    /// The input rows of the kept tokens, including those just outside the round that its windows reach.
    pub inputs: Vec<u32>,
    /// For each window, the centre's output row, then those of the negatives.
    pub outputs: Vec<u32>,
    pub windows: Vec<PlannedWindow>,
    /// A buffer for the draws from the noise distribution, from which the negatives are copied.
    pub noise_samples: Vec<u32>,
    /// Every row in `inputs` and `outputs`.
    pub accessed_rows: RowBitSet,
    /// The same rows, in the order of their first use.
    pub distinct_rows: Vec<u32>,
}

impl RoundPlan {
    /// Derives `accessed_rows` and `distinct_rows` from the other fields.
    pub fn collect_distinct_rows(&mut self, matrix_row_count: usize) {
        self.accessed_rows.clear();
        self.accessed_rows.resize(matrix_row_count.div_ceil(64), 0);
        self.distinct_rows.resize(self.inputs.len() + self.outputs.len(), 0);
        let accessed_rows = &mut self.accessed_rows[..];
        let distinct_rows = &mut self.distinct_rows[..];
        // Branch-free: every row is written, and the count advances only past a new one.
        let mut append_new_rows = |rows: &[u32], mut distinct_count: usize| {
            for row in rows {
                let block = &mut accessed_rows[*row as usize / 64];
                let mask = 1 << (row % 64);
                distinct_rows[distinct_count] = *row;
                distinct_count += usize::from(*block & mask == 0);
                *block |= mask;
            }
            distinct_count
        };
        let mut inputs_start = 0;
        let mut outputs_start = 0;
        let mut distinct_count = 0;
        for window in &mut self.windows {
            let inputs_end = inputs_start.max(window.inputs_end as usize);
            let outputs_end = window.outputs_end as usize;
            distinct_count = append_new_rows(&self.inputs[inputs_start..inputs_end], distinct_count);
            distinct_count = append_new_rows(&self.outputs[outputs_start..outputs_end], distinct_count);
            window.distinct_rows_end = distinct_count as u32;
            inputs_start = inputs_end;
            outputs_start = outputs_end;
        }
        distinct_count = append_new_rows(&self.inputs[inputs_start..], distinct_count);
        self.distinct_rows.truncate(distinct_count);
    }
}
