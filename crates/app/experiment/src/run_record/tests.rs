use super::*;
use analogon_runtime::Progress;

fn create_artifact(store: &Store, kind: &str) -> Digest {
    store.get_or_build(Action::new(kind, ""), |context| context.writer.set_metadata(kind, &())).unwrap()
}

#[test]
fn a_record_round_trips_and_keeps_its_time_while_unchanged() {
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open(directory.path(), None, Progress::default()).unwrap();
    let artifact = create_artifact(&store, "vectors");
    let step = StepRecord { name: "vectors".to_owned(), artifact, is_intermediate: true };
    let cell = CellRecord { steps: vec![step], ..CellRecord::default() };
    let run =
        RunRecord { name: "mine".to_owned(), unix_time: Some(1), cells: vec![cell], ..RunRecord::default() };
    save_run(&store, &run).unwrap();
    save_run(&store, &RunRecord { unix_time: Some(2), ..run.clone() }).unwrap();
    assert_eq!(list_runs(&store).unwrap(), std::slice::from_ref(&run));
    let ancestry = store.find_name("mine/").unwrap().current.ancestry;
    assert!(ancestry.iter().any(|record| record.output == artifact));

    let changed_run = RunRecord { unix_time: Some(3), goal: "paper".to_owned(), ..run };
    save_run(&store, &changed_run).unwrap();
    assert_eq!(find_run(&store, "mine").unwrap(), Some(changed_run));
}

#[test]
fn a_run_without_a_record_is_reconstructed_from_its_names() {
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open(directory.path(), None, Progress::default()).unwrap();
    let artifact = create_artifact(&store, "vectors");
    for name in ["alone", "paper/vectors", "old/EMBEDDING=a/b.bin,SEED=2/vectors", "old/DIM=5/vectors"] {
        store.save_name(name, artifact).unwrap();
    }
    let runs = list_runs(&store).unwrap();
    assert_eq!(runs.iter().map(|run| run.name.as_str()).collect::<Vec<_>>(), ["old", "paper"]);
    assert!(runs[1].is_study());
    assert_eq!(runs[0].varied_variables, ["DIM", "EMBEDDING"]);
    assert_eq!(runs[0].cells[1].settings["EMBEDDING"], "a/b.bin");
    assert_eq!(runs[0].cells[1].seed, Some(2));
    assert_eq!(find_run(&store, "alone").unwrap(), None);
}
