//! The bash script that runs a command, so that a failure anywhere in a pipeline fails it.

use crate::shell_syntax::{Quoting, Token, TokenKind, escape_text, tokenize_command};

const PRELUDE: &str = include_str!("prelude.bash");
/// Appended to a pipeline. `a || b` has the status of `a` unless `b` succeeds, in any list.
const SIGPIPE_HANDLER: &str = r#" || analogon_ignore_sigpipe "$?" "${PIPESTATUS[@]}" "#;
/// Filters that may exit before the end of their input, which sends SIGPIPE upstream.
const EARLY_EXITING_FILTERS: [&str; 4] = ["head", "grep", "sed", "awk"];

struct Insertion {
    offset: usize,
    text: &'static str,
}

/// The offset after the last word of the pipeline that continues with `tokens`.
fn find_pipeline_end(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let mut end = None;
    for token in tokens {
        match token.kind {
            TokenKind::Operator("(") => depth += 1,
            TokenKind::Operator(")") if depth > 0 => depth -= 1,
            TokenKind::Operator("&&" | "||" | ";" | "&" | ")") | TokenKind::Comment if depth == 0 => break,
            // A backquote may close a substitution around the pipeline, or open one inside it.
            TokenKind::Operator("`") => return None,
            _ => {}
        }
        end = Some(token.range.end);
    }
    end
}

fn list_insertions(command: &str, output_directory_name: &str) -> Vec<Insertion> {
    let tokens = tokenize_command(command);
    let mut insertions = Vec::new();
    let mut has_here_document = false;
    for (index, [previous, token]) in tokens.array_windows().enumerate() {
        has_here_document |= token.kind == TokenKind::Operator("<<");
        // The following lines are data.
        if has_here_document && &command[token.range.clone()] == "\n" {
            break;
        }
        let (TokenKind::Operator("|" | "|&"), TokenKind::Word(word)) = (&previous.kind, &token.kind) else {
            continue;
        };
        let program_name = word.rsplit('/').next().unwrap_or(word);
        if !EARLY_EXITING_FILTERS.contains(&program_name) {
            continue;
        }
        if command[..token.range.start].contains(output_directory_name) {
            insertions.push(Insertion { offset: token.range.start, text: "analogon_drain_after " });
        }
        insertions.extend(
            find_pipeline_end(&tokens[index + 1..]).map(|offset| Insertion { offset, text: SIGPIPE_HANDLER }),
        );
    }
    insertions.sort_by_key(|insertion| insertion.offset);
    insertions.dedup_by_key(|insertion| insertion.offset);
    insertions
}

/// `output_directory_name` occurs in the path of each output, and nowhere else in `command`.
pub fn create_script(command: &str, output_directory_name: &str) -> String {
    let mut command = command.to_owned();
    for insertion in list_insertions(&command, output_directory_name).iter().rev() {
        command.insert_str(insertion.offset, insertion.text);
    }
    let directory_name = escape_text(output_directory_name, Quoting::None);
    format!("analogon_output_directory={directory_name}\n{PRELUDE}{command}\n")
}
