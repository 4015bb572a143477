//! The figures that the two papers print, and whether a run used their data.

use analogon_model::{Words, corpus};
use analogon_store::{Action, Artifact, Record, Store};

pub const LINEARITY_MEAN: f64 = 0.643;
pub const LINEARITY_VARIANCE: f64 = 0.014;
pub const KING_CORRELATION: f64 = 0.825;
pub const COVERAGE: f64 = 0.16;

/// One relation's row of Fournier and Dunbar's Tables 1 and 2.
#[derive(Debug, Clone, Copy)]
pub struct ParaphraseFigures {
    pub paraphrase_norm: u64,
    pub dependence_norm: u64,
    pub total_norm: u64,
    pub mean_rank: u64,
    pub median_rank: u64,
}

/// By BATS code, the fields of [`ParaphraseFigures`] in order, with the ranks in thousands.
#[rustfmt::skip]
const PARAPHRASE_TABLES: [(&str, [u64; 5]); 30] = [
    ("I01", [177, 1006, 1032, 7762, 1630]), ("I02", [153, 938, 957, 7589, 2195]),
    ("I05", [111, 867, 878, 7759, 3055]), ("I06", [127, 903, 917, 8744, 3239]),
    ("I07", [126, 957, 970, 8160, 2530]), ("I08", [124, 883, 897, 6454, 4090]),
    ("I09", [138, 952, 966, 7028, 3004]), ("I10", [97, 908, 916, 11889, 4535]),
    ("D02", [102, 856, 864, 31952, 6754]), ("D03", [122, 893, 905, 19558, 3564]),
    ("D05", [130, 514, 539, 7857, 3260]), ("D08", [110, 585, 602, 1506, 1506]),
    ("D10", [107, 699, 710, 2556, 2556]), ("E01", [124, 749, 765, 4394, 2117]),
    ("E02", [176, 848, 875, 9507, 1622]), ("E03", [162, 866, 889, 1305, 695]),
    ("E04", [176, 797, 822, 5611, 1703]), ("E05", [155, 519, 553, 9192, 1426]),
    ("E08", [229, 739, 778, 727, 854]), ("E09", [179, 910, 933, 8421, 1908]),
    ("E10", [190, 833, 865, 11946, 169]), ("L02", [197, 642, 683, 52183, 52182]),
    ("L03", [189, 982, 1007, 1857, 1261]), ("L04", [209, 907, 939, 12687, 2460]),
    ("L05", [206, 1103, 1131, 6747, 1343]), ("L06", [133, 921, 937, 2475, 2255]),
    ("L07", [169, 995, 1016, 7727, 2136]), ("L08", [185, 1044, 1066, 4502, 1549]),
    ("L09", [175, 1017, 1040, 4679, 1739]), ("L10", [432, 1302, 1416, 16871, 785]),
];

pub fn find_paraphrase_figures(relation: &str) -> Option<ParaphraseFigures> {
    let bats_code = relation.split(' ').next()?;
    let (_, figures) = PARAPHRASE_TABLES.into_iter().find(|(code, _)| *code == bats_code)?;
    let [paraphrase_norm, dependence_norm, total_norm, mean_rank, median_rank] = figures;
    Some(ParaphraseFigures {
        paraphrase_norm,
        dependence_norm,
        total_norm,
        mean_rank: 1000 * mean_rank,
        median_rank: 1000 * median_rank,
    })
}

pub fn list_paraphrase_figures() -> impl Iterator<Item = ParaphraseFigures> {
    PARAPHRASE_TABLES.into_iter().filter_map(|(bats_code, _)| find_paraphrase_figures(bats_code))
}

/// One relation's row of Taylor and Brychcín's Table 1.
#[derive(Debug, Clone, Copy)]
pub struct BaselineFigures {
    pub pair_count: usize,
    pub correct_count: usize,
    pub spare_count: usize,
}

/// By the Google set's relation name, the fields of [`BaselineFigures`] in order.
#[rustfmt::skip]
const BASELINE_TABLE: [(&str, [usize; 3]); 14] = [
    ("capital-common-countries", [23, 179, 236]), ("capital-world", [39, 380, 753]),
    ("city-in-state", [40, 304, 942]), ("currency", [19, 45, 109]), ("family", [23, 177, 253]),
    ("gram1-adjective-to-adverb", [32, 17, 271]), ("gram2-opposite", [28, 15, 300]),
    ("gram3-comparative", [37, 501, 687]), ("gram4-superlative", [34, 234, 699]),
    ("gram5-present-participle", [33, 64, 771]), ("gram6-nationality-adjective", [39, 1166, 203]),
    ("gram7-past-tense", [40, 161, 871]), ("gram8-plural", [37, 67, 1153]),
    ("gram9-plural-verbs", [30, 136, 462]),
];

pub fn find_baseline_figures(relation: &str) -> Option<BaselineFigures> {
    let (_, [pair_count, correct_count, spare_count]) =
        BASELINE_TABLE.into_iter().find(|(name, _)| *name == relation)?;
    Some(BaselineFigures { pair_count, correct_count, spare_count })
}

