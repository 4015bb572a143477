//! Equation 3: the projected error terms beside the vectors' residual.

use super::relation_tables::tabulate_overall_rows;
use crate::{
    page::{Claim, Page},
    results::ParsedTable,
};
use analogon_paraerr::{DIFFERENCE_INTERVAL_NOTE, ResidualRow};
use analogon_render::format_number;
use analogon_table::row;
use anyhow::Result;

pub fn add_subsection(page: &mut Page, residual: &ParsedTable<'_, ResidualRow>) -> Result<()> {
    page.add_subsection("Equation 3: do the error terms add up to the vectors' residual?");
    page.define_symbols(&[
        (
            "residual",
            "w(a*) + w(b) − w(a) − w(b*), where w is a word's vector. It is 0 for an exact analogy.",
        ),
        (
            "remainder",
            "The residual minus C† times the total error. The paper's equation 3 says that it is near 0.",
        ),
    ]);
    if let Some(overall) = residual.rows.last().filter(|row| row.residual.mean.is_finite()) {
        let comparison = overall.compare_remainder_with_residual();
        let residual_norm = format_number(overall.residual.mean);
        let remainder_norm = format_number(overall.remainder.mean);
        page.add_finding(format!(
            "After the projected error terms are subtracted from the residual, its mean norm is {remainder_norm}: {}. \
             Their mean cosine with the residual is {:.2}.",
            comparison.describe_against(&format!("the {residual_norm} before")),
            overall.cosine.mean
        ));
        page.add_claim(Claim {
            statement:
                "The error terms account for the vectors' deviation from an exact analogy, so subtracting \
                        them lowers its mean norm."
                    .to_owned(),
            paper_figure: None,
            our_figure: format!("{residual_norm} before, {remainder_norm} after"),
            verdict: comparison.describe_against("before"),
        });
    }
    let column_names = "residual_mean paraphrase_mean dependence_mean total_mean remainder_mean cosine_mean";
    let mut table = tabulate_overall_rows(
        residual,
        |row| &row.key,
        column_names,
        |row| {
            row![
                row.residual.mean,
                row.terms.paraphrase.mean,
                row.terms.dependence.mean,
                row.terms.total.mean,
                row.remainder.mean,
                row.cosine.mean
            ]
        },
    );
    table.notes.retain(|note| note != DIFFERENCE_INTERVAL_NOTE);
    page.add_table("paraphrase-equation-3", &table, &[residual.source])
}
