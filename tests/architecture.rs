//! The crate graph: `app` depends on stages, stages on `core`, and no stage on another.

use analogon_test_support::get_checkout_path;
use serde_json::Value;
use std::{path::Path, process::Command};

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Layer {
    Core,
    Stage,
    App,
}

fn get_layer(crate_directory: &Path) -> Layer {
    let relative_path = crate_directory.strip_prefix(get_checkout_path()).unwrap();
    if relative_path.starts_with("crates/core") {
        Layer::Core
    } else if relative_path.parent() == Some(Path::new("crates")) {
        Layer::Stage
    } else {
        Layer::App
    }
}

#[test]
fn dependencies_point_from_app_to_stages_to_core() {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version=1"])
        .current_dir(get_checkout_path())
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut stage_crate_count = 0;
    for package in metadata["packages"].as_array().unwrap() {
        let name = package["name"].as_str().unwrap();
        let layer = get_layer(Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap());
        stage_crate_count += usize::from(layer == Layer::Stage);
        for dependency in package["dependencies"].as_array().unwrap() {
            let Some(path) = dependency["path"].as_str() else { continue };
            let dependency_layer = get_layer(Path::new(path));
            let is_allowed = dependency_layer < layer || (dependency_layer == layer && layer != Layer::Stage);
            // Tests may use the generated example.
            let is_test_data = dependency["kind"] == "dev" && dependency["name"] == "analogon-datasets";
            assert!(is_allowed || is_test_data, "{name} depends on {}", dependency["name"]);
            assert!(name != "analogon-store" || dependency["name"] != "analogon-model");
        }
    }
    assert!(stage_crate_count >= 7);
}
