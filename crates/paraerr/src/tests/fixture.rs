//! Pair and triple counts of a random corpus, from a naive counter.

use crate::{relation_pairs::PairSelection, study::Study};
use analogon_model::{
    Counts, Pair, Relation, Relations, WordList, counts,
    rows::{Row, RowPacker},
};
use analogon_numeric::random::{self, RngExt};
use analogon_runtime::Progress;
use analogon_store::{Action, Artifact, BuildContext, Digest};
use analogon_test_support::TemporaryStore;
use std::collections::BTreeMap;

/// Counts by group, row key and context.
type Cells = BTreeMap<u32, BTreeMap<u32, BTreeMap<u32, u64>>>;

fn increment_cell(cells: &mut Cells, group: u32, row_key: u32, context: u32) {
    *cells.entry(group).or_default().entry(row_key).or_default().entry(context).or_default() += 1;
}

pub struct CorpusSpec {
    pub seed: u64,
    pub token_count: usize,
    pub word_count: u32,
    pub top_word_count: u32,
    pub window: usize,
}

/// Most pairs occur in few contexts, and about 100 analogies are usable.
pub const SPARSE_CORPUS: CorpusSpec =
    CorpusSpec { seed: 1, token_count: 6000, word_count: 400, top_word_count: 70, window: 3 };

pub fn format_word(id: u32) -> String {
    format!("w{id}")
}

pub fn create_vocabulary(ids: impl Iterator<Item = u32>) -> WordList {
    let mut words = WordList::default();
    ids.for_each(|id| words.push(format_word(id).as_bytes()));
    words
}

pub fn to_dense(row: Row<'_>, context_count: usize) -> Vec<f64> {
    let mut counts = vec![0.0; context_count];
    row.for_each(|context, count| counts[context as usize] = count as f64);
    counts
}

pub struct Fixture {
    pairs: Artifact,
    triples: Artifact,
    _store: TemporaryStore,
}

impl Fixture {
    pub fn new(spec: &CorpusSpec) -> Self {
        let mut rng = random::create_stream(spec.seed, &[]);
        let sample_zipf_word = |_| f64::from(spec.word_count + 1).powf(rng.random()) as u32 - 1;
        let tokens: Vec<u32> = (0..spec.token_count).map(sample_zipf_word).collect();
        let mut pair_cells = Cells::new();
        let mut triple_cells = Cells::new();
        for (centre, &context) in tokens.iter().enumerate() {
            let window = centre.saturating_sub(spec.window)..tokens.len().min(centre + spec.window + 1);
            let neighbours: Vec<u32> =
                window.filter(|index| *index != centre).map(|index| tokens[index]).collect();
            for (index, &word) in neighbours.iter().enumerate() {
                increment_cell(&mut pair_cells, word, counts::WORD_ROW_KEY, context);
                for &other in
                    neighbours[..index].iter().filter(|other| word.max(**other) < spec.top_word_count)
                {
                    increment_cell(&mut triple_cells, word.max(other), word.min(other) + 1, context);
                    increment_cell(&mut triple_cells, word, counts::WORD_ROW_KEY, context);
                    if other != word {
                        increment_cell(&mut triple_cells, other, counts::WORD_ROW_KEY, context);
                    }
                }
            }
        }
        let store = TemporaryStore::default();
        let pairs = store_counts(&store, spec, counts::PAIRS_KIND, &pair_cells);
        let triples = store_counts(&store, spec, counts::TRIPLES_KIND, &triple_cells);
        Self { pairs, triples, _store: store }
    }

    pub fn open_pairs(&self) -> Counts<'_> {
        Counts::open(&self.pairs, counts::PAIRS_KIND).unwrap()
    }

    pub fn open_triples(&self) -> Counts<'_> {
        Counts::open(&self.triples, counts::TRIPLES_KIND).unwrap()
    }
}

fn store_counts(store: &TemporaryStore, spec: &CorpusSpec, kind: &str, cells: &Cells) -> Artifact {
    let is_triples = kind == counts::TRIPLES_KIND;
    let mut packer = RowPacker::default();
    let mut groups = Vec::new();
    let mut group_ends = Vec::new();
    let mut context_totals = vec![0u64; spec.word_count as usize];
    let mut row_count = 0;
    for group in 0..if is_triples { spec.top_word_count } else { spec.word_count } {
        for (&row_key, row) in cells.get(&group).into_iter().flatten() {
            packer.pack_row(row_key, row.iter().map(|(context, count)| (*context, *count)), &mut groups);
            if !is_triples || row_key != counts::WORD_ROW_KEY {
                row.iter().for_each(|(context, count)| context_totals[*context as usize] += count);
                row_count += 1;
            }
        }
        group_ends.push(groups.len() as u64);
    }
    let metadata = counts::Metadata {
        corpus: Digest::hash_bytes(b""),
        window: spec.window,
        words: context_totals.len(),
        top: is_triples.then_some(group_ends.len()),
        rows: row_count,
        cells: 0,
        total: context_totals.iter().sum(),
        shard: None,
    };
    let write_counts = |context: &mut BuildContext<'_>| {
        context.writer.write_array("groups", &groups)?;
        context.writer.write_array("group_ends", &group_ends)?;
        context.writer.write_array("context_totals", &context_totals)?;
        create_vocabulary(0..spec.word_count).as_words().write(&mut context.writer)?;
        context.writer.set_metadata(kind, &metadata)
    };
    store.open_artifact(store.get_or_build(Action::new(kind, ""), write_counts).unwrap()).unwrap()
}

pub fn create_relations(pairs: impl Iterator<Item = [u32; 2]>) -> Relations {
    let create_pair = |[word, answer]: [u32; 2]| Pair {
        word: format_word(word).into(),
        answers: vec![format_word(answer).into()],
    };
    Relations(vec![Relation {
        name: "test".to_owned(),
        pairs: pairs.map(create_pair).collect(),
        ..Relation::default()
    }])
}

/// Calls `check` on a study of the frequent words of [`SPARSE_CORPUS`].
pub fn check_sparse_study(check: impl FnOnce(&Study<'_>)) {
    let fixture = Fixture::new(&SPARSE_CORPUS);
    let triples = fixture.open_triples();
    let relations = create_relations((0..18).map(|word| [word, 35 - word]));
    let study = Study::new(
        &fixture.open_pairs(),
        &triples,
        &relations,
        PairSelection::default(),
        &Progress::default(),
    )
    .unwrap();
    assert!(study.analogies.len() > 64, "the rank search must need more than one block");
    check(&study);
}
