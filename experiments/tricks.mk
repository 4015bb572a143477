QUESTION = Which training tricks break linearity: negatives, their sharing, smoothing or subsampling?
RUNS = NEGATIVES=1 NEGATIVES=5 NEGATIVES=15 NEGATIVE_SHARING=window NOISE_EXPONENT=0.75 SUBSAMPLE=1e-3 \
	NEGATIVES=5,NOISE_EXPONENT=0.75,SUBSAMPLE=1e-3
TABLES = linearity analogy
