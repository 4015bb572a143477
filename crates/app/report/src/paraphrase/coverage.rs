//! How many of the word sets occur in the corpus.

use crate::{
    page::{Claim, Page},
    published,
    results::ParsedTable,
};
use analogon_paraerr::CoverageRow;

pub fn add_subsection(page: &mut Page, coverage: &ParsedTable<'_, CoverageRow>) {
    let Some(overall) = coverage.rows.last() else { return };
    let our_figure = format!("{:.1}%", 100.0 * overall.well_defined_fraction);
    let paper_figure = format!("{:.0}%", 100.0 * published::COVERAGE);
    page.add_subsection("Coverage");
    page.add_finding(format!(
        "{our_figure} of the {} word sets occur in the corpus (paper: {paper_figure}).",
        overall.set_count
    ));
    page.add_paragraph(&coverage.source.table.notes.join(" "));
    page.add_claim(Claim {
        statement: "Few of the word sets that should be paraphrases occur in the corpus at all.".to_owned(),
        paper_figure: Some(paper_figure),
        our_figure,
        verdict: format!(
            "a count, not a test: {:.2} times the paper's figure",
            overall.well_defined_fraction / published::COVERAGE
        ),
    });
}
