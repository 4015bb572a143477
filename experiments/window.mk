QUESTION = Does coverage cure the paraphrase error?
GRID = WINDOW=2,5,10
TABLES = coverage norms ranks controls
