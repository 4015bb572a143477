mod coverage;
mod fixture;
mod solver;
mod stages;
