//! Rust source reduced to the tokens that can change its behaviour.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use std::fmt::Write;

/// The tokens of `source` without comments, doc comments, `#[cfg(test)]` modules, white space and
/// trailing commas. `None` if it does not tokenize.
pub fn normalize_source(source: &[u8]) -> Option<String> {
    let stream: TokenStream = str::from_utf8(source).ok()?.parse().ok()?;
    let mut output = String::new();
    write_tokens(&Vec::from_iter(stream), &mut output);
    Some(output)
}

fn is_punctuation(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punctuation) if punctuation.as_char() == character)
}

/// The number of leading tokens that form a doc comment or a test module.
fn count_ignored_tokens(tokens: &[TokenTree]) -> usize {
    let is_doc = |attribute: &Group| {
        attribute.stream().into_iter().next().is_some_and(|name| name.to_string() == "doc")
    };
    let is_test = |attribute: &Group| attribute.stream().to_string().replace(' ', "") == "cfg(test)";
    if !is_punctuation(&tokens[0], '#') {
        return 0;
    }
    match &tokens[1..] {
        [TokenTree::Group(attribute), ..] if is_doc(attribute) => 2,
        [bang, TokenTree::Group(attribute), ..] if is_punctuation(bang, '!') && is_doc(attribute) => 3,
        [TokenTree::Group(attribute), TokenTree::Ident(keyword), _name, _body, ..]
            if is_test(attribute) && keyword == "mod" =>
        {
            5
        }
        _ => 0,
    }
}

fn write_tokens(mut tokens: &[TokenTree], output: &mut String) {
    let mut follows_identifier = false;
    while let Some(token) = tokens.first() {
        let ignored_count = count_ignored_tokens(tokens);
        tokens = &tokens[ignored_count.max(1)..];
        if ignored_count > 0 {
            continue;
        }
        match token {
            TokenTree::Group(group) => write_group(group, follows_identifier, output),
            _ => _ = write!(output, "{token} "),
        }
        follows_identifier = matches!(token, TokenTree::Ident(_)) || is_punctuation(token, '!');
    }
}

fn write_group(group: &Group, is_argument_list: bool, output: &mut String) {
    let mut tokens = Vec::from_iter(group.stream());
    let comma_count = tokens.iter().filter(|token| is_punctuation(token, ',')).count();
    // The comma of `(x,)` makes it a tuple.
    let is_one_tuple = group.delimiter() == Delimiter::Parenthesis && comma_count == 1 && !is_argument_list;
    tokens.pop_if(|last| is_punctuation(last, ',') && !is_one_tuple);
    _ = write!(output, "<{:?}> ", group.delimiter());
    write_tokens(&tokens, output);
    output.push_str("</> ");
}
