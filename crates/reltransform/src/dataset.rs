//! The vectors as the study uses them, and each relation's pairs as rows of those vectors.

use crate::preprocessing::preprocess_rows;
use analogon_linalg as linalg;
use analogon_model::{
    DenseMatrix, Matrix, Relation, Relations, Vectors, WordLookup, Words, kinds, ranges,
    relations::enumerate_ordered_pairs, transform::Preparation,
};
use analogon_runtime::Progress;
use analogon_search::{LinearMap, ProbeSet, SearchSpace};
use analogon_stage::{ArtifactId, StageInputs, StageParams};
use analogon_statistics::compute_mean;
use analogon_store::Store;
use anyhow::{Result, bail};
use bstr::{BString, ByteSlice};
use std::{borrow::Cow, collections::HashSet};

/// The relation of the paper's Table 2 and Fig. 1, and one that has more pairs.
const FEATURED_RELATIONS: [&str; 2] = ["capital-common-countries", "city-in-state"];
/// About this many rows are sampled for the mean squared length in a table's notes.
const LENGTH_SAMPLE_SIZE: usize = 1000;

#[derive(Debug, Clone, StageParams)]
pub struct DatasetParams {
    /// Only the relations whose names are or start with these
    #[param(variable = "RELATION")]
    pub relation: Vec<String>,
    /// Use only the first N words
    #[param(default = 150_000, range = ranges::WORD_COUNT, value_name = "N", variable = "LIMIT")]
    pub limit: usize,
    /// Use only the first N pairs of each relation, less those with an unknown word
    #[param(default = 40, range = 2..=2000, value_name = "N", variable = "MAX_PAIRS")]
    pub max_pairs: usize,
    /// Subtract the mean vector from every vector
    #[param(alias = "center", variable = "CENTRE")]
    pub centre: bool,
    /// Scale every vector to length 1, after centring
    #[param(variable = "UNIT")]
    pub unit: bool,
    /// Match words only in their exact case
    #[param(variable = "KEEP_CASE")]
    pub keep_case: bool,
    /// Lower-case the relations' words before they are looked up
    #[param(no_variable)]
    pub lowercase: bool,
}

#[derive(StageInputs)]
pub struct DatasetInputs {
    /// Dense word vectors
    #[input(forward_param = "limit")]
    pub vectors: ArtifactId<kinds::Vectors>,
    /// The Google set, BATS, or files of pairs
    pub relations: ArtifactId<kinds::Relations>,
}

impl DatasetInputs {
    /// Opens both artifacts, and calls `compute` with a dataset that borrows from them.
    pub(crate) fn with_dataset(
        &self,
        store: &Store,
        params: &DatasetParams,
        progress: &Progress,
        compute: impl FnOnce(&Dataset<'_>) -> Result<()>,
    ) -> Result<()> {
        let vectors_artifact = self.vectors.open(store)?;
        let vectors = Vectors::open_prefix(&vectors_artifact, params.limit)?;
        let relations = Relations::open(&self.relations.open(store)?)?;
        compute(&Dataset::new(vectors, relations, params, progress)?)
    }
}

/// The rows of a pair's first word and of its first answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct WordPair {
    pub word: u32,
    pub answer: u32,
}

/// The question a : a* :: b : ?, where (a, a*) is the source pair and b the word of the target pair.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Analogy {
    pub relation_index: usize,
    /// Indices into the relation's pairs.
    pub source: u32,
    pub target: u32,
}

/// A relation, reduced to the pairs that the vectors have.
pub(crate) struct IndexedRelation {
    /// Its index in the file, which seeds its random streams whichever relations are selected.
    pub index: usize,
    pub name: String,
    pub pairs: Vec<WordPair>,
    /// For each pair, the rows that count as its answer.
    pub accepted_answers: Vec<Vec<u32>>,
}

