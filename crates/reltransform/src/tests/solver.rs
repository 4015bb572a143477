use super::fixture::Fixture;
use crate::SolverParams;
use analogon_linalg::{Mat, multiply_f64};
use analogon_numeric::random::{self, RngExt, SeededRng};
use analogon_stage::StageError;
use analogon_test_support::parse_params;

fn draw_matrix(row_count: usize, column_count: usize, rng: &mut SeededRng) -> Mat<f64> {
    Mat::from_fn(row_count, column_count, |_, _| rng.random_range(-1.0..1.0))
}

#[test]
fn descent_equals_the_papers_iteration() {
    const DIM: usize = 6;
    let mut rng = random::create_stream(2, &[]);
    for (row_count, decay, rate) in
        [(9, 0.99, 0.01), (4, 0.99, 0.01), (4, 1.0, 0.01), (9, 1.0, 0.06), (4, 0.3, 0.06)]
    {
        let mut sources = draw_matrix(row_count, DIM, &mut rng);
        // A repeated row makes DDᵀ singular.
        (0..DIM).for_each(|column| sources[(1, column)] = sources[(0, column)]);
        let targets = draw_matrix(row_count, DIM, &mut rng);
        let mut expected = draw_matrix(DIM, DIM, &mut random::create_stream(1, &[]));
        for step_count in 1..40 {
            let residuals = multiply_f64(sources.as_ref(), expected.as_ref()) - &targets;
            expected =
                &expected * decay - multiply_f64(sources.transpose(), residuals.as_ref()) * (2.0 * rate);
            let params: SolverParams =
                parse_params(&format!("iterations={step_count} decay={decay} rate={rate}"));
            let actual = params
                .solve_by_descent(sources.as_ref(), targets.as_ref(), &mut random::create_stream(1, &[]))
                .unwrap();
            assert!((actual - &expected).norm_max() < 1e-11, "{row_count} rows, {params:?}");
        }
    }
}

#[test]
fn descent_converges_to_the_closed_form() {
    let fixture = Fixture::default();
    for options in ["", "train=words pin=words", "pins=5", "method=anchored"] {
        let [closed_form, descent] = ["closed", "descent"]
            .map(|solver| fixture.fit_maps(&format!("{options} solver={solver}")).unwrap().matrices);
        assert_eq!(closed_form.len(), 2 * fixture.dim * fixture.dim);
        assert!(
            closed_form.iter().zip(&descent).all(|(left, right)| (left - right).abs() < 1e-5),
            "{options}"
        );
    }
}

#[test]
fn a_diverging_rate_is_refused_with_the_largest_that_converges() {
    let fixture = Fixture::default();
    for penalty in ["", "decay=0.99"] {
        let fit_at_rate = |rate: f64| {
            fixture.fit_maps(&format!("solver=descent rate={rate} {penalty}")).map_err(StageError::from)
        };
        let message = format!("{:#}", fit_at_rate(5.0).err().unwrap());
        let largest_rate: f64 = message.rsplit(' ').next().unwrap().parse().expect(&message);
        assert!(fit_at_rate(largest_rate).is_ok());
        assert!(matches!(fit_at_rate(1.01 * largest_rate), Err(StageError::Computation(_))));
    }
}
