QUESTION = How does the dimension change linearity and accuracy?
GRID = DIM=50,100,300,500
TABLES = linearity analogy offsets