impl IndexedRelation {
    fn new(index: usize, relation: &Relation, lookup: &WordLookup<'_>, max_pair_count: usize) -> Self {
        let mut pairs = Vec::new();
        let mut accepted_answers = Vec::new();
        let mut seen_pairs = HashSet::new();
        for pair in relation.pairs.iter().take(max_pair_count) {
            let Some(word) = lookup.find_id(&pair.word) else { continue };
            let Some(answer) = lookup.find_id(&pair.answers[0]) else { continue };
            let answers = lookup.list_forms(pair.answers.iter().filter_map(|answer| lookup.find_id(answer)));
            // Two spellings of one pair must not be in both subsets of a split.
            if seen_pairs.insert((word, answers.clone())) {
                pairs.push(WordPair { word, answer });
                accepted_answers.push(answers);
            }
        }
        Self { index, name: relation.name.clone(), pairs, accepted_answers }
    }

    pub fn list_words(&self) -> impl Iterator<Item = u32> {
        self.pairs.iter().flat_map(|pair| [pair.word, pair.answer])
    }

    pub fn list_analogies(&self) -> impl Iterator<Item = Analogy> {
        enumerate_ordered_pairs(self.pairs.len()).map(|[source, target]| Analogy {
            relation_index: self.index,
            source,
            target,
        })
    }

    /// The analogy from each of `sources` to each of `targets` but itself.
    pub fn combine_pairs(&self, sources: &[u32], targets: &[u32]) -> Vec<Analogy> {
        let mut analogies = Vec::with_capacity(sources.len() * targets.len());
        for &source in sources {
            for &target in targets.iter().filter(|target| **target != source) {
                analogies.push(Analogy { relation_index: self.index, source, target });
            }
        }
        analogies
    }
}

pub struct Dataset<'a> {
    pub(crate) words: Words<'a>,
    pub(crate) dim: usize,
    /// The mean that centring subtracted; zeros without centring.
    pub(crate) mean: Vec<f32>,
    pub(crate) preparation: Preparation,
    /// Every relation of the file, selected or not.
    pub(crate) relations: Vec<IndexedRelation>,
    pub(crate) params: DatasetParams,
    values: Cow<'a, [f32]>,
    lookup: WordLookup<'a>,
    lookup_note: String,
    selected_indices: Vec<usize>,
}

fn lowercase_words(relations: &mut Relations) {
    for pair in relations.0.iter_mut().flat_map(|relation| &mut relation.pairs) {
        for word in pair.answers.iter_mut().chain([&mut pair.word]) {
            *word = BString::from(word.to_lowercase());
        }
    }
}

impl<'a> Dataset<'a> {
    pub fn new(
        vectors: Vectors<'a>,
        mut relations: Relations,
        params: &DatasetParams,
        progress: &Progress,
    ) -> Result<Self> {
        let matrix = vectors.as_dense()?;
        let mut lookup_sentences = Vec::new();
        if params.lowercase {
            lowercase_words(&mut relations);
            lookup_sentences.push("The relations' words are lower-cased.".to_owned());
        }
        let lookup = WordLookup::for_relations(vectors.words, &relations, params.keep_case);
        lookup_sentences.push(lookup.describe_rule().to_owned());
        lookup_sentences.extend(lookup.diagnose_merged_pairs(&relations));

        let selected_indices = relations.select_by_name(&params.relation)?;
        let index_relation =
            |(index, relation)| IndexedRelation::new(index, relation, &lookup, params.max_pairs);
        let indexed_relations: Vec<IndexedRelation> =
            relations.0.iter().enumerate().map(index_relation).collect();
        if selected_indices.iter().all(|index| indexed_relations[*index].pairs.len() < 2) {
            let selected =
                Relations(selected_indices.iter().map(|index| relations.0[*index].clone()).collect());
            let limit_parameter = (vectors.words.len() == params.limit).then_some("limit");
            match lookup.diagnose_missing_words(selected.iter_question_words(), limit_parameter) {
                Some(diagnosis) => bail!("no relation has two known pairs: {diagnosis}"),
                None => bail!("no relation has two distinct pairs"),
            }
        }

        let mut mean = vec![0.0; matrix.dim];
        if params.centre {
            mean = linalg::compute_mean_row(matrix.values, matrix.dim)
                .iter()
                .map(|value| *value as f32)
                .collect();
        }
        let preparation = Preparation { centre: params.centre, unit: params.unit };
        Ok(Self {
            words: vectors.words,
            dim: matrix.dim,
            values: preprocess_rows(matrix, &mean, preparation, progress)?,
            mean,
            preparation,
            relations: indexed_relations,
            params: params.clone(),
            lookup,
            lookup_note: lookup_sentences.join(" "),
            selected_indices,
        })
    }

