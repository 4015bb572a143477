//! One self-contained HTML page, with each of its tables and figures also as a file.

use crate::{
    ancestry,
    html_table::{self, ColumnGroup},
    results::{ResultSet, StoredTable},
};
use analogon_render::{TableFormat, render_table};
use analogon_store::Record;
use analogon_table::{Table, row};
use anyhow::Result;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// A longer table is the data of a figure, and is written only as CSV.
const MAX_RENDERED_ROW_COUNT: usize = 400;
const MAX_FILE_STEM_LENGTH: usize = 100;

pub struct Report {
    /// Each file's path relative to the output directory, and its content.
    pub files: Vec<(String, String)>,
    /// The summary metrics, with the findings and notices as notes.
    pub summary: Table,
}

/// A row of the replication table. That table precedes every definition, so a claim uses no symbols.
pub struct Claim {
    /// What the paper claims, or what a control tests, in words.
    pub statement: String,
    /// The figure that the paper prints. `None` for a control that the paper lacks.
    pub paper_figure: Option<String>,
    pub our_figure: String,
    /// A few words, such as "reproduced" or "lower".
    pub verdict: String,
}

pub struct Figure {
    /// The stem of its SVG file.
    pub name: String,
    pub caption: String,
    pub svg: Markup,
}

struct Heading {
    id: String,
    text: String,
}

struct Section {
    heading: Heading,
    subsections: Vec<Heading>,
    claims: Vec<Claim>,
}

