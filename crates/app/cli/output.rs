//! Opening the store, and printing and naming a command's result.

use crate::{options::GlobalOptions, progress, signals::install_signal_handlers, spelling::respell_as_flags};
use analogon_render::{TableFormat, write_table};
use analogon_runtime::Progress;
use analogon_store::{Digest, Store, validate_name};
use analogon_table::{self as table, Table};
use anyhow::Result;
use std::io::{self, BufWriter, Write};

pub fn open_store(options: &GlobalOptions) -> Result<Store> {
    let progress = if options.quiet { Progress::default() } else { progress::create_reporter() };
    let store = Store::open(&options.store, options.shared_store.as_deref(), progress)?;
    install_signal_handlers(store.run_directory().ok())?;
    Ok(store)
}

pub fn print_text(text: &str) -> Result<()> {
    progress::hide_bar();
    Ok(io::stdout().write_all(text.as_bytes())?)
}

pub fn print_table(store: &Store, table: &Table, format: TableFormat) -> Result<()> {
    progress::hide_bar();
    let mut stdout = BufWriter::new(io::stdout().lock());
    write_table(table, format, &mut stdout)?;
    stdout.flush()?;
    if !format.includes_notes() {
        table.notes.iter().for_each(|note| store.progress().send_note(note));
    }
    Ok(())
}

// What to do with a stage's result. A doc comment would replace the help of each command that has these.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// Name the result, which also keeps it from `gc`
    #[arg(long, global = true, value_name = "NAME", value_parser = |name: &str| validate_name(name).map(|()| name.to_owned()))]
    save: Option<String>,
    /// How a table is printed; anything else prints its hash
    #[arg(long, global = true, default_value = "table")]
    format: TableFormat,
}

impl OutputOptions {
    pub fn save_and_print(&self, store: &Store, result: Digest) -> Result<()> {
        if let Some(name) = &self.save {
            store.save_name(name, result)?;
        }
        let artifact = store.open_artifact(result)?;
        if self.format == TableFormat::Hash || !artifact.has_array(table::KIND) {
            return print_text(&format!("{result}\n"));
        }
        let mut table = Table::open(&artifact)?;
        table.notes.iter_mut().for_each(|note| *note = respell_as_flags(note, None));
        print_table(store, &table, self.format)
    }
}
