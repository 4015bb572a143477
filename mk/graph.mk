# The graph of steps. An experiment file may redefine any step, or add its own.
#
# step.NAME is an `analogon` command line. In it, {other} is the result of the step `other`, and {VARIABLE} is
# that variable's value. Each parameter takes the value of its variable, unless the line sets it; `--flag=`
# selects the stage's default. program.NAME is a shell command, and takes precedence over step.NAME.

# Counts

step.corpus = count corpus {CORPUS}
step.pairs = count pairs {corpus}
step.triples = count triples {corpus}
step.pmi = pmi matrix {pairs}

# Vectors: EMBEDDING names one of these steps, or else a file or a stored artifact.

step.sgns = sgns train {corpus}
step.svd = pmi svd {pmi}
program.program = $(PROGRAM)
program_files.program = $(PROGRAM_FILES)

is_embedding_step = $(and $(filter-out vectors,$(EMBEDDING)),$(step.$(EMBEDDING))$(program.$(EMBEDDING)))
step.vectors = $(if $(is_embedding_step),{$(EMBEDDING)},import vectors {EMBEDDING} --context={CONTEXT})

# Evaluation

step.analogy = eval analogy {vectors} {BATS}
step.google = eval analogy {vectors} {QUESTIONS}
step.offsets = eval offsets {vectors} {BATS}
step.wordsim = eval similarity {vectors} {WORDSIM}
step.simlex = eval similarity {vectors} {SIMLEX}

# Fournier and Dunbar

step.pinv = pinv invert {vectors}
step.projected = pinv project {pinv} {pmi}
step.linearity = eval linearity {vectors} {projected} --word=
step.linearity-each = eval linearity {vectors} {projected} --word= --each
step.linearity-word = eval linearity {vectors} {projected} --word={WORD}

# Tables 1 and 2 are split by what the vectors solve, unless TABLES has no other use for vectors.
solver_flag = $(if $(filter-out coverage norms% ranks%,$(or $(TABLES),all)),--vectors={vectors})

step.coverage = paraerr coverage {pairs} {BATS}
step.norms = paraerr norms {pairs} {triples} {BATS} $(solver_flag)
step.norms-authors = $(step.norms) --convention=authors
step.ranks = paraerr ranks {pairs} {triples} {BATS} $(solver_flag)
step.ranks-authors = $(step.ranks) --convention=authors
step.residual = paraerr residual {pairs} {triples} {BATS} --vectors={vectors}
step.controls = paraerr controls {pairs} {triples} {BATS} --vectors={vectors}

# Taylor and Brychcín

subspace_inputs = $(if $(call is_equal,$(or $(VECTORS),$(default.VECTORS)),trained),{vectors},{VECTORS}) {QUESTIONS}

step.baseline = reltransform baseline $(subspace_inputs)
step.fit = reltransform fit $(subspace_inputs)
step.fit-second = reltransform fit $(subspace_inputs) --penalty={SECOND_PENALTY} --decay=
step.sweep = reltransform sweep $(subspace_inputs)
step.rosette = reltransform rosette $(subspace_inputs) --words={ROSETTE_WORDS}
step.rivals = reltransform controls $(subspace_inputs)

# tables.GOAL is the default of TABLES in that goal.

tables.paraphrase = coverage linearity linearity-each linearity-word norms norms-authors ranks ranks-authors \
	residual controls analogy offsets
tables.subspace = baseline fit fit-second sweep rosette rivals
tables.paper = $(tables.paraphrase) google $(if $(WORDSIM)$(default.WORDSIM),wordsim) \
	$(if $(SIMLEX)$(default.SIMLEX),simlex) $(tables.subspace)
tables.example = $(tables.paper)

# These are skipped if the vectors have no context matrix.
tables.with-context = linearity linearity-each linearity-word residual
