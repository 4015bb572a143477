//! The default name of a run, and the command that reproduces it.

use crate::Settings;
use crc::{CRC_32_CKSUM, Crc};

/// Keeps a report's directory name within the limit of file systems.
const MAX_SUFFIX_LENGTH: usize = 180;

/// Variables whose values are paths or free text.
const FREE_TEXT_VARIABLES: [&str; 17] = [
    "BATS",
    "CONTEXT",
    "CORPUS",
    "GRID",
    "PROGRAM",
    "PROGRAM_FILES",
    "QUESTION",
    "QUESTIONS",
    "RELATION",
    "ROSETTE_WORDS",
    "RUNS",
    "SIMLEX",
    "TABLES",
    "VARIABLES",
    "VECTORS",
    "WORD",
    "WORDSIM",
];

/// The checksum that POSIX `cksum` prints.
fn compute_checksum(text: &str) -> u32 {
    let crc = Crc::<u32>::new(&CRC_32_CKSUM);
    let mut digest = crc.digest();
    digest.update(text.as_bytes());
    let length_bytes = text.len().to_le_bytes();
    let significant_byte_count =
        length_bytes.iter().rposition(|byte| *byte != 0).map_or(0, |index| index + 1);
    digest.update(&length_bytes[..significant_byte_count]);
    digest.finalize()
}

fn is_readable_setting(variable: &str, value: &str) -> bool {
    let is_safe_text = |text: &str| {
        text.chars().all(|character| character.is_ascii_alphanumeric() || ".,+_-".contains(character))
    };
    let is_embedding_path =
        variable == "EMBEDDING" && !value.chars().all(|character| character.is_ascii_lowercase());
    is_safe_text(variable)
        && is_safe_text(value)
        && !is_embedding_path
        && !FREE_TEXT_VARIABLES.contains(&variable)
}

/// `goal` and the settings, such as `paraphrase_DIM-100_WINDOW-2`. Paths and free text enter as a checksum.
pub fn derive_run_name(goal: &str, settings: &Settings) -> String {
    let mut suffix = String::new();
    let mut hashed_settings = Vec::new();
    for (variable, value) in settings {
        if is_readable_setting(variable, value) {
            suffix += &format!("_{variable}-{value}");
        } else {
            hashed_settings.push(format!("_{variable}={value}"));
        }
    }
    let overflow = suffix.split_off(suffix.len().min(MAX_SUFFIX_LENGTH));
    let hashed_text = hashed_settings.join(" ") + &overflow;
    if hashed_text.is_empty() {
        format!("{goal}{suffix}")
    } else {
        format!("{goal}{suffix}_{}", compute_checksum(&hashed_text))
    }
}

/// `text` as one shell word, quoted only if necessary.
pub fn quote_word(text: &str) -> String {
    let is_safe = |character: char| character.is_ascii_alphanumeric() || "+,-./:@_".contains(character);
    if !text.is_empty() && text.chars().all(is_safe) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

pub fn format_make_command(goal: &str, settings: &Settings) -> String {
    let mut command = format!("make {}", quote_word(goal));
    for (variable, value) in settings {
        command += &format!(" {variable}={}", quote_word(value));
    }
    command
}
