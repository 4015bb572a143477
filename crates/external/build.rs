fn main() {
    analogon_source_hash::export_source_hash();
}
