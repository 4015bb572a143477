//! The report's section on Fournier and Dunbar's paper.

mod controls;
mod coverage;
mod linearity;
mod relation_tables;
mod residual;
#[cfg(test)]
mod tests;

use crate::{page::Page, results::ResultSet};
use anyhow::Result;

const STUDY_DEFINITIONS: [(&str, &str); 7] = [
    ("a : a* :: b : b*", "An analogy between two word pairs of one relation."),
    ("W, W*", "The word sets {a, b*} and {a*, b}. They are paraphrases if they have the same contexts."),
    ("N(W)", "The number of times that both words of W are in the window of a context word c."),
    (
        "error terms",
        "Vectors with one value per context. The paraphrase error is ln p(c|W*) / p(c|W). The dependence \
         error measures how far the two words of each set are from independent. The total error is their sum.",
    ),
    ("ε", "The substitute for 0 in the logarithms of the error terms."),
    ("usable analogy", "One whose four words are frequent, and whose W and W* both occur in the corpus."),
    (
        "solved",
        "By the conventional score: b* is the word nearest by cosine to a* − a + b, with a, a* and b excluded.",
    ),
];

pub fn add_section(page: &mut Page, results: &ResultSet) -> Result<()> {
    let has_study_tables = results.has_topic_prefix("paraerr");
    if !has_study_tables && !results.has_topic_prefix("eval linearity") {
        return Ok(());
    }
    page.add_section(
        "Paraphrases: Fournier and Dunbar 2021",
        "The theory has two steps. Word vectors are a linear image of co-occurrence statistics. And an \
         analogy holds because two sets of its words occur in the same contexts.",
    );
    page.define_symbols(&[
        ("PMI", "A word's pointwise mutual information with each context word, as a vector."),
        ("C†", "The pseudo-inverse of the matrix of context vectors. C†·PMI is the word vector that PMI predicts."),
    ]);
    linearity::add_subsection(page, results)?;
    if has_study_tables {
        page.add_subsection("Terms of the paraphrase test");
        page.define_symbols(&STUDY_DEFINITIONS);
    }
    if let Some(coverage) = results.parse_first()? {
        coverage::add_subsection(page, &coverage);
    }
    relation_tables::add_norms_subsection(page, &results.parse_all()?)?;
    relation_tables::add_ranks_subsection(page, &results.parse_all()?)?;
    if let Some(residual) = results.parse_first()? {
        residual::add_subsection(page, &residual)?;
    }
    if let Some(controls) = results.parse_first()? {
        controls::add_subsection(page, &controls)?;
    }
    Ok(())
}
