use crate::*;
use analogon_model::{
    Counts, WordList,
    corpus::{self, DOCUMENT_END},
    counts::{PAIRS_KIND, TRIPLES_KIND},
    kinds,
};
use analogon_numeric::random::{self, RngExt};
use analogon_runtime::Event;
use analogon_stage::{ArtifactId, NoParams, StageError, execute_stage};
use analogon_store::{Action, BuildContext, Digest, Store};
use analogon_test_support::{TemporaryStore, cancel_on_event, parse_params};
use std::collections::BTreeMap;

struct TestCorpus {
    documents: Vec<Vec<u32>>,
    vocab_size: u32,
}

impl TestCorpus {
    /// Word ids are log-uniform, so that some cells are large, and some ids are outside the vocabulary.
    fn generate_random(seed: u64, document_count: usize, max_length: usize, vocab_size: u32) -> Self {
        let mut rng = random::create_stream(seed, &[]);
        let mut generate_document = |_| {
            let length = rng.random_range(1..max_length);
            (0..length).map(|_| f64::from(2 * vocab_size).powf(rng.random()) as u32 - 1).collect()
        };
        Self { documents: (0..document_count).map(&mut generate_document).collect(), vocab_size }
    }

    fn write_artifact(&self, store: &Store) -> ArtifactId<kinds::Corpus> {
        let write_corpus = |context: &mut BuildContext<'_>| {
            let tokens: Vec<u32> = [self.documents.join(&DOCUMENT_END), vec![DOCUMENT_END]].concat();
            let mut counts = vec![0u64; 2 * self.vocab_size as usize];
            self.documents.iter().flatten().for_each(|word| counts[*word as usize] += 1);
            let words: Vec<String> = (0..counts.len()).map(|word| format!("w{word}")).collect();
            let metadata = corpus::Metadata {
                tokens: counts.iter().sum(),
                documents: self.documents.len() as u64,
                words: self.vocab_size as usize,
            };
            context.writer.write_array("tokens", &tokens)?;
            context.writer.write_array("counts", &counts[..metadata.words])?;
            WordList::from_iter(words.iter().map(String::as_str)).as_words().write(&mut context.writer)?;
            context.writer.set_metadata(corpus::KIND, &metadata)
        };
        ArtifactId::from_digest(store.get_or_build(Action::new("corpus", ""), write_corpus).unwrap())
    }

    /// Visits each token of the vocabulary, with the other tokens of the vocabulary in its window.
    fn for_each_window(&self, window: usize, mut visit: impl FnMut(u32, &[u32])) {
        for document in &self.documents {
            for (position, context) in
                document.iter().enumerate().filter(|(_, word)| **word < self.vocab_size)
            {
                let neighbours: Vec<u32> = (0..document.len())
                    .filter(|other| (1..=window).contains(&other.abs_diff(position)))
                    .map(|other| document[other])
                    .filter(|word| *word < self.vocab_size)
                    .collect();
                visit(*context, &neighbours);
            }
        }
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct CellKey {
    word: u32,
    /// `None` for a pair count or a marginal.
    partner: Option<u32>,
    context: u32,
}

type Cells = BTreeMap<CellKey, u64>;

fn count_pairs_naively(corpus: &TestCorpus, window: usize) -> Cells {
    let mut cells = Cells::new();
    corpus.for_each_window(window, |context, neighbours| {
        for &word in neighbours {
            *cells.entry(CellKey { word, partner: None, context }).or_default() += 1;
        }
    });
    cells
}

fn count_triples_naively(corpus: &TestCorpus, window: usize, top: u32) -> Cells {
    let mut cells = Cells::new();
    corpus.for_each_window(window, |context, neighbours| {
        let mut increment_cell =
            |word, partner| *cells.entry(CellKey { word, partner, context }).or_default() += 1;
        for (index, &first) in neighbours.iter().enumerate() {
            for &second in neighbours[..index].iter().filter(|second| first.max(**second) < top) {
                increment_cell(first.max(second), Some(first.min(second)));
                increment_cell(first, None);
                if second != first {
                    increment_cell(second, None);
                }
            }
        }
    });
    cells
}

fn count_pairs(store: &Store, corpus: ArtifactId<kinds::Corpus>, params: &str) -> Result<Digest, StageError> {
    Ok(execute_stage::<CountPairs>(store, CountInputs { corpus }, parse_params(params))?.digest())
}

fn count_triples(
    store: &Store,
    corpus: ArtifactId<kinds::Corpus>,
    params: &str,
) -> Result<Digest, StageError> {
    Ok(execute_stage::<CountTriples>(store, CountInputs { corpus }, parse_params(params))?.digest())
}

fn merge_shards(store: &Store, shards: &[Digest]) -> Result<Digest, StageError> {
    let shards = shards.iter().copied().map(ArtifactId::from_digest).collect();
    Ok(execute_stage::<CountMerge>(store, MergeInputs { shards }, NoParams)?.digest())
}

fn assert_counts_equal(store: &Store, digest: Digest, kind: &str, expected_cells: &Cells) {
    let artifact = store.open_artifact(digest).unwrap();
    let counts = Counts::open(&artifact, kind).unwrap();
    let mut cells = Cells::new();
    for word in 0..counts.group_count() {
        for row in counts.read_group(word).unwrap() {
            let partner = row.key.checked_sub(1);
            row.for_each(|context, count| _ = cells.insert(CellKey { word, partner, context }, count));
        }
    }
    assert_eq!(cells, *expected_cells, "{kind}");

    let mut expected_totals = vec![0; counts.words.len()];
    for (key, count) in expected_cells.iter().filter(|(key, _)| kind == PAIRS_KIND || key.partner.is_some()) {
        expected_totals[key.context as usize] += count;
    }
    assert_eq!(counts.context_totals, expected_totals, "{kind}");
    assert_eq!(counts.metadata.total, expected_totals.iter().sum::<u64>(), "{kind}");
}

#[test]
fn counts_match_the_definitions() {
    // With a `top` of 2000, rare words take the comparison sort and frequent ones the counting sort.
    for (seed, window, max_length, top) in
        [(1, 1, 60, 5), (2, 2, 8, 2000), (3, 5, 60, 20), (4, 11, 30, 12), (5, 3, 40, 2000)]
    {
        let store = TemporaryStore::default();
        let corpus = TestCorpus::generate_random(seed, 120, max_length, top.max(150));
        let corpus_id = corpus.write_artifact(&store);
        let pairs = count_pairs(&store, corpus_id, &format!("window={window}")).unwrap();
        assert_counts_equal(&store, pairs, PAIRS_KIND, &count_pairs_naively(&corpus, window));
        let triples = count_triples(&store, corpus_id, &format!("window={window} top={top}")).unwrap();
        assert_counts_equal(&store, triples, TRIPLES_KIND, &count_triples_naively(&corpus, window, top));
    }
}

#[test]
fn spilling_and_sharding_change_no_byte() {
    let corpus = TestCorpus::generate_random(5, 240, 1000, 2000);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for (run_count, params) in [(count_pairs as fn(&_, _, &_) -> _, ""), (count_triples, "window=2 top=200")]
    {
        // `memory` is not in the key, so each count needs a store of its own.
        let count_with_memory = |memory: &str| {
            let store = TemporaryStore::default();
            run_count(&store, corpus.write_artifact(&store), &format!("{params} memory={memory}")).unwrap()
        };
        let expected = count_with_memory("8G");
        assert_eq!(pool.install(|| count_with_memory("1M")), expected);

        let store = TemporaryStore::default();
        let corpus_id = corpus.write_artifact(&store);
        let count_shard =
            |number| run_count(&store, corpus_id, &format!("{params} memory=1M shard={number}/3")).unwrap();
        let shards = pool.install(|| [3, 1, 2].map(count_shard));
        assert_eq!(merge_shards(&store, &shards).unwrap(), expected);
        let error = merge_shards(&store, &shards[..2]).unwrap_err();
        assert!(error.to_string().contains("each of the shards"), "{error}");
    }
}

#[test]
fn a_cancelled_count_stops_before_it_counts_any_word() {
    let store = TemporaryStore::default();
    let corpus = TestCorpus::generate_random(6, 100, 100, 100).write_artifact(&store);
    let progress = cancel_on_event(|event| matches!(event, Event::Start { .. }));
    let result = count_triples(&store.with_progress(progress), corpus, "");
    assert!(matches!(result, Err(StageError::Cancelled(_))));
}
