//! A tolerant lexer for shell commands. It reports quoting, words and operators, and validates nothing.

use std::ops::Range;

/// The quotes around a position in a command.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    Single,
    Double,
}

#[derive(Debug, Clone, PartialEq)]
pub enum TokenKind {
    /// With its quotes and backslashes removed, and nothing expanded.
    Word(String),
    /// One of [`OPERATORS`].
    Operator(&'static str),
    Comment,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
}

/// An operator comes before those that are a prefix of it.
const OPERATORS: [&str; 19] = [
    "<<<", "&>>", "&&", "||", "|&", ">>", ">&", "<&", "&>", ">|", "<<", "|", "&", ";", "(", ")", "<", ">",
    "`",
];

/// The quoting in effect at the end of `prefix`. A command substitution starts unquoted.
pub fn get_quoting_after(prefix: &str) -> Quoting {
    let mut quoting = Quoting::None;
    let mut enclosing_quotings = Vec::new();
    let mut characters = prefix.chars().peekable();
    while let Some(character) = characters.next() {
        match (quoting, character) {
            (Quoting::Single, '\'') | (Quoting::Double, '"') => quoting = Quoting::None,
            (Quoting::Single, _) => {}
            (_, '\\') => _ = characters.next(),
            (Quoting::None, '\'') => quoting = Quoting::Single,
            (Quoting::None, '"') => quoting = Quoting::Double,
            (Quoting::None, '(') => enclosing_quotings.push(quoting),
            (Quoting::None, ')') => quoting = enclosing_quotings.pop().unwrap_or(Quoting::None),
            (Quoting::Double, '$') if characters.next_if_eq(&'(').is_some() => {
                enclosing_quotings.push(quoting);
                quoting = Quoting::None;
            }
            _ => {}
        }
    }
    quoting
}

/// Shell text that stands for exactly `text` at a position with the given quoting.
pub fn escape_text(text: &str, quoting: Quoting) -> String {
    if text.chars().all(|character| character.is_alphanumeric() || "/._-+".contains(character)) {
        return text.to_owned();
    }
    let single_quoted = text.replace('\'', r"'\''");
    match quoting {
        Quoting::None => format!("'{single_quoted}'"),
        Quoting::Single => single_quoted,
        Quoting::Double => format!("\"'{single_quoted}'\""),
    }
}

fn find_operator(text: &str) -> Option<&'static str> {
    if text.starts_with('\n') {
        Some(";")
    } else {
        OPERATORS.into_iter().find(|operator| text.starts_with(operator))
    }
}

/// The word at the start of `text`, and the number of bytes that it spans.
fn read_word(text: &str) -> (String, usize) {
    let mut word = String::new();
    let mut quoting = Quoting::None;
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        match (quoting, character) {
            (Quoting::Single, '\'') | (Quoting::Double, '"') => quoting = Quoting::None,
            (Quoting::None, '\'') => quoting = Quoting::Single,
            (Quoting::None, '"') => quoting = Quoting::Double,
            (Quoting::None | Quoting::Double, '\\') => {
                word.extend(characters.next().map(|(_, escaped)| escaped).filter(|escaped| *escaped != '\n'));
            }
            (Quoting::None, _)
                if character.is_ascii_whitespace() || find_operator(&text[index..]).is_some() =>
            {
                return (word, index);
            }
            _ => word.push(character),
        }
    }
    (word, text.len())
}

/// A newline is reported as the operator `;`.
pub fn tokenize_command(command: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while start < command.len() {
        let remainder = &command[start..];
        let (kind, length) = if let Some(operator) = find_operator(remainder) {
            (TokenKind::Operator(operator), operator.len())
        } else if remainder.as_bytes()[0].is_ascii_whitespace() {
            start += 1;
            continue;
        } else if remainder.starts_with('#') {
            (TokenKind::Comment, remainder.find('\n').unwrap_or(remainder.len()))
        } else {
            let (word, length) = read_word(remainder);
            (TokenKind::Word(word), length)
        };
        tokens.push(Token { kind, range: start..start + length });
        start += length;
    }
    tokens
}
