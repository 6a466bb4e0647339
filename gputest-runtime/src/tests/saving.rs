//! `--save-buffers`.

use std::collections::BTreeMap;
use std::fs::File;

use super::*;

fn run_saving(directory: &std::path::Path, body: &dyn Fn(&Gpu)) -> Outcome {
    run_as(
        &mut open(),
        &CaseRun {
            save_buffers: Some(directory),
            ..PLAIN
        },
        &Requirements::new(),
        body,
    )
}

#[test]
fn buffers_are_saved_whether_or_not_a_case_passes() {
    for last in [4.0, 5.0] {
        let directory = tempfile::tempdir().unwrap();
        let outcome = run_saving(directory.path(), &|gpu| {
            drop(gpu.input(&[[7.0, 8.0]]).label("../x"));
            let y = gpu.in_out(&[1.0, 2.0, 3.0, 4.0]).shape([2, 2]).label("y");
            y.assert_eq([1.0, 2.0, 3.0, last]);
        });
        assert_eq!(outcome.failure.is_none(), last == 4.0);
        let saved = std::fs::read_dir(directory.path()).unwrap().map(|entry| {
            let entry = entry.unwrap();
            let file = npyz::NpyFile::new(File::open(entry.path()).unwrap()).unwrap();
            let shape = file.shape().to_vec();
            (
                entry.file_name().into_string().unwrap(),
                (shape, file.into_vec::<f64>().unwrap()),
            )
        });
        let square = |last| (vec![2, 2], vec![1.0, 2.0, 3.0, last]);
        let right = [
            ("0-___x.input.npy".to_owned(), (vec![1, 2], vec![7.0, 8.0])),
            ("1-y.input.npy".to_owned(), square(4.0)),
            ("1-y.found.npy".to_owned(), square(4.0)),
            ("1-y.expected.npy".to_owned(), square(last)),
        ];
        assert_eq!(saved.collect::<BTreeMap<_, _>>(), right.into());
    }

    let file = tempfile::NamedTempFile::new().unwrap();
    let outcome = run_saving(file.path(), &|gpu| gpu.in_out(&[1]).assert_eq([1]));
    assert_eq!(
        outcome.failure.map(|failure| failure.kind),
        Some(FailureKind::Setup)
    );
}
