//! The report's section on Taylor and Brychcín's paper.

mod baseline;
mod controls;
mod fits;
mod rosettes;
mod sweep;

use crate::{page::Page, results::ResultSet};
use anyhow::Result;

const DEFINITIONS: [(&str, &str); 7] = [
    ("offset", "For a word pair (a, a*) of a relation, the vector of a* minus that of a."),
    (
        "analogy",
        "A source pair (a, a*) and a target pair (b, b*). It is correct if b* is the word nearest by cosine \
         to a* − a + b.",
    ),
    ("strict score", "Accuracy with no word excluded from the answers. The paper uses this one."),
    ("conventional score", "Accuracy with a, a* and b excluded, as in word2vec and gensim."),
    ("spare", "An analogy that is correct by the conventional score only."),
    (
        "C",
        "The paper's map: a matrix, fitted by ridge regression with the penalty λ, that takes each training \
         offset to the mean offset. Held-out pairs are not trained on.",
    ),
    ("pin", "A random word vector, or a difference of two, that C is trained to leave unchanged."),
];

pub fn add_section(page: &mut Page, results: &ResultSet) -> Result<()> {
    if !results.has_topic_prefix("reltransform") {
        return Ok(());
    }
    page.add_section(
        "Subspaces: Taylor and Brychcín",
        "For each relation, a linear map is trained to make the differences between paired words parallel. \
         Analogies are then answered on the mapped vocabulary.",
    );
    page.define_symbols(&DEFINITIONS);
    if let Some(baseline) = results.parse_first()? {
        baseline::add_subsection(page, &baseline)?;
    }
    if let Some(rosette) = results.parse_first()? {
        rosettes::add_subsection(page, &rosette);
    }
    fits::add_subsection(page, &results.parse_all()?)?;
    if let Some(sweep) = results.parse_first()? {
        sweep::add_subsections(page, &sweep)?;
    }
    if let Some(controls) = results.parse_first()? {
        controls::add_subsection(page, &controls)?;
    }
    Ok(())
}
