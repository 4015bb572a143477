use super::support::*;
use crate::relations::{RelationsText, parse_delimited_relations, parse_json_relations};
use analogon_model::Relation;
use analogon_test_support::{TemporaryStore, parse_params};
use anyhow::Result;
use bstr::ByteSlice;

struct Parsed {
    /// As in `name: a-b c-d/e; other: f-g`. A relation of listed questions ends in their count.
    summary: String,
    notes: String,
}

fn summarize_relations(relations: &[Relation]) -> String {
    let summarize_relation = |relation: &Relation| {
        let pairs = relation
            .pairs
            .iter()
            .map(|pair| format!(" {}-{}", pair.word, bstr::join("/", &pair.answers).as_bstr()));
        let question_count = relation.listed.as_ref().map(|questions| format!(" ({})", questions.len()));
        format!("{}:{}", relation.name, pairs.chain(question_count).collect::<String>())
    };
    relations.iter().map(summarize_relation).collect::<Vec<_>>().join("; ")
}

fn parse_text(text: &str, params: &str) -> Result<Parsed> {
    let source =
        RelationsText { name: "f", default_relation_name: "f", is_single_file: true, text: text.as_bytes() };
    let mut notes = Vec::new();
    let relations = if text.starts_with(['[', '{']) {
        parse_json_relations(&source, &mut notes)
    } else {
        parse_delimited_relations(&source, &parse_params(params), &mut notes)
    }?;
    Ok(Parsed { summary: summarize_relations(&relations), notes: notes.join("\n") })
}

/// An empty `expected_note` requires that there is no note.
#[track_caller]
fn check_parse(text: &str, params: &str, expected: &str, expected_note: &str) {
    let Parsed { summary, notes } = parse_text(text, params).unwrap();
    assert_eq!(summary, expected, "{text:?}");
    assert!(
        notes.contains(expected_note) && notes.is_empty() == expected_note.is_empty(),
        "{text:?}: {notes}"
    );
}

#[test]
fn every_variant_of_a_file_gives_the_same_relations() {
    let store = TemporaryStore::default();
    let pairs = vec![create_pair("man", &["king"]), create_pair("犬", &["a\u{a0}b"])];
    let expected = Relation { name: "royal".into(), group: None, pairs, listed: Some(vec![[0, 1], [1, 0]]) };
    for variant in list_text_variants(": royal\nman king 犬 a\u{a0}b\n犬 a\u{a0}b man king\n") {
        assert_eq!(
            read_relations(&store, &store.write_file("q.txt", &variant)).unwrap(),
            std::slice::from_ref(&expected),
            "{:?}",
            variant.as_bstr()
        );
    }
    let expected = [Relation { listed: None, ..expected }];
    let text = "man king\n犬 a\u{a0}b\n";
    let titled_variants = [",", ";", ":", "|"]
        .map(|delimiter| format!("word1 word2\n{text}").replace(' ', delimiter).into_bytes());
    for variant in list_text_variants(text).into_iter().chain(titled_variants) {
        assert_eq!(read_relations(&store, &store.write_file("royal.txt", variant)).unwrap(), expected);
    }
}

#[test]
fn words_that_resemble_syntax_are_words() {
    check_parse(": c\nnew york\tnew jersey\n", "", "c: new york-new jersey", "");
    check_parse("# note\n##ed\t##ing\n:)\t:(\n", "", "f: ##ed-##ing :)-:(", "");
    check_parse("\"a\tb\"\tc\nd\te\n", "", "f: a\tb-c d-e", "");
    check_parse("3 three\n4 four\n", "", "f: 3-three 4-four", "");
    check_parse("a b\nc d\n", "", "f: a-b c-d", "");
}

#[test]
fn the_first_row_is_titles_or_data_and_an_ambiguous_one_is_quoted() {
    let pairs = "f: cat-cats dog-dogs";
    for titles in ["Word 1,Word 2", "a,a*"] {
        check_parse(&format!("{titles}\ncat,cats\ndog,dogs\n"), "", pairs, "");
    }
    for titles in ["Singular,Plural", "source,target", "base_form,plural_form", "Left,Right", "a,b", "0,1"] {
        let note = format!(
            "f:1: the first row, {titles:?}, was read as column titles; if it is data, set `header` to no"
        );
        check_parse(&format!("{titles}\ncat,cats\ndog,dogs\n"), "", pairs, &note);
    }
    check_parse("male\tfemale\nboy\tgirl\n", "", "f: male-female boy-girl", "was read as data");
    check_parse("Tier Junges\nhund welpe\n", "", "f: Tier-Junges hund-welpe", "set `header` to yes");
    check_parse("w1 w2\nw3 w4\n", "", "f: w1-w2 w3-w4", "was read as data");
    check_parse(": r\na1 a2 b1 b2\n", "", "r: a1-a2 b1-b2 (1)", "was read as data");
    check_parse("Tier Junges\nhund welpe\n", "header=yes", "f: hund-welpe", "");
    check_parse("singular plural\nhot cold\n", "header=no", "f: singular-plural hot-cold", "");
    check_parse(": r\nsingular plural\nhot cold\n", "", "r: singular-plural hot-cold", "");
    check_parse("My pairs\nword1,word2\ncat,cats\nword1,word2\ndog,dogs\n", "", pairs, "above the titles");
}

