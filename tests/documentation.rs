//! The commands in the help and in the manual run, and the generated reference is current.

use analogon_test_support::{FAST_SETTINGS, TestEnvironment, get_checkout_path};
use std::fs;

/// Commands that would start these tests again. CI runs them itself.
const CHECKOUT_COMMANDS: [&str; 6] =
    ["make test", "make lint", "make soak", "make bench", "make fuzz", "cargo install"];

pub struct CodeBlock {
    pub language: String,
    pub code: String,
}

fn read_checkout_file(path: &str) -> String {
    fs::read_to_string(get_checkout_path().join(path)).unwrap()
}

pub fn list_code_blocks(page: &str) -> Vec<CodeBlock> {
    let parse_block = |block: &str| {
        let (language, code) = block.split_once('\n').unwrap();
        CodeBlock { language: language.to_owned(), code: code.to_owned() }
    };
    read_checkout_file(page).split("```").skip(1).step_by(2).map(parse_block).collect()
}

/// An environment with substitutes, from the small example, for the files that the manual and the help name.
fn create_environment_with_sample_files() -> TestEnvironment {
    let environment = TestEnvironment::with_small_example();
    environment.run_successfully(
        "sed -i s/gender/family/ questions.txt relations.txt
        cp corpus.txt text8.zip; cp questions.txt questions-words.txt; cp similarity.tsv wordsim353.tsv
        mkdir BATS_3.0 data; cp relations.txt BATS_3.0; tar czf data/BATS_3.0.tar.gz BATS_3.0
        export ANALOGON_STORE=scratch; analogon sgns train corpus.txt --dim 20 --save trained
        for file in vectors.bin words.bin glove.txt model.safetensors; do analogon export trained $file; done
        analogon export trained contexts.bin --context
        cp text8.zip questions-words.txt wordsim353.tsv data; cp wordsim353.tsv data/simlex999.txt
        analogon eval similarity trained similarity.tsv --format csv > scores.csv
        cp vectors.bin data/word2vec-google-news-300.gz
        echo 'import shutil, sys; shutil.copy(\"glove.txt\", sys.argv[2])' > train.py
        sed -i 's|https://.*|http://127.0.0.1:1/|' mk/sources.tsv",
    );
    environment
}

/// The examples in the help of `command` and of its subcommands.
fn list_help_examples(environment: &TestEnvironment, command: &str) -> Vec<String> {
    let help = environment.run_successfully(&format!("{command} --help")).stdout;
    let (_, example_lines) = help.split_once("Example:\n").expect(command);
    let mut examples: Vec<String> = example_lines.lines().map(str::to_owned).collect();
    let command_list =
        help.split_once("Commands:\n").map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
    let subcommands = command_list.lines().filter_map(|line| line[2..].split(' ').next());
    for subcommand in subcommands.filter(|name| !["", "help"].contains(name)) {
        examples.extend(list_help_examples(environment, &format!("{command} {subcommand}")));
    }
    examples
}

#[test]
fn the_parameter_reference_matches_the_registry() {
    let generated = TestEnvironment::default().run_successfully("analogon parameters").stdout;
    assert!(generated == read_checkout_file("docs/parameters.md"), "run `make generated-files`");
}

#[test]
#[ignore = "slow"]
fn every_example_in_the_help_runs() {
    let environment = create_environment_with_sample_files();
    environment.run_successfully(&format!(
        "make paper RUN=paper {FAST_SETTINGS}
        analogon count pairs text8.zip --shard 1/2 --save first; analogon count pairs text8.zip --shard 2/2 --save second
        analogon pmi matrix $(analogon count pairs text8.zip) --save pmi
        for name in sgns svd; do analogon eval analogy glove.txt BATS_3.0 --save $name-scores; done"
    ));
    for example in list_help_examples(&environment, "analogon") {
        environment.run_successfully(&example);
    }
}

fn run_code_blocks(page: &str) {
    let environment = create_environment_with_sample_files();
    let ci_scripts = read_checkout_file(".ci/run") + &read_checkout_file("tests/install.sh");
    for CodeBlock { language, code } in list_code_blocks(page) {
        let interpreter = match language.as_str() {
            "sh" if code.contains("srun") => "sh \"$CHECKOUT/tests/slurm.sh\" sh -ex",
            "sh" => "sh -ex",
            // tests/python runs the examples of the package.
            "python" if !code.contains("analogon.Store(") && page != "docs/python.md" => "python",
            _ => continue,
        };
        let mut script = String::new();
        for line in code.lines() {
            match CHECKOUT_COMMANDS.iter().find(|command| line.starts_with(*command)) {
                Some(command) => assert!(ci_scripts.contains(command), "{page}: CI does not run {command}"),
                None => script += &format!("{line}\n"),
            }
        }
        environment.write_file("block", script);
        environment.run_successfully(&format!("{interpreter} block # {page}"));
    }
}

#[test]
#[ignore = "slow, and needs Python, Graphviz and Slurm"]
fn every_command_in_the_docs_runs() {
    run_code_blocks("README.md");
    for entry in fs::read_dir(get_checkout_path().join("docs")).unwrap() {
        let page = format!("docs/{}", entry.unwrap().file_name().display());
        if page.ends_with(".md") {
            run_code_blocks(&page);
        }
    }
}
