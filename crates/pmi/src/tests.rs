use crate::{subspace_iteration::iterate_subspace, *};
use analogon_linalg::{EigenDecomposition, Mat, convert_to_f64, multiply_f64, view_row_major};
use analogon_model::{WordList, counts, rows::RowPacker, vectors::Vectors};
use analogon_numeric::random::{self, RngExt};
use analogon_runtime::{Cancelled, Event, Progress};
use analogon_stage::{ArtifactId, ComputationError, execute_stage};
use analogon_store::{Action, BuildContext, Digest};
use analogon_test_support::{TemporaryStore, assert_close, cancel_on_event};
use anyhow::Result;

const PAIR_COUNTS: [[u64; 3]; 3] = [[2, 3, 1], [3, 0, 1], [1, 1, 0]];
const WORD_TOTALS: [u64; 3] = [6, 4, 2];

fn write_pair_counts(context: &mut BuildContext<'_>) -> Result<()> {
    let mut groups = Vec::new();
    let mut group_ends = Vec::new();
    for row in PAIR_COUNTS {
        let cells = (0..).zip(row).filter(|(_, count)| *count > 0);
        RowPacker::default().pack_row(counts::WORD_ROW_KEY, cells, &mut groups);
        group_ends.push(groups.len() as u64);
    }
    let writer = &mut context.writer;
    writer.write_array("groups", &groups)?;
    writer.write_array("group_ends", &group_ends)?;
    writer.write_array("context_totals", &WORD_TOTALS)?;
    WordList::from_iter(["a", "b", "c"]).as_words().write(writer)?;
    let corpus = Digest::hash_bytes(b"");
    let metadata = counts::Metadata {
        corpus,
        window: 5,
        words: 3,
        top: None,
        rows: 3,
        cells: 7,
        total: 12,
        shard: None,
    };
    writer.set_metadata(counts::PAIRS_KIND, &metadata)
}

fn compute_expected_pmi(word: usize, context: usize, params: &PmiParams) -> f64 {
    if PAIR_COUNTS[word][context] == 0 {
        return 0.0;
    }
    let context_weights = WORD_TOTALS.map(|total| (total as f64).powf(params.smoothing));
    let context_probability = context_weights[context] / context_weights.iter().sum::<f64>();
    let conditional_probability = PAIR_COUNTS[word][context] as f64 / WORD_TOTALS[word] as f64;
    let pmi = (conditional_probability / context_probability / params.shift).ln();
    if params.positive { pmi.max(0.0) } else { pmi }
}

#[test]
fn pmi_follows_its_formula_under_every_option() {
    let store = TemporaryStore::default();
    let pairs =
        ArtifactId::from_digest(store.get_or_build(Action::new("pairs", ""), write_pair_counts).unwrap());
    for (shift, positive, smoothing) in [(1.0, false, 1.0), (1.2, false, 0.75), (1.2, true, 1.0)] {
        let params = PmiParams { shift, positive, smoothing };
        let output = execute_stage::<PmiMatrix>(&store, PmiInputs { pairs }, params.clone()).unwrap();
        let artifact = output.open(&store).unwrap();
        let matrix = Vectors::open(&artifact).unwrap().as_sparse().unwrap();
        for word in 0..3 {
            for context in 0..3 {
                let actual = f64::from(*matrix.get(word, context).unwrap_or(&0.0));
                assert_close(actual, compute_expected_pmi(word, context, &params), 1e-6, "PMI");
            }
        }
    }
}

#[test]
fn the_svd_matches_a_dense_one_at_any_rank_and_scale() {
    let cases =
        [(150, 150, 20, 1.0), (90, 6, 10, 1.0), (90, 90, 5, 1e20), (90, 90, 5, 1e-20), (30, 30, 30, 1.0)];
    for (size, nonzero_row_count, dim, scale) in cases {
        let mut rng = random::create_stream(1, &[]);
        let mut triplets = sprs::TriMatI::<f32, u32>::new((size, size));
        let mut dense = Mat::<f64>::zeros(size, size);
        for index in (0..nonzero_row_count * size).step_by(7) {
            let (row, column) = (index / size, index % size);
            let value = scale * rng.random_range(-1.0..2.0f32) / (1.0 + row as f32).sqrt();
            triplets.add_triplet(row, column, value);
            dense[(row, column)] = value.into();
        }
        let gram = multiply_f64(dense.transpose(), dense.as_ref());
        let eigenvalues = EigenDecomposition::new(gram.as_ref()).unwrap().values;

        let params = SvdParams { dim, power: 0.25, seed: 1 };
        let rank = eigenvalues.iter().filter(|eigenvalue| **eigenvalue > 1e-9 * eigenvalues[0]).count();
        let svd =
            compute_truncated_svd(triplets.to_csr::<u64>().view(), &params, &Progress::default()).unwrap();
        let word_vectors = convert_to_f64(view_row_major(&svd.word_vectors, dim));
        let context_vectors = convert_to_f64(view_row_major(&svd.context_vectors, dim));
        for (index, eigenvalue) in eigenvalues[..dim.min(rank)].iter().enumerate() {
            let expected = eigenvalue.sqrt();
            assert_close(svd.singular_values[index] / expected, 1.0, 0.005, "singular value");
            assert_close(word_vectors.col(index).norm_l2() / expected.powf(0.25), 1.0, 0.005, "column norm");
        }
        let residual = multiply_f64(word_vectors.as_ref(), context_vectors.transpose()) - &dense;
        let optimal_residual_norm = eigenvalues[dim..].iter().sum::<f64>().sqrt();
        assert!(residual.norm_l2() <= 1.01 * optimal_residual_norm + 1e-3 * f64::from(scale));
    }
}

/// The 1000 × 1000 identity matrix, except for its first entry.
fn create_flat_spectrum(first_value: f32) -> sprs::CsMatI<f32, u32, u64> {
    let mut matrix = sprs::CsMatI::eye(1000);
    matrix.set(0, 0, first_value);
    matrix
}

const RANK_ONE: SvdParams = SvdParams { dim: 1, power: 0.5, seed: 1 };

#[test]
fn the_svd_finds_a_value_just_above_a_flat_spectrum() {
    for expected in [1.0, 1.05] {
        let matrix = create_flat_spectrum(expected);
        let svd = compute_truncated_svd(matrix.view(), &RANK_ONE, &Progress::default()).unwrap();
        assert_close(svd.singular_values[0], expected.into(), 0.01 * f64::from(expected), "singular value");
    }
}

#[test]
fn reaching_the_pass_limit_is_an_error() {
    let error = iterate_subspace(create_flat_spectrum(1.05).view(), &RANK_ONE, 6, &Progress::default())
        .err()
        .unwrap();
    assert!(error.is::<ComputationError>(), "{error}");
}

#[test]
fn the_svd_stops_when_cancelled_between_passes() {
    let progress = cancel_on_event(|event| matches!(event, Event::Advance(_)));
    let error = compute_truncated_svd(create_flat_spectrum(1.05).view(), &RANK_ONE, &progress).err().unwrap();
    assert!(error.is::<Cancelled>(), "{error}");
}