    pub(crate) fn matrix(&self) -> DenseMatrix<'_> {
        DenseMatrix { values: &self.values, dim: self.dim }
    }

    pub(crate) fn create_search_space<'s>(&'s self, map: Option<&'s LinearMap>) -> SearchSpace<'s> {
        SearchSpace { matrix: Matrix::Dense(self.matrix()), map }
    }

    /// Probes of the rows, not normalized.
    pub(crate) fn create_probes(&self) -> ProbeSet<'_> {
        ProbeSet::new(Matrix::Dense(self.matrix()), false)
    }

    pub(crate) fn create_unit_probes(&self) -> ProbeSet<'_> {
        ProbeSet::new(Matrix::Dense(self.matrix()), true)
    }

    /// The rows that the conventional score excludes: those of `question_words`, unless they are `answers`.
    pub(crate) fn list_excluded_rows(&self, question_words: &[u32], answers: &[u32]) -> Vec<u32> {
        let mut rows = self.lookup.list_forms(question_words.iter().copied());
        rows.retain(|row| !answers.contains(row));
        rows
    }

    pub(crate) fn copy_vector(&self, word: u32) -> Vec<f64> {
        self.matrix().row(word).iter().copied().map(f64::from).collect()
    }

    pub(crate) fn compute_offset(&self, pair: WordPair) -> Vec<f64> {
        let coordinates = self.matrix().row(pair.answer).iter().zip(self.matrix().row(pair.word));
        coordinates.map(|(answer, word)| f64::from(*answer) - f64::from(*word)).collect()
    }

    pub(crate) fn compute_mean_offset(&self, pairs: &[WordPair]) -> Vec<f64> {
        let mut sums = vec![0.0; self.dim];
        for pair in pairs {
            sums.iter_mut().zip(self.compute_offset(*pair)).for_each(|(sum, value)| *sum += value);
        }
        sums.iter().map(|sum| sum / pairs.len() as f64).collect()
    }

    pub(crate) fn selected_relations(&self) -> impl Iterator<Item = &IndexedRelation> {
        self.selected_indices.iter().map(|index| &self.relations[*index])
    }

    /// The relations selected by name; or else the paper's; or else the first one with the most pairs.
    pub(crate) fn list_featured_relations(&self) -> Vec<&IndexedRelation> {
        let mut relations: Vec<&IndexedRelation> = self.selected_relations().collect();
        if self.params.relation.is_empty() {
            relations.retain(|relation| {
                FEATURED_RELATIONS.contains(&&*relation.name) && relation.pairs.len() >= 2
            });
        }
        if relations.is_empty() {
            relations.extend(self.relations.iter().rev().max_by_key(|relation| relation.pairs.len()));
        }
        relations
    }

    /// The size and scale of the vectors, and the rule of the word lookup, for a table's notes.
    pub(crate) fn describe_vectors(&self) -> String {
        let word_count = self.words.len();
        let squared_lengths: Vec<f64> = (0..word_count as u32)
            .step_by(word_count / LENGTH_SAMPLE_SIZE + 1)
            .map(|word| self.copy_vector(word).iter().map(|value| value * value).sum())
            .collect();
        let centring = if self.preparation.centre { ", centred" } else { "" };
        format!(
            "{word_count} words{centring}, of mean squared length {:.2}. {}",
            compute_mean(&squared_lengths),
            self.lookup_note
        )
    }
}
