//! The parameters of `count pairs` and `count triples`.

use analogon_model::ranges;
use analogon_stage::{ParamType, ParamValue, ParameterError, StageParams, Value, ValueKind};
use bytesize::ByteSize;

const MIN_MEMORY: ByteSize = ByteSize::mb(1);

/// One of several independent jobs of a count. It takes the words whose id is `number - 1` modulo `count`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shard {
    /// From 1 to `count`.
    pub number: usize,
    pub count: usize,
}

impl Shard {
    fn parse(text: &str) -> Option<Self> {
        let (number, count) = text.split_once('/')?;
        let shard = Self { number: number.parse().ok()?, count: count.parse().ok()? };
        (1..=shard.count).contains(&shard.number).then_some(shard)
    }
}

impl ParamValue for Shard {
    const TYPE: ParamType = ParamType::new(ValueKind::Text);

    fn to_value(&self) -> Value {
        format!("{}/{}", self.number, self.count).into()
    }

    fn from_value(value: &Value) -> Result<Self, String> {
        value.as_str().and_then(Self::parse).ok_or_else(|| "I/N, with I from 1 to N".to_owned())
    }
}

#[derive(Debug, Clone, StageParams)]
#[param(validate = validate_memory)]
pub struct PairParams {
    /// Greatest distance between a word and its context
    #[param(default = 5, range = ranges::WINDOW, variable = "WINDOW")]
    pub window: usize,
    /// Count only shard I of N, for `count merge`
    #[param(value_name = "I/N", no_variable)]
    pub shard: Option<Shard>,
    /// Memory to use, such as 2G; it never changes the result [default: half of what is available]
    #[param(variable = "MEMORY", not_in_key)]
    pub memory: Option<ByteSize>,
}

fn validate_memory(params: &PairParams) -> Result<(), ParameterError> {
    if params.memory.is_some_and(|memory| memory < MIN_MEMORY) {
        return Err(ParameterError::new("memory", "expected a size of at least 1M, such as 512M or 2G"));
    }
    Ok(())
}

#[derive(Debug, Clone, StageParams)]
pub struct TripleParams {
    #[param(flatten)]
    pub pairs: PairParams,
    /// How many of the most frequent words can be in a pair
    #[param(default = 10_000, range = ranges::WORD_COUNT, variable = "TOP")]
    pub top: usize,
}
