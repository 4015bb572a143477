//! Collectors reduce the stream of one query's scores to a result.
//!
//! Each thread receives its words in ascending order, and a tie goes to the lower word id, so a result
//! does not depend on which thread scored which tile. A zero vector scores NaN, which never ranks.

use analogon_numeric::simd::LANES;

pub(crate) trait ScoreCollector: Clone + Send + Sync {
    /// Tiles with no score above this threshold are skipped.
    fn score_threshold(&self) -> f32;
    /// Receives the scores of consecutive words, starting at `first_word`.
    fn collect_scores(&mut self, first_word: u32, scores: &[f32], excluded: &[u32]);
    /// Merges the collector of another part of the vocabulary.
    fn merge(&mut self, other: Self);
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hit {
    pub word: u32,
    pub score: f32,
}

impl Hit {
    fn ranks_above(self, other: Option<Self>) -> bool {
        other.map_or(!self.score.is_nan(), |other| {
            self.score > other.score || (self.score == other.score && self.word < other.word)
        })
    }
}

fn update_best_hit(best_hit: &mut Option<Hit>, hit: Hit) {
    if hit.ranks_above(*best_hit) {
        *best_hit = Some(hit);
    }
}

/// Whether a question was answered correctly, under each of the two scores.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct AnalogyOutcome {
    /// The conventional score: the best word that is not excluded is an answer.
    pub is_correct: bool,
    /// The strict score: the best word of all is an answer.
    pub is_strictly_correct: bool,
}

/// The best-scoring words of one query.
#[derive(Debug, Clone)]
pub struct NearestWords {
    /// The best word with nothing excluded.
    pub strict: Option<Hit>,
    /// The best words that are not excluded, best first.
    pub allowed: Vec<Hit>,
    max_hit_count: usize,
    score_threshold: f32,
}

impl NearestWords {
    pub(crate) fn new(max_hit_count: usize) -> Self {
        Self { strict: None, allowed: Vec::new(), max_hit_count, score_threshold: f32::NEG_INFINITY }
    }

    pub fn check_answers(&self, answers: &[u32]) -> AnalogyOutcome {
        let is_answer = |hit: &Hit| answers.contains(&hit.word);
        AnalogyOutcome {
            is_correct: self.allowed.first().is_some_and(is_answer),
            is_strictly_correct: self.strict.as_ref().is_some_and(is_answer),
        }
    }

    fn insert_allowed_hit(&mut self, hit: Hit) {
        let index = self.allowed.partition_point(|kept_hit| kept_hit.ranks_above(Some(hit)));
        if index == self.max_hit_count {
            return;
        }
        self.allowed.truncate(self.max_hit_count - 1);
        self.allowed.insert(index, hit);
        if let Some(last_hit) = self.allowed.get(self.max_hit_count - 1) {
            self.score_threshold = last_hit.score;
        }
    }
}

impl ScoreCollector for NearestWords {
    #[inline(always)]
    fn score_threshold(&self) -> f32 {
        self.score_threshold
    }

    #[inline(always)]
    fn collect_scores(&mut self, first_word: u32, scores: &[f32], excluded: &[u32]) {
        for (chunk_start, chunk) in (first_word..).step_by(LANES).zip(scores.as_chunks::<LANES>().0) {
            // Not short-circuiting lets the comparison vectorise.
            if !chunk.iter().fold(false, |exceeds, score| exceeds | (*score > self.score_threshold)) {
                continue;
            }
            for (word, &score) in (chunk_start..).zip(chunk) {
                if score > self.score_threshold {
                    update_best_hit(&mut self.strict, Hit { word, score });
                    if !excluded.contains(&word) {
                        self.insert_allowed_hit(Hit { word, score });
                    }
                }
            }
        }
    }

    fn merge(&mut self, other: Self) {
        if let Some(hit) = other.strict {
            update_best_hit(&mut self.strict, hit);
        }
        other.allowed.into_iter().for_each(|hit| self.insert_allowed_hit(hit));
    }
}

/// The hits of those `words` that lie in the tile that starts at `first_word`.
#[inline(always)]
fn iter_hits_in_tile(words: &[u32], first_word: u32, scores: &[f32]) -> impl Iterator<Item = Hit> {
    words.iter().filter_map(move |&word| {
        let score = *scores.get(word.checked_sub(first_word)? as usize)?;
        Some(Hit { word, score })
    })
}

/// Finds the best-scoring of a query's correct answers that is not excluded.
#[derive(Clone)]
pub(crate) struct BestAnswerCollector<'a> {
    pub answers: &'a [u32],
    pub best_hit: Option<Hit>,
}

impl ScoreCollector for BestAnswerCollector<'_> {
    fn score_threshold(&self) -> f32 {
        f32::NEG_INFINITY
    }

    #[inline(always)]
    fn collect_scores(&mut self, first_word: u32, scores: &[f32], excluded: &[u32]) {
        for hit in iter_hits_in_tile(self.answers, first_word, scores) {
            if !excluded.contains(&hit.word) {
                update_best_hit(&mut self.best_hit, hit);
            }
        }
    }

    fn merge(&mut self, other: Self) {
        if let Some(hit) = other.best_hit {
            update_best_hit(&mut self.best_hit, hit);
        }
    }
}

/// Counts the words that rank above `target` and are not excluded.
#[derive(Clone)]
pub(crate) struct RankCollector {
    pub target: Option<Hit>,
    pub higher_count: usize,
}

impl ScoreCollector for RankCollector {
    fn score_threshold(&self) -> f32 {
        self.target.map_or(f32::INFINITY, |target| target.score.next_down())
    }

    #[inline(always)]
    fn collect_scores(&mut self, first_word: u32, scores: &[f32], excluded: &[u32]) {
        let Some(target) = self.target else { return };
        let target_index = (target.word.saturating_sub(first_word) as usize).min(scores.len());
        let (earlier_scores, later_scores) = scores.split_at(target_index);
        let higher_count = earlier_scores.iter().map(|score| u32::from(*score >= target.score)).sum::<u32>()
            + later_scores.iter().map(|score| u32::from(*score > target.score)).sum::<u32>();
        let mut higher_excluded_words: Vec<u32> = iter_hits_in_tile(excluded, first_word, scores)
            .filter(|hit| hit.ranks_above(self.target))
            .map(|hit| hit.word)
            .collect();
        higher_excluded_words.sort_unstable();
        higher_excluded_words.dedup();
        self.higher_count += higher_count as usize - higher_excluded_words.len();
    }

    fn merge(&mut self, other: Self) {
        self.higher_count += other.higher_count;
    }
}

/// Lists every word that scores above a fixed threshold, excluded or not.
#[derive(Clone)]
pub(crate) struct ThresholdCollector {
    pub threshold: f32,
    pub words: Vec<u32>,
}

impl ScoreCollector for ThresholdCollector {
    fn score_threshold(&self) -> f32 {
        self.threshold
    }

    #[inline(always)]
    fn collect_scores(&mut self, first_word: u32, scores: &[f32], _excluded: &[u32]) {
        for (word, score) in (first_word..).zip(scores) {
            if *score > self.threshold {
                self.words.push(word);
            }
        }
    }

    fn merge(&mut self, other: Self) {
        self.words.extend(other.words);
    }
}
