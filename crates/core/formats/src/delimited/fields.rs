//! Splitting one line into fields, and interpreting a field.

use analogon_stage::Choice;
use bstr::{BString, ByteSlice};

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Delimiter {
    #[choice(alias = "\\t")]
    Tab,
    #[choice(alias = ";")]
    Semicolon,
    #[choice(alias = ",")]
    Comma,
    #[choice(alias = " ")]
    Space,
    #[choice(alias = ":")]
    Colon,
    #[choice(alias = "|")]
    Pipe,
}

impl Delimiter {
    pub(crate) fn as_byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Comma => b',',
            Self::Space => b' ',
            Self::Colon => b':',
            Self::Pipe => b'|',
        }
    }

    /// Trimmed fields, without the empty ones that spreadsheets leave at the end. Fields may be quoted.
    pub(crate) fn split_line(self, line: &[u8]) -> Vec<BString> {
        // An odd quotation mark is a word, not quoting.
        let quote_count = line.find_iter("\"").count();
        let is_quoted = quote_count > 0 && quote_count.is_multiple_of(2);
        // Between spaces, a quotation mark is more often a token, so quoting must enclose the first word.
        let is_first_word_quoted = matches!(line, [b'"', next, ..] if !next.is_ascii_whitespace());
        if !is_quoted || (self == Self::Space && !is_first_word_quoted) {
            return self.split_unquoted_line(line);
        }
        let mut reader =
            csv::ReaderBuilder::new().delimiter(self.as_byte()).has_headers(false).from_reader(line);
        let record = reader.byte_records().flatten().next().unwrap_or_default();
        self.collect_fields(record.iter())
    }

    pub(crate) fn split_unquoted_line(self, line: &[u8]) -> Vec<BString> {
        match self {
            Self::Space => self.collect_fields(line.split(u8::is_ascii_whitespace)),
            _ => self.collect_fields(line.split(|byte| *byte == self.as_byte())),
        }
    }

    fn collect_fields<'a>(self, fields: impl Iterator<Item = &'a [u8]>) -> Vec<BString> {
        let is_kept = |field: &&[u8]| self != Self::Space || !field.is_empty();
        let mut fields: Vec<BString> =
            fields.map(<[u8]>::trim_ascii).filter(is_kept).map(BString::from).collect();
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        fields
    }
}

/// Also reads a decimal comma, and a typographic minus sign or dash.
pub fn parse_number(field: &[u8]) -> Option<f64> {
    let text = field.to_str().ok()?.trim().replace(',', ".").replace(['\u{2212}', '\u{2013}'], "-");
    fast_float2::parse(text).ok()
}

pub fn is_unsigned_integer(field: &[u8]) -> bool {
    !field.is_empty() && field.iter().all(u8::is_ascii_digit)
}

/// Lower-case letters and digits only, with `*` and `'` spelled out: `Word 1` is `word1`, and `a*` is `astar`.
pub fn normalize_title(field: &[u8]) -> String {
    let title = field.to_str_lossy().to_lowercase().replace('*', "star").replace(['\'', '′'], "prime");
    title.chars().filter(|character| character.is_alphanumeric()).collect()
}

/// Whether `field` is one of the normalized `titles`.
pub fn is_title(field: &[u8], titles: &[&str]) -> bool {
    titles.contains(&normalize_title(field).as_str())
}
