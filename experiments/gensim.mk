QUESTION = Are gensim's vectors as linear as ours? (needs gensim)
GRID = EMBEDDING=sgns,program
TABLES = linearity analogy
PROGRAM_FILES = experiments/train_gensim.py
PROGRAM = $(PYTHON) experiments/train_gensim.py {corpus} {vectors.bin} {context.bin} \
	$(call flags,DIM:dim WINDOW:window MIN_COUNT:min-count NEGATIVES:negatives NOISE_EXPONENT:noise-exponent \
	SUBSAMPLE:subsample EPOCHS:epochs SEED:seed)
