//! The `reltransform rosette` stage, the paper's Fig. 1: a relation's offsets in the plane of the first
//! two principal components of four sets of words.

use crate::dataset::{Dataset, DatasetInputs, DatasetParams, IndexedRelation};
use analogon_linalg::PrincipalComponents;
use analogon_model::{CaseRule, WordLookup, Words, kinds};
use analogon_numeric::random;
use analogon_runtime::Progress;
use analogon_stage::{ArtifactId, Portability, Stage, StageContext, StageInputs};
use analogon_table::{Table, TableRow};
use anyhow::{Result, ensure};
use bstr::{BStr, ByteSlice};
use std::{borrow::Cow, collections::BTreeSet};

/// The length of the paper's fourth word list, which it does not print.
const RANDOM_WORD_COUNT: usize = 467;
/// The fewest words that span a plane.
const MIN_LIST_LENGTH: usize = 3;

#[derive(StageInputs)]
pub struct RosetteInputs {
    #[input(flatten)]
    pub dataset: DatasetInputs,
    /// The words of the fourth analysis [default: a fixed random sample]
    #[input(flag, importer_params = &[("min_count", "1")])]
    pub words: Option<ArtifactId<kinds::Corpus>>,
}

#[derive(Debug, Clone, TableRow)]
#[row(topic = "reltransform rosette")]
pub struct RosetteRow {
    pub relation: String,
    /// The set of words whose principal components are the axes.
    pub basis: String,
    #[column(name = "words")]
    pub basis_word_count: usize,
    #[column(name = "variance_x")]
    pub variance_share_x: f64,
    #[column(name = "variance_y")]
    pub variance_share_y: f64,
    pub word: String,
    pub answer: String,
    pub x: f64,
    pub y: f64,
}

pub struct ProjectOffsets;

impl Stage for ProjectOffsets {
    const NAME: &'static str = "reltransform rosette";
    const FUNCTION_NAME: &'static str = "project_offsets";
    const DESCRIPTION: &'static str = "Fig. 1: a relation's offsets under four principal component analyses";
    const EXAMPLES: &'static [&'static str] =
        &["reltransform rosette vectors.bin questions-words.txt --relation family"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");
    const PORTABILITY: Portability = Portability::MachineDependent;

    type Params = DatasetParams;
    type Inputs = RosetteInputs;
    type Output = Table;

    fn compute_output(
        inputs: &RosetteInputs,
        params: &DatasetParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let list_artifact = inputs.words.map(|words| words.open(context.store)).transpose()?;
        let word_list = list_artifact.as_ref().map(Words::open).transpose()?;
        inputs.dataset.with_dataset(context.store, params, context.progress, |dataset| {
            compute_rosette(dataset, word_list, context.progress)?.write(&mut context.writer)
        })
    }
}

struct Basis<'a> {
    name: &'static str,
    /// The vectors of its words, row-major.
    rows: Cow<'a, [f32]>,
}

impl Basis<'_> {
    fn from_words(name: &'static str, dataset: &Dataset<'_>, words: impl IntoIterator<Item = u32>) -> Self {
        let distinct_words: BTreeSet<u32> = words.into_iter().collect();
        let rows = distinct_words.into_iter().flat_map(|word| dataset.matrix().row(word));
        Self { name, rows: rows.copied().collect() }
    }
}

/// A table of [`RosetteRow`]s. Without `word_list`, the fourth basis is a fixed random sample of words.
pub fn compute_rosette(
    dataset: &Dataset<'_>,
    word_list: Option<Words<'_>>,
    progress: &Progress,
) -> Result<Table> {
    let relation = dataset.list_featured_relations()[0];
    ensure!(
        dataset.dim >= 2 && relation.pairs.len() >= 2,
        "a rosette needs two dimensions and two known pairs of {}",
        relation.name
    );
    let mut notes = vec![
        "Each variance is the share of the basis words' variance that the axis explains.".to_owned(),
        dataset.describe_vectors(),
    ];
    let fourth_basis = match word_list {
        Some(word_list) => {
            let rule = CaseRule::ExactFirst.unless_case_kept(dataset.params.keep_case);
            let lookup = WordLookup::new(dataset.words, rule);
            let find_word = |word: &BStr| {
                if dataset.params.lowercase {
                    lookup.find_id(&word.to_lowercase())
                } else {
                    lookup.find_id(word)
                }
            };
            let known_words: BTreeSet<u32> = word_list.iter().filter_map(find_word).collect();
            let summary = format!("{} of the {} words of the list", known_words.len(), word_list.len());
            ensure!(
                known_words.len() >= MIN_LIST_LENGTH,
                "`words`: the vectors have {summary}, and a plane needs {MIN_LIST_LENGTH}"
            );
            notes.push(format!("The vectors have {summary}. {}", rule.describe()));
            Basis::from_words("word list", dataset, known_words)
        }
        None => {
            let mut rng = random::create_stream(1, &[]);
            let indices = random::sample_indices(&mut rng, dataset.words.len(), RANDOM_WORD_COUNT);
            Basis::from_words("random words", dataset, indices.into_iter().map(|index| index as u32))
        }
    };
    let bases = [
        Basis { name: "vocabulary", rows: dataset.matrix().values.into() },
        Basis::from_words("relation", dataset, relation.list_words()),
        Basis::from_words(
            "all relations",
            dataset,
            dataset.relations.iter().flat_map(IndexedRelation::list_words),
        ),
        fourth_basis,
    ];

    let mut rows = Vec::new();
    for basis in bases {
        let components = PrincipalComponents::new(&basis.rows, dataset.dim, 2, progress)?;
        for pair in &relation.pairs {
            let offset = dataset.compute_offset(*pair);
            let project_offset = |axis: usize| -> f64 {
                offset
                    .iter()
                    .zip(components.axes.col_as_slice(axis))
                    .map(|(value, weight)| value * weight)
                    .sum()
            };
            rows.push(RosetteRow {
                relation: relation.name.clone(),
                basis: basis.name.to_owned(),
                basis_word_count: basis.rows.len() / dataset.dim,
                variance_share_x: components.variances[0] / components.total_variance,
                variance_share_y: components.variances[1] / components.total_variance,
                word: dataset.words.get(pair.word).to_string(),
                answer: dataset.words.get(pair.answer).to_string(),
                x: project_offset(0),
                y: project_offset(1),
            });
        }
    }
    Ok(Table { notes, ..Table::from_rows(&rows) })
}
