mod analogy;
mod coverage;
mod fixture;
mod offsets;
mod words;
