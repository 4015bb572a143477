//! The `sgns train` stage: the training loop, with progress, cancellation and checkpoints.

use crate::{params::SgnsParams, trainer::Trainer};
use analogon_model::{Corpus, DenseMatrix, Matrix, Vectors, kinds, vectors};
use analogon_stage::{ArtifactId, Stage, StageContext, StageInputs};
use anyhow::Result;
use std::time::Instant;

#[derive(StageInputs)]
pub struct SgnsInputs {
    /// A result of `count corpus`, or a text file
    pub corpus: ArtifactId<kinds::Corpus>,
}

pub struct SgnsTrain;

impl Stage for SgnsTrain {
    const NAME: &'static str = "sgns train";
    const FUNCTION_NAME: &'static str = "train_sgns";
    const DESCRIPTION: &'static str =
        "Train word and context vectors; one seed gives the same bytes at any thread count";
    const EXAMPLES: &'static [&'static str] = &["sgns train text8 --dim 100 --save sgns"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = SgnsParams;
    type Inputs = SgnsInputs;
    type Output = kinds::VectorsWithContext;

    fn compute_output(
        inputs: &SgnsInputs,
        params: &SgnsParams,
        context: &mut StageContext<'_>,
    ) -> Result<()> {
        let artifact = inputs.corpus.open(context.store)?;
        let corpus = Corpus::open(&artifact)?;
        context.require_disk_space((2 * corpus.metadata.words * params.dim * size_of::<f32>()) as u64)?;
        let mut trainer = Trainer::new(corpus.tokens.read_all()?, corpus.counts, params)?;
        run_training(&mut trainer, params, context)?;
        let trained = trainer.finish();
        let matrix = Matrix::Dense(DenseMatrix { values: trained.word_vectors(), dim: params.dim });
        let metadata = vectors::Metadata { loss: trained.epoch_losses.clone(), ..Default::default() };
        Vectors { words: corpus.vocab(), matrix }.write(
            Some(trained.context_vectors()),
            metadata,
            &mut context.writer,
        )
    }
}

/// Resumes from a checkpoint if there is one, and saves one periodically. Cancellation keeps the last one.
fn run_training(trainer: &mut Trainer<'_>, params: &SgnsParams, context: &StageContext<'_>) -> Result<()> {
    let progress = context.progress;
    let round_count = trainer.remaining_round_count();
    if let Some(checkpoint) = context.load_checkpoint() {
        trainer.restore_checkpoint(&checkpoint)?;
        let percent_complete = 100 - 100 * trainer.remaining_round_count() / round_count;
        progress.send_note(&format!("resuming from a checkpoint at {percent_complete}%"));
    }
    progress.start_phase("train", trainer.remaining_round_count());
    let mut checkpoint_time = Instant::now();
    let mut epoch_start_time = Instant::now();
    while trainer.remaining_round_count() > 0 {
        let previous_remaining_count = trainer.remaining_round_count();
        let epoch_loss = trainer.train_batch().inspect_err(|_| context.discard_checkpoint())?;
        progress.advance_by(previous_remaining_count - trainer.remaining_round_count());
        if let Some(loss) = epoch_loss {
            let seconds = epoch_start_time.elapsed().as_secs_f64();
            epoch_start_time = Instant::now();
            let epoch = trainer.epoch_losses().len();
            progress.send_note(&format!("epoch {epoch}: loss {loss:.4} per pair, {seconds:.1} s"));
        }
        if checkpoint_time.elapsed().as_secs_f64() >= params.checkpoint_seconds {
            context.save_checkpoint(|writer| trainer.write_checkpoint(writer))?;
            checkpoint_time = Instant::now();
        }
        progress.check_cancelled()?;
    }
    Ok(())
}
