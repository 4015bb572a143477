//! The controls for the paper's map. The verdicts are stored in the table, and only worded here.

use crate::{
    figures::{DotPanel, PointEstimate, render_dot_plot},
    html_table::ColumnGroup,
    page::{Claim, Figure, Page},
    published,
    results::ParsedTable,
};
use analogon_reltransform::{ALL_RELATIONS, ControlMethod, ControlsRow, Method};
use analogon_statistics::{Comparison, Verdict};
use analogon_table::{Table, row};
use anyhow::Result;

const RIDGE: ControlMethod = ControlMethod::Map(Method::Ridge);
const NOT_TESTED: &str = "not tested";

const METHOD_DEFINITIONS: [(&str, &str); 7] = [
    ("none", "No map."),
    ("ridge", "The paper's map."),
    ("anchored", "The least change to the identity that takes the training offsets to their mean."),
    ("stretch", "Amplifies one direction, that of the mean training offset."),
    ("shuffled", "The paper's map, trained on wrongly paired words, which have the same mean offset."),
    ("unrelated", "Amplifies the direction of another relation's mean offset."),
    ("3cosavg, lrcos", "No map: the methods of Drozd et al. (2016), trained on the same pairs."),
];

/// One score of a method and of its reference.
struct ScoreContrast {
    score_name: &'static str,
    accuracy: f64,
    reference_accuracy: f64,
    /// `None` if the table stores no paired comparison.
    comparison: Option<Comparison>,
}

impl ScoreContrast {
    /// A row of the replication table, for a comparison that the paper lacks.
    fn to_claim(&self, statement: &str, reference_name: &str) -> Claim {
        Claim {
            statement: format!("{statement}, by the {} score.", self.score_name),
            paper_figure: None,
            our_figure: format!("{:.2} against {:.2}", self.accuracy, self.reference_accuracy),
            verdict: self
                .comparison
                .map_or(NOT_TESTED.to_owned(), |comparison| comparison.describe_against(reference_name)),
        }
    }

    fn describe_finding(&self, reference_name: &str) -> String {
        let reference = format!("{:.2} for {reference_name}", self.reference_accuracy);
        let outcome = match self.comparison {
            Some(comparison) => comparison.describe_against(&reference),
            None => format!("against {reference} (not tested: run reltransform controls again)"),
        };
        format!("{} accuracy is {:.2}, {outcome}", self.score_name, self.accuracy)
    }
}

/// A method against its reference, in both scores.
struct MethodContrast {
    strict: ScoreContrast,
    conventional: ScoreContrast,
}

impl MethodContrast {
    /// `None` if either method is undefined.
    fn from_rows(rows: &[&ControlsRow], method: ControlMethod, reference: ControlMethod) -> Option<Self> {
        let row = find_defined_row(rows, method)?;
        let reference_row = find_defined_row(rows, reference)?;
        let pair_count = row.held_out_pair_count.filter(|_| row.reference == Some(reference));
        Some(Self {
            strict: ScoreContrast {
                score_name: "strict",
                accuracy: row.strict_accuracy,
                reference_accuracy: reference_row.strict_accuracy,
                comparison: pair_count.and_then(|count| row.strict_comparison.to_comparison(count)),
            },
            conventional: ScoreContrast {
                score_name: "conventional",
                accuracy: row.conventional_accuracy,
                reference_accuracy: reference_row.conventional_accuracy,
                comparison: pair_count.and_then(|count| row.conventional_comparison.to_comparison(count)),
            },
        })
    }

    fn describe_finding(&self, subject: &str, reference_name: &str) -> String {
        format!(
            "{subject}, held-out {}; {}.",
            self.strict.describe_finding(reference_name),
            self.conventional.describe_finding(reference_name)
        )
    }
}

fn find_defined_row<'a>(rows: &[&'a ControlsRow], method: ControlMethod) -> Option<&'a ControlsRow> {
    rows.iter().copied().find(|row| row.method == method && row.strict_accuracy.is_finite())
}

pub fn add_subsection(page: &mut Page, controls: &ParsedTable<'_, ControlsRow>) -> Result<()> {
    // The pooled rows come last. A user's relation may have the same name.
    let method_count = controls.list_distinct(|row| row.method).len();
    let last_rows = &controls.rows[controls.rows.len() - method_count..];
    let rows: Vec<&ControlsRow> = last_rows.iter().filter(|row| row.relation == ALL_RELATIONS).collect();

    page.add_subsection("Controls, which the paper lacks");
    page.define_symbols(&METHOD_DEFINITIONS);
    add_ridge_verdicts(page, &rows);
    for (method, subject, statement) in [
        (
            Method::Stretch,
            "With only the mean offset stretched",
            "Control: stretching only the direction of the pairs' mean difference",
        ),
        (
            Method::Shuffled,
            "With the map trained on wrongly paired words",
            "Control: the map trained on wrongly paired words",
        ),
    ] {
        if let Some(contrast) = MethodContrast::from_rows(&rows, ControlMethod::Map(method), RIDGE) {
            page.add_finding(contrast.describe_finding(subject, "the paper's map"));
            page.add_claim(contrast.strict.to_claim(statement, "the paper's map"));
            page.add_claim(contrast.conventional.to_claim(statement, "the paper's map"));
        }
    }
    page.add_figures(vec![draw_figure(&rows)], &[controls.source]);
    add_table(page, &rows, controls)
}

