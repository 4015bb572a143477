fn main() {
    analogon_source_hash::export(&[]);
}
