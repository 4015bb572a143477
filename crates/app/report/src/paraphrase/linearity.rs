//! Fig. 1: the correlation of word vectors with those that PMI predicts.

use crate::{
    figures::{self, AxisTitles, Point, ReferenceLine},
    page::{Claim, Figure, Page},
    published,
    results::{ParsedTable, ResultSet, StoredTable},
};
use analogon_eval::{LinearityDimensionRow, LinearityRow, LinearityWordRow};
use analogon_render::format_number;
use analogon_statistics::{
    Comparison, Estimate, Interval, SampleSize, ValueRange, compute_mean, compute_pearson,
};
use analogon_table::{Table, row};
use anyhow::Result;

/// The matrix of the paper, and of a stored table that names none.
const DEFAULT_MATRIX: &str = "PMI";

pub fn add_subsection(page: &mut Page, results: &ResultSet) -> Result<()> {
    if !results.has_topic_prefix("eval linearity") {
        return Ok(());
    }
    page.add_subsection("Fig. 1: are the vectors a linear image of PMI?");
    let mut table = Table::new("linearity", "figure ours paper");
    let mut sources: Vec<&StoredTable> = Vec::new();
    if let Some(summary) = results.parse_first::<LinearityRow>()?
        && let Some(row) = summary.rows.first()
    {
        add_verdict(page, row);
        table.push_row(row!["mean correlation", row.mean, published::LINEARITY_MEAN]);
        table.push_row(row!["variance", row.variance, published::LINEARITY_VARIANCE]);
        sources.push(summary.source);
    }
    let mut figures = Vec::new();
    let mut figure_sources = Vec::new();
    if let Some(words) = results.parse_first::<LinearityWordRow>()? {
        figures.push(draw_histogram(&words));
        figure_sources.push(words.source);
    }
    if let Some(dimensions) = results.parse_first::<LinearityDimensionRow>()?
        && let Some(LinearityDimensionRow { word, .. }) = dimensions.rows.first()
    {
        let (trained, projected): (Vec<f64>, Vec<f64>) =
            dimensions.rows.iter().map(|row| (row.trained, row.projected)).unzip();
        let correlation = compute_pearson(&trained, &projected);
        let paper_correlation = (word == "king").then_some(published::KING_CORRELATION);
        table.push_row(row![format!("correlation for {word}"), correlation, paper_correlation]);
        figures.push(draw_scatter_plot(&dimensions.rows, correlation));
        figure_sources.push(dimensions.source);
    }
    page.add_figures(figures, &figure_sources);
    sources.extend(figure_sources);
    page.add_table("paraphrase-linearity", &table, &sources)
}

fn add_verdict(page: &mut Page, row: &LinearityRow) {
    let degrees_of_freedom = row.words as f64 - 1.0;
    let standard_error = (row.variance / degrees_of_freedom).sqrt();
    let interval =
        Interval::from_standard_error(row.mean, standard_error, degrees_of_freedom, ValueRange::SIGNED_UNIT);
    let estimate = Estimate { value: row.mean, interval, sample_size: SampleSize::Words(row.words) };
    let comparison = Comparison::from_reference(estimate, published::LINEARITY_MEAN);
    page.add_finding(format!(
        "The vectors' mean correlation with C†·{} is {:.3}, where an exact linear image has 1. That is {}.",
        row.matrix.as_deref().unwrap_or(DEFAULT_MATRIX),
        row.mean,
        comparison.describe_against(&format!("the paper's {}", published::LINEARITY_MEAN))
    ));
    page.add_paragraph(
        "The interval is over words, for these vectors. It leaves out the variation between training runs.",
    );
    page.add_claim(Claim {
        statement: "Word vectors are only roughly a linear image of co-occurrence statistics: their mean \
                    correlation with the predicted vectors is well below 1."
            .to_owned(),
        paper_figure: Some(published::LINEARITY_MEAN.to_string()),
        our_figure: format!("{:.3}", row.mean),
        verdict: comparison.describe_against("the paper's"),
    });
}

fn draw_histogram(words: &ParsedTable<'_, LinearityWordRow>) -> Figure {
    let correlations: Vec<f64> =
        words.rows.iter().map(|row| row.correlation).filter(|value| !value.is_nan()).collect();
    let our_mean = if correlations.is_empty() { 0.0 } else { compute_mean(&correlations) };
    let reference_lines = [
        ReferenceLine { label: "our mean", value: our_mean },
        ReferenceLine { label: "paper's mean", value: published::LINEARITY_MEAN },
    ];
    let matrix = words.rows.first().and_then(|row| row.matrix.as_deref()).unwrap_or(DEFAULT_MATRIX);
    let titles =
        AxisTitles { x: &format!("Pearson correlation of a word's vector with C†·{matrix}"), y: "words" };
    Figure {
        name: "paraphrase-figure-1a".to_owned(),
        caption: "Fig. 1a. The correlation for each frequent word.".to_owned(),
        svg: figures::render_histogram(&correlations, reference_lines, titles),
    }
}

/// `dimensions` is not empty.
fn draw_scatter_plot(dimensions: &[LinearityDimensionRow], correlation: f64) -> Figure {
    let LinearityDimensionRow { word, matrix, .. } = &dimensions[0];
    let points: Vec<Point> = dimensions.iter().map(|row| Point::new(row.trained, row.projected)).collect();
    let correlation = if correlation.is_nan() { "undefined".to_owned() } else { format_number(correlation) };
    let titles =
        AxisTitles { x: "word vector", y: &format!("C†·{}", matrix.as_deref().unwrap_or(DEFAULT_MATRIX)) };
    Figure {
        name: "paraphrase-figure-1b".to_owned(),
        caption: "Fig. 1b. One word, with a point for each dimension.".to_owned(),
        svg: figures::render_scatter_plot(&points, &format!("{word}: correlation {correlation}"), titles),
    }
}