pub fn list_baseline_figures() -> impl Iterator<Item = BaselineFigures> {
    BASELINE_TABLE.into_iter().filter_map(|(relation, _)| find_baseline_figures(relation))
}

/// The relation of Taylor and Brychcín's Table 2.
pub const SWEEP_RELATION: &str = "capital-common-countries";
/// The relations of their Figs. 2 and 3.
pub const FIGURE_RELATIONS: [&str; 2] = [SWEEP_RELATION, "gram9-plural-verbs"];

const SWEEP_HOLDOUTS: [usize; 7] = [4, 6, 8, 10, 12, 14, 16];
const SWEEP_PIN_COUNTS: [usize; 6] = [0, 10, 50, 100, 200, 500];
/// Their Table 2, in hundredths: a row for each hold-out, and a column for each pin count.
#[rustfmt::skip]
const SWEEP_GAINS: [[i8; 6]; 7] = [
    [0, 0, 8, 8, 8, 0], [7, 10, 13, 13, 13, 3], [2, 7, 14, 16, 9, 5], [1, 9, 10, 13, 10, 4],
    [0, 5, 12, 10, 7, 4], [-4, 2, 9, 11, 8, 3], [-5, 3, 11, 13, 9, 5],
];

/// The gain in strict accuracy that their Table 2 prints.
pub fn find_sweep_gain(relation: &str, holdout: usize, pin_count: usize) -> Option<f64> {
    if relation != SWEEP_RELATION {
        return None;
    }
    let row_index = SWEEP_HOLDOUTS.iter().position(|count| *count == holdout)?;
    let column_index = SWEEP_PIN_COUNTS.iter().position(|count| *count == pin_count)?;
    Some(f64::from(SWEEP_GAINS[row_index][column_index]) / 100.0)
}

pub fn find_best_sweep_gain() -> f64 {
    SWEEP_GAINS.as_flattened().iter().map(|gain| f64::from(*gain) / 100.0).fold(f64::MIN, f64::max)
}

const TEXT8_TOKEN_COUNT: u64 = 17_005_207;
const GOOGLE_NEWS_WORD_COUNT: usize = 150_000;
const GOOGLE_NEWS_FIRST_WORDS: [&str; 4] = ["</s>", "in", "for", "that"];
/// The artifact hashes of BATS 3.0 and of the Google set, once imported.
const BATS_HASH: &str = "925cc935710094bf1a880a3d37671c41232cee611e6daab9f6295c8c67c78822";
const GOOGLE_SET_HASH: &str = "3130daf061a0d403f585e796ffa842517adffe7ed7c6e579e09e1184a10adf7e";

fn is_google_news(vectors: &Artifact) -> bool {
    Words::open(vectors).is_ok_and(|words| {
        let first_words = words.take_prefix(GOOGLE_NEWS_FIRST_WORDS.len());
        words.len() >= GOOGLE_NEWS_WORD_COUNT && first_words.iter().eq(GOOGLE_NEWS_FIRST_WORDS)
    })
}

/// A sentence for each input of `action` that differs from the one that its paper used.
fn describe_action_stand_ins(store: &Store, action: &Action) -> Vec<String> {
    let open_input = |role: &str| store.open_artifact(*action.inputs.get(role)?).ok();
    let relations_differ_from =
        |hash: &str| action.inputs.get("relations").is_some_and(|digest| digest.to_string() != hash);
    let mut notices = Vec::new();
    if let Some(artifact) = open_input("corpus")
        && let Ok(metadata) = artifact.read_metadata::<corpus::Metadata>(corpus::KIND)
        && metadata.tokens != TEXT8_TOKEN_COUNT
    {
        notices
            .push(format!("The corpus, of {} tokens, is not Fournier and Dunbar's text8.", metadata.tokens));
    }
    if action.stage.starts_with("paraerr") && relations_differ_from(BATS_HASH) {
        notices.push("The relations of the paraphrase study are not BATS 3.0.".to_owned());
    }
    if action.stage.starts_with("reltransform") {
        if !open_input("vectors").is_some_and(|vectors| is_google_news(&vectors)) {
            notices.push(
                "The vectors of the subspace study are not Taylor and Brychcín's first 150,000 of GoogleNews."
                    .to_owned(),
            );
        }
        if relations_differ_from(GOOGLE_SET_HASH) {
            notices.push("The relations of the subspace study are not the Google set.".to_owned());
        }
    }
    notices
}

/// A sentence for each distinct input in `records` that differs from the one that its paper used.
pub fn describe_stand_ins(store: &Store, records: &[Record]) -> Vec<String> {
    let mut notices = Vec::new();
    for notice in records.iter().flat_map(|record| describe_action_stand_ins(store, &record.action)) {
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }
    if !notices.is_empty() {
        notices.push("So the papers' figures are for comparison only.".to_owned());
    }
    notices
}