#[test]
fn columns_are_found_by_title_or_content() {
    check_parse(
        "a b a_prime b_prime\nman woman king queen\n",
        "",
        "f: man-king woman-queen (1)",
        "columns 1,3,2,4",
    );
    check_parse(
        ",type,word1,word2,word3,target\n0,r,a,b,c,d\n1,s,e,f,g,h\n",
        "",
        "r: a-b c-d (1); s: e-f g-h (1)",
        "columns 2,3,4,5,6",
    );
    check_parse("word1,word2,pos,score\ncat,cats,n,0.5\n", "", "f: cat-cats", "columns 1,2");
    check_parse(",0,1\n0,cat,cats\n1,dog,dogs\n", "", "f: cat-cats dog-dogs", "columns 2,3");
    check_parse("\"word1\" \"word2\"\n\"1\" \"new york\" \"ny\"\n", "", "f: new york-ny", "columns 2,3");
    check_parse(
        "r,a,b\nr,c,d\ns,e,f\ns,g,h\n",
        "",
        "r: a-b c-d; s: e-f g-h",
        "the relation's name and a pair",
    );
    check_parse(
        "# rated\n 56.0 \"car:engine\"\n-3.5 \"tree:top branch\"\n",
        "",
        "f: car-engine tree-top branch",
        "rating",
    );
    check_parse("\"car:engine\"\n\"tree:leaf\"\n", "", "f: car-engine tree-leaf", "");
    check_parse("x;de;en\n1;hund;dog\n", "columns=en,de", "f: dog-hund", "");
    check_parse("a,b;c\n", "delimiter=comma header=no", "f: a-b;c", "");
    check_parse("0.5 half\n", "columns=1,2", "f: 0.5-half", "");
}

#[test]
fn comments_that_divide_the_rows_name_sections() {
    check_parse(
        "# about\n# first\na\tb\n\n# second kind\nc\td\n",
        "",
        "first: a-b; second kind: c-d",
        "names of 2 relations",
    );
    check_parse("# about\na\tb\nc\td\n", "", "f: a-b c-d", "");
    check_parse("a\tb\n# later\nc\td\n", "", "f: a-b c-d", "were read as comments");
    check_parse(": r\n# one\na\tb\n# two\nc\td\n", "", "r: a-b c-d", "");
}

#[test]
fn skipped_and_merged_rows_are_noted() {
    check_parse("a b\nc d\na b\n", "", "f: a-b c-d", "1 repeated pair(s)");
    check_parse("a,b\n#e,f\nc,d\n", "", "f: a-b c-d", "skipped as comments; first: line 2");
    check_parse(": r\na b\n: s\n: r\nc d\n", "", "r: a-b c-d", "merged");
    check_parse(": r\n: s\na b\n", "", "s: a-b", "with no rows");
    check_parse("a\tb\nc d\ne\tf\n", "", "f: a-b c-d e-f", "split on spaces; first: line 2");
}

#[test]
fn json_layouts_are_read() {
    check_parse(r#"[{"input": "a", "output": "b/c"}, {"input": 1, "output": 2}]"#, "", "f: a-b/c 1-2", "");
    check_parse(r#"{"name": "r", "samples": [{"subject": "a", "object": "b"}]}"#, "", "r: a-b", "");
    check_parse("[\"a\", \"b\"]\n[\"c\", \"d\"]\n", "", "f: a-b c-d", "");
    check_parse(
        r#"{"stem": ["a", "b"], "answer": 1, "choice": [["c", "d"], ["e", "f"]]}"#,
        "",
        "f: a-b e-f (1)",
        "other choices",
    );
}

#[test]
fn errors_name_the_line_and_cause() {
    for (text, params, expected) in [
        (": r\na b c d\na b c\n", "", "f:3: expected 4 words, found 3"),
        (
            "go,went,gone\nsee,saw,seen\n",
            "",
            "f:1: expected a pair or an analogy of 4 words, found 3 columns",
        ),
        ("cat\tcats\nnew york\t\n", "", "f:2: expected 2 words, found 1"),
        ("cat 0.5\ndog 2\n", "", "f:1: column 2 holds numbers"),
        ("id,word1,word2\n1,a,b\n2,c,d,e\n", "", "f:3: expected 3 columns, found 4"),
        ("de,en\nhund,dog\n", "columns=de,fr", "has no column \"fr\""),
        ("a,b\n", "columns=1", "expected 2 or 4 columns"),
        (r#"[{"input": "a", "output": "b"}, {"input": "c"}]"#, "", "f: JSON record 2: expected"),
        (r#"{"stem": ["a", "b"], "answer": 1, "choice": []}"#, "", "there is no choice 1"),
    ] {
        assert_error(parse_text(text, params).map(|parsed| parsed.summary), expected);
    }
}

#[test]
fn a_directory_and_its_archive_give_the_same_groups() {
    let store = TemporaryStore::default();
    let members: [(&str, &[u8]); 4] = [
        ("BATS_3.0/1_Forms/I01 [noun - plural].txt", b"cat\tcats//cats/kittens/\r\n"),
        ("BATS_3.0/2_Senses/L01 [up].txt", b"a\tb"),
        ("BATS_3.0/metadata.json", br#"{"name": "BATS"}"#),
        ("BATS_3.0/LICENSE", b"All rights"),
    ];
    for (name, content) in members {
        store.write_file(name, content);
    }
    let relations = read_relations(&store, &store.directory().join("BATS_3.0")).unwrap();
    assert_eq!(summarize_relations(&relations), "I01 [noun - plural]: cat-cats/kittens; L01 [up]: a-b");
    assert_eq!(relations[0].group.as_deref(), Some("1_Forms"));
    let archive = create_zip(&[&members[..], &[("requirements.txt", b"numpy")]].concat());
    assert_eq!(read_relations(&store, &store.write_file("bats.zip", archive)).unwrap(), relations);
}
