//! The inputs of the stages that measure every usable analogy.

use crate::{relation_pairs::PairSelection, study::Study};
use analogon_model::{Counts, Relations, Vectors, counts, kinds};
use analogon_stage::{ArtifactId, StageContext, StageInputs};
use analogon_table::Table;
use anyhow::Result;

/// The number of leading words of the vectors that are candidate answers, as in `eval analogy`.
const CANDIDATE_COUNT: usize = 300_000;

#[derive(Clone, Copy, StageInputs)]
pub struct CountInputs {
    /// A result of `count pairs`
    pub pairs: ArtifactId<kinds::Pairs>,
    /// A result of `count triples`, for the same corpus and window
    pub triples: ArtifactId<kinds::Triples>,
    /// BATS, the Google set, or files of pairs
    pub relations: ArtifactId<kinds::Relations>,
}

impl CountInputs {
    /// Opens the artifacts, and passes their study to `use_study`.
    pub(crate) fn with_study<T>(
        &self,
        context: &StageContext<'_>,
        selection: PairSelection,
        use_study: impl FnOnce(Study<'_>) -> Result<T>,
    ) -> Result<T> {
        let pairs_artifact = self.pairs.open(context.store)?;
        let triples_artifact = self.triples.open(context.store)?;
        let pairs = Counts::open(&pairs_artifact, counts::PAIRS_KIND)?;
        let triples = Counts::open(&triples_artifact, counts::TRIPLES_KIND)?;
        let relations = Relations::open(&self.relations.open(context.store)?)?;
        use_study(Study::new(&pairs, &triples, &relations, selection, context.progress)?)
    }
}

#[derive(Clone, Copy, StageInputs)]
pub struct StudyInputs {
    #[input(flatten)]
    pub counts: CountInputs,
    /// Vectors that decide which analogies 3CosAdd solves
    #[input(flag)]
    pub vectors: Option<ArtifactId<kinds::Vectors>>,
}

impl StudyInputs {
    /// The table that `build_table` makes of the study, with notes on how the analogies were selected.
    pub(crate) fn tabulate_study(
        &self,
        context: &StageContext<'_>,
        selection: PairSelection,
        build_table: impl FnOnce(&Study<'_>) -> Result<Table>,
    ) -> Result<Table> {
        self.counts.with_study(context, selection, |mut study| {
            if let Some(vectors_id) = self.vectors {
                let artifact = vectors_id.open(context.store)?;
                study.solve_analogies(Vectors::open_prefix(&artifact, CANDIDATE_COUNT)?, context.progress)?;
            }
            let mut table = build_table(&study)?;
            add_selection_notes(&mut table, &study);
            Ok(table)
        })
    }
}

fn add_selection_notes(table: &mut Table, study: &Study<'_>) {
    table.add_note(study.selection.format_note(study.case_rule));
    let Some(outcomes) = &study.outcomes else { return };
    table.add_note(
        "An analogy is solved by the conventional score of 3CosAdd, which excludes a, a* and b as answers.",
    );
    if outcomes.case_rule != study.case_rule {
        table.add_note(format!("Lookup in the vectors. {}", outcomes.case_rule.describe()));
    }
    let unknown_count = outcomes.is_solved.iter().filter(|outcome| outcome.is_none()).count();
    if unknown_count > 0 {
        table.add_note(format!(
            "{unknown_count} analogies are neither solved nor unsolved: the vectors' first {CANDIDATE_COUNT} words lack one of theirs."
        ));
    }
}
