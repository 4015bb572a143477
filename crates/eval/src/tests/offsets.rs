use super::fixture::{Fixture, build_relations, compute_cosine};
use crate::{pairing_consistency::PairShuffler, *};
use analogon_numeric::random::{self, SliceRandom};
use analogon_runtime::Progress;
use analogon_statistics::compute_mean;
use analogon_table::Table;
use analogon_test_support::{assert_close, parse_params};
use std::collections::BTreeMap;

fn evaluate_fixture(fixture: &Fixture, params: &str) -> Table {
    evaluate_offsets(fixture.as_vectors(), &fixture.relations, &parse_params(params), &Progress::default())
        .unwrap()
}

fn list_offset_cosines(fixture: &Fixture, pairs: &[[usize; 2]]) -> Vec<f64> {
    let offsets: Vec<Vec<f64>> = pairs
        .iter()
        .map(|[word, answer]| fixture.sum_unit_vectors(&[(*answer, 1.0), (*word, -1.0)]))
        .collect();
    let offsets = &offsets;
    (0..pairs.len())
        .flat_map(|second| (0..second).map(move |first| compute_cosine(&offsets[first], &offsets[second])))
        .collect()
}

#[test]
fn scores_match_their_definitions_also_where_words_share_an_answer() {
    let one_to_one: Vec<[usize; 2]> = (0..9).map(|pair| [2 * pair, 2 * pair + 1]).collect();
    let many_to_one: Vec<[usize; 2]> = (0..9).map(|pair| [2 * pair, 2 * (pair % 3) + 1]).collect();
    for pairs in [one_to_one, many_to_one] {
        let fixture = Fixture { relations: build_relations(pairs.clone()), ..Fixture::generate_standard() };
        let row = evaluate_fixture(&fixture, "shuffles=1000").parse_rows::<OffsetsRow>().unwrap().remove(0);
        let true_cosines = list_offset_cosines(&fixture, &pairs);
        assert_close(row.ocs, compute_mean(&true_cosines), 1e-6, "OCS");

        let mut rng = random::create_stream(9, &[]);
        let mut answers: Vec<usize> = pairs.iter().map(|[_, answer]| *answer).collect();
        let mut aucs = Vec::new();
        while aucs.len() < 600 {
            answers.shuffle(&mut rng);
            let shuffled_pairs: Vec<[usize; 2]> =
                pairs.iter().zip(&answers).map(|([word, _], answer)| [*word, *answer]).collect();
            if shuffled_pairs.iter().zip(&pairs).all(|(shuffled_pair, pair)| shuffled_pair != pair) {
                let count_higher =
                    |shuffled: f64| true_cosines.iter().filter(|cosine| **cosine > shuffled).count();
                let higher_count: usize =
                    list_offset_cosines(&fixture, &shuffled_pairs).into_iter().map(count_higher).sum();
                aucs.push(higher_count as f64 / true_cosines.len().pow(2) as f64);
            }
        }
        assert_close(row.pcs, compute_mean(&aucs), 0.004, "PCS");
    }
}

#[test]
fn shuffles_are_uniform_over_the_pairings_that_change_every_answer() {
    let pairs = [[0, 5], [1, 5], [2, 6], [3, 7], [4, 8]];
    let shuffler = PairShuffler::new(&pairs, 9);
    let mut rng = random::create_stream(1, &[]);
    let mut counts_by_pairing = BTreeMap::new();
    for _ in 0..4800 {
        let donors: Vec<usize> = shuffler.sample_pairing(&mut rng).into_iter().map(Option::unwrap).collect();
        assert!(donors.iter().zip(pairs).all(|(donor, [_, answer])| pairs[*donor][1] != answer));
        *counts_by_pairing.entry(donors).or_insert(0) += 1;
    }
    // There are 24 such pairings, so each count has a mean of 200 and a standard deviation of 14.
    assert_eq!(counts_by_pairing.len(), 24);
    assert!(counts_by_pairing.values().all(|count| (150..250).contains(count)), "{counts_by_pairing:?}");
}

#[test]
fn relation_with_a_single_answer_has_no_pcs() {
    let fixture =
        Fixture { relations: build_relations((1..9).map(|word| [word, 0])), ..Fixture::generate_standard() };
    let table = evaluate_fixture(&fixture, "");
    let row = table.parse_rows::<OffsetsRow>().unwrap().remove(0);
    assert!(row.ocs > 0.0 && row.pcs.is_nan());
    assert!(table.notes.iter().any(|note| note.starts_with("No pcs for relation")));
}
