use crate::{rows::*, *};

#[test]
fn rows_round_trip_with_wide_columns_and_counts() {
    let cells =
        vec![(0, 1), (1, 65_535), (2, 65_536), (3, 1), (65_535, 2), (65_536, 1), (99_999_999, 1 << 60)];
    let full_row: Vec<(u32, u64)> = (0..70_000).map(|column| (column, 1)).collect();
    let mut packer = RowPacker::default();
    let mut group = Vec::new();
    packer.pack_row(3, cells.iter().copied(), &mut group);
    packer.pack_row(4, std::iter::empty(), &mut group);
    packer.pack_row(70_000, full_row.iter().copied(), &mut group);
    let list_cells = |row: Row<'_>| {
        let mut cells = Vec::new();
        row.for_each_in_order(|column, count| cells.push((column, count)));
        cells
    };
    let rows: Vec<_> = Rows(&group).map(|row| (row.key, row.len(), row.total, list_cells(row))).collect();
    assert_eq!(rows, [(3, 7, (1 << 60) + 131_076, cells), (70_000, 70_000, 70_000, full_row)]);
}

#[test]
fn exact_relation_name_takes_precedence_over_prefix() {
    let names = ["capital", "capital-world", "I01 [noun]"];
    assert_eq!(relations::find_matching_names(&names, "capital").unwrap(), [0]);
    assert_eq!(relations::find_matching_names(&names, "cap").unwrap(), [0, 1]);
    assert!(relations::find_matching_names(&names, "x").is_err());
}

const COMPOSED: &str = "caf\u{e9}";
const DECOMPOSED: &str = "cafe\u{301}";

fn find_ids<const N: usize>(vocabulary: &[&str], rule: CaseRule, words: [&str; N]) -> [Option<u32>; N] {
    let vocabulary: WordList = vocabulary.iter().collect();
    let lookup = WordLookup::new(vocabulary.as_words(), rule);
    words.map(|word| lookup.find_id(word.as_bytes()))
}

fn build_relations<W: AsRef<str>>(words: &[W]) -> Relations {
    let build_pair =
        |[word, answer]: &[W; 2]| Pair { word: word.as_ref().into(), answers: vec![answer.as_ref().into()] };
    let pairs = words.as_chunks().0.iter().map(build_pair).collect();
    Relations(vec![Relation { pairs, ..Relation::default() }])
}

#[test]
fn each_case_rule_selects_its_row() {
    let vocabulary = ["Paris", "paris", "ÉTÉ"];
    let words = ["paris", "PARIS", "été", "rome"];
    assert_eq!(find_ids(&vocabulary, CaseRule::Exact, words), [Some(1), None, None, None]);
    assert_eq!(find_ids(&vocabulary, CaseRule::ExactFirst, words), [Some(1), Some(0), Some(2), None]);
    assert_eq!(find_ids(&vocabulary, CaseRule::Fold, words), [Some(0), Some(0), Some(2), None]);
}

#[test]
fn canonically_equivalent_spellings_match_under_every_rule() {
    for rule in [CaseRule::Exact, CaseRule::ExactFirst, CaseRule::Fold] {
        assert_eq!(find_ids(&["cafe", COMPOSED], rule, [DECOMPOSED]), [Some(1)]);
        assert_eq!(find_ids(&["cafe", DECOMPOSED], rule, [COMPOSED]), [Some(1)]);
    }
    assert_eq!(find_ids(&[COMPOSED, DECOMPOSED], CaseRule::Exact, [DECOMPOSED]), [Some(1)]);
}

#[test]
fn letters_that_share_an_upper_case_match_only_as_a_fallback() {
    for rule in [CaseRule::ExactFirst, CaseRule::Fold] {
        let vocabulary = ["maße", "masse", "straße", "kır", "kir", "ışık", "οδος"];
        let words = ["masse", "Masse", "Maße", "STRASSE", "kir", "Işık", "ΟΔΟΣ"];
        assert_eq!(find_ids(&vocabulary, rule, words), [1, 1, 0, 2, 4, 5, 6].map(Some));
    }
}

