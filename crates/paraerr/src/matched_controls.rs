//! The Hellinger distance from W to W*, and its percentile among control pairs as frequent as W*.

use crate::{
    analogy::{SetCounts, WordSet, list_distinct_words},
    hellinger::RootDistribution,
    study::Study,
};
use analogon_model::{
    Counts,
    counts::WORD_ROW_KEY,
    rows::{Row, Rows},
};
use analogon_numeric::random::{self, SeededRng};
use analogon_runtime::Progress;
use analogon_table::TableRow;
use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;

/// Affinities that differ by less are tied.
const TIE_TOLERANCE: f64 = 1e-12;
/// A sample may hold W once and W* twice, and these are not controls.
const MAX_EXCLUDED_DRAWS: usize = 3;

#[derive(Debug, Clone, Copy, TableRow)]
pub struct MatchedComparison {
    /// The distance from W to W*.
    pub hellinger: f64,
    /// The fraction of the controls that are closer to W than W* is, ties counting half. NaN with none.
    pub percentile: f64,
    /// The same, with controls that share a word with W*.
    pub percentile_shared: f64,
}

/// The count of an attested pair, and the location of its row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PairEntry {
    count: u64,
    /// The id of its rarer word.
    group: u32,
    byte_offset: u32,
}

/// The attested pairs by ascending count.
struct CountIndex<'a> {
    groups: Vec<&'a [u8]>,
    entries: Vec<PairEntry>,
    /// The pairs that contain each indexed word.
    entries_by_word: HashMap<u32, Vec<PairEntry>>,
}

/// Each attested pair of a group, with the id of its more frequent word.
fn list_group_entries(group: u32, bytes: &[u8]) -> Result<Vec<(u32, PairEntry)>> {
    let mut rows = Rows(bytes);
    let mut entries = Vec::new();
    loop {
        let byte_offset = u32::try_from(bytes.len() - rows.0.len())?;
        let Some(row) = rows.next() else { return Ok(entries) };
        if row.key != WORD_ROW_KEY {
            entries.push((row.key - 1, PairEntry { count: row.total, group, byte_offset }));
        }
    }
}

impl<'a> CountIndex<'a> {
    fn new(
        triples: &Counts<'a>,
        indexed_words: impl Iterator<Item = u32>,
        progress: &Progress,
    ) -> Result<Self> {
        let read_group = |group: u32| {
            progress.check_cancelled()?;
            let bytes = triples.read_group(group)?.0;
            Ok((bytes, list_group_entries(group, bytes)?))
        };
        let (groups, entries_by_group): (Vec<_>, Vec<_>) =
            (0..triples.group_count()).into_par_iter().map(read_group).collect::<Result<_>>()?;
        let mut entries = Vec::with_capacity(triples.metadata.rows as usize);
        let mut entries_by_word: HashMap<u32, Vec<PairEntry>> =
            indexed_words.map(|word| (word, Vec::new())).collect();
        for group_entries in entries_by_group {
            progress.check_cancelled()?;
            for (frequent_word, entry) in group_entries {
                entries.push(entry);
                for word in list_distinct_words(&[frequent_word, entry.group]) {
                    if let Some(word_entries) = entries_by_word.get_mut(word) {
                        word_entries.push(entry);
                    }
                }
            }
        }
        entries.par_sort_unstable();
        entries_by_word.par_iter_mut().for_each(|(_, word_entries)| word_entries.sort_unstable());
        Ok(Self { groups, entries, entries_by_word })
    }

    fn read_pair(&self, entry: PairEntry) -> (WordSet, Row<'a>) {
        let bytes = &self.groups[entry.group as usize][entry.byte_offset as usize..];
        let row = Rows(bytes).next().expect("byte_offset is the start of a row");
        ([row.key - 1, entry.group], row)
    }
}

