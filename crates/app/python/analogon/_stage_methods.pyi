# Generated from the stage registry by `make generated-files`.

from collections.abc import Mapping, Sequence
from typing import Literal

from analogon._artifacts import Artifact, Corpus, Counts, Pinv, Relations, Table, Transform, Vectors
from analogon._types import FilePath, Reference, RelationPairs

class StageMethods:
    def count_corpus(self, files: object, *, min_count: int = 5, chunk: int = 0, lowercase: bool = False, parents: Sequence[Reference] = (), save: str | None = None) -> Corpus:
        """Split text into words, and find the vocabulary; a line is a document.

        The command is `analogon count corpus`.

        Args:
            files: Text files, directories or archives, read in order; - is standard input; or an iterable of token lists, one per document
            min_count: Fewest occurrences of a word of the vocabulary (of at least 1)
            chunk: Also split lines every N tokens; 0 leaves them whole
            lowercase: Lower-case the text
            parents: The artifacts that a Python object was derived from, for its ancestry
            save: A name for the result, which keeps it from gc
        """
    def count_pairs(self, corpus: Reference, *, window: int = 5, shard: str | None = None, memory: str | None = None, save: str | None = None) -> Counts:
        """Count how often each two words are within a window of each other.

        The command is `analogon count pairs`.

        Args:
            corpus: A result of `count corpus`, or a text file
            window: Greatest distance between a word and its context (from 1 to 100)
            shard: Count only shard I of N, for `count merge`
            memory: Memory to use, such as 2G; it never changes the result [default: half of what is available]
            save: A name for the result, which keeps it from gc
        """
    def count_triples(self, corpus: Reference, *, window: int = 5, shard: str | None = None, memory: str | None = None, top: int = 10000, save: str | None = None) -> Counts:
        """Count how often each two frequent words are in the window of each context.

        The command is `analogon count triples`.

        Args:
            corpus: A result of `count corpus`, or a text file
            window: Greatest distance between a word and its context (from 1 to 100)
            shard: Count only shard I of N, for `count merge`
            memory: Memory to use, such as 2G; it never changes the result [default: half of what is available]
            top: How many of the most frequent words can be in a pair (from 1 to 100000000)
            save: A name for the result, which keeps it from gc
        """
    def merge_counts(self, shards: Reference | Sequence[Reference] | Mapping[str, Reference], *, save: str | None = None) -> Artifact:
        """Join shards into the same artifact that a single count makes.

        The command is `analogon count merge`.

        Args:
            shards: Every shard of one count, in any order
            save: A name for the result, which keeps it from gc
        """
    def compute_pmi(self, pairs: Reference, *, shift: float = 1.0, positive: bool = False, smoothing: float = 1.0, save: str | None = None) -> Vectors:
        """PMI of the observed pairs, as sparse vectors.

        The command is `analogon pmi matrix`.

        Args:
            pairs: A result of `count pairs`
            shift: Subtract ln K from each observed cell, as K negative samples do (above 0)
            positive: Clip negative values to 0, which gives PPMI
            smoothing: Raise context counts to this power (from 0 to 1)
            save: A name for the result, which keeps it from gc
        """
    def compute_svd(self, pmi: Reference, *, dim: int = 300, power: float = 0.5, seed: int = 1, save: str | None = None) -> Vectors:
        """Word and context vectors from a truncated SVD.

        The command is `analogon pmi svd`.

        Args:
            pmi: A result of `pmi matrix`
            dim: Singular values to keep (from 1 to 4096)
            power: Word vectors are U·S^p and context vectors V·S^(1−p) (from 0 to 1)
            seed: Seed of the starting subspace
            save: A name for the result, which keeps it from gc
        """
    def train_sgns(self, corpus: Reference, *, dim: int = 300, window: int = 5, negatives: int = 5, noise_exponent: float = 0.75, subsample: float = 0.001, epochs: int = 5, seed: int = 1, rate: float = 0.025, final_rate: float = 0.0001, negative_sharing: Literal['window', 'none'] = 'window', shards: int = 8, checkpoint_seconds: float = 60.0, save: str | None = None) -> Vectors:
        """Train word and context vectors; one seed gives the same bytes at any thread count.

        The command is `analogon sgns train`.

        Args:
            corpus: A result of `count corpus`, or a text file
            dim: Length of each vector (from 1 to 65536)
            window: Widest window, on each side (from 1 to 100)
            negatives: Negative samples per pair (from 1 to 100)
            noise_exponent: Negatives are drawn in proportion to this power of the count (of at least 0)
            subsample: Frequency above which words are subsampled; 0 keeps every token (from 0 to 1)
            epochs: Passes over the corpus (from 1 to 100000)
            seed: Seed of the initial weights and of all sampling
            rate: Learning rate at the start (above 0)
            final_rate: Learning rate at the end, if it is lower (of at least 0)
            negative_sharing: Which pairs share their negatives
            shards: Parts of the corpus trained in parallel; more threads than this do not help (from 1 to 256)
            checkpoint_seconds: Time between the checkpoints that a killed run resumes from (of at least 0)
            save: A name for the result, which keeps it from gc
        """
    def invert_contexts(self, vectors: Reference, *, cutoff: float = 1e-06, save: str | None = None) -> Pinv:
        """The pseudo-inverse C† of the context matrix.

        The command is `analogon pinv invert`.

        Args:
            vectors: Vectors that have a context matrix
            cutoff: Singular values below this fraction of the largest count as 0 (at least 1e-7) (of at least 0.0000001 and below 1)
            save: A name for the result, which keeps it from gc
        """
    def project_pmi(self, pinv: Reference, pmi: Reference, *, top: int = 10000, save: str | None = None) -> Vectors:
        """The vectors C†·PMI of the most frequent words.

        The command is `analogon pinv project`.

        Args:
            pinv: A result of `pinv invert`
            pmi: A result of `pmi matrix`
            top: How many of the most frequent words to project (from 1 to 100000000)
            save: A name for the result, which keeps it from gc
        """
    def measure_coverage(self, pairs: Reference, relations: Reference | RelationPairs, *, keep_case: bool = False, shuffle: bool = False, seed: int = 1, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """How many of the sets {a, b*} and {a*, b} occur in the corpus.

        The command is `analogon paraerr coverage`.

        Args:
            pairs: A result of `count pairs`
            relations: BATS, the Google set, or files of pairs
            keep_case: Match words only in their exact case
            shuffle: As a control, give each first word another pair's second word
            seed: Seed of shuffles, samples and resamples
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def measure_error_norms(self, pairs: Reference, triples: Reference, relations: Reference | RelationPairs, *, vectors: Reference | None = None, convention: Literal['definition', 'authors'] = 'definition', epsilon: float | None = None, keep_case: bool = False, shuffle: bool = False, seed: int = 1, each: bool = False, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """Table 1: the norms of the error terms.

        The command is `analogon paraerr norms`.

        Args:
            pairs: A result of `count pairs`
            triples: A result of `count triples`, for the same corpus and window
            relations: BATS, the Google set, or files of pairs
            vectors: Vectors that decide which analogies 3CosAdd solves
            convention: Whose definitions to follow
            epsilon: The substitute for 0 in a logarithm [default: 1e-15; for authors, 1e-10] (above 0 and below 1)
            keep_case: Match words only in their exact case
            shuffle: As a control, give each first word another pair's second word
            seed: Seed of shuffles, samples and resamples
            each: Output one row per analogy
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def rank_paraphrases(self, pairs: Reference, triples: Reference, relations: Reference | RelationPairs, *, vectors: Reference | None = None, convention: Literal['definition', 'authors'] = 'definition', keep_case: bool = False, shuffle: bool = False, seed: int = 1, each: bool = False, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """Table 2: the rank of the true paraphrase among all pairs.

        The command is `analogon paraerr ranks`.

        Args:
            pairs: A result of `count pairs`
            triples: A result of `count triples`, for the same corpus and window
            relations: BATS, the Google set, or files of pairs
            vectors: Vectors that decide which analogies 3CosAdd solves
            convention: Whose definition of the rank to follow
            keep_case: Match words only in their exact case
            shuffle: As a control, give each first word another pair's second word
            seed: Seed of shuffles, samples and resamples
            each: Output one row per analogy
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def measure_residuals(self, pairs: Reference, triples: Reference, relations: Reference | RelationPairs, *, vectors: Reference, convention: Literal['definition', 'authors'] = 'definition', epsilon: float | None = None, keep_case: bool = False, shuffle: bool = False, seed: int = 1, each: bool = False, cutoff: float = 1e-06, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """Equation 3: the error terms projected by C†, beside the vectors' own residual.

        The command is `analogon paraerr residual`.

        Args:
            pairs: A result of `count pairs`
            triples: A result of `count triples`, for the same corpus and window
            relations: BATS, the Google set, or files of pairs
            vectors: Vectors with a context matrix
            convention: Whose definitions to follow
            epsilon: The substitute for 0 in a logarithm [default: 1e-15; for authors, 1e-10] (above 0 and below 1)
            keep_case: Match words only in their exact case
            shuffle: As a control, give each first word another pair's second word
            seed: Seed of shuffles, samples and resamples
            each: Output one row per analogy
            cutoff: Singular values below this fraction of the largest count as 0 (at least 1e-7) (of at least 0.0000001 and below 1)
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def compute_paraphrase_controls(self, pairs: Reference, triples: Reference, relations: Reference | RelationPairs, *, vectors: Reference | None = None, convention: Literal['definition', 'authors'] = 'definition', epsilon: float | None = None, keep_case: bool = False, shuffle: bool = False, seed: int = 1, each: bool = False, rivals: int = 200, resamples: int = 1000, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """Hellinger distances, count-matched percentiles, and what they predict.

        The command is `analogon paraerr controls`.

        Args:
            pairs: A result of `count pairs`
            triples: A result of `count triples`, for the same corpus and window
            relations: BATS, the Google set, or files of pairs
            vectors: Vectors that decide which analogies 3CosAdd solves
            convention: Whose definitions to follow
            epsilon: The substitute for 0 in a logarithm [default: 1e-15; for authors, 1e-10] (above 0 and below 1)
            keep_case: Match words only in their exact case
            shuffle: As a control, give each first word another pair's second word
            seed: Seed of shuffles, samples and resamples
            each: Output one row per analogy
            rivals: The most count-matched pairs that each W* is compared with (from 1 to 1000000)
            resamples: Bootstrap resamples of the word pairs, for each interval (from 1 to 1000000)
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def explain_analogy(self, triples: Reference, a: str, a_star: str, b: str, b_star: str, *, convention: Literal['definition', 'authors'] = 'definition', epsilon: float | None = None, keep_case: bool = False, count: int = 10, save: str | None = None) -> Table:
        """One analogy a : a* :: b : b* in full, or why it is undefined.

        The command is `analogon paraerr explain`.

        Args:
            triples: A result of `count triples`
            a: The first word of a : a* :: b : b*
            a_star: The second word
            b: The third word
            b_star: The fourth word
            convention: Whose definitions to follow
            epsilon: The substitute for 0 in a logarithm [default: 1e-15; for authors, 1e-10] (above 0 and below 1)
            keep_case: Match words only in their exact case
            count: Contexts and paraphrases to list in each section (from 1 to 10000)
            save: A name for the result, which keeps it from gc
        """
    def compute_error_vectors(self, triples: Reference, a: str, a_star: str, b: str, b_star: str, *, convention: Literal['definition', 'authors'] = 'definition', epsilon: float | None = None, keep_case: bool = False, save: str | None = None) -> Table:
        """The error terms of one analogy a : a* :: b : b*, with one row per context word.

        The command is `analogon paraerr errors`.

        Args:
            triples: A result of `count triples`
            a: The first word of a : a* :: b : b*
            a_star: The second word
            b: The third word
            b_star: The fourth word
            convention: Whose definitions to follow
            epsilon: The substitute for 0 in a logarithm [default: 1e-15; for authors, 1e-10] (above 0 and below 1)
            keep_case: Match words only in their exact case
            save: A name for the result, which keeps it from gc
        """
    def score_baseline(self, vectors: Reference, relations: Reference | RelationPairs, *, relation: str | Sequence[str] = (), limit: int = 150000, max_pairs: int = 40, centre: bool = False, unit: bool = False, keep_case: bool = False, lowercase: bool = False, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """Table 1: strict and conventional analogy accuracy before any map.

        The command is `analogon reltransform baseline`.

        Args:
            vectors: Dense word vectors
            relations: The Google set, BATS, or files of pairs
            relation: Only the relations whose names are or start with these
            limit: Use only the first N words (from 1 to 100000000)
            max_pairs: Use only the first N pairs of each relation, less those with an unknown word (from 2 to 2000)
            centre: Subtract the mean vector from every vector
            unit: Scale every vector to length 1, after centring
            keep_case: Match words only in their exact case
            lowercase: Lower-case the relations' words before they are looked up
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def fit_transform(self, vectors: Reference, relations: Reference | RelationPairs, *, method: Literal['ridge', 'anchored', 'stretch', 'shuffled', 'unrelated'] = 'ridge', relation: str | Sequence[str] = (), limit: int = 150000, max_pairs: int = 40, centre: bool = False, unit: bool = False, keep_case: bool = False, lowercase: bool = False, holdout: int = 8, pins: int = 50, repeats: int = 1, seed: int = 1, split: Literal['last', 'random'] | None = None, train: Literal['offsets', 'words'] = 'offsets', pin: Literal['differences', 'words'] = 'differences', pin_from: int = 1000, pin_to: int = 40000, alpha: float = 1.0, penalty: float | None = None, solver: Literal['closed', 'descent'] = 'closed', rate: float = 0.01, decay: float | None = None, iterations: int = 3000, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Transform:
        """Figs. 2 and 3: fit a map for each relation, and score it; the result is also a transform.

        The command is `analogon reltransform fit`.

        Args:
            vectors: Dense word vectors
            relations: The Google set, BATS, or files of pairs
            method: The kind of map
            relation: Only the relations whose names are or start with these
            limit: Use only the first N words (from 1 to 100000000)
            max_pairs: Use only the first N pairs of each relation, less those with an unknown word (from 2 to 2000)
            centre: Subtract the mean vector from every vector
            unit: Scale every vector to length 1, after centring
            keep_case: Match words only in their exact case
            lowercase: Lower-case the relations' words before they are looked up
            holdout: Pairs of each relation that are not trained on (from 2 to 2000)
            pins: Random vectors that the map should leave unchanged (from 0 to 20000)
            repeats: Runs to average (from 1 to 10000)
            seed: Seed of the first repeat; each later one takes the next
            split: Which pairs are held out [default: last for one run, random for repeats]
            train: What the map is trained on
            pin: What a pin is
            pin_from: First row that pins are drawn from
            pin_to: Row before which pins are drawn; both rows are scaled down to fit a smaller vocabulary (from 1 to 100000000)
            alpha: α, the amplification of the methods stretch and unrelated (of at least 0)
            penalty: λ; the right value grows with the vectors' squared length [default: 0.5] (above 0)
            solver: How C is found
            rate: η, the learning rate of descent (above 0)
            decay: ρ, in place of the penalty, which is then (1 − ρ) / 2η (from 0 to 1)
            iterations: Steps of descent (from 1 to 10000000)
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def sweep_transform(self, vectors: Reference, relations: Reference | RelationPairs, *, method: Literal['ridge', 'anchored', 'stretch', 'shuffled', 'unrelated'] = 'ridge', relation: str | Sequence[str] = (), limit: int = 150000, max_pairs: int = 40, centre: bool = False, unit: bool = False, keep_case: bool = False, lowercase: bool = False, holdout: int | Sequence[int] = (2, 4, 6, 8, 10, 12, 14, 16), pins: int | Sequence[int] = (0, 10, 50, 100, 200, 500), repeats: int = 1, seed: int = 1, split: Literal['last', 'random'] | None = None, train: Literal['offsets', 'words'] = 'offsets', pin: Literal['differences', 'words'] = 'words', pin_from: int = 1000, pin_to: int = 40000, alpha: float = 1.0, penalty: float | None = None, solver: Literal['closed', 'descent'] = 'closed', rate: float = 0.01, decay: float | None = None, iterations: int = 3000, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """Table 2: the gain over hold-outs and numbers of pins.

        The command is `analogon reltransform sweep`.

        Args:
            vectors: Dense word vectors
            relations: The Google set, BATS, or files of pairs
            method: The kind of map
            relation: Only the relations whose names are or start with these
            limit: Use only the first N words (from 1 to 100000000)
            max_pairs: Use only the first N pairs of each relation, less those with an unknown word (from 2 to 2000)
            centre: Subtract the mean vector from every vector
            unit: Scale every vector to length 1, after centring
            keep_case: Match words only in their exact case
            lowercase: Lower-case the relations' words before they are looked up
            holdout: Numbers of pairs to hold out (from 2 to 2000)
            pins: Numbers of pins (from 0 to 20000)
            repeats: Runs to average (from 1 to 10000)
            seed: Seed of the first repeat; each later one takes the next
            split: Which pairs are held out [default: last for one run, random for repeats]
            train: What the map is trained on
            pin: What a pin is
            pin_from: First row that pins are drawn from
            pin_to: Row before which pins are drawn; both rows are scaled down to fit a smaller vocabulary (from 1 to 100000000)
            alpha: α, the amplification of the methods stretch and unrelated (of at least 0)
            penalty: λ; the right value grows with the vectors' squared length [default: 0.5] (above 0)
            solver: How C is found
            rate: η, the learning rate of descent (above 0)
            decay: ρ, in place of the penalty, which is then (1 − ρ) / 2η (from 0 to 1)
            iterations: Steps of descent (from 1 to 10000000)
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def project_offsets(self, vectors: Reference, relations: Reference | RelationPairs, *, words: Reference | None = None, relation: str | Sequence[str] = (), limit: int = 150000, max_pairs: int = 40, centre: bool = False, unit: bool = False, keep_case: bool = False, lowercase: bool = False, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """Fig. 1: a relation's offsets under four principal component analyses.

        The command is `analogon reltransform rosette`.

        Args:
            vectors: Dense word vectors
            relations: The Google set, BATS, or files of pairs
            words: The words of the fourth analysis [default: a fixed random sample]
            relation: Only the relations whose names are or start with these
            limit: Use only the first N words (from 1 to 100000000)
            max_pairs: Use only the first N pairs of each relation, less those with an unknown word (from 2 to 2000)
            centre: Subtract the mean vector from every vector
            unit: Scale every vector to length 1, after centring
            keep_case: Match words only in their exact case
            lowercase: Lower-case the relations' words before they are looked up
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def compare_maps(self, vectors: Reference, relations: Reference | RelationPairs, *, relation: str | Sequence[str] = (), limit: int = 150000, max_pairs: int = 40, centre: bool = False, unit: bool = False, keep_case: bool = False, lowercase: bool = False, holdout: int = 8, pins: int = 50, repeats: int = 1, seed: int = 1, split: Literal['last', 'random'] | None = None, train: Literal['offsets', 'words'] = 'offsets', pin: Literal['differences', 'words'] = 'differences', pin_from: int = 1000, pin_to: int = 40000, alpha: float = 1.0, penalty: float | None = None, solver: Literal['closed', 'descent'] = 'closed', rate: float = 0.01, decay: float | None = None, iterations: int = 3000, witnesses: int = 200, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """The paper's map beside its controls: accuracy, parallelism, and the neighbours that are kept.

        The command is `analogon reltransform controls`.

        Args:
            vectors: Dense word vectors
            relations: The Google set, BATS, or files of pairs
            relation: Only the relations whose names are or start with these
            limit: Use only the first N words (from 1 to 100000000)
            max_pairs: Use only the first N pairs of each relation, less those with an unknown word (from 2 to 2000)
            centre: Subtract the mean vector from every vector
            unit: Scale every vector to length 1, after centring
            keep_case: Match words only in their exact case
            lowercase: Lower-case the relations' words before they are looked up
            holdout: Pairs of each relation that are not trained on (from 2 to 2000)
            pins: Random vectors that the map should leave unchanged (from 0 to 20000)
            repeats: Runs to average (from 1 to 10000)
            seed: Seed of the first repeat; each later one takes the next
            split: Which pairs are held out [default: last for one run, random for repeats]
            train: What the map is trained on
            pin: What a pin is
            pin_from: First row that pins are drawn from
            pin_to: Row before which pins are drawn; both rows are scaled down to fit a smaller vocabulary (from 1 to 100000000)
            alpha: α, the amplification of the methods stretch and unrelated (of at least 0)
            penalty: λ; the right value grows with the vectors' squared length [default: 0.5] (above 0)
            solver: How C is found
            rate: η, the learning rate of descent (above 0)
            decay: ρ, in place of the penalty, which is then (1 − ρ) / 2η (from 0 to 1)
            iterations: Steps of descent (from 1 to 10000000)
            witnesses: Random words outside the relations whose ten nearest neighbours are compared before and after (from 1 to 100000)
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def apply_transform(self, vectors: Reference, transform: Reference, *, relation: str | None = None, save: str | None = None) -> Vectors:
        """Map every vector by a fitted transform.

        The command is `analogon reltransform apply`.

        Args:
            vectors: Dense word vectors
            transform: A result of `reltransform fit`
            relation: The relation whose map is applied, if the transform has several
            save: A name for the result, which keeps it from gc
        """
    def evaluate_analogy(self, vectors: Reference | Sequence[Reference] | Mapping[str, Reference], relations: Reference | RelationPairs, *, method: Literal['3cosadd', '3cosmul', 'pair-distance', 'only-b', 'ignore-a', 'add-opposite', '3cosavg', 'lrcos'] = '3cosadd', keep_length: bool = False, epsilon: float = 0.001, seed: int = 1, limit: int = 300000, keep_case: bool = False, each: bool = False, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """Accuracy on analogies, per relation, per group and overall.

        The command is `analogon eval analogy`.

        Args:
            vectors: Word vectors; several sets are shown side by side
            relations: The Google set, BATS, or files of pairs
            method: How a question is answered
            keep_length: Use the vectors at their own length, not at unit length
            epsilon: Added to 3CosMul's denominator (gensim uses 1e-6) (above 0)
            seed: Seed of LRCos's random words
            limit: Use only the first N words (from 1 to 100000000)
            keep_case: Match words only in the case in which they are written
            each: One row per question, with the predicted word and the rank of the correct answer
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def compare_vectors(self, vectors: Reference | Sequence[Reference] | Mapping[str, Reference], relations: Reference | RelationPairs, *, method: Literal['3cosadd', '3cosmul', 'pair-distance', 'only-b', 'ignore-a', 'add-opposite', '3cosavg', 'lrcos'] = '3cosadd', keep_length: bool = False, epsilon: float = 0.001, seed: int = 1, limit: int = 300000, keep_case: bool = False, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """Paired differences in analogy accuracy, on shared questions and candidates.

        The command is `analogon eval compare`.

        Args:
            vectors: Two or more sets of word vectors; each is compared with the first
            relations: The Google set, BATS, or files of pairs
            method: How a question is answered
            keep_length: Use the vectors at their own length, not at unit length
            epsilon: Added to 3CosMul's denominator (gensim uses 1e-6) (above 0)
            seed: Seed of LRCos's random words
            limit: Use only the first N words (from 1 to 100000000)
            keep_case: Match words only in the case in which they are written
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def evaluate_offsets(self, vectors: Reference | Sequence[Reference] | Mapping[str, Reference], relations: Reference | RelationPairs, *, limit: int = 300000, keep_case: bool = False, keep_length: bool = False, shuffles: int = 50, seed: int = 1, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """How parallel each relation's offsets are: OCS and PCS.

        The command is `analogon eval offsets`.

        Args:
            vectors: Word vectors; several sets are shown side by side
            relations: The Google set, BATS, or files of pairs
            limit: Use only the first N words (from 1 to 100000000)
            keep_case: Match words only in the case in which they are written
            keep_length: Use the vectors at their own length, not at unit length
            shuffles: The number of shuffled pairings that PCS is averaged over (from 1 to 100000)
            seed: Seed of the shuffles
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def evaluate_similarity(self, vectors: Reference | Sequence[Reference] | Mapping[str, Reference], ratings: Reference, *, limit: int = 300000, keep_case: bool = False, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Table:
        """Correlation of cosines with ratings of similarity.

        The command is `analogon eval similarity`.

        Args:
            vectors: Word vectors; several sets are shown side by side
            ratings: Two words and a score on each line
            limit: Use only the first N words (from 1 to 100000000)
            keep_case: Match words only in the case in which they are written
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def evaluate_linearity(self, vectors: Reference, projected: Reference, *, each: bool = False, word: str | None = None, save: str | None = None) -> Table:
        """Correlation of each word's vector with the one that C†·PMI predicts.

        The command is `analogon eval linearity`.

        Args:
            vectors: Word vectors
            projected: A result of `pinv project`
            each: One row per word
            word: One row per dimension of this word's two vectors [without a value: king, or else the first word]
            save: A name for the result, which keeps it from gc
        """
    def find_neighbours(self, vectors: Reference | Sequence[Reference] | Mapping[str, Reference], expression: str, *, limit: int = 300000, keep_case: bool = False, count: int = 10, strict: bool = False, save: str | None = None) -> Table:
        """The words nearest to a word, or to a sum of words.

        The command is `analogon eval neighbours`.

        Args:
            vectors: Word vectors; several sets are shown side by side
            expression: Words joined by + and -
            limit: Use only the first N words (from 1 to 100000000)
            keep_case: Match words only in the case in which they are written
            count: The number of words to list (from 1 to 10000)
            strict: List the expression's own words too
            save: A name for the result, which keeps it from gc
        """
    def import_vectors(self, file: object, *, context: object | None = None, words: object | None = None, limit: int | None = None, tensor: str | None = None, parents: Sequence[Reference] = (), save: str | None = None) -> Vectors:
        """word2vec, fastText, GloVe, .npy or safetensors vectors, or a sparse matrix.

        The command is `analogon import vectors`.

        Args:
            file: A file of vectors, a sparse matrix, or a model's directory; or a dense array, a CPU torch tensor or a square scipy sparse matrix, with `words` as a list; or KeyedVectors
            context: A second file that holds the context vectors of the same words
            words: The word list or tokenizer of a matrix that holds no words [default: the one beside the file]
            limit: Stop reading dense vectors after N words (from 1 to 100000000)
            tensor: The tensor to read from safetensors [default: the token embeddings]
            parents: The artifacts that a Python object was derived from, for its ancestry
            save: A name for the result, which keeps it from gc
        """
    def import_relations(self, file: object, *, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), parents: Sequence[Reference] = (), save: str | None = None) -> Relations:
        """The Google set, BATS, or files of pairs.

        The command is `analogon import relations`.

        Args:
            file: A file, or a directory or archive with one file per relation; or a dict from each relation's name to its pairs
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            parents: The artifacts that a Python object was derived from, for its ancestry
            save: A name for the result, which keeps it from gc
        """
    def import_similarity(self, file: FilePath, *, header: bool | None = None, delimiter: Literal['tab', 'semicolon', 'comma', 'space', 'colon', 'pipe'] | None = None, columns: str | Sequence[str] = (), save: str | None = None) -> Artifact:
        """Two words and a score on each line.

        The command is `analogon import similarity`.

        Args:
            file: A similarity set
            header: Whether the first row of a test set holds column titles [default: detected]
            delimiter: What separates the columns of a test set [default: detected]
            columns: The columns of a test set, by title or by number from 1: two words and a score; or two or four words, after an optional column that names the relation [default: detected]
            save: A name for the result, which keeps it from gc
        """
    def import_table(self, file: object, *, parents: Sequence[Reference] = (), save: str | None = None) -> Table:
        """A table of results; the numbers of a single row become summary metrics.

        The command is `analogon import table`.

        Args:
            file: CSV or TSV with a row of titles, or JSON objects; or a pandas DataFrame
            parents: The artifacts that a Python object was derived from, for its ancestry
            save: A name for the result, which keeps it from gc
        """
    def run_program(self, command: str, *, input: Mapping[str, Reference] | None = None, file: FilePath | Sequence[FilePath] | Mapping[str, FilePath] | None = None, min_count: int = 5, chunk: int = 0, lowercase: bool = False, save: str | None = None) -> Artifact:
        """Run another program as a stage that gives vectors, a corpus, a sparse matrix or a table.

        The command is `analogon external`.

        Args:
            command: A bash command. {ROLE} or {in.ROLE} stands for an input's file. The program writes {vectors} and optionally {context}, or one of {out.corpus}, {out.matrix} and {out.table}. An extension selects the format, as in {vectors.bin}
            input: An artifact to export for the program
            file: A file or directory that the result depends on; without any, the program runs every time
            min_count: Fewest occurrences of a word of the vocabulary (of at least 1)
            chunk: Also split lines every N tokens; 0 leaves them whole
            lowercase: Lower-case the text
            save: A name for the result, which keeps it from gc
        """
