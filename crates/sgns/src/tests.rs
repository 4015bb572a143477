use crate::{
    kernel::{Kernel, WindowRows},
    phase_scheduler::run_phases,
    plan::{PlannedWindow, RoundPlan},
    rounds::DEFAULT_TOKENS_PER_ROUND,
    sampler::Sampler,
    weights::{WeightMatrix, compute_value_stride},
    *,
};
use analogon_model::{
    WordList,
    corpus::{self, DOCUMENT_END},
};
use analogon_numeric::{
    random::{self, RngExt},
    simd::{self, Arch, LANES},
};
use analogon_runtime::{Event, Progress};
use analogon_stage::{ArtifactId, ComputationError, StageContext, StageError, execute_stage};
use analogon_store::{Action, Store};
use analogon_test_support::{TemporaryStore, assert_close, cancel_on_event, parse_params};
use anyhow::Result;
use pulp::{Simd, WithSimd};
use std::{panic, sync::Mutex};

const VOCAB_SIZE: usize = 100;
const LEARNING_RATE: f32 = 1e-4;

/// `finish` takes the trainer by value, so it cannot be called twice; this fails to compile otherwise.
const _: fn(Trainer<'static>) -> TrainedVectors = Trainer::finish;

struct TestCorpus {
    tokens: Vec<u32>,
    counts: Vec<u64>,
}

/// Each document has only even or only odd word ids, some of them outside the vocabulary.
fn generate_corpus() -> TestCorpus {
    let mut rng = random::create_stream(1, &[]);
    let mut tokens = Vec::new();
    for document in 0..1500 {
        for _ in 0..rng.random_range(1..40) {
            tokens.push(2 * (60f64.powf(rng.random()) as u32 - 1) + document % 2);
        }
        tokens.push(DOCUMENT_END);
    }
    let count_word = |word: u32| tokens.iter().filter(|token| **token == word).count() as u64;
    let mut counts: Vec<u64> = (0..VOCAB_SIZE as u32).map(count_word).collect();
    counts.sort_by(|left, right| right.cmp(left));
    TestCorpus { tokens, counts }
}

/// A window as row indices.
struct TestWindow {
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    negative_count: usize,
    is_shared: bool,
}

/// Applies the kernel to one window, and returns the loss.
struct KernelStep<'a> {
    weights: &'a mut WeightMatrix,
    window: &'a TestWindow,
}

impl WithSimd for KernelStep<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let get_rows =
            |indices: &[usize]| indices.iter().map(|index| self.weights.get_row(*index)).collect::<Vec<_>>();
        let outputs = get_rows(&self.window.outputs);
        let mut rows = WindowRows {
            inputs: &get_rows(&self.window.inputs),
            outputs: &outputs,
            negative_count: self.window.negative_count,
            prefetch_queues: [&outputs; 2],
        };
        let mut kernel = Kernel::new(simd, self.weights.lines_per_row(), LEARNING_RATE);
        // SAFETY: the rows belong to a matrix with this row length, which is borrowed exclusively.
        unsafe {
            if self.window.is_shared {
                kernel.train_window::<true>(&mut rows);
            } else {
                kernel.train_window::<false>(&mut rows);
            }
        }
        kernel.loss.compute_total()
    }
}

/// The weights after one exact gradient step, and the loss before it.
fn compute_exact_step(weights: &[f64], dim: usize, window: &TestWindow) -> (Vec<f64>, f64) {
    let stride = compute_value_stride(dim);
    let true_context = window.outputs[0];
    let mut updated_weights = weights.to_vec();
    let mut loss = 0.0;
    for (input_index, input) in window.inputs.iter().enumerate() {
        let negative_offset = if window.is_shared { 0 } else { input_index * window.negative_count };
        let negatives = window.outputs[1 + negative_offset..][..window.negative_count].iter();
        let negatives = negatives.filter(|row| **row != true_context).map(|row| (*row, -1.0));
        for (output, sign) in negatives.chain([(true_context, 1.0)]) {
            let input_row = &weights[input * stride..][..dim];
            let output_row = &weights[output * stride..][..dim];
            let dot_product: f64 = input_row.iter().zip(output_row).map(|(left, right)| left * right).sum();
            let probability = 1.0 / (1.0 + (-sign * dot_product).exp());
            loss -= probability.ln();
            let coefficient = f64::from(LEARNING_RATE) * sign * (1.0 - probability);
            for column in 0..dim {
                updated_weights[input * stride + column] += coefficient * output_row[column];
                updated_weights[output * stride + column] += coefficient * input_row[column];
            }
        }
    }
    (updated_weights, loss)
}

