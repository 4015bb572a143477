//! Splitting a relation into training and held-out pairs, once per repeat.

use crate::dataset::{Analogy, Dataset, IndexedRelation, WordPair};
use analogon_numeric::random::{self, SeededRng, SliceRandom};
use analogon_stage::{Choice, ParameterError, StageParams};
use std::ops::RangeInclusive;

pub(crate) const HOLDOUT_RANGE: RangeInclusive<usize> = 2..=2000;
pub(crate) const REPEAT_COUNT_RANGE: RangeInclusive<usize> = 1..=10_000;
/// A derangement needs two pairs.
const MIN_TRAINING_PAIR_COUNT: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Split {
    /// The last pairs, as in the paper
    Last,
    /// Other pairs in each repeat
    Random,
}

#[derive(Debug, Clone, StageParams)]
pub struct SplitParams {
    /// Seed of the first repeat; each later one takes the next
    #[param(default = 1, variable = "FIT_SEED")]
    pub seed: u64,
    /// Which pairs are held out [default: last for one run, random for repeats]
    #[param(variable = "SPLIT")]
    pub split: Option<Split>,
}

impl SplitParams {
    fn choose_split(&self, repeat_count: usize) -> Split {
        self.split.unwrap_or(if repeat_count > 1 { Split::Random } else { Split::Last })
    }

    /// Makes the default split explicit, so that stating it gives the same cache key.
    pub(crate) fn resolve_defaults(&mut self, repeat_count: usize) {
        self.split = Some(self.choose_split(repeat_count));
    }

    /// One trial for each repeat. [`explain_too_few_pairs`] must be `None`.
    pub(crate) fn create_trials<'a>(
        &self,
        relation: &'a IndexedRelation,
        holdout: usize,
        repeat_count: usize,
    ) -> Vec<Trial<'a>> {
        let create_trial = |repeat_index: u64| {
            let mut trial = Trial {
                relation,
                pair_order: (0..relation.pairs.len() as u32).collect(),
                trained_count: relation.pairs.len() - holdout,
                seed: self.seed.wrapping_add(repeat_index),
            };
            if self.choose_split(repeat_count) == Split::Random {
                let mut rng = trial.create_rng(RandomStream::Split);
                trial.pair_order.shuffle(&mut rng);
            }
            trial
        };
        (0..repeat_count as u64).map(create_trial).collect()
    }

    pub(crate) fn describe_runs(&self, repeat_count: usize) -> String {
        let held_pairs = match self.choose_split(repeat_count) {
            Split::Last => "the last pairs",
            Split::Random => "random pairs",
        };
        match repeat_count {
            1 => format!("One run, with {held_pairs} held out."),
            _ => format!("Means of {repeat_count} runs, with {held_pairs} held out."),
        }
    }
}

/// The independent random streams of a trial. The discriminants enter the seeds.
pub(crate) enum RandomStream {
    Split,
    Pins,
    DescentStart,
    Control,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Subset {
    Trained,
    HeldOut,
}

/// The analogies whose source pair and target pair come from these subsets.
#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum AnalogyGroup {
    /// Both pairs are training pairs
    TrainedTrained,
    /// Only the target pair is held out
    TrainedHeld,
    /// Only the source pair is held out
    HeldTrained,
    /// Both pairs are held out
    HeldHeld,
}

impl AnalogyGroup {
    fn source_subset(self) -> Subset {
        if matches!(self, Self::HeldTrained | Self::HeldHeld) { Subset::HeldOut } else { Subset::Trained }
    }

    fn target_subset(self) -> Subset {
        if matches!(self, Self::TrainedHeld | Self::HeldHeld) { Subset::HeldOut } else { Subset::Trained }
    }
}

/// One split of one relation, and the seed of everything random in it.
pub(crate) struct Trial<'a> {
    pub relation: &'a IndexedRelation,
    /// Indices into the relation's pairs: the training pairs, then the held-out pairs.
    pair_order: Vec<u32>,
    trained_count: usize,
    seed: u64,
}

impl Trial<'_> {
    pub fn create_rng(&self, stream: RandomStream) -> SeededRng {
        random::create_stream(self.seed, &[self.relation.index, stream as usize])
    }

    pub fn get_pair_indices(&self, subset: Subset) -> &[u32] {
        match subset {
            Subset::Trained => &self.pair_order[..self.trained_count],
            Subset::HeldOut => &self.pair_order[self.trained_count..],
        }
    }

    pub fn list_pairs(&self, subset: Subset) -> Vec<WordPair> {
        self.get_pair_indices(subset).iter().map(|index| self.relation.pairs[*index as usize]).collect()
    }

    pub fn list_analogies(&self, group: AnalogyGroup) -> Vec<Analogy> {
        self.relation.combine_pairs(
            self.get_pair_indices(group.source_subset()),
            self.get_pair_indices(group.target_subset()),
        )
    }
}

/// Why `relation` cannot hold out `holdout` pairs. `None` if it can.
pub(crate) fn explain_too_few_pairs(relation: &IndexedRelation, holdout: usize) -> Option<String> {
    let pair_count = relation.pairs.len();
    let required_count = holdout + MIN_TRAINING_PAIR_COUNT;
    (pair_count < required_count).then(|| {
        format!("it has {pair_count} known pairs, and a hold-out of {holdout} needs {required_count}")
    })
}

/// The selected relations that can hold out a given number of pairs.
pub(crate) struct UsableRelations<'a> {
    pub relations: Vec<&'a IndexedRelation>,
    /// A note on each of the other selected relations.
    pub skip_notes: Vec<String>,
}

impl<'a> UsableRelations<'a> {
    pub fn for_holdout(dataset: &'a Dataset<'_>, holdout: usize) -> Result<Self, ParameterError> {
        let mut relations = Vec::new();
        let mut skip_notes = Vec::new();
        for relation in dataset.selected_relations() {
            match explain_too_few_pairs(relation, holdout) {
                Some(reason) => skip_notes.push(format!("Skipped {}: {reason}.", relation.name)),
                None => relations.push(relation),
            }
        }
        if relations.is_empty() {
            skip_notes.truncate(3);
            let reason = format!("no relation is large enough for {holdout}. {}", skip_notes.join(" "));
            return Err(ParameterError::new("holdout", reason));
        }
        Ok(Self { relations, skip_notes })
    }
}