#[test]
fn turkish_dotted_capital_matches_both_of_its_lower_cases() {
    for row in ["izmir", "i\u{307}zmir", "İzmir"] {
        let words = ["İzmir", "I\u{307}zmir", "izmir", "İZMİR"];
        assert_eq!(find_ids(&[row], CaseRule::ExactFirst, words), [Some(0); 4]);
    }
}

#[test]
fn invalid_utf8_is_compared_by_bytes() {
    let vocabulary: WordList = [b"a\xfe", b"a\xff"].into_iter().collect();
    assert_eq!(WordLookup::new(vocabulary.as_words(), CaseRule::Fold).find_id(b"A\xff"), Some(1));
}

#[test]
fn forms_in_other_cases_count_only_when_case_is_folded() {
    let vocabulary: WordList = [COMPOSED, "CAFÉ", DECOMPOSED, "maße", "masse"].into_iter().collect();
    let list_forms = |rule| WordLookup::new(vocabulary.as_words(), rule).list_forms([0, 4]);
    assert_eq!(list_forms(CaseRule::Fold), [0, 1, 2, 4]);
    assert_eq!(list_forms(CaseRule::ExactFirst), [0, 2, 4]);
}

#[test]
fn default_rule_falls_back_unless_both_sides_are_cased() {
    let mut cased_words: Vec<String> =
        (0..20).flat_map(|index| [format!("City{index}"), format!("noun{index}")]).collect();
    let cased_vocabulary: WordList = cased_words.iter().map(String::as_str).chain(["reading"]).collect();
    let uncased_vocabulary: WordList =
        cased_vocabulary.as_words().iter().map(|word| word.to_ascii_lowercase()).collect();
    cased_words.extend(["Reading".to_owned(), "noun0".to_owned()]);
    let uncased_words: Vec<String> = cased_words.iter().map(|word| word.to_lowercase()).collect();
    let find_id = |vocabulary: &WordList, words: &[String], word: &str| {
        WordLookup::for_relations(vocabulary.as_words(), &build_relations(words), false)
            .find_id(word.as_bytes())
    };
    assert_eq!(find_id(&cased_vocabulary, &cased_words, "Reading"), None);
    assert_eq!(find_id(&uncased_vocabulary, &cased_words, "Reading"), Some(40));
    assert_eq!(find_id(&cased_vocabulary, &uncased_words, "city1"), Some(2));
}

#[test]
fn diagnosis_names_the_cause() {
    let vocabulary: WordList = ["Oslo", "oslo", "fjord_NOUN"].into_iter().collect();
    let diagnose = |rule, word: &str, limit_parameter| {
        WordLookup::new(vocabulary.as_words(), rule).diagnose_missing_words([word.into()], limit_parameter)
    };
    assert_eq!(diagnose(CaseRule::Fold, "OSLO", None), None);
    assert!(diagnose(CaseRule::Exact, "OSLO", None).unwrap().contains("drop `keep_case`"));
    assert!(diagnose(CaseRule::Fold, "fjord", Some("top")).unwrap().contains("raise `top`"));
    assert!(diagnose(CaseRule::Fold, "fjord", None).unwrap().contains("fjord_NOUN"));

    let relations = build_relations(&["oslo", "Oslo"]);
    let diagnose_pairs =
        |rule| WordLookup::new(vocabulary.as_words(), rule).diagnose_merged_pairs(&relations);
    assert!(diagnose_pairs(CaseRule::Fold).unwrap().contains("`keep_case`"));
    assert_eq!(diagnose_pairs(CaseRule::ExactFirst), None);
}

#[test]
fn join_matches_equivalent_spellings_and_keeps_case() {
    let join = |words: &[&str], other: &[&str]| {
        let other: WordList = other.iter().collect();
        words.iter().collect::<WordList>().as_words().map_ids_into(other.as_words())
    };
    assert_eq!(join(&["Tea", DECOMPOSED], &[COMPOSED, "tea"]), [None, Some(0)]);
    assert_eq!(join(&[DECOMPOSED, COMPOSED], &[COMPOSED]), [None, Some(0)]);
}
