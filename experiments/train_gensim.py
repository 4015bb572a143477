"""gensim's skip-gram as a stage: reads a corpus, writes word and context vectors."""

import argparse
import os

from gensim.models import KeyedVectors, Word2Vec
from gensim.models.word2vec import LineSentence


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "vectors", "context"):
        parser.add_argument(name)
    # An omitted option takes gensim's default, which equals Analogon's except for --dim.
    parser.add_argument("--dim", dest="vector_size", type=int, required=True)
    parser.add_argument("--window", type=int)
    parser.add_argument("--min-count", type=int)
    parser.add_argument("--negatives", dest="negative", type=int)
    parser.add_argument("--noise-exponent", dest="ns_exponent", type=float)
    parser.add_argument("--subsample", dest="sample", type=float)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--seed", type=int)
    settings = {name: value for name, value in vars(parser.parse_args()).items() if value is not None}
    corpus_path, vectors_path, context_path = (settings.pop(name) for name in ("corpus", "vectors", "context"))

    model = Word2Vec(LineSentence(corpus_path), sg=1, workers=os.cpu_count(), **settings)
    model.wv.save_word2vec_format(vectors_path, binary=True)
    context_vectors = KeyedVectors(model.vector_size)
    context_vectors.add_vectors(model.wv.index_to_key, model.syn1neg)
    context_vectors.save_word2vec_format(context_path, binary=True)


if __name__ == "__main__":
    main()
