//! The controls that the paper lacks.

use crate::{
    figures::{self, DotPanel, PointEstimate},
    page::{Claim, Figure, Page},
    results::ParsedTable,
};
use analogon_paraerr::{ControlMeasure, ControlRow, ControlStatistic};
use analogon_stage::Choice;
use analogon_statistics::{Comparison, Estimate, Interval};
use anyhow::Result;

const DEFINITIONS: [(&str, &str); 3] = [
    ("Hellinger distance", "A distance between the context distributions of W and W*, from 0 to 1."),
    (
        "percentile",
        "The fraction of word pairs as frequent as W* that are closer to W than W* is. Below the chance level \
         of 0.5, W* is a better paraphrase than its count explains.",
    ),
    ("AUC", "The probability that an unsolved analogy has a larger value than a solved one. Chance is 0.5."),
];

/// A hypothesis that is tested by comparing one statistic with its chance level.
struct ControlTest {
    statistic: ControlStatistic,
    measure: ControlMeasure,
    /// The subject of the finding's sentence.
    subject: &'static str,
    /// For the replication table, in words.
    statement: &'static str,
}

const CONTROL_TESTS: [ControlTest; 3] = [
    ControlTest {
        statistic: ControlStatistic::CountSpearman,
        measure: ControlMeasure::Paraphrase,
        subject: "The rank correlation of the paraphrase error's norm with the count N(W) + N(W*)",
        statement: "Control: the paraphrase error measures how often the word sets occur, so the two have a \
                    positive rank correlation.",
    },
    ControlTest {
        statistic: ControlStatistic::Mean,
        measure: ControlMeasure::Percentile,
        subject: "The mean percentile of W* among equally frequent pairs",
        statement: "Control: the supposed paraphrase is closer than equally frequent word pairs, so its mean \
                    percentile among them is below chance.",
    },
    ControlTest {
        statistic: ControlStatistic::Auc,
        measure: ControlMeasure::Percentile,
        subject: "The AUC of that percentile for being unsolved by the conventional score",
        statement: "Control: that percentile predicts which analogies the vectors fail by the conventional \
                    score, so its area under the ROC curve is above chance.",
    },
];

fn get_chance_level(statistic: ControlStatistic) -> f64 {
    if statistic == ControlStatistic::CountSpearman { 0.0 } else { 0.5 }
}

/// `None` if the table lacks the statistic, or it is undefined.
fn find_estimate(
    rows: &[ControlRow],
    statistic: ControlStatistic,
    measure: ControlMeasure,
) -> Option<Estimate> {
    let row = rows.iter().find(|row| row.statistic == statistic && row.measure == measure)?;
    row.value.is_finite().then(|| row.to_estimate())
}

pub fn add_subsection(page: &mut Page, controls: &ParsedTable<'_, ControlRow>) -> Result<()> {
    page.add_subsection("Controls, which the paper lacks");
    page.define_symbols(&DEFINITIONS);
    for test in &CONTROL_TESTS {
        let Some(estimate) = find_estimate(&controls.rows, test.statistic, test.measure) else { continue };
        let chance_level = get_chance_level(test.statistic);
        let verdict = Comparison::from_reference(estimate, chance_level)
            .describe_against(&format!("the chance level of {chance_level}"));
        let our_figure = format!("{:.2}", estimate.value);
        page.add_finding(format!("{} is {our_figure}: {verdict}.", test.subject));
        page.add_claim(Claim {
            statement: test.statement.to_owned(),
            paper_figure: None,
            our_figure,
            verdict,
        });
    }
    if let Some(figure) = draw_dot_plot(controls) {
        page.add_figures(vec![figure], &[controls.source]);
    }
    page.add_table("paraphrase-controls", &controls.source.table, &[controls.source])
}

fn convert_estimate(estimate: Estimate) -> PointEstimate {
    let interval = match estimate.interval {
        Interval::Bounds { low, high } => Some([low, high]),
        Interval::Omitted(_) => None,
    };
    PointEstimate { value: estimate.value, interval }
}

fn draw_dot_plot(controls: &ParsedTable<'_, ControlRow>) -> Option<Figure> {
    let measures = controls.list_distinct(|row| row.measure);
    let create_panel = |statistic, title: &str| DotPanel {
        title: title.to_owned(),
        estimates: measures
            .iter()
            .map(|measure| find_estimate(&controls.rows, statistic, *measure).map(convert_estimate))
            .collect(),
        chance_level: Some(get_chance_level(statistic)),
    };
    let mut panels = vec![
        create_panel(ControlStatistic::CountSpearman, "rank correlation with the count"),
        create_panel(ControlStatistic::Auc, "AUC for being unsolved"),
    ];
    panels.retain(|panel| panel.estimates.iter().any(Option::is_some));
    if panels.is_empty() {
        return None;
    }
    let labels: Vec<String> = measures.iter().map(|measure| measure.name().replace('_', ", ")).collect();
    Some(Figure {
        name: "paraphrase-controls".to_owned(),
        caption:
            "Each measure of error, with its 95% interval where there is one. The dashed line is chance."
                .to_owned(),
        svg: figures::render_dot_plot(&labels, &panels),
    })
}
