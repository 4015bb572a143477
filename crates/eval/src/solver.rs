//! Answers the questions of a test set with one set of vectors.

use crate::{
    cosine::{RowRef, compute_cosine},
    method::{AnalogyMethod, MethodParams},
    pair_ids::PairIds,
};
use analogon_model::{Matrix, Relations, WordLookup};
use analogon_numeric::random;
use analogon_runtime::Progress;
use analogon_search::{
    AnalogyOutcome, ProbeSet, Query, ScoreFormula, SearchSpace, TrainingFold, build_3cosavg_queries,
    build_lrcos_queries,
};
use anyhow::Result;
use std::collections::HashMap;

/// Bounds the memory of the search, since a relation of n pairs asks n(n − 1) questions.
const MAX_QUERIES_PER_SEARCH: usize = 1 << 17;
/// Questions are searched in square blocks of this many example pairs and target pairs, so that a
/// block's words fit one batch of the search and share its matrix product.
const BLOCK_PAIR_COUNT: u32 = 224;

/// A question a : a* :: b : ?, as indices of a relation and of two of its pairs.
/// A leave-one-out question has no example, and holds its target in both fields.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Question {
    pub relation: u32,
    pub example: u32,
    pub target: u32,
}

/// The details of one answered question.
#[derive(Clone, Copy)]
pub struct RankedAnswer {
    pub outcome: AnalogyOutcome,
    /// The best word that is not excluded.
    pub predicted_word: Option<u32>,
    /// The rank of the best correct answer.
    pub rank: Option<usize>,
}

/// The questions that `method` asks, relation by relation.
pub fn list_questions(relations: &Relations, method: AnalogyMethod) -> Vec<Question> {
    let mut questions = Vec::new();
    for (relation_index, relation) in (0..).zip(&relations.0) {
        let create_question =
            |[example, target]: [u32; 2]| Question { relation: relation_index, example, target };
        if method.is_leave_one_out() {
            questions.extend((0..relation.pairs.len() as u32).map(|pair| create_question([pair, pair])));
        } else {
            questions.extend(relation.list_questions().into_iter().map(create_question));
        }
    }
    questions
}

/// The queries of one search, and for each its question's index and its correct answers.
struct QueryChunk<'a> {
    probes: ProbeSet<'a>,
    queries: Vec<Query>,
    question_indices: Vec<usize>,
    answers: Vec<&'a [u32]>,
}

pub struct AnalogySolver<'a> {
    matrix: Matrix<'a>,
    /// By relation, then by pair.
    pair_ids: Vec<Vec<PairIds>>,
    params: &'a MethodParams,
    progress: &'a Progress,
}

impl<'a> AnalogySolver<'a> {
    pub fn new(
        matrix: Matrix<'a>,
        lookup: &WordLookup<'_>,
        relations: &Relations,
        params: &'a MethodParams,
        progress: &'a Progress,
    ) -> Self {
        let pair_ids =
            relations.0.iter().map(|relation| PairIds::look_up_relation(relation, lookup)).collect();
        Self { matrix, pair_ids, params, progress }
    }

    /// The outcome of each question; `None` if it is not answerable.
    pub fn compute_outcomes(&self, questions: &[Question]) -> Result<Vec<Option<AnalogyOutcome>>> {
        let mut outcomes = vec![None; questions.len()];
        self.for_each_chunk(questions, |chunk| {
            let results = SearchSpace::new(self.matrix).find_nearest(
                &chunk.probes,
                &chunk.queries,
                1,
                self.progress,
            )?;
            for (index, nearest) in results.iter().enumerate() {
                outcomes[chunk.question_indices[index]] = Some(nearest.check_answers(chunk.answers[index]));
            }
            Ok(())
        })?;
        Ok(outcomes)
    }

    /// Like [`Self::compute_outcomes`], with the predicted word and the rank, at three times the cost.
    pub fn compute_ranked_answers(&self, questions: &[Question]) -> Result<Vec<Option<RankedAnswer>>> {
        let mut ranked_answers = vec![None; questions.len()];
        self.for_each_chunk(questions, |chunk| {
            let space = SearchSpace::new(self.matrix);
            let results = space.find_nearest(&chunk.probes, &chunk.queries, 1, self.progress)?;
            let ranks = space.compute_ranks(&chunk.probes, &chunk.queries, &chunk.answers, self.progress)?;
            for (index, nearest) in results.iter().enumerate() {
                ranked_answers[chunk.question_indices[index]] = Some(RankedAnswer {
                    outcome: nearest.check_answers(chunk.answers[index]),
                    predicted_word: nearest.allowed.first().map(|hit| hit.word),
                    rank: ranks[index],
                });
            }
            Ok(())
        })?;
        Ok(ranked_answers)
    }

