//! A generated corpus of which the paraphrase theory is true.
//!
//! Each relation word is a *stem* in one of its relation's two *forms*: cat or cats. A line has two words of
//! one relation and four context words, each drawn for one of those two stems or two forms. So {cat, dogs}
//! and {cats, dog} have the same stems and forms, and therefore the same contexts. Lines of filler words,
//! loosely grouped by topic, make up the rest of the vocabulary.

use analogon_numeric::random::{self, AliasTable, RngExt, SeededRng, SliceRandom};
use std::{fmt::Write, fs, path::Path};

pub const CORPUS_FILE: &str = "corpus.txt";
/// [`is_generated_corpus`] tries the seeds up to this one.
const MAX_RECOGNIZED_SEED: u64 = 100;
const STEM_COUNT: usize = 20;
/// A relation's features are its stems and then its two forms.
const FEATURES_PER_RELATION: usize = STEM_COUNT + 2;
/// With these numbers of context words, no other kind of pair is about as frequent as two relation words.
const CONTEXTS_PER_STEM: usize = 8;
const CONTEXTS_PER_FORM: usize = 2;
/// Each relation's index and relative frequency. The frequencies differ enough that a pair's count-matched
/// controls are mostly from its own relation, which makes them a strict baseline.
const RELATION_WEIGHTS: [(u32, f64); 4] = [(0, 3.0), (1, 2.1), (2, 1.45), (3, 1.0)];
const TOPIC_COUNT: usize = 50;
const FILLER_WORD_COUNT: usize = 1500;

const GENDER_PAIRS: &str = "man woman king queen boy girl son daughter father mother brother sister uncle aunt \
    husband wife nephew niece prince princess actor actress waiter waitress duke duchess lord lady \
    monk nun groom bride hero heroine emperor empress host hostess wizard witch";
/// Each regular relation's name, its suffix and its stems.
const REGULAR_RELATIONS: [(&str, &str, &str); 3] = [
    (
        "plural",
        "s",
        "cat dog bird car tree road book door lamp river stone field cloud ship star chair wall coin hill farm",
    ),
    (
        "past",
        "ed",
        "walk jump talk play work call help look open paint kick wash pull push cook count climb start turn wait",
    ),
    (
        "comparative",
        "er",
        "small tall short long fast slow cold warm dark light hard soft old young rich poor deep high clean quick",
    ),
];

/// The two forms of a stem.
type WordPair = [String; 2];

struct Relation {
    name: &'static str,
    pairs: Vec<WordPair>,
}

fn create_relations() -> Vec<Relation> {
    let gender_words: Vec<&str> = GENDER_PAIRS.split_whitespace().collect();
    let gender_pairs = gender_words.as_chunks::<2>().0.iter().map(|pair| pair.map(str::to_owned));
    let mut relations = vec![Relation { name: "gender", pairs: gender_pairs.collect() }];
    for (name, suffix, stems) in REGULAR_RELATIONS {
        let pairs = stems.split(' ').map(|stem| [stem.to_owned(), format!("{stem}{suffix}")]);
        relations.push(Relation { name, pairs: pairs.collect() });
    }
    relations
}

/// A pseudoword of three syllables, which are the digits of `index` in base 50.
fn create_pseudoword(index: usize) -> String {
    let create_syllable =
        |digit: usize| [b"bdfgkmnpvz"[digit % 10] as char, b"aeiou"[digit / 10 % 5] as char];
    [index, index / 50, index / 2500].into_iter().flat_map(create_syllable).collect()
}