fn add_ridge_verdicts(page: &mut Page, rows: &[&ControlsRow]) {
    let Some(contrast) = MethodContrast::from_rows(rows, RIDGE, ControlMethod::NoMap) else { return };
    page.add_finding(contrast.describe_finding("With the paper's map", "no map"));
    let replication = match contrast.strict.comparison.map(|comparison| comparison.verdict()) {
        Some(Verdict::Higher) => "reproduced: ",
        Some(_) => "not reproduced: ",
        None => "",
    };
    let claim =
        contrast.strict.to_claim("The map raises accuracy on pairs that it was not trained on", "no map");
    page.add_claim(Claim {
        paper_figure: Some(format!("a gain of up to {:.2}", published::find_best_sweep_gain())),
        verdict: format!("{replication}{}", claim.verdict),
        ..claim
    });
    page.add_claim(contrast.conventional.to_claim("Control: the map also raises accuracy", "no map"));
}

/// Store format 1 has intervals over repeats, which are too narrow and can leave the range from 0 to 1.
fn select_interval(row: &ControlsRow, low: f64, high: f64) -> Option<[f64; 2]> {
    (row.held_out_pair_count.is_some() && low.is_finite() && high.is_finite()).then_some([low, high])
}

fn estimate_strict(row: &ControlsRow) -> PointEstimate {
    PointEstimate {
        value: row.strict_accuracy,
        interval: select_interval(row, row.strict_low, row.strict_high),
    }
}

fn estimate_conventional(row: &ControlsRow) -> PointEstimate {
    let interval = select_interval(row, row.conventional_low, row.conventional_high);
    PointEstimate { value: row.conventional_accuracy, interval }
}

fn draw_figure(rows: &[&ControlsRow]) -> Figure {
    let create_panel = |title: &str, get_estimate: fn(&ControlsRow) -> PointEstimate| DotPanel {
        title: title.to_owned(),
        estimates: rows
            .iter()
            .map(|row| Some(get_estimate(row)).filter(|point| point.value.is_finite()))
            .collect(),
        chance_level: None,
    };
    let panels = [
        create_panel("strict accuracy on held-out pairs", estimate_strict),
        create_panel("conventional accuracy on held-out pairs", estimate_conventional),
        create_panel("mean cosine of held-out offsets", |row| PointEstimate {
            value: row.parallel_held,
            interval: None,
        }),
        create_panel("share of neighbours kept", |row| PointEstimate {
            value: row.neighbours_kept,
            interval: None,
        }),
    ];
    let labels: Vec<String> = rows.iter().map(|row| row.method.to_string()).collect();
    Figure {
        name: "subspace-controls".to_owned(),
        caption: "Every method on the same splits, pooled over the relations. Bars are 95% intervals over word pairs."
            .to_owned(),
        svg: render_dot_plot(&labels, &panels),
    }
}

fn add_table(page: &mut Page, rows: &[&ControlsRow], controls: &ParsedTable<'_, ControlsRow>) -> Result<()> {
    let mut table = Table::new("controls", "method");
    let score_columns = ["accuracy", "low", "high"];
    let column_groups = [
        ColumnGroup::append_to(&mut table, "strict score", "strict_", score_columns),
        ColumnGroup::append_to(&mut table, "conventional score", "conventional_", score_columns),
        ColumnGroup::append_to(&mut table, "mean cosine of offsets", "parallel_", ["trained", "held"]),
    ];
    table.columns.push("neighbours_kept".to_owned());
    for row in rows {
        let mut cells = row![row.method.to_string()];
        for PointEstimate { value, interval } in [estimate_strict(row), estimate_conventional(row)] {
            let [low, high] = interval.unwrap_or([f64::NAN; 2]);
            cells.extend(row![value, low, high]);
        }
        cells.extend(row![row.parallel_trained, row.parallel_held, row.neighbours_kept]);
        table.push_row(cells);
    }
    let explains_stored_columns = |note: &&String| note.contains("with_spares");
    table
        .notes
        .extend(controls.source.table.notes.iter().filter(|note| !explains_stored_columns(note)).cloned());
    page.add_grouped_table("subspace-controls", &table, &column_groups, &[controls.source])
}
