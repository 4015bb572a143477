QUESTION = How much of the error norms is only ε?
GRID = EPSILON=1e-5,1e-10,1e-15,1e-20
TABLES = norms