#[derive(Default)]
pub struct Page {
    title: String,
    reproduction_command: Option<String>,
    notices: Vec<String>,
    findings: Vec<String>,
    sections: Vec<Section>,
    body: Vec<Markup>,
    files: Vec<(String, String)>,
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), ..Self::default() }
    }

    /// Sets the shell command that regenerates the report.
    pub fn set_reproduction_command(&mut self, command: &str) {
        self.reproduction_command = Some(command.to_owned());
    }

    /// Adds a caveat to the box below the title.
    pub fn add_notice(&mut self, text: &str) {
        self.notices.push(text.to_owned());
    }

    /// Starts a section, which is listed in the table of contents.
    pub fn add_section(&mut self, heading: &str, introduction: &str) {
        let id = format!("section-{}", self.sections.len() + 1);
        self.body.push(html! { h2 id=(id) { (heading) } p { (introduction) } });
        let heading = Heading { id, text: heading.to_owned() };
        self.sections.push(Section { heading, subsections: Vec::new(), claims: Vec::new() });
    }

    /// Starts a subsection of the current section.
    pub fn add_subsection(&mut self, heading: &str) {
        let section = self.get_current_section();
        let id = format!("{}-{}", section.heading.id, section.subsections.len() + 1);
        section.subsections.push(Heading { id: id.clone(), text: heading.to_owned() });
        self.body.push(html! { h3 id=(id) { (heading) } });
    }

    pub fn add_paragraph(&mut self, text: &str) {
        self.body.push(html! { p { (text) } });
    }

    /// Lists symbols or terms, each with its definition. Call this before their first use.
    pub fn define_symbols(&mut self, definitions: &[(&str, &str)]) {
        self.body.push(html! {
            dl { @for (symbol, definition) in definitions { dt { (symbol) } dd { (definition) } } }
        });
    }

    /// Adds a highlighted sentence, which the command also prints.
    pub fn add_finding(&mut self, text: String) {
        self.body.push(html! { p .finding { (text) } });
        self.findings.push(text);
    }

    /// Adds a row to the replication table, under the heading of the current section.
    pub fn add_claim(&mut self, claim: Claim) {
        self.get_current_section().claims.push(claim);
    }

    /// `name` is the stem of the table's CSV and LaTeX files, and `sources` are the tables it derives from.
    pub fn add_table(&mut self, name: &str, table: &Table, sources: &[&StoredTable]) -> Result<()> {
        self.add_grouped_table(name, table, &[], sources)
    }

    /// Like [`Self::add_table`], with a second header row that spans groups of columns.
    pub fn add_grouped_table(
        &mut self,
        name: &str,
        table: &Table,
        column_groups: &[ColumnGroup],
        sources: &[&StoredTable],
    ) -> Result<()> {
        let markup = self.export_table(name, table, column_groups, sources)?;
        self.body.push(markup);
        Ok(())
    }

    /// Like [`Self::add_table`], collapsed under `heading`.
    pub fn add_collapsed_table(&mut self, heading: &str, name: &str, table: &Table) -> Result<()> {
        let markup = self.export_table(name, table, &[], &[])?;
        self.body.push(html! { details { summary { (heading) } (markup) } });
        Ok(())
    }

    /// Adds `table` only as a CSV file at `path`, with a link to it.
    pub fn add_data_file(&mut self, path: &str, description: &str, table: &Table) -> Result<()> {
        self.files.push((path.to_owned(), render_table(table, TableFormat::Csv)?));
        self.body.push(html! { p { a href=(path) { (path) } ": " (description) "." } });
        Ok(())
    }

    /// Adds figures side by side.
    pub fn add_figures(&mut self, figures: Vec<Figure>, sources: &[&StoredTable]) {
        let mut export_figure = |Figure { name, caption, svg }| {
            let path = self.add_file("figures", &name, "svg", format!("{}\n", svg.0));
            html! { figure { .scroll { (svg) } figcaption { (caption) (render_links(&[path], sources)) } } }
        };
        let markup = html! { .figures { @for figure in figures { (export_figure(figure)) } } };
        self.body.push(markup);
    }

    /// Adds a section with every stored table, collapsed.
    pub fn add_all_tables(&mut self, results: &ResultSet) -> Result<()> {
        self.add_section("Every table in full", "Each is the output of one command.");
        for stored in &results.tables {
            let markup = self.export_table(&stored.label, &stored.table, &[], &[stored])?;
            self.body.push(html! {
                details { summary { (stored.label) " (" (stored.table.topic) ")" } (markup) }
            });
        }
        Ok(())
    }

    /// Appends the provenance of `results`, and renders the page.
    pub fn finish(mut self, results: &ResultSet, mut summary: Table) -> Result<Report> {
        self.add_section("Inputs, parameters and hashes", "Every stage behind these results, inputs first.");
        self.body.extend(results.records.iter().map(render_record));
        let replication_table = self.export_replication_table()?;
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (self.title) " · Analogon" }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (self.title) }
                    @if !self.notices.is_empty() { p .notice { (self.notices.join(" ")) } }
                    (replication_table)
                    @if let Some(command) = &self.reproduction_command {
                        p { "To reproduce this report:" }
                        pre { code { (command) } }
                    }
                    (render_table_of_contents(&self.sections))
                    @for markup in &self.body { (markup) }
                }
            }
        };
        self.files.push(("index.html".to_owned(), document.into_string()));
        summary.notes.extend(self.findings);
        summary.notes.extend(self.notices);
        Ok(Report { files: self.files, summary })
    }

    fn get_current_section(&mut self) -> &mut Section {
        self.sections.last_mut().expect("add_section precedes subsections and claims")
    }

    /// Adds a file under a sanitized, unique name, and returns its path.
    fn add_file(&mut self, directory: &str, name: &str, extension: &str, content: String) -> String {
        let sanitize = |character: char| {
            if character.is_ascii_alphanumeric() { character.to_ascii_lowercase() } else { '-' }
        };
        let stem: String = name.chars().take(MAX_FILE_STEM_LENGTH).map(sanitize).collect();
        let mut path = format!("{directory}/{stem}.{extension}");
        let mut copy_number = 1;
        while self.files.iter().any(|(existing_path, _)| *existing_path == path) {
            copy_number += 1;
            path = format!("{directory}/{stem}-{copy_number}.{extension}");
        }
        self.files.push((path.clone(), content));
        path
    }

    /// Adds `table` as CSV and, unless it is too long to render, as LaTeX. Returns the paths.
    fn add_table_files(&mut self, name: &str, table: &Table) -> Result<Vec<String>> {
        let mut paths = vec![self.add_file("tables", name, "csv", render_table(table, TableFormat::Csv)?)];
        if table.rows.len() <= MAX_RENDERED_ROW_COUNT {
            paths.push(self.add_file("tables", name, "tex", render_table(table, TableFormat::Latex)?));
        }
        Ok(paths)
    }

    /// Adds the files of `table`, and returns its markup.
    fn export_table(
        &mut self,
        name: &str,
        table: &Table,
        column_groups: &[ColumnGroup],
        sources: &[&StoredTable],
    ) -> Result<Markup> {
        let paths = self.add_table_files(name, table)?;
        Ok(html! {
            @if table.rows.len() > MAX_RENDERED_ROW_COUNT {
                p .note { (table.rows.len()) " rows." }
            } @else {
                (html_table::render_html_table(table, column_groups))
                @for note in &table.notes { p .note { (note) } }
            }
            (render_links(&paths, sources))
        })
    }

    /// Adds the files of the replication table, and returns its markup, which is empty without claims.
    fn export_replication_table(&mut self) -> Result<Markup> {
        let mut table = Table::new("replication", "study claim paper ours verdict");
        for Section { heading, claims, .. } in &self.sections {
            for Claim { statement, paper_figure, our_figure, verdict } in claims {
                table.push_row(row![&heading.text, statement, paper_figure.as_ref(), our_figure, verdict]);
            }
        }
        if table.rows.is_empty() {
            return Ok(Markup::default());
        }
        let paths = self.add_table_files("replication", &table)?;
        Ok(html! {
            .scroll { table .replication {
                thead { tr { th { "Claim" } th { "Paper" } th { "Ours" } th { "Verdict" } } }
                @for section in self.sections.iter().filter(|section| !section.claims.is_empty()) {
                    tbody {
                        tr { th colspan="4" scope="rowgroup" { (render_heading_link(&section.heading)) } }
                        @for claim in &section.claims { tr {
                            td { (claim.statement) }
                            td { (claim.paper_figure.as_deref().unwrap_or("not tested")) }
                            td { (claim.our_figure) }
                            td { (claim.verdict) }
                        } }
                    }
                }
            } }
            (render_links(&paths, &[]))
        })
    }
}

