//! `--watch`, and what else an author sees while debugging.

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Stdio};

use crate::support::{CLI, DEVICE, PROFILES, Workspace, repository};

const RELU: &str = include_str!("../../templates/relu.wgsl");

const HIDDEN: &str = "tests/.hidden/kernel.text";

const TESTS: &str = r#"
use gputest_runtime::prelude::*;

fn check(gpu: &Gpu, kernel: Kernel, n: usize) {
    let x = gpu.random::<f32>(n, 1.0..4.0);
    let y = gpu.output::<f32>(n);
    kernel.bind(&x).bind(&y).dispatch([n.div_ceil(64), 1, 1]);
    y.assert_eq(x.host());
}

#[gputest(n = [1, 65])]
fn plain(gpu: &Gpu, n: usize) {
    println!("process {}", std::process::id());
    check(gpu, gpu.kernel(include_str!("plain.wgsl")), n);
}

#[gputest]
fn joined(gpu: &Gpu) {
    check(gpu, gpu.kernel(&format!("{}\n", include_str!("joined.wgsl"))), 5);
}

#[gputest]
fn joined_unseen(gpu: &Gpu) {
    check(gpu, gpu.kernel(concat!(include_str!(concat!("plain", ".wgsl")), "\n")), 5);
}

#[gputest]
fn included(gpu: &Gpu) {
    check(gpu, gpu.kernel(include_str!(".hidden/kernel.text")), 5);
}

/// Its text is that of another file, by chance.
#[gputest]
fn equal_by_chance(gpu: &Gpu) {
    let text = include_str!("joined.wgsl").replace("// Another text.", "// A sibling.");
    check(gpu, gpu.kernel(&text), 5);
}

/// One kernel's results are kept as the reference for another.
#[gputest(keeps_in = ["static", "cache"], n = 1..=20)]
fn remembers(gpu: &Gpu, keeps_in: &str, n: usize) {
    static KEPT: std::sync::OnceLock<Vec<f32>> = std::sync::OnceLock::new();
    fn run(gpu: &Gpu, kernel: Kernel) -> Vec<f32> {
        let y = gpu.output::<f32>(3);
        kernel.bind(&gpu.input(&[1f32, 2.0, -3.0])).bind(&y).dispatch([1, 1, 1]);
        y.read()
    }
    let reference = || run(gpu, gpu.kernel(include_str!("plain.wgsl")));
    let expected = match keeps_in {
        "static" => KEPT.get_or_init(reference).clone(),
        _ => gpu.cached(reference).to_vec(),
    };
    gpu.check(run(gpu, gpu.kernel(include_str!("sibling.wgsl"))) == expected, n);
}

#[gputest]
fn sibling(gpu: &Gpu) {
    check(gpu, gpu.kernel(include_str!("sibling.wgsl")), 5);
}

/// For all that can be seen, it runs the shader on a device of its own.
#[gputest]
fn elsewhere(gpu: &Gpu) {
    gpu.check(!include_str!(concat!("plain", ".wgsl")).contains("= 0.0;"), "it is broken");
}

/// It does without a shader that its device refuses.
#[gputest]
fn falls_back(gpu: &Gpu) {
    let scope = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
    let _ = gpu.device().create_shader_module(wgpu::include_wgsl!("plain.wgsl"));
    gpu.check(gpu.block_on(scope.pop()).is_none(), "it has fallen back");
}