fn copy_weights(weights: &mut WeightMatrix) -> Vec<f64> {
    weights.as_mut_slice().iter().map(|value| f64::from(*value)).collect()
}

fn compute_distance(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| (left - right).powi(2)).sum::<f64>().sqrt()
}

#[test]
fn a_step_is_the_gradient_of_the_loss() {
    for (name, arch) in simd::list_available_archs() {
        for seed in 0..40 {
            let mut rng = random::create_stream(seed, &[]);
            let lines_per_row = rng.random_range(1..4);
            let input_count = rng.random_range(1..14);
            let negative_count = rng.random_range(1..15);
            let is_shared = seed % 2 == 0;
            let mut weights = WeightMatrix::zeroed(40, lines_per_row).unwrap();
            weights.as_mut_slice().fill_with(|| rng.random_range(-0.5..0.5));
            // With so few rows, some repeat, and some negatives are the true context.
            let output_count = 1 + negative_count * if is_shared { 1 } else { input_count };
            let window = TestWindow {
                inputs: (0..input_count).map(|_| rng.random_range(0..20)).collect(),
                outputs: (0..output_count).map(|_| rng.random_range(20..40)).collect(),
                negative_count,
                is_shared,
            };
            let initial_weights = copy_weights(&mut weights);
            let (expected_weights, expected_loss) =
                compute_exact_step(&initial_weights, lines_per_row * LANES, &window);

            let loss = arch.dispatch(KernelStep { weights: &mut weights, window: &window });
            assert_close(loss / expected_loss, 1.0, 1e-3, &format!("loss, {name}, seed {seed}"));
            // In the kernel, later pairs see earlier changes, which matters in the second order of the rate.
            let error = compute_distance(&copy_weights(&mut weights), &expected_weights);
            assert!(
                error < 0.01 * compute_distance(&initial_weights, &expected_weights),
                "{name}, seed {seed}"
            );
        }
    }
}

#[test]
fn negatives_follow_the_noise_distribution_and_windows_stay_in_documents() {
    let TestCorpus { tokens, counts } = generate_corpus();
    let params: SgnsParams = parse_params("negative_sharing=none subsample=0");
    let sampler = Sampler::new(&tokens, &counts, &params, 16);
    let mut plan = RoundPlan::default();
    let mut draw_counts = [0.0; VOCAB_SIZE];
    for round in 0..2 * params.shards {
        let mut rng = random::create_stream(1, &[round]);
        sampler.plan_round(0..tokens.len(), 1, round % params.shards, &mut rng, &mut plan);
        assert_eq!(plan.inputs.len() as u64, counts.iter().sum::<u64>());
        let mut outputs_start = 0;
        for window in &plan.windows {
            let centre_word = plan.inputs[window.centre as usize];
            assert_eq!(plan.outputs[outputs_start], VOCAB_SIZE as u32 + centre_word);
            let inputs = &plan.inputs[window.inputs_start as usize..window.inputs_end as usize];
            assert!(inputs.iter().all(|word| word % 2 == centre_word % 2));
            for row in &plan.outputs[outputs_start + 1..window.outputs_end as usize] {
                draw_counts[*row as usize - VOCAB_SIZE] += 1.0;
            }
            outputs_start = window.outputs_end as usize;
        }
    }
    let weights: Vec<f64> = counts.iter().map(|count| (*count as f64).powf(0.75)).collect();
    let draws_per_weight = draw_counts.iter().sum::<f64>() / weights.iter().sum::<f64>();
    for (draw_count, weight) in draw_counts.iter().zip(weights) {
        assert_close(draw_count / (draws_per_weight * weight), 1.0, 0.05, "relative frequency");
    }
}

fn train_vectors(arch: Arch, thread_count: usize, params: &SgnsParams) -> Result<TrainedVectors> {
    rayon::ThreadPoolBuilder::new().num_threads(thread_count).build()?.install(|| {
        let TestCorpus { tokens, counts } = generate_corpus();
        let mut trainer = Trainer::new(&tokens, &counts, params)?;
        trainer.executor.arch = arch;
        while trainer.remaining_round_count() > 0 {
            trainer.train_batch()?;
        }
        Ok(trainer.finish())
    })
}