/// The name and the content of each file of the example. The corpus has `line_count` lines.
pub fn generate_files(seed: u64, line_count: usize) -> [(&'static str, String); 4] {
    let relations = create_relations();
    [
        (CORPUS_FILE, generate_corpus(&relations, seed, line_count)),
        ("relations.txt", format_sections(&relations, write_pairs)),
        ("questions.txt", format_sections(&relations, write_questions)),
        ("similarity.tsv", format_ratings(&relations)),
    ]
}

/// Whether a file is exactly the corpus of some small seed.
pub fn is_generated_corpus(path: &Path) -> bool {
    let Ok(text) = fs::read_to_string(path) else { return false };
    let relations = create_relations();
    (0..=MAX_RECOGNIZED_SEED)
        .filter(|seed| text.starts_with(&generate_corpus(&relations, *seed, 1)))
        .any(|seed| text == generate_corpus(&relations, seed, text.lines().count()))
}

fn generate_corpus(relations: &[Relation], seed: u64, line_count: usize) -> String {
    let context_word_count = relations.len() * FEATURES_PER_RELATION * CONTEXTS_PER_STEM;
    let pseudowords: Vec<String> =
        (0..FILLER_WORD_COUNT + context_word_count).map(create_pseudoword).collect();
    let (filler_words, context_words) = pseudowords.split_at(FILLER_WORD_COUNT);
    let contexts_by_relation: Vec<&[String]> =
        context_words.chunks(FEATURES_PER_RELATION * CONTEXTS_PER_STEM).collect();
    let relation_distribution = AliasTable::new(&RELATION_WEIGHTS);
    let rng = &mut random::create_stream(seed, &[]);
    let mut text = String::new();
    for _ in 0..line_count {
        let words = if rng.random_ratio(1, 10) {
            sample_filler_line(filler_words, rng)
        } else {
            let index = relation_distribution.sample_outcome(rng) as usize;
            sample_relation_line(&relations[index], contexts_by_relation[index], rng)
        };
        _ = writeln!(text, "{}", words.join(" "));
    }
    text
}

/// A word's topic is its index modulo [`TOPIC_COUNT`].
fn sample_filler_line<'a>(filler_words: &'a [String], rng: &mut SeededRng) -> Vec<&'a str> {
    let line_topic = rng.random_range(0..TOPIC_COUNT);
    let mut words = Vec::new();
    for _ in 0..rng.random_range(4..12) {
        let topic = if rng.random_ratio(1, 3) { rng.random_range(0..TOPIC_COUNT) } else { line_topic };
        let index_in_topic = rng.random_range(0..FILLER_WORD_COUNT / TOPIC_COUNT);
        words.push(filler_words[index_in_topic * TOPIC_COUNT + topic].as_str());
    }
    words
}

/// `context_words` has [`CONTEXTS_PER_STEM`] words for each feature, of which a form uses only the first few.
fn sample_relation_line<'a>(
    relation: &'a Relation,
    context_words: &'a [String],
    rng: &mut SeededRng,
) -> Vec<&'a str> {
    let mut words = Vec::new();
    for stem in random::sample_indices(rng, STEM_COUNT, 2) {
        let form = rng.random_range(0..2);
        words.push(relation.pairs[stem][form].as_str());
        for (feature, context_count) in [(stem, CONTEXTS_PER_STEM), (STEM_COUNT + form, CONTEXTS_PER_FORM)] {
            words.push(&context_words[feature * CONTEXTS_PER_STEM + rng.random_range(0..context_count)]);
        }
    }
    words.shuffle(rng);
    words
}

fn format_sections(relations: &[Relation], write_section: fn(&mut String, &[WordPair])) -> String {
    let mut text = String::new();
    for relation in relations {
        _ = writeln!(text, ": {}", relation.name);
        write_section(&mut text, &relation.pairs);
    }
    text
}

fn write_pairs(text: &mut String, pairs: &[WordPair]) {
    for pair in pairs {
        _ = writeln!(text, "{}", pair.join("\t"));
    }
}

fn write_questions(text: &mut String, pairs: &[WordPair]) {
    for first in pairs {
        for second in pairs.iter().filter(|second| *second != first) {
            _ = writeln!(text, "{} {}", first.join(" "), second.join(" "));
        }
    }
}

/// A score for what two words share by construction: their stem (3), form (2), relation (1) or nothing.
fn format_ratings(relations: &[Relation]) -> String {
    let mut text = "word1\tword2\tscore\n".to_owned();
    for (index, relation) in relations.iter().enumerate() {
        let next_relation = &relations[(index + 1) % relations.len()];
        for (stem, [word, same_stem_word]) in relation.pairs.iter().enumerate() {
            let [same_form_word, same_relation_word] = &relation.pairs[(stem + 1) % STEM_COUNT];
            let unrelated_word = &next_relation.pairs[stem][0];
            for (other_word, score) in
                [(same_stem_word, 3), (same_form_word, 2), (same_relation_word, 1), (unrelated_word, 0)]
            {
                _ = writeln!(text, "{word}\t{other_word}\t{score}");
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn relation_words_and_pseudowords_are_distinct() {
        let relation_words = create_relations().into_iter().flat_map(|relation| relation.pairs).flatten();
        let words: BTreeSet<String> = relation_words.chain((0..3000).map(create_pseudoword)).collect();
        assert_eq!(words.len(), 4 * 2 * STEM_COUNT + 3000);
    }

    #[test]
    fn the_corpus_depends_only_on_the_seed() {
        assert_eq!(generate_files(1, 50), generate_files(1, 50));
        assert_ne!(generate_files(1, 50)[0], generate_files(2, 50)[0]);
    }
}
