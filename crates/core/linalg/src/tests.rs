use crate::*;
use analogon_numeric::random::{self, RngExt};
use analogon_runtime::{Cancelled, Progress};

fn sample_uniform(seed: u64, length: usize) -> Vec<f32> {
    let mut rng = random::create_stream(seed, &[]);
    (0..length).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn convert_rows(values: &[f32], column_count: usize) -> Mat<f64> {
    convert_to_f64(view_row_major(values, column_count))
}

fn assert_is_product(actual: Mat<f64>, left: MatRef<'_, f32>, right: MatRef<'_, f32>) {
    let expected = Mat::from_fn(left.nrows(), right.ncols(), |row, column| {
        let terms =
            (0..left.ncols()).map(|index| f64::from(left[(row, index)]) * f64::from(right[(index, column)]));
        terms.sum::<f64>()
    });
    assert!((expected - actual).norm_max() < 1e-4);
}

fn convert_to_sparse(values: &[f32], column_count: usize) -> sprs::CsMatI<f32, u32, u64> {
    let mut triplets = sprs::TriMatI::new((values.len() / column_count, column_count));
    for (index, value) in values.iter().enumerate().filter(|(_, value)| **value != 0.0) {
        triplets.add_triplet(index / column_count, index % column_count, *value);
    }
    triplets.to_csr()
}

#[test]
fn tiled_products_match_the_formula() {
    let progress = Progress::default();
    let rows = sample_uniform(1, 1100 * 7);
    let map_values = sample_uniform(2, 7 * 3);
    let matrix = view_row_major(&rows, 7);
    let map = view_row_major(&map_values, 3);
    assert_is_product(compute_gram(&rows, 7, &progress).unwrap(), matrix.transpose(), matrix);
    assert_is_product(convert_rows(&map_rows(&rows, map, &progress).unwrap(), 3), matrix, map);
    let product = map_rows_in_f64(&rows, convert_to_f64(map).as_ref(), &progress).unwrap();
    assert_is_product(convert_rows(&product, 3), matrix, map);
}

#[test]
fn the_sparse_product_matches_the_formula() {
    let mut cells = sample_uniform(3, 37 * 20);
    cells.iter_mut().filter(|value| **value < 0.5).for_each(|value| *value = 0.0);
    let dense = sample_uniform(4, 20 * 70);
    let sparse = convert_to_sparse(&cells, 20);
    let product = multiply_sparse_dense(sparse.view(), &dense, 70, &Progress::default()).unwrap();
    assert_is_product(convert_rows(&product, 70), view_row_major(&cells, 20), view_row_major(&dense, 70));
}

#[test]
fn principal_components_match_the_covariance_eigenvectors_for_tall_and_wide_rows() {
    let progress = Progress::default();
    for (row_count, dim) in [(50, 8), (8, 50), (3, 4)] {
        let rows: Vec<f32> = sample_uniform(5, row_count * dim).iter().map(|value| value + 3.0).collect();
        let covariance = compute_covariance(&rows, dim, &progress).unwrap();
        let expected = EigenDecomposition::new(covariance.as_ref()).unwrap();
        let actual = PrincipalComponents::new(&rows, dim, 2, &progress).unwrap();
        assert!((actual.total_variance - expected.values.iter().sum::<f64>()).abs() < 1e-9);
        assert!(actual.variances.iter().zip(&expected.values).all(|(a, b)| (a - b).abs() < 1e-9));
        assert!((&actual.axes - expected.vectors.subcols(0, 2)).norm_max() < 1e-9, "{row_count} × {dim}");
    }
}

#[test]
fn a_gram_matrix_larger_than_memory_is_refused() {
    let error = compute_gram(&[], 1 << 22, &Progress::default()).unwrap_err();
    assert!(error.to_string().contains("MB of memory"), "{error}");
}

#[test]
fn products_stop_when_cancelled() {
    let progress = Progress::default();
    progress.cancellation_token().cancel();
    let values = sample_uniform(6, 4 * 4);
    let map = view_row_major(&values, 4);
    let errors = [
        compute_gram(&values, 4, &progress).err(),
        map_rows(&values, map, &progress).err(),
        map_rows_in_f64(&values, convert_to_f64(map).as_ref(), &progress).err().map(Into::into),
        multiply_sparse_dense(convert_to_sparse(&values, 4).view(), &values, 4, &progress).err(),
    ];
    assert!(errors.iter().all(|error| error.as_ref().is_some_and(anyhow::Error::is::<Cancelled>)));
}
