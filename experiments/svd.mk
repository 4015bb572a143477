QUESTION = Do SVD vectors, which are linear in PMI by construction, solve more analogies than SGNS?
RUNS = EMBEDDING=sgns EMBEDDING=svd EMBEDDING=svd,POSITIVE=yes EMBEDDING=svd,POSITIVE=yes,SMOOTHING=0.75
TABLES = linearity analogy offsets residual
