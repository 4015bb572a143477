use super::fixture::{Fixture, parse_fit_rows};
use crate::*;
use analogon_linalg::{Mat, convert_to_f64, multiply_f64, view_row_major};
use analogon_model::{DenseMatrix, Matrix, Pair, Relation, Relations, Vectors, WordList};
use analogon_runtime::{Cancelled, Progress};
use analogon_stage::Choice;
use analogon_test_support::{assert_close, parse_params};
use std::ops::Range;

#[derive(Debug, Default, PartialEq)]
struct Counts {
    correct: f64,
    spares: f64,
}

/// The naive oracle: 3CosAdd from each of `sources` to each of `targets` of the fixture's first relation.
fn count_by_exhaustive_search(vectors: &Mat<f64>, sources: Range<usize>, targets: Range<usize>) -> Counts {
    let products = multiply_f64(vectors.as_ref(), vectors.transpose());
    let mut counts = Counts::default();
    for source in sources {
        for target in targets.clone().filter(|target| *target != source) {
            let [a, a_star, b, b_star] = [2 * source, 2 * source + 1, 2 * target, 2 * target + 1];
            let score_word = |word: usize| {
                (products[(word, a_star)] - products[(word, a)] + products[(word, b)])
                    / products[(word, word)].sqrt()
            };
            let answer_score = score_word(b_star);
            let mut better_words =
                (0..vectors.nrows()).filter(|word| score_word(*word) > answer_score).peekable();
            if better_words.peek().is_none() {
                counts.correct += 1.0;
            } else if better_words.all(|word| [a, a_star, b].contains(&word)) {
                counts.spares += 1.0;
            }
        }
    }
    counts
}

#[test]
fn fit_scores_equal_an_exhaustive_search_of_the_mapped_vocabulary() {
    let fixture = Fixture::default();
    let vectors = convert_to_f64(view_row_major(&fixture.values, fixture.dim));
    // With 6 pins the map has low rank, and with 40 it has full rank.
    for (method, pin_count) in Method::VARIANTS.iter().flat_map(|method| [(method, 6), (method, 40)]) {
        let output = fixture.fit_maps(&format!("pins={pin_count} method={method}")).unwrap();
        let matrix = convert_to_f64(view_row_major(&output.matrices[..fixture.dim.pow(2)], fixture.dim));
        let mapped_vectors = multiply_f64(vectors.as_ref(), matrix.as_ref());
        let pair_ranges = [(0..9, 0..9), (0..9, 9..14), (9..14, 0..9), (9..14, 9..14)];
        for (row, (sources, targets)) in parse_fit_rows(&output).iter().zip(pair_ranges) {
            let label = format!("{method}, {pin_count} pins, {}", row.group);
            let before = count_by_exhaustive_search(&vectors, sources.clone(), targets.clone());
            let after = count_by_exhaustive_search(&mapped_vectors, sources, targets);
            assert_eq!(
                Counts { correct: row.correct_before.value, spares: row.spares_before.value },
                before,
                "{label}"
            );
            assert_eq!(
                Counts { correct: row.correct_after.value, spares: row.spares_after.value },
                after,
                "{label}"
            );
            let strict_gain = (after.correct - before.correct) / row.analogy_count as f64;
            let conventional_gain = strict_gain + (after.spares - before.spares) / row.analogy_count as f64;
            assert_close(row.strict.gain, strict_gain, 1e-12, &label);
            assert_close(row.conventional.gain, conventional_gain, 1e-12, &label);
        }
    }
}

#[test]
fn a_relation_of_several_search_blocks_equals_an_exhaustive_search() {
    let fixture = Fixture::from_seed(3, 540, 8, &[260]);
    let table = compute_baseline(&fixture.create_dataset("max_pairs=260"), &Progress::default()).unwrap();
    let row = &table.parse_rows::<BaselineRow>().unwrap()[0];
    let vectors = convert_to_f64(view_row_major(&fixture.values, fixture.dim));
    let expected = count_by_exhaustive_search(&vectors, 0..260, 0..260);
    // Single precision may flip a near tie.
    assert_close(row.correct_count as f64, expected.correct, 2.0, "correct");
    assert_close(row.spare_count as f64, expected.spares, 2.0, "spares");
}

#[test]
fn small_relations_and_degenerate_cells_are_skipped_with_their_reason() {
    let fixture = Fixture::default();
    let output = fixture.fit_maps("").unwrap();
    assert_eq!(output.relation_names, ["r0", "r1"]);
    assert!(output.table.notes.iter().any(|note| note.starts_with("Skipped r2: it has 3 known pairs")));

    let params = parse_params("holdout=4,13 pins=0,10 repeats=3");
    let table = compute_sweep(&fixture.create_dataset(""), &params, &Progress::default()).unwrap();
    let rows: Vec<SweepRow> = table.parse_rows().unwrap();
    let keywords: Vec<&str> = rows.iter().map(|row| row.note.split(':').next().unwrap()).collect();
    assert_eq!(keywords, ["degenerate", "", "skipped", "skipped"]);
    assert!(rows.iter().all(|row| row.strict.change.gain.is_finite() == row.note.is_empty()));
}