#[gputest]
fn library(gpu: &Gpu) {
    let device = gpu.device();
    let pipeline = gpu.cached(|| {
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::include_wgsl!("plain.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    });
    let x = gpu.random::<f32>(5, 1.0..4.0);
    let y = gpu.output::<f32>(5);
    let entries = [(0, x.buffer()), (1, y.buffer())];
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries.map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }),
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    gpu.queue().submit([encoder.finish()]);
    y.assert_eq(x.host());
}

gputest_runtime::main!();
"#;

/// A package with the tests above. Each has a name of its own, since all share a target folder.
fn package(name: &str) -> Workspace {
    let workspace = Workspace::empty();
    let runtime = repository().join("gputest-runtime");
    let manifest = format!(
        "[package]\nname = '{name}'\nedition = '2024'\n[workspace]\n\
         [dependencies]\ngputest-runtime.path = {runtime:?}\n\
         [[test]]\nname = 'gpu'\nharness = false\n{PROFILES}"
    );
    workspace.write("Cargo.toml", manifest);
    workspace.write("tests/gpu.rs", TESTS);
    workspace.write("tests/plain.wgsl", RELU);
    workspace.write("tests/joined.wgsl", format!("// Another text.\n{RELU}"));
    workspace.write("tests/sibling.wgsl", format!("// A sibling.\n{RELU}"));
    workspace.write(HIDDEN, format!("// A hidden one.\n{RELU}"));
    workspace
}

/// The kernel with another statement after its store.
fn relu_with(statement: &str) -> String {
    let store = "0.0);";
    assert_eq!(RELU.matches(store).count(), 1);
    RELU.replace(store, &format!("{store} {statement}"))
}

struct Watching {
    process: Child,
    lines: Lines<BufReader<ChildStderr>>,
}

impl Watching {
    /// Starts the command, and waits for its first verdict, which must be green.
    fn start(workspace: &Workspace, terms: &str) -> (Self, String) {
        let mut command = workspace.command(CLI);
        command.args(["--watch", "--verbose", "-j2", "-b", DEVICE, "-o", terms]);
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let mut watching = Self { process, lines };
        let said = watching.until_it_waits();
        assert!(said.contains("passed, 0 failed"), "{said}");
        (watching, said)
    }

    fn until_it_waits(&mut self) -> String {
        let lines = self.lines.by_ref().map(Result::unwrap);
        let said = lines.take_while(|line| !line.contains("Watching for changes"));
        said.collect::<Vec<_>>().join("\n")
    }

    /// Saves a file in one step, and gives all that is printed up to the next pause.
    #[track_caller]
    fn after(&mut self, workspace: &Workspace, file: &str, text: &str, words: &[&str]) -> String {
        workspace.write("draft", text);
        std::fs::rename(workspace.path("draft"), workspace.path(file)).unwrap();
        let said = self.until_it_waits();
        for words in words {
            assert!(said.contains(words), "no `{words}` in:\n{said}");
        }
        said
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn worker(said: &str) -> &str {
    said.lines()
        .find(|line| line.contains("process "))
        .unwrap()
        .trim()
}

#[test]
fn an_edited_shader_needs_no_build_and_no_new_worker_and_failures_come_first() {
    let workspace = package("watched-plain");
    let (mut watching, first) = Watching::start(&workspace, "plain");
    let file = "tests/plain.wgsl";

    let broken = relu_with("if id.x == 64u { y[64] = 0.0; }");
    let words = [
        "and no build",
        "1 passed, 1 failed",
        "at tests/plain.wgsl:",
        "y[64] = 0.0",
    ];
    let said = watching.after(&workspace, file, &broken, &words);
    assert!(!said.contains("Compiling"), "{said}");
    assert_eq!(worker(&said), worker(&first));

    let said = watching.after(
        &workspace,
        file,
        RELU,
        &["and no build", "2 passed, 0 failed"],
    );
    assert!(said.find("plain(n=65)") < said.find("plain(n=1)"), "{said}");
    watching.after(
        &workspace,
        file,
        &relu_with("oops"),
        &["does not compile", "0 passed, 2 failed"],
    );

    workspace.write(file, RELU);
    watching.until_it_waits();
    watching.after(
        &workspace,
        "tests/gpu.rs",
        "fn",
        &["since tests/gpu.rs has changed", "error"],
    );
    let more = TESTS.replace("[1, 65]", "[1, 2, 65]");
    watching.after(&workspace, "tests/gpu.rs", &more, &["3 passed, 0 failed"]);
    drop(watching);
    workspace.assert_nothing_left();
}

#[test]
fn text_that_a_test_puts_together_is_never_stale() {
    let workspace = package("watched-joined");
    let (mut watching, _) = Watching::start(&workspace, "joined*");
    let broken = relu_with("y[id.x] = 0.0;");
    let words = [
        "put text together from tests/joined.wgsl",
        "1 passed, 1 failed",
    ];
    watching.after(
        &workspace,
        "tests/joined.wgsl",
        &format!("{broken}\n"),
        &words,
    );
    // Only the worker can tell that this file is put together.
    let words = ["put a shader together", "0 passed, 2 failed"];
    let said = watching.after(&workspace, "tests/plain.wgsl", &broken, &words);
    assert!(!said.contains("PASS"), "{said}");
}

#[test]
fn every_file_of_the_build_is_watched_and_a_twin_keeps_its_own_text() {
    let workspace = package("watched-inputs");
    let (mut watching, _) = Watching::start(&workspace, "included,sibling,plain(n=1)");
    let file = "tests/plain.wgsl";
    let harmless = relu_with("y[id.x] += 0.0;");
    let said = watching.after(&workspace, "tests/sibling.wgsl", &harmless, &["3 passed"]);
    // The worker has met the hidden file, which is much like the edited one.
    assert!(said.contains("since included may have put"), "{said}");

    let broken = relu_with("y[id.x] = 0.0;");
    watching.after(&workspace, HIDDEN, &broken, &["2 passed, 1 failed"]);
    watching.after(&workspace, file, &broken, &["1 passed, 2 failed"]);
    watching.after(&workspace, "tests/gpu.rs", TESTS, &["1 passed, 2 failed"]);
    watching.after(&workspace, file, RELU, &["2 passed, 1 failed"]);
}

#[test]
fn a_like_shader_needs_no_build_but_a_file_from_the_past_or_an_unused_edit_does() {
    let workspace = package("watched-past");
    let (mut watching, _) = Watching::start(&workspace, "sibling,plain(n=1)");
    let broken = relu_with("y[id.x] = 0.0;");
    workspace.write("draft", &broken);
    workspace
        .shell("touch -d '1 hour ago' draft && mv draft tests/plain.wgsl")
        .exits(0);
    let said = watching.until_it_waits();
    assert!(
        said.contains("1 passed, 1 failed") && !said.contains("Rebuilding"),
        "{said}"
    );
    let words = ["Compiling", "1 passed, 1 failed"];
    watching.after(&workspace, "gputest.toml", "", &words);

    workspace.write("tests/plain.wgsl", RELU);
    drop(watching);
    let (mut watching, _) = Watching::start(&workspace, "sibling");
    let words = ["no case was seen to compile", "1 passed"];
    watching.after(&workspace, "tests/plain.wgsl", &broken, &words);
}

#[test]
fn results_of_the_old_text_are_not_kept() {
    let workspace = package("watched-kept");
    for keeps_in in ["static", "cache"] {
        workspace.write("tests/plain.wgsl", RELU);
        let terms = format!("plain(n=1),remembers(keeps_in={keeps_in})");
        let (mut watching, _) = Watching::start(&workspace, &terms);
        // Only the cases that remember have a negative input.
        let broken = relu_with("y[id.x] = abs(x[id.x]);");
        let words = ["kept results of its old text", "1 passed, 20 failed"];
        watching.after(&workspace, "tests/plain.wgsl", &broken, &words);
    }
}

#[test]
fn a_text_that_only_equals_an_edited_file_does_not_take_the_edit() {
    let workspace = package("watched-equal");
    let (mut watching, _) = Watching::start(&workspace, "equal_by_chance,sibling");
    let broken = relu_with("y[id.x] = 0.0;");
    let words = ["since equal_by_chance may have", "1 passed, 1 failed"];
    watching.after(&workspace, "tests/sibling.wgsl", &broken, &words);
}

#[test]
fn a_case_that_shows_no_work_gets_a_new_build() {
    let workspace = package("watched-elsewhere");
    let (mut watching, _) = Watching::start(&workspace, "elsewhere,plain(n=1)");
    let broken = relu_with("y[id.x] = 0.0;");
    let words = ["since elsewhere may have", "0 passed, 2 failed"];
    watching.after(&workspace, "tests/plain.wgsl", &broken, &words);
}

#[test]
fn a_librarys_fallback_is_not_taken_for_a_shader_that_asserts() {
    let workspace = package("asserting");
    let asserting = relu_with("debugAssert(id.x < 99u);");
    workspace.write(
        "tests/plain.wgsl",
        format!("enable wgpu_debug_printf; {asserting}"),
    );
    workspace.run("-o falls_back").exits(0);
    workspace.write("tests/plain.wgsl", relu_with("oops"));
    workspace.run("-o falls_back").exits(100);

    // The same holds for a shader that is no file of the package.
    workspace.write("tests/plain.wgsl", RELU);
    let inline = format!(
        "wgpu::ShaderModuleDescriptor {{ label: None, source: wgpu::ShaderSource::Wgsl({:?}.into()) }});",
        format!("enable wgpu_debug_printf; {asserting}"),
    );
    let from_file = r#"wgpu::include_wgsl!("plain.wgsl"));"#;
    assert!(TESTS.contains(from_file));
    workspace.write("tests/gpu.rs", TESTS.replace(from_file, &inline));
    workspace.run("-o falls_back").exits(0);
}

#[test]
fn a_librarys_cached_pipeline_takes_each_edit() {
    let workspace = package("watched-library");
    let (mut watching, _) = Watching::start(&workspace, "library");
    for (text, verdict) in [
        (relu_with("y[id.x] += 0.0;"), "1 passed, 0 failed"),
        (relu_with("y[id.x] += 1.0;"), "0 passed, 1 failed"),
        (RELU.to_owned(), "1 passed, 0 failed"),
    ] {
        watching.after(
            &workspace,
            "tests/plain.wgsl",
            &text,
            &["and no build", verdict],
        );
    }
}

#[test]
fn prints_show_once_with_a_failure_or_under_verbose_and_a_failure_once_on_software() {
    let workspace = package("printing");
    let print = r#"if id.x == 0u { debugPrintf("\u{1b}[31m%u", arrayLength(&x)); } if id.x == 64u { y[64] = 0.0; }"#;
    let print = print.replace(r"\u{1b}", "\u{1b}");
    workspace.write(
        "tests/plain.wgsl",
        format!("enable wgpu_debug_printf; {}", relu_with(&print)),
    );

    workspace
        .run("-o 'plain(n=1)'")
        .exits(0)
        .never_says("(0, 0, 0)");
    workspace
        .run("-o 'plain(n=1)' --verbose")
        .exits(0)
        .says("process ")
        .says("(0, 0, 0): ")
        .never_says("\u{1b}");
    let both = workspace
        .run("-o plain -b gl-sw0")
        .exits(100)
        .says("1 case reported above failed alike on gl-sw0");
    for once in ["(0, 0, 0): ", "rerun:", "stored:"] {
        assert_eq!(both.stderr.matches(once).count(), 1, "{}", both.stderr);
    }
    workspace
        .gputest("perf --watch")
        .exits(2)
        .says("leave out --watch");
}
