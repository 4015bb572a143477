use crate::*;
use analogon_runtime::Progress;
use analogon_store::Store;
use anyhow::Result;
use serde_json::json;

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Direction {
    CountUp,
    #[choice(name = "down", alias = "reverse")]
    CountDown,
}

#[derive(Debug, Clone, PartialEq, StageParams)]
struct ScaleParams {
    #[param(range = POSITIVE)]
    scale: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, StageParams)]
#[param(validate = validate_direction)]
struct SequenceParams {
    /// Number of
    /// values
    #[param(default = 3, range = 1..=100)]
    length: usize,
    #[param(default = Direction::CountUp)]
    direction: Direction,
    #[param(flatten)]
    scaling: ScaleParams,
    #[param(not_in_key)]
    cancel: bool,
}

fn validate_direction(params: &SequenceParams) -> Result<(), ParameterError> {
    if params.direction == Direction::CountDown && params.length == 1 {
        return Err(ParameterError::new("direction", "down needs a `length` above 1"));
    }
    Ok(())
}

#[derive(StageInputs)]
struct SequenceInputs {
    parent: Option<ArtifactId<AnyArtifact>>,
}

struct Sequence;

impl Stage for Sequence {
    const NAME: &'static str = "sequence";
    const FUNCTION_NAME: &'static str = "create_sequence";
    const DESCRIPTION: &'static str = "";
    const EXAMPLES: &'static [&'static str] = &[];
    const SOURCE_HASH: &'static str = "test:1";
    type Params = SequenceParams;
    type Inputs = SequenceInputs;
    type Output = AnyArtifact;

    fn compute_output(
        _: &SequenceInputs,
        params: &SequenceParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        if params.cancel {
            context.progress.cancellation_token().cancel();
        }
        context.writer.set_metadata("sequence", &params.length)
    }
}

fn parse_params(values: Value) -> Result<SequenceParams, String> {
    serde_json::from_value(values).map_err(|error| error.to_string())
}

#[test]
fn text_and_typed_values_give_the_same_params() {
    let expected = SequenceParams {
        length: 7,
        direction: Direction::CountDown,
        scaling: ScaleParams { scale: Some(2.0) },
        cancel: true,
    };
    let typed = json!({ "length": 7, "direction": "down", "scale": 2, "cancel": true });
    let text = json!({ "length": "7", "direction": "Reverse", "scale": "2e0", "cancel": "yes" });
    assert_eq!([parse_params(typed), parse_params(text)], [Ok(expected.clone()), Ok(expected.clone())]);
    assert_eq!(parse_params(json!(expected)), Ok(expected));
    assert_eq!(SequenceParams::default().list_specs()[0].help, "Number of values");
}

#[test]
fn invalid_values_name_their_parameter() {
    for (values, message) in [
        (json!({ "length": 0 }), "`length`: expected a whole number from 1 to 100, found 0"),
        (json!({ "length": 2.5 }), "`length`: expected a whole number from 1 to 100, found 2.5"),
        (json!({ "scale": "inf" }), "`scale`: expected a number above 0, found \"inf\""),
        (json!({ "direction": "up" }), "`direction`: expected one of count-up, down, found \"up\""),
        (json!({ "direction": "down", "length": 1 }), "`direction`: down needs a `length` above 1"),
        (json!({ "size": 1 }), "`size`: unknown parameter"),
    ] {
        assert_eq!(parse_params(values).unwrap_err(), message);
    }
}

#[test]
fn invalid_or_cancelled_executions_store_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open(directory.path(), None, Progress::default()).unwrap();
    let execute =
        |params| execute_stage::<Sequence>(&store, SequenceInputs { parent: None }, params).unwrap_err();
    let scaling = ScaleParams { scale: Some(f64::NAN) };
    let error = execute(SequenceParams { scaling, ..Default::default() });
    assert!(matches!(error, StageError::InvalidParameter(error) if error.name == "scale"));
    assert!(matches!(
        execute(SequenceParams { cancel: true, ..Default::default() }),
        StageError::Cancelled(_)
    ));
    assert!(store.list_artifacts().unwrap().is_empty());
}

#[test]
fn only_known_names_are_respelled() {
    let spell_name = |name: &str| (name == "keep_case").then(|| "--keep-case".to_owned());
    let message =
        respell_parameters("the word ` is unknown; drop `keep_case` or run `analogon ls`", spell_name);
    assert_eq!(message, "the word ` is unknown; drop --keep-case or run `analogon ls`");
}
