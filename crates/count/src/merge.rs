//! The `count merge` stage.

use crate::counts_writer::CountsWriter;
use analogon_model::{
    Counts,
    counts::{self, Metadata},
    kinds,
};
use analogon_stage::{AnyArtifact, ArtifactId, NoParams, Stage, StageContext, StageInputs};
use analogon_store::Store;
use anyhow::{Context, Result, ensure};

/// Each shard's mapped pages are released once in this many words.
const PAGE_RELEASE_INTERVAL: usize = 1024;

#[derive(StageInputs)]
pub struct MergeInputs {
    /// Every shard of one count, in any order
    pub shards: Vec<ArtifactId<kinds::CountShard>>,
}

pub struct CountMerge;

impl Stage for CountMerge {
    const NAME: &'static str = "count merge";
    const FUNCTION_NAME: &'static str = "merge_counts";
    const DESCRIPTION: &'static str = "Join shards into the same artifact that a single count makes";
    const EXAMPLES: &'static [&'static str] = &["count merge first second --save pairs"];
    const SOURCE_HASH: &'static str = env!("SOURCE_HASH");

    type Params = NoParams;
    type Inputs = MergeInputs;
    /// Pairs or triples, as the shards are.
    type Output = AnyArtifact;

    /// Sorts the shards by number, so that the key does not depend on the order of the arguments.
    fn prepare_execution(inputs: &mut MergeInputs, _: &mut NoParams, store: &Store) -> Result<()> {
        let mut numbered_shards = Vec::new();
        for shard in &inputs.shards {
            let metadata: Metadata = shard.open(store)?.read_metadata(counts::SHARD_KIND)?;
            numbered_shards.push((metadata.shard, *shard));
        }
        numbered_shards.sort_by_key(|(number, _)| *number);
        inputs.shards = numbered_shards.into_iter().map(|(_, shard)| shard).collect();
        Ok(())
    }

    fn compute_output(inputs: &MergeInputs, _: &NoParams, context: &mut StageContext<'_>) -> Result<()> {
        let artifacts = inputs.shards.iter().map(|shard| shard.open(context.store));
        let artifacts = artifacts.collect::<Result<Vec<_>>>()?;
        let shards = artifacts.iter().map(|artifact| Counts::open(artifact, counts::SHARD_KIND));
        let shards = shards.collect::<Result<Vec<_>>>()?;
        let first_shard = shards.first().context("there are no shards to merge")?;
        check_shards_complete(first_shard, &shards)?;
        context.require_disk_space(artifacts.iter().map(|artifact| artifact.size()).sum())?;

        let metadata = Metadata { shard: None, rows: 0, cells: 0, total: 0, ..first_shard.metadata.clone() };
        let mut writer = CountsWriter::new(metadata, &mut context.writer)?;
        for word in 0..first_shard.group_count() {
            context.progress.check_cancelled()?;
            let shard = &shards[word as usize % shards.len()];
            writer.append_group(shard.read_group(word)?.0)?;
            if word as usize % PAGE_RELEASE_INTERVAL < shards.len() {
                shard.release_pages();
            }
        }
        writer.finish(first_shard.words)
    }
}

/// Checks that `shards` are shards 1 to N of the count that `first_shard` belongs to.
fn check_shards_complete(first_shard: &Counts<'_>, shards: &[Counts<'_>]) -> Result<()> {
    for (number, shard) in (1..).zip(shards) {
        first_shard.check_compatible(shard)?;
        ensure!(
            shard.metadata.top == first_shard.metadata.top,
            "the shards are not all pairs, or all triples with the same `top`"
        );
        let (_, shard_count) = shard.metadata.shard.unwrap_or_default();
        ensure!(
            shard.metadata.shard == Some((number, shards.len())),
            "give each of the shards 1/{shard_count} to {shard_count}/{shard_count} once"
        );
    }
    Ok(())
}