fn compute_pooled_controls(fixture: &Fixture, assignments: &str) -> Vec<ControlsRow> {
    let table =
        compute_controls(&fixture.create_dataset(""), &parse_params(assignments), &Progress::default());
    let mut rows: Vec<ControlsRow> = table.unwrap().parse_rows().unwrap();
    rows.retain(|row| row.relation == ALL_RELATIONS);
    rows
}

#[test]
fn stretching_the_relations_own_direction_helps_and_costs_neighbours() {
    let rows = compute_pooled_controls(&Fixture::default(), "holdout=5 repeats=4 alpha=2");
    let [no_map, anchored, stretch, unrelated] = ["none", "anchored", "stretch", "unrelated"]
        .map(|method| rows.iter().find(|row| row.method.to_string() == method).unwrap());
    assert!(stretch.strict_accuracy > unrelated.strict_accuracy + 0.2);
    assert!(stretch.parallel_held > no_map.parallel_held + 0.2);
    assert!(stretch.neighbours_kept < anchored.neighbours_kept && anchored.neighbours_kept < 1.0);
}

#[test]
fn each_difference_is_from_a_defined_reference() {
    for (pin_count, stretch_reference) in [(50, "ridge"), (0, "none")] {
        let rows =
            compute_pooled_controls(&Fixture::default(), &format!("holdout=6 repeats=2 pins={pin_count}"));
        let stretch = rows.iter().find(|row| row.method == ControlMethod::Map(Method::Stretch)).unwrap();
        assert_eq!(stretch.reference.unwrap().to_string(), stretch_reference);
        for row in &rows {
            let Some(reference) = rows.iter().find(|other| Some(other.method) == row.reference) else {
                continue;
            };
            let strict_difference = row.strict_accuracy - reference.strict_accuracy;
            let conventional_difference = row.conventional_accuracy - reference.conventional_accuracy;
            assert_close(row.strict_comparison.difference.unwrap(), strict_difference, 1e-12, "strict");
            assert_close(
                row.conventional_comparison.difference.unwrap(),
                conventional_difference,
                1e-12,
                "conventional",
            );
        }
    }
}

#[test]
fn every_stage_stops_when_cancelled() {
    let fixture = Fixture::default();
    let dataset = fixture.create_dataset("");
    let progress = Progress::default();
    progress.cancellation_token().cancel();
    let results = [
        compute_baseline(&dataset, &progress),
        compute_fit(&dataset, &parse_params(""), &progress).map(|output| output.table),
        compute_sweep(&dataset, &parse_params(""), &progress),
        compute_controls(&dataset, &parse_params(""), &progress),
        compute_rosette(&dataset, None, &progress),
    ];
    for result in results {
        assert!(result.unwrap_err().is::<Cancelled>());
    }
}

#[test]
fn a_rosettes_first_component_is_the_direction_of_most_variance() {
    let words: WordList = ["a", "b", "c", "d"].into_iter().collect();
    let pairs = [("a", "b"), ("d", "a")]
        .map(|(word, answer)| Pair { word: word.into(), answers: vec![answer.into()] });
    let relations =
        Relations(vec![Relation { name: "r".into(), pairs: pairs.to_vec(), ..Relation::default() }]);
    // Zero padding to 7 dimensions makes the matrix wider than tall.
    for dim in [2, 7] {
        let points = [[-3.0, 1.0], [3.0, 1.0], [-3.0, -1.0], [3.0, -1.0]];
        let values: Vec<f32> =
            points.iter().flat_map(|point| [point, &vec![0.0; dim - 2][..]].concat()).collect();
        let matrix = Matrix::Dense(DenseMatrix { values: &values, dim });
        let vectors = Vectors { words: words.as_words(), matrix };
        let dataset =
            Dataset::new(vectors, relations.clone(), &parse_params(""), &Progress::default()).unwrap();
        let table = compute_rosette(&dataset, None, &Progress::default()).unwrap();
        let row = &table.parse_rows::<RosetteRow>().unwrap()[1];
        assert_close(row.variance_share_x, 0.9, 1e-9, "variance_x");
        assert_close(row.variance_share_y, 0.1, 1e-9, "variance_y");
        assert_close(row.x, -6.0, 1e-9, "x");
        assert_close(row.y, 2.0, 1e-9, "y");
    }
}
