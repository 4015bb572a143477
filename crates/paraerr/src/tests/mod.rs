mod fixture;
mod oracles;
