use super::support::*;
use crate::similarity::{import_similarity, parse_similarity};
use analogon_model::Ratings;
use analogon_test_support::{TemporaryStore, parse_params};
use anyhow::Result;
use bstr::ByteSlice;

/// As in `a b 1.5; c d 2`.
fn summarize_ratings(ratings: &Ratings) -> String {
    let rows =
        ratings.0.iter().map(|rating| format!("{} {} {}", rating.words[0], rating.words[1], rating.score));
    rows.collect::<Vec<_>>().join("; ")
}

fn parse_text(text: &str, params: &str) -> Result<String> {
    parse_similarity("f", text.as_bytes(), &parse_params(params), &mut Vec::new())
        .map(|ratings| summarize_ratings(&ratings))
}

#[test]
fn every_variant_of_a_file_gives_the_same_ratings() {
    let store = TemporaryStore::default();
    for variant in list_text_variants("old new 1.5\n犬 cat 9\n") {
        let files = collect_file(&store, &store.write_file("f", &variant));
        let digest =
            build_artifact(&store, |context| import_similarity(&files, &Default::default(), context))
                .unwrap();
        let ratings = Ratings::open(&store.open_artifact(digest).unwrap()).unwrap();
        assert_eq!(summarize_ratings(&ratings), "old new 1.5; 犬 cat 9", "{:?}", variant.as_bstr());
    }
}

#[test]
fn published_layouts_are_read() {
    for text in [
        "# a comment\nWord1,Word2,Score\nold,new,-1.5\ncat,dog,9\n",
        "old;new;-1,5\ncat;dog;9\n",
        "old new \u{2212}1.5\ncat dog 9\n",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\nold\tnew\tA\t-1.5\t2.7\ncat\tdog\tN\t9\t4.8\n",
        "x\ty\tSimLex 999\nold\tnew\t-1.5\ncat\tdog\t9\n",
        "\tword1\tword2\tscore\n0\told\tnew\t-1.5\n1\tcat\tdog\t9\n",
        "id,left,right,score\n0,old,new,-1.5\n1,cat,dog,9\n",
        ",word1,word2,similarity\n0,old,new,-1.5\n1,cat,dog,9\n2,,,\n",
        "\"word1\" \"word2\" \"score\"\n\"1\" \"old\" \"new\" -1.5\n\"2\" \"cat\" \"dog\" 9\n",
        "word1;word2;sim_score_sd;sim_score\nold;new;0.3;-1.5\ncat;dog;0.1;9\n",
        "#WORD1:WORD2:GOLDSTANDARD:POS1:POS2\nold:new:-1.5:a:a\ncat:dog:9:n:n\n",
        "old-j new-j -1.5\ncat-n dog-n 9\n",
        "old\tnew\tA\t-1.5\tANTONYMS\ncat\tdog\tN\t9\tNONE\n",
        "1\told\ta\tnew\ta\t\" an <b> old </b>\ta <b> new </b> \" x\t-1.5\t-1\t-2\n2\tcat\tn\tdog\tn\t<b> cat </b>\t<b> dog </b>\t9\t8\t10\n",
        "-1.5 old new\n9 cat dog\n",
        "Ratings of 2020\nword1,word2,score\nold,new,-1.5\ncat,dog,9\n",
    ] {
        assert_eq!(parse_text(text, "").unwrap(), "old new -1.5; cat dog 9", "{text:?}");
    }
}

#[test]
fn parameters_override_the_detected_layout() {
    assert_eq!(parse_text("a b 1 2\nc d 3 4\n", "columns=2,1,4").unwrap(), "b a 2; d c 4");
    assert_eq!(parse_text("x,y,p,q\na,b,1,2\n", "columns=x,y,Q").unwrap(), "a b 2");
    assert_eq!(parse_text("0,1,2\na,b,1\n", "header=yes").unwrap(), "a b 1");
    assert_eq!(parse_text("a-n b-v 1\n", "columns=1,2,3").unwrap(), "a-n b-v 1");
    assert_error(parse_text("a b high\nc d 1\n", "header=no"), "f:1: the score \"high\"");
}

#[test]
fn an_ambiguous_first_row_is_quoted() {
    let mut notes = Vec::new();
    parse_similarity("f", b"cat dog high\na b 1\n", &Default::default(), &mut notes).unwrap();
    assert_eq!(
        notes,
        [
            "f:1: the first row, \"cat dog high\", was read as column titles; if it is data, set `header` to no"
        ]
    );
}

#[test]
fn errors_name_the_line_and_cause() {
    for (text, expected) in [
        ("", "f: there are no word pairs"),
        ("a b 1\nc d x\ne f 2\n", "f:2: the score \"x\""),
        ("a b 1 2\nc d 3 4\n", "f:1: several columns"),
        ("word1\tword2\tscore\tsd\na\tb\t1\t2\ncat\tdog\t\t1.5\n", "f:3: expected two words and a score"),
        (
            "word1\tword2\tscore\tsd\tn\na\tb\t1\t2\t3\ncat\tdog\t\t1.5\t\n",
            "f:3: expected two words and a score",
        ),
        ("a,b,1\ncat,dog,7,5\nc,d,2\n", "f:2: a number follows the score"),
    ] {
        assert_error(parse_text(text, ""), expected);
    }
    for score in ["#DIV/0!", "about 6.5", "n/a", "(7)", "７", "?", "inf"] {
        assert_error(parse_text(&format!("a\tb\t{score}\nc\td\t2\ne\tf\t3\n"), ""), "f:1: the score");
    }
}