/// The entries whose count is within a factor 1.25 of `count`.
fn select_count_matched(entries: &[PairEntry], count: u64) -> &[PairEntry] {
    let start = entries.partition_point(|entry| 5 * entry.count < 4 * count);
    let end = entries.partition_point(|entry| 4 * entry.count <= 5 * count);
    &entries[start..end]
}

struct ControlSampler<'a> {
    index: CountIndex<'a>,
    max_control_count: usize,
    progress: &'a Progress,
}

impl ControlSampler<'_> {
    fn compare_with_controls(
        &self,
        counts: &SetCounts<'_>,
        distribution: &RootDistribution<'_>,
        rng: &mut SeededRng,
    ) -> MatchedComparison {
        let paraphrase_count = counts.rows.paraphrase.total;
        let all_matches = select_count_matched(&self.index.entries, paraphrase_count);
        let mut word_matches = list_distinct_words(&counts.sets.paraphrase)
            .iter()
            .map(|word| select_count_matched(&self.index.entries_by_word[word], paraphrase_count));
        let sharing_matches = std::array::from_fn(|_| word_matches.next().unwrap_or_default());
        MatchedComparison {
            hellinger: distribution.compute_distance(counts.rows.paraphrase),
            percentile: self.estimate_percentile([all_matches, &[]], counts, distribution, rng),
            percentile_shared: self.estimate_percentile(sharing_matches, counts, distribution, rng),
        }
    }

    /// Samples the controls from the concatenation of two lists of candidates.
    fn estimate_percentile(
        &self,
        [first_candidates, second_candidates]: [&[PairEntry]; 2],
        counts: &SetCounts<'_>,
        distribution: &RootDistribution<'_>,
        rng: &mut SeededRng,
    ) -> f64 {
        let paraphrase_affinity = distribution.compute_affinity(counts.rows.paraphrase);
        let candidate_count = first_candidates.len() + second_candidates.len();
        let mut control_count = 0;
        let mut closer_count = 0.0;
        for draw in random::sample_indices(rng, candidate_count, self.max_control_count + MAX_EXCLUDED_DRAWS)
        {
            if control_count == self.max_control_count || self.progress.is_cancelled() {
                break;
            }
            let entry = first_candidates
                .get(draw)
                .unwrap_or_else(|| &second_candidates[draw - first_candidates.len()]);
            let (set, row) = self.index.read_pair(*entry);
            if !counts.sets.to_array().contains(&set) {
                let difference = distribution.compute_affinity(row) - paraphrase_affinity;
                closer_count +=
                    if difference.abs() < TIE_TOLERANCE { 0.5 } else { f64::from(difference > 0.0) };
                control_count += 1;
            }
        }
        closer_count / control_count as f64
    }
}

/// Compares each analogy's W* with a seeded sample of up to `max_control_count` count-matched pairs.
pub fn compare_with_matched_controls(
    study: &Study<'_>,
    max_control_count: usize,
    seed: u64,
    progress: &Progress,
) -> Result<Vec<MatchedComparison>> {
    let paraphrase_words = study.analogies.iter().flat_map(|analogy| analogy.word_sets().paraphrase);
    let index = CountIndex::new(study.triples, paraphrase_words, progress)?;
    let sampler = ControlSampler { index, max_control_count, progress };
    progress.start_phase("matched controls", study.analogies.len());
    let analogies = study.analogies.par_iter().enumerate().with_max_len(64);
    let comparisons = analogies.map_init(
        || RootDistribution::new(study.triples.metadata.words),
        |distribution, (analogy_index, analogy)| {
            let counts = study.get_set_counts(analogy);
            distribution.load_row(counts.rows.original);
            let mut rng = random::create_stream(seed, &[analogy_index]);
            let comparison = sampler.compare_with_controls(&counts, distribution, &mut rng);
            progress.advance_by(1);
            progress.check_cancelled()?;
            Ok(comparison)
        },
    );
    comparisons.collect()
}
