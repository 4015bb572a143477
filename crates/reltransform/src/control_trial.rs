//! Every method of the controls on one split of one relation.

use crate::{
    dataset::{Analogy, Dataset, WordPair},
    neighbours::NeighbourSample,
    scoring::{Outcome, UnmappedOutcomes, score_analogies},
    solver::collect_fit_results,
    training::{MapTrainer, Method},
    trial::{AnalogyGroup, RandomStream, Subset, Trial},
};
use analogon_runtime::Progress;
use analogon_search::{
    LinearMap, TrainingFold, build_3cosavg_queries, build_lrcos_queries, compute_offset_cosines,
};
use analogon_stage::Choice;
use analogon_statistics::compute_mean;
use analogon_table::{Cell, CellValue};
use anyhow::Result;
use std::{collections::BTreeMap, fmt};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ControlMethod {
    NoMap,
    Map(Method),
    /// 3CosAvg, which learns from the training pairs without a map.
    CosAvg,
    /// LRCos, likewise.
    LrCos,
}

impl ControlMethod {
    pub(crate) fn list_all() -> impl Iterator<Item = Self> {
        let map_methods = Method::VARIANTS.iter().copied().map(Self::Map);
        [Self::NoMap].into_iter().chain(map_methods).chain([Self::CosAvg, Self::LrCos])
    }
}

impl fmt::Display for ControlMethod {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NoMap => "none",
            Self::Map(method) => method.name(),
            Self::CosAvg => "3cosavg",
            Self::LrCos => "lrcos",
        })
    }
}

impl CellValue for ControlMethod {
    fn to_cell(&self) -> Cell {
        self.to_string().into()
    }

    fn from_cell(cell: &Cell) -> Option<Self> {
        let map_method = Method::from_name(cell.as_text()).map(Self::Map);
        map_method.or_else(|| Self::list_all().find(|method| method.to_cell() == *cell))
    }
}

/// A measure that does not apply to the method is NaN.
pub(crate) struct MethodResult {
    pub method: ControlMethod,
    /// One for each of [`TrialResults::analogies`].
    pub outcomes: Vec<Outcome>,
    /// The mean cosine between the offsets of the training pairs.
    pub parallel_trained: f64,
    /// The mean cosine between the offsets of the held-out pairs.
    pub parallel_held: f64,
    /// The fraction of the sampled words' nearest neighbours that the map preserves.
    pub neighbours_kept: f64,
}

pub(crate) struct TrialResults {
    /// The analogies between held-out pairs.
    pub analogies: Vec<Analogy>,
    pub method_results: Vec<MethodResult>,
}

pub(crate) struct ControlTrialRunner<'a> {
    pub dataset: &'a Dataset<'a>,
    /// One for each map that is defined.
    pub trainers: Vec<MapTrainer<'a>>,
    pub unmapped_outcomes: UnmappedOutcomes,
    pub neighbour_sample: NeighbourSample,
}

impl ControlTrialRunner<'_> {
    pub fn run_trial(&self, trial: &Trial<'_>, progress: &Progress) -> Result<TrialResults> {
        progress.check_cancelled()?;
        let analogies = trial.list_analogies(AnalogyGroup::HeldHeld);
        let evaluate_map = |trainer: &MapTrainer<'_>| {
            let map = trainer.fit_map(trial)?.search_map;
            Ok(MethodResult {
                method: ControlMethod::Map(trainer.method),
                outcomes: score_analogies(self.dataset, Some(&map), &analogies, progress)?,
                parallel_trained: self.compute_parallelism(&trial.list_pairs(Subset::Trained), Some(&map)),
                parallel_held: self.compute_parallelism(&trial.list_pairs(Subset::HeldOut), Some(&map)),
                neighbours_kept: self.neighbour_sample.compute_preserved_fraction(
                    self.dataset,
                    &map,
                    progress,
                )?,
            })
        };
        let mut method_results = collect_fit_results(self.trainers.iter().map(evaluate_map))?;
        method_results.push(MethodResult {
            method: ControlMethod::NoMap,
            outcomes: self.unmapped_outcomes.get_outcomes(&analogies),
            parallel_trained: self.compute_parallelism(&trial.list_pairs(Subset::Trained), None),
            parallel_held: self.compute_parallelism(&trial.list_pairs(Subset::HeldOut), None),
            neighbours_kept: 1.0,
        });
        method_results.extend(self.evaluate_supervised_methods(trial, &analogies, progress)?);
        Ok(TrialResults { analogies, method_results })
    }

    /// The mean pairwise cosine of the offsets of `pairs`.
    fn compute_parallelism(&self, pairs: &[WordPair], map: Option<&LinearMap>) -> f64 {
        let mut probes = self.dataset.create_probes();
        let probe_pairs: Vec<[u32; 2]> =
            pairs.iter().map(|pair| [probes.add_word(pair.word), probes.add_word(pair.answer)]).collect();
        let gram = self.dataset.create_search_space(map).compute_gram(&probes);
        compute_mean(&compute_offset_cosines(&gram, &probe_pairs))
    }

    /// 3CosAvg and LRCos use no source pair, so each analogy takes the outcome of its target pair.
    fn evaluate_supervised_methods(
        &self,
        trial: &Trial<'_>,
        analogies: &[Analogy],
        progress: &Progress,
    ) -> Result<Vec<MethodResult>> {
        let held_out_indices = trial.get_pair_indices(Subset::HeldOut);
        let get_answers = |pair_index: u32| &trial.relation.accepted_answers[pair_index as usize];
        let create_fold = |pair_index: &u32| {
            let word = trial.relation.pairs[*pair_index as usize].word;
            let excluded = self.dataset.list_excluded_rows(&[word], get_answers(*pair_index));
            TrainingFold { word, held_out_pair: None, excluded }
        };
        let folds: Vec<TrainingFold> = held_out_indices.iter().map(create_fold).collect();
        let training_pairs: Vec<[u32; 2]> =
            trial.list_pairs(Subset::Trained).iter().map(|pair| [pair.word, pair.answer]).collect();

        let mut probes = self.dataset.create_unit_probes();
        let mut rng = trial.create_rng(RandomStream::Control);
        let mut queries = build_3cosavg_queries(&mut probes, &training_pairs, &folds);
        queries.extend(build_lrcos_queries(&mut probes, &training_pairs, &folds, &mut rng, progress)?);
        let search_results =
            self.dataset.create_search_space(None).find_nearest(&probes, &queries, 1, progress)?;

        let mut method_results = Vec::new();
        let methods = [ControlMethod::CosAvg, ControlMethod::LrCos];
        for (method, nearest_words) in methods.into_iter().zip(search_results.chunks(folds.len())) {
            let outcome_by_pair: BTreeMap<u32, Outcome> = held_out_indices
                .iter()
                .zip(nearest_words)
                .map(|(index, nearest)| (*index, Outcome::from_search_result(nearest, get_answers(*index))))
                .collect();
            method_results.push(MethodResult {
                method,
                outcomes: analogies.iter().map(|analogy| outcome_by_pair[&analogy.target]).collect(),
                parallel_trained: f64::NAN,
                parallel_held: f64::NAN,
                neighbours_kept: f64::NAN,
            });
        }
        Ok(method_results)
    }
}
