//! Marker types for `ArtifactId`, one for each kind of artifact.

use crate::{corpus, counts, pinv, relations, transform, vectors};
use analogon_stage::{ArtifactKind, KindSpec};

macro_rules! declare_kinds {
    ($($(#[$doc:meta])* $marker:ident = $spec:expr;)*) => {$(
        $(#[$doc])*
        pub enum $marker {}

        impl ArtifactKind for $marker {
            const SPEC: KindSpec = $spec;
        }
    )*};
}

declare_kinds! {
    Corpus = KindSpec::importable(corpus::KIND, "count corpus");
    Pairs = KindSpec::computed(counts::PAIRS_KIND, "count pairs");
    Triples = KindSpec::computed(counts::TRIPLES_KIND, "count triples");
    CountShard = KindSpec::computed(counts::SHARD_KIND, "count pairs --shard");
    /// Dense or sparse word vectors.
    Vectors = KindSpec::importable(vectors::KIND, "import vectors");
    /// Sparse vectors whose columns are the same words as their rows.
    PmiMatrix = KindSpec::importable(vectors::KIND, "import vectors");
    /// Dense vectors that have a context matrix.
    VectorsWithContext = KindSpec::computed(vectors::KIND, "import vectors --context");
    Pinv = KindSpec::computed(pinv::KIND, "pinv invert");
    Relations = KindSpec::importable(relations::KIND, "import relations");
    Ratings = KindSpec::importable(relations::RATINGS_KIND, "import similarity");
    Transform = KindSpec::computed(transform::KIND, "reltransform fit");
}