fn render_heading_link(heading: &Heading) -> Markup {
    html! { a href={ "#" (heading.id) } { (heading.text) } }
}

fn render_table_of_contents(sections: &[Section]) -> Markup {
    html! {
        nav {
            h2 { "Contents" }
            ul { @for section in sections { li {
                (render_heading_link(&section.heading))
                @if !section.subsections.is_empty() {
                    ul { @for subsection in &section.subsections { li { (render_heading_link(subsection)) } } }
                }
            } } }
        }
    }
}

/// Links to the files of a table or figure, and to the provenance of its `sources`.
fn render_links(paths: &[String], sources: &[&StoredTable]) -> Markup {
    html! {
        p .note {
            @for path in paths {
                @let extension = path.rsplit('.').next().unwrap_or_default();
                a href=(path) { (extension.to_uppercase()) } " "
            }
            @for (index, source) in sources.iter().enumerate() {
                @let short_hash = source.digest.abbreviate();
                (if index == 0 { "from " } else { ", " })
                a href={ "#h" (short_hash) } { (source.label) " " code { (short_hash) } }
            }
        }
    }
}

fn render_record(record: &Record) -> Markup {
    let action = &record.action;
    html! {
        .action id={ "h" (record.output.abbreviate()) } {
            b { (action.stage) } " " code { (record.output) }
            p .note { (ancestry::format_params(action).join(" ")) }
            p .note {
                @for (role, input) in &action.inputs {
                    (role) " " a href={ "#h" (input.abbreviate()) } { code { (input.abbreviate()) } } " "
                }
                (ancestry::format_outside_dependencies(action).join(", "))
            }
            @for note in &record.notes { p .note { (note) } }
        }
    }
}
