//! The figures of an independent numpy implementation, on real files.

use analogon_test_support::{Row, TestEnvironment, assert_close, find_row, get_path_variable, parse_tsv};
use std::fs;

pub const MAKE_PAPER_COMMAND: &str = "make paper RUN=run CORPUS=real/wiki8.xz VECTORS=real/googlenews-44k.bin.gz \
    BATS=real/BATS_3.0 QUESTIONS=real/questions-words.txt";
const PARAPHRASE_INPUTS: &str = "run/pairs run/triples real/BATS_3.0";
const SUBSPACE_INPUTS: &str = "real/googlenews-44k.bin.gz real/questions-words.txt";

/// The number of word pairs that have a row of triple counts.
const ATTESTED_PAIR_COUNT: f64 = 10_616_642.0;

fn read_expected_table(file: &str) -> Vec<Row> {
    parse_tsv(&fs::read_to_string(get_path_variable("EXPECTED").join(file)).unwrap())
}

fn check_counts(environment: &TestEnvironment) {
    let read_description = |name: &str| -> serde_json::Value {
        serde_json::from_str(
            &environment.run_successfully(&format!("analogon show run/{name} --format json")).stdout,
        )
        .unwrap()
    };
    for (name, field, expected) in [
        ("corpus", "tokens", 16_936_397),
        ("corpus", "words", 67_939),
        ("pairs", "cells", 27_685_254),
        ("pairs", "total", 164_623_420),
        ("triples", "cells", 253_371_814),
        ("triples", "total", 617_844_054),
        ("triples", "rows", ATTESTED_PAIR_COUNT as u64),
    ] {
        assert_eq!(read_description(name)["meta"][field], expected, "{name} {field}");
    }
    assert!(read_description("triples")["bytes"].as_u64().unwrap() < 1_500_000_000);
    let coverage = environment.read_saved_table("run/coverage");
    let total_row = find_row(&coverage, &[("relation", "all")]);
    assert_eq!([total_row.get_text("well_defined"), total_row.get_text("sets")], ["15431", "97806"]);
}

fn check_norms_and_ranks(environment: &TestEnvironment) {
    let expected_rows = read_expected_table("wiki8-bats-paraphrase.tsv");
    let format_key = |row: &Row| {
        [
            &row.get_text("relation")[..3],
            row.get_text("a"),
            row.get_text("a_star"),
            row.get_text("b"),
            row.get_text("b_star"),
        ]
        .join(" ")
    };
    for (convention, prefix) in [("definition", ""), ("authors", "authors_")] {
        let [norms, ranks] = ["norms", "ranks"].map(|stage| {
            let table = environment.query_table(&format!(
                "paraerr {stage} {PARAPHRASE_INPUTS} --each --convention {convention}"
            ));
            table.into_iter().map(|row| (format_key(&row), row)).collect::<std::collections::BTreeMap<_, _>>()
        });
        assert_eq!([norms.len(), ranks.len()], [expected_rows.len(); 2]);
        for row in &expected_rows {
            let key = format_key(row);
            let get_expected = |column: &str| row.get_number(&format!("{prefix}{column}"));
            for term in ["paraphrase", "dependence", "total"] {
                assert_close(
                    norms[&key].get_number(term),
                    get_expected(term),
                    1e-4 * get_expected(term),
                    &key,
                );
            }
            assert_close(ranks[&key].get_number("distance"), row.get_number("distance"), 1e-4, &key);
            assert_close(
                ranks[&key].get_number("rank"),
                get_expected("rank"),
                1e-3 * ATTESTED_PAIR_COUNT,
                &key,
            );
        }
    }
}

fn check_controls(environment: &TestEnvironment) {
    let table = environment.read_saved_table("run/controls");
    let get_value = |statistic, measure| {
        find_row(&table, &[("statistic", statistic), ("measure", measure)]).get_number("value")
    };
    assert_close(get_value("count_spearman", "paraphrase"), 0.99, 0.03, "rho and the count");
    assert_close(get_value("mean", "percentile"), 0.35, 0.03, "percentile");
    assert_close(
        get_value("mean", "percentile_shared"),
        0.41,
        0.03,
        "percentile among pairs that share a word",
    );
    for measure in ["paraphrase", "total", "rank", "hellinger", "percentile", "percentile_shared"] {
        assert_close(get_value("auc", measure), 0.52, 0.04 + 0.06, measure);
    }
    assert_close(
        environment.read_saved_table("run/linearity")[0].get_number("mean"),
        0.645,
        0.025,
        "linearity",
    );
}

fn check_subspace(environment: &TestEnvironment) {
    let baseline = environment.read_saved_table("run/baseline");
    for row in read_expected_table("googlenews-44k-baseline.tsv") {
        let actual_row = find_row(&baseline, &[("relation", row.get_text("relation"))]);
        for column in ["pairs", "analogies", "correct", "spares"] {
            assert_close(
                actual_row.get_number(column),
                row.get_number(column),
                2.0,
                row.get_text("relation"),
            );
        }
    }
    let [anchored, stretch, ridge] =
        ["anchored", "stretch", "ridge --repeats 20 --split last"].map(|method| {
            environment.query_table(&format!("reltransform fit {SUBSPACE_INPUTS} --method {method}"))
        });
    for row in read_expected_table("googlenews-44k-transform.tsv") {
        let name = row.get_text("relation");
        let get_held_out_value =
            |table, column| find_row(table, &[("relation", name), ("group", "held-held")]).get_number(column);
        assert_close(get_held_out_value(&stretch, "before"), row.get_number("before"), 1.0, name);
        assert_close(get_held_out_value(&anchored, "after"), row.get_number("anchored"), 1.0, name);
        assert_close(get_held_out_value(&stretch, "after"), row.get_number("stretch"), 1.0, name);
        let standard_error =
            get_held_out_value(&ridge, "after_sd").hypot(row.get_number("ridge_sd")) / 20f64.sqrt();
        assert_close(
            get_held_out_value(&ridge, "after"),
            row.get_number("ridge_mean"),
            3.0 * standard_error,
            name,
        );
    }
    let bats_fit =
        environment.query_table("reltransform fit run/vectors real/BATS_3.0 --lowercase --relation I");
    let gains: Vec<f64> = bats_fit
        .iter()
        .filter(|row| row.get_text("group") == "trained-trained")
        .map(|row| row.get_number("gain"))
        .collect();
    assert!(gains.len() == 10 && gains.iter().all(|gain| *gain > 0.0), "{gains:?}");
}

#[test]
#[ignore = "needs the real files"]
fn both_papers_give_the_expected_figures() {
    let environment = TestEnvironment::with_real_data();
    println!("{}", environment.run_successfully(MAKE_PAPER_COMMAND).stdout);
    assert!(environment.run_successfully(MAKE_PAPER_COMMAND).computed_stages().is_empty());
    check_counts(&environment);
    check_norms_and_ranks(&environment);
    check_controls(&environment);
    check_subspace(&environment);
}
