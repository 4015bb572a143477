QUESTION = How far do the results move with the seed alone?
SEEDS = 3
TABLES = linearity analogy residual controls
