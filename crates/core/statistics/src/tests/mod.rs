mod coverage;
mod formulas;
