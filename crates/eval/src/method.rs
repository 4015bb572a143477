//! The methods that answer a : a* :: b : ?, and their parameters.

use analogon_stage::{Choice, POSITIVE, ParameterError, StageParams};

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum AnalogyMethod {
    /// Nearest to a* − a + b
    #[choice(name = "3cosadd")]
    CosAdd,
    /// Multiplies and divides the three cosines
    #[choice(name = "3cosmul")]
    CosMul,
    /// The offset from b that is most like a* − a
    #[choice(alias = "pairdistance")]
    PairDistance,
    /// Nearest to b
    OnlyB,
    /// Nearest to a* + b
    IgnoreA,
    /// Nearest to b − (a* − a)
    AddOpposite,
    /// Nearest to b plus the other pairs' mean offset
    #[choice(name = "3cosavg")]
    CosAvg,
    /// Near to b, and classified as a second word
    Lrcos,
}

impl AnalogyMethod {
    /// Whether the method asks one question per pair, and is trained on the other pairs.
    pub fn is_leave_one_out(self) -> bool {
        matches!(self, Self::CosAvg | Self::Lrcos)
    }

    fn requires_unit_vectors(self) -> bool {
        matches!(self, Self::CosMul | Self::PairDistance | Self::Lrcos)
    }
}

#[derive(Debug, Clone, StageParams)]
#[param(validate = validate_keep_length)]
pub struct MethodParams {
    /// How a question is answered
    #[param(default = AnalogyMethod::CosAdd, variable = "EVAL_METHOD")]
    pub method: AnalogyMethod,
    /// Use the vectors at their own length, not at unit length
    pub keep_length: bool,
    /// Added to 3CosMul's denominator (gensim uses 1e-6)
    #[param(default = 0.001, range = POSITIVE)]
    pub epsilon: f64,
    /// Seed of LRCos's random words
    #[param(default = 1, variable = "SAMPLE_SEED")]
    pub seed: u64,
}

fn validate_keep_length(params: &MethodParams) -> Result<(), ParameterError> {
    if params.keep_length && params.method.requires_unit_vectors() {
        return Err(ParameterError::new(
            "keep_length",
            format!("{} is defined on unit vectors", params.method),
        ));
    }
    Ok(())
}
