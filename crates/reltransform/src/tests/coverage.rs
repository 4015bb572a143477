//! Seeded simulations of the intervals' coverage. Each simulation draws new word pairs and runs a whole
//! stage, so the dependence that the fitted maps cause is included. The truth is the mean over simulations.

use super::fixture::{Fixture, parse_fit_rows};
use crate::*;
use analogon_runtime::Progress;
use analogon_statistics::compute_mean;
use analogon_test_support::parse_params;
use rayon::prelude::*;
use std::ops::RangeInclusive;

const SIMULATION_COUNT: u64 = 200;

struct Observation {
    label: String,
    value: f64,
    low: f64,
    high: f64,
    valid_range: RangeInclusive<f64>,
}

impl Observation {
    fn from_gain(label: &str, columns: GainColumns) -> Self {
        let GainColumns { gain, low, high } = columns;
        Self { label: label.to_owned(), value: gain, low, high, valid_range: -1.0..=1.0 }
    }

    fn from_comparison(label: String, columns: &ComparisonColumns) -> Option<Self> {
        let value = columns.difference?;
        let low = columns.difference_low.unwrap();
        Some(Self { label, value, low, high: columns.difference_high.unwrap(), valid_range: -1.0..=1.0 })
    }
}

/// `observe` runs a stage on one simulated data set, with the given seed, and returns its intervals.
fn assert_coverage(
    dim: usize,
    pair_counts: &[usize],
    observe: impl Fn(&Fixture, u64) -> Vec<Observation> + Sync,
) {
    let simulations: Vec<Vec<Observation>> = (0..SIMULATION_COUNT)
        .into_par_iter()
        .map(|seed| observe(&Fixture::from_seed(seed, 150, dim, pair_counts), 100 * seed))
        .collect();
    let mut coverages = Vec::new();
    for (index, first) in simulations[0].iter().enumerate() {
        let observations = || simulations.iter().map(|simulation| &simulation[index]);
        let truth = compute_mean(&observations().map(|observation| observation.value).collect::<Vec<_>>());
        for Observation { label, low, high, valid_range, .. } in observations() {
            assert!(valid_range.contains(low) && valid_range.contains(high), "{label}: {low} to {high}");
        }
        let covering =
            observations().filter(|observation| (observation.low..=observation.high).contains(&truth));
        let coverage = covering.count() as f64 / SIMULATION_COUNT as f64;
        println!("{}: truth {truth:.2}, coverage {coverage}", first.label);
        coverages.push(coverage);
    }
    assert!(coverages.iter().all(|coverage| *coverage >= 0.9), "{coverages:?}");
    // An interval from few pairs, or for a rare outcome, allows for pairs that the sample missed. So only
    // the others are near the nominal level.
    assert!(coverages.iter().any(|coverage| *coverage <= 0.99), "{coverages:?}");
}

#[test]
fn fit_intervals_cover_the_true_gain() {
    assert_coverage(32, &[24], |fixture, seed| {
        let mut observations = Vec::new();
        for design in ["holdout=8", "holdout=12 repeats=3 split=last", "holdout=8 repeats=5"] {
            let rows = parse_fit_rows(&fixture.fit_maps(&format!("{design} pins=20 seed={seed}")).unwrap());
            let row = rows.iter().find(|row| row.group == AnalogyGroup::HeldHeld).unwrap();
            observations.push(Observation::from_gain(&format!("{design}, strict"), row.strict));
            observations.push(Observation::from_gain(&format!("{design}, conventional"), row.conventional));
        }
        observations
    });
}

#[test]
fn sweep_intervals_cover_the_true_gain() {
    assert_coverage(32, &[24], |fixture, seed| {
        let params = parse_params(&format!("holdout=4,16 pins=20 repeats=10 seed={seed}"));
        let table = compute_sweep(&fixture.create_dataset(""), &params, &Progress::default()).unwrap();
        let observe_row = |row: &SweepRow| {
            [
                Observation::from_gain(&format!("holdout {}, strict", row.holdout), row.strict.change),
                Observation::from_gain(
                    &format!("holdout {}, conventional", row.holdout),
                    row.conventional.change,
                ),
            ]
        };
        table.parse_rows().unwrap().iter().flat_map(observe_row).collect()
    });
}

#[test]
fn controls_intervals_cover_the_true_accuracies_and_differences() {
    assert_coverage(16, &[20, 20], |fixture, seed| {
        let params = parse_params(&format!("repeats=3 pins=10 witnesses=1 seed={seed}"));
        let table = compute_controls(&fixture.create_dataset(""), &params, &Progress::default()).unwrap();
        let mut observations = Vec::new();
        for row in
            table.parse_rows::<ControlsRow>().unwrap().iter().filter(|row| row.relation == ALL_RELATIONS)
        {
            for (score, value, low, high, comparison) in [
                ("strict", row.strict_accuracy, row.strict_low, row.strict_high, &row.strict_comparison),
                (
                    "conventional",
                    row.conventional_accuracy,
                    row.conventional_low,
                    row.conventional_high,
                    &row.conventional_comparison,
                ),
            ] {
                let label = format!("{}, {score}", row.method);
                observations.extend(Observation::from_comparison(format!("{label} difference"), comparison));
                observations.push(Observation { label, value, low, high, valid_range: 0.0..=1.0 });
            }
        }
        observations
    });
}
