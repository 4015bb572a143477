# make's own variables, each with its help after ##, and make's defaults for stage parameters.
#
# Every parameter of a registered stage is also a variable, with no entry here. An empty variable leaves the
# stage's default in effect.

# The first paper's setting, with DIM below.
CHUNK = 10000
NEGATIVES = 1
NOISE_EXPONENT = 1
SUBSAMPLE = 0
EPOCHS = 15
NEGATIVE_SHARING = none

# The second paper's tables average several fits.
REPEATS = 5

## Data: a file, or the name or hash of an artifact; what is not given is downloaded into DATA
CORPUS =## Text file, directory or archive (text8)
BATS =## Relations for the paraphrase study (BATS 3.0)
VECTORS =## Vectors for the subspace study (GoogleNews); `trained` takes those of EMBEDDING
QUESTIONS =## Relations for the subspace study (the Google set)
WORDSIM =## Similarity ratings (WordSim-353, unless QUESTIONS is given)
SIMLEX =## More ratings (SimLex-999, unless QUESTIONS is given)
ROSETTE_WORDS =## A word list for the fourth panel of the subspace study's Fig. 1
DATASET = $(if $(filter example,$(goal)),example,papers)## `example` runs any target on the built-in example, with DIM=100

## Steps
EMBEDDING = $(if $(PROGRAM),program,sgns)## The step that gives the vectors, such as sgns or svd; or a file, name or hash
CONTEXT =## The context vectors of a file in EMBEDDING
PROGRAM =## A command that writes the vectors, such as 'train {corpus} {vectors}'
PROGRAM_FILES =## The files that PROGRAM depends on; without them it runs every time
SECOND_PENALTY = 5## A second λ for Figs. 2 and 3, that of the paper's code

## Parameters that several stages share
DIM = $(if $(filter example,$(DATASET)),100,500)## Length of each vector
WINDOW =## Greatest distance between a word and its context, in counts and in training
TOP =## How many of the most frequent words are paired and projected
SEED =## Seed of training and of the SVD
SAMPLE_SEED =## Seed of the shuffles, samples and resamples of an evaluation
FIT_SEED =## Seed of the subspace study's pins and splits

## Experiments
TABLES =## The steps to report, such as 'linearity analogy'
GRID =## Every combination is run, as in 'WINDOW=2,5 DIM=50,100'
RUNS =## Each word is run, as in 'SHIFT=1 SHIFT=5,SMOOTHING=0.75'
SEEDS =## Run each cell with the seeds 1 to SEEDS
QUESTION =## The title of the report
VARIABLES =## The names of an experiment's own variables

## Locations and resources, which change no result
STORE = $(or $(value ANALOGON_STORE),artifacts)## The store's directory, also set by ANALOGON_STORE
SHARED_STORE = $(value ANALOGON_SHARED_STORE)## A second, read-only store
DATA = data## The directory for downloads and the example
SOURCES = mk/sources.tsv## URLs and hashes of the downloads
REPORTS = reports## The directory for reports
RUN =## The run's name; by default derived from the target and the settings
DRY_RUN =## yes lists the steps that are cached and those that would run
GOAL =## The target that `lock` and `check` run
TOLERANCE =## How far `check` lets figures move where bytes may differ
THREADS =## Threads for each stage; by default concurrent stages share the cores
COUNT_SHARDS =## The number of jobs that each count is split into
RUNNER =## A prefix for each stage, such as 'srun --nodes 1 --ntasks 1'
ANALOGON = $(or $(built_tool),analogon)## The tool
PYTHON = python3## For the gensim experiment and the benchmarks
EXPECTED =## For `test-real`: the directory of expected results
ONLY =## For `bench` and `soak`: only the parts whose names contain one of these words