    /// Passes the queries of the answerable questions to `search_chunk`, a bounded number at a time.
    fn for_each_chunk(
        &self,
        questions: &[Question],
        mut search_chunk: impl FnMut(&QueryChunk<'_>) -> Result<()>,
    ) -> Result<()> {
        if self.params.method.is_leave_one_out() {
            return search_chunk(&self.build_leave_one_out_chunk(questions)?);
        }
        let mut question_order: Vec<usize> = (0..questions.len()).collect();
        question_order.sort_by_key(|index| {
            let Question { relation, example, target } = questions[*index];
            (relation, example / BLOCK_PAIR_COUNT, target / BLOCK_PAIR_COUNT)
        });
        for question_indices in question_order.chunks(MAX_QUERIES_PER_SEARCH) {
            search_chunk(&self.build_pairwise_chunk(questions, question_indices)?)?;
        }
        Ok(())
    }

    fn create_chunk(&self) -> QueryChunk<'_> {
        QueryChunk {
            probes: ProbeSet::new(self.matrix, !self.params.keep_length),
            queries: Vec::new(),
            question_indices: Vec::new(),
            answers: Vec::new(),
        }
    }

    fn build_pairwise_chunk(
        &self,
        questions: &[Question],
        question_indices: &[usize],
    ) -> Result<QueryChunk<'_>> {
        let mut chunk = self.create_chunk();
        for &question_index in question_indices {
            self.progress.check_cancelled()?;
            let question = questions[question_index];
            let pairs = &self.pair_ids[question.relation as usize];
            let example = &pairs[question.example as usize];
            let target = &pairs[question.target as usize];
            let (Some([a, a_star]), Some(b)) = (example.as_example(), target.as_target()) else { continue };
            let excluded =
                [&example.word_forms[..], &example.first_answer_forms, &target.word_forms].concat();
            let query = chunk.probes.build_analogy_query([a, a_star, b], excluded);
            chunk.queries.push(Query { formula: self.select_formula([a, a_star, b]), ..query });
            chunk.question_indices.push(question_index);
            chunk.answers.push(&target.answer_forms);
        }
        Ok(chunk)
    }

    fn select_formula(&self, [a, a_star, b]: [u32; 3]) -> ScoreFormula {
        match self.params.method {
            AnalogyMethod::CosAdd => ScoreFormula::Offset,
            AnalogyMethod::CosMul => ScoreFormula::Ratio { epsilon: self.params.epsilon as f32 },
            AnalogyMethod::PairDistance => {
                let get_row = |index| RowRef { matrix: self.matrix, index };
                let projection =
                    compute_cosine(get_row(b), get_row(a_star)) - compute_cosine(get_row(b), get_row(a));
                ScoreFormula::Direction { origin_projection: projection as f32 }
            }
            AnalogyMethod::OnlyB => ScoreFormula::WeightedSum([0.0, 0.0, 1.0]),
            AnalogyMethod::IgnoreA => ScoreFormula::WeightedSum([0.0, 1.0, 1.0]),
            AnalogyMethod::AddOpposite => ScoreFormula::WeightedSum([1.0, -1.0, 1.0]),
            AnalogyMethod::CosAvg | AnalogyMethod::Lrcos => {
                unreachable!("leave-one-out questions have no example")
            }
        }
    }

    fn build_leave_one_out_chunk(&self, questions: &[Question]) -> Result<QueryChunk<'_>> {
        let mut chunk = self.create_chunk();
        let mut question_indices = 0..;
        for relation_questions in questions.chunk_by(|left, right| left.relation == right.relation) {
            let relation_index = relation_questions[0].relation as usize;
            let pairs = &self.pair_ids[relation_index];
            let mut training_pairs = Vec::new();
            let mut training_index_by_pair = HashMap::new();
            for (pair_index, pair) in (0..).zip(pairs) {
                if let Some(example) = pair.as_example() {
                    training_index_by_pair.insert(pair_index, training_pairs.len());
                    training_pairs.push(example);
                }
            }
            let mut folds = Vec::new();
            for (question, question_index) in relation_questions.iter().zip(&mut question_indices) {
                let target = &pairs[question.target as usize];
                let held_out_pair = training_index_by_pair.get(&question.target).copied();
                let has_training_pair = training_pairs.len() > usize::from(held_out_pair.is_some());
                let Some(word) = target.as_target().filter(|_| has_training_pair) else { continue };
                folds.push(TrainingFold { word, held_out_pair, excluded: target.word_forms.clone() });
                chunk.question_indices.push(question_index);
                chunk.answers.push(&target.answer_forms);
            }
            if folds.is_empty() {
                continue;
            }
            chunk.queries.extend(if self.params.method == AnalogyMethod::Lrcos {
                let mut rng = random::create_stream(self.params.seed, &[relation_index]);
                build_lrcos_queries(&mut chunk.probes, &training_pairs, &folds, &mut rng, self.progress)?
            } else {
                build_3cosavg_queries(&mut chunk.probes, &training_pairs, &folds)
            });
        }
        Ok(chunk)
    }
}