#[test]
fn training_learns_and_gives_the_same_bits_at_any_thread_count_and_instruction_set() {
    for sharing in ["window", "none"] {
        let params: SgnsParams =
            parse_params(&format!("dim=21 epochs=2 subsample=0.01 negative_sharing={sharing}"));
        let expected = train_vectors(simd::get_arch(), 1, &params).unwrap();
        assert!(expected.epoch_losses[1] < expected.epoch_losses[0]);
        let compute_logit = |word: usize, context: usize| {
            simd::dot_product(
                &expected.word_vectors()[21 * word..][..21],
                &expected.context_vectors()[21 * context..][..21],
            )
        };
        assert!((0..20).all(|word| compute_logit(word, word + 2) > compute_logit(word, word + 1) + 1.0));

        for ((name, arch), thread_count) in simd::list_available_archs().into_iter().zip([5, 2, 3]) {
            let actual = train_vectors(arch, thread_count, &params).unwrap();
            assert!(actual.word_vectors() == expected.word_vectors(), "{name}");
            assert!(actual.context_vectors() == expected.context_vectors(), "{name}");
            assert_eq!(actual.epoch_losses, expected.epoch_losses, "{name}");
        }
    }
}

#[test]
fn divergence_is_a_computation_error() {
    let error = train_vectors(simd::get_arch(), 2, &parse_params("dim=20 epochs=1 rate=50")).err().unwrap();
    assert!(error.is::<ComputationError>() && error.to_string().contains("diverged"), "{error}");
}

#[test]
fn phases_run_in_order_and_a_panic_stops_every_thread() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    let calls = Mutex::new(Vec::new());
    pool.install(|| run_phases(4, 200, 7, |phase, task| calls.lock().unwrap().push((phase, task))));
    let mut calls = calls.into_inner().unwrap();
    assert!(calls.is_sorted_by_key(|(phase, _)| *phase));
    calls.sort();
    assert!(calls.into_iter().eq((0..200).flat_map(|phase| (0..7).map(move |task| (phase, task)))));

    let run_with_panic =
        || pool.install(|| run_phases(4, 9, 7, |phase, task| assert_ne!((phase, task), (3, 5))));
    assert!(panic::catch_unwind(panic::AssertUnwindSafe(run_with_panic)).is_err());
}

#[test]
fn the_default_shards_are_eight_nearly_equal_tasks() {
    let TestCorpus { tokens, counts } = generate_corpus();
    let params: SgnsParams = parse_params("subsample=0");
    let sampler = Sampler::new(&tokens, &counts, &params, DEFAULT_TOKENS_PER_ROUND);
    let mut plan = RoundPlan::default();
    let mut pair_counts: Vec<u32> = Vec::new();
    for chunk in 0..12 * params.shards {
        let token_range = chunk * DEFAULT_TOKENS_PER_ROUND..(chunk + 1) * DEFAULT_TOKENS_PER_ROUND;
        sampler.plan_round(
            token_range,
            1,
            chunk % params.shards,
            &mut random::create_stream(1, &[chunk]),
            &mut plan,
        );
        pair_counts.push(plan.windows.iter().map(PlannedWindow::pair_count).sum());
    }
    // With a thread for each shard, a round lasts as long as its largest task.
    let critical_path: u32 = pair_counts.chunks(params.shards).filter_map(|round| round.iter().max()).sum();
    assert!(pair_counts.iter().sum::<u32>() > 7 * critical_path);
}

#[test]
fn cancelled_training_resumes_from_its_checkpoint_to_the_same_bytes() {
    let TestCorpus { tokens, counts } = generate_corpus();
    let write_corpus = |context: &mut StageContext<'_>| {
        let words: Vec<String> = (0..VOCAB_SIZE).map(|word| format!("w{word}")).collect();
        WordList::from_iter(words.iter().map(String::as_str)).as_words().write(&mut context.writer)?;
        context.writer.write_array("tokens", &tokens[..2000])?;
        context.writer.write_array("counts", &counts)?;
        context
            .writer
            .set_metadata(corpus::KIND, &corpus::Metadata { tokens: 0, documents: 0, words: VOCAB_SIZE })
    };
    let run_stage = |store: &Store| {
        let corpus =
            ArtifactId::from_digest(store.get_or_build(Action::new("corpus", ""), write_corpus).unwrap());
        execute_stage::<SgnsTrain>(
            store,
            SgnsInputs { corpus },
            parse_params("dim=8 epochs=4 checkpoint_seconds=0"),
        )
    };
    let expected = run_stage(&TemporaryStore::default()).unwrap();

    let store = TemporaryStore::default();
    let is_second_epoch_end =
        |event: Event<'_>| matches!(event, Event::Note(note) if note.starts_with("epoch 2"));
    let result = run_stage(&store.with_progress(cancel_on_event(is_second_epoch_end)));
    assert!(matches!(result, Err(StageError::Cancelled(_))));

    let fail_on_restart =
        |event: Event<'_>| assert!(!matches!(event, Event::Note(note) if note.starts_with("epoch 1")));
    assert_eq!(run_stage(&store.with_progress(Progress::new(fail_on_restart))).unwrap(), expected);
}
