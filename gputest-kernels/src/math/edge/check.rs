//! Checks a WGSL function against the rows of the table of edge cases.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use crate::bound::Float;
use crate::math::expression;
use crate::math::judge::shader::{ENTRY_POINT, INPUT_BINDING};
use crate::math::standard::{self, EdgeRow, EdgeValue, Promise, StandardFunction};
use crate::math::word::Word;

/// `edge.wgsl` has room for this many float arguments in each row.
const FLOATS_PER_ROW: usize = 3;

/// The results that C99 and OpenCL C prescribe for one function, as a check of your own WGSL.
///
/// Results are compared bit for bit, except that an expected NaN matches any NaN.
///
/// ```no_run
/// use gputest_kernels::math::{EdgeCases, StandardFunction};
/// use gputest_runtime::prelude::*;
///
/// #[gputest]
/// fn my_tanh_edges(gpu: &Gpu) {
///     let wgsl = "fn my_tanh(x: f32) -> f32 { return 1.0 - 2.0 / (exp(2.0 * x) + 1.0); }";
///     EdgeCases::of(StandardFunction::Tanh).no_signed_zeros().check::<f32>(gpu, wgsl, "my_tanh");
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "nothing is checked until `check` is called"]
pub struct EdgeCases {
    function: StandardFunction,
    no_signed_zeros: bool,
    only_finite: bool,
    only_promised: bool,
}

impl EdgeCases {
    /// Selects every row of `function`.
    pub fn of(function: StandardFunction) -> Self {
        Self {
            function,
            no_signed_zeros: false,
            only_finite: false,
            only_promised: false,
        }
    }

    /// Accepts +0 for -0, and -0 for +0, as a [`Tolerance`] does without `signed_zeros`.
    pub fn no_signed_zeros(self) -> Self {
        Self {
            no_signed_zeros: true,
            ..self
        }
    }

    /// Leaves out the rows that have an infinity or a NaN as an argument or a result. If none is
    /// left, the check fails.
    pub fn only_finite(self) -> Self {
        Self {
            only_finite: true,
            ..self
        }
    }

    /// Requires only what WGSL demands of its own builtin.
    pub(super) fn only_promised(self) -> Self {
        Self {
            only_promised: true,
            ..self.no_signed_zeros()
        }
    }

    /// Runs every row in one dispatch, and fails the case with a list of all that are wrong.
    ///
    /// `call` is the name of a function in `wgsl`, or an expression in `x`, `y`, `z` and the
    /// `i32` `n`, as C names the arguments: `my_atan2(y, x)`, `my_pown(x, n)`. Where there are two
    /// results (`Fract`, `Frexp`, `LgammaR`, `Modf` and `Remquo`) it is two expressions, such as
    /// `f(x).fract, f(x).whole`. For `Normalize`, `x` is a `vec3`.
    ///
    /// The source may have kernels and bindings of its own. In f16 the test must declare
    /// `requires(SHADER_F16)`.
    #[track_caller]
    pub fn check<T: Float>(self, gpu: &Gpu, wgsl: &str, call: &str) {
        let name = self.function.name();
        let call = self.expression(call);
        let rows: Vec<_> = self.rows().collect();
        assert!(
            !rows.is_empty(),
            "nothing was checked, because no edge case of {name} is finite. Remove `only_finite`."
        );

        let float = Word::of::<T>();
        let results = self.run::<T>(gpu, &rows, wgsl, &call);
        let mut wrong = Vec::new();
        for (row, found) in rows.iter().zip(&results) {
            let mut pairs = row.results.iter().zip(found);
            if !pairs.all(|(expected, &found)| self.matches(expected.get(float), found)) {
                wrong.push(describe(row, float, found));
            }
        }
        let total = rows.len();
        gpu.check(
            wrong.is_empty(),
            format_args!(
                "`{call}` is wrong on {} of {total} edge cases in {}\n  {}",
                wrong.len(),
                T::TYPE_NAME,
                wrong.join("\n  ")
            ),
        );
        gpu.note(format!("{total} edge cases of {name}"));
    }

    /// Returns the rows that the options leave to be checked.
    pub(super) fn rows(self) -> impl Iterator<Item = &'static EdgeRow> {
        standard::rows_of(self.function).filter(move |row| self.includes(row))
    }

    fn includes(self, row: &EdgeRow) -> bool {
        if self.only_promised && row.promise != Promise::ExactValue {
            return false;
        }
        if self.only_finite {
            // A value of the table is finite in both types or in neither.
            let mut values = row.arguments.iter().chain(&row.results);
            return values.all(|value| value.get(Word::F32).is_finite());
        }
        true
    }

    #[track_caller]
    fn expression(self, call: &str) -> String {
        let function = self.function;
        assert!(
            !function.gives_two() || call.contains(','),
            "{} has two results, but `{call}` gives one. Write two expressions, such as \
             `f(x).fract, f(x).whole`.",
            function.name(),
        );
        expression::from_user(call, function.parameters())
    }

    fn matches(self, expected: f64, found: f64) -> bool {
        // Widening is exact, so the bits of the `f64`s differ whenever the results' own bits do.
        expected.to_bits() == found.to_bits()
            || (expected.is_nan() && found.is_nan())
            || (self.no_signed_zeros && expected == found)
    }

    /// Runs the rows on the device, and returns the results of each.
    #[track_caller]
    fn run<T: Float>(self, gpu: &Gpu, rows: &[&EdgeRow], wgsl: &str, call: &str) -> Vec<Vec<f64>> {
        // A shorter vector ends in +0, which changes none of its other components' results.
        let mut floats = vec![T::default(); rows.len() * FLOATS_PER_ROW];
        let mut integers = vec![0; rows.len()];
        for (index, row) in rows.iter().enumerate() {
            for (position, &value) in row.arguments.iter().enumerate() {
                match value {
                    EdgeValue::Integer(integer) => integers[index] = integer,
                    EdgeValue::Float(..) => {
                        let float = T::nearest(value.get(Word::of::<T>()));
                        floats[index * FLOATS_PER_ROW + position] = float;
                    }
                }
            }
        }

        let gives_integer = self.function.gives_integer();
        let store = ResultStore::of(self.function);
        let float_results = gpu.output::<T>(rows.len() * store.floats);
        let integer_results = gpu.output::<i32>(if gives_integer { rows.len() } else { 0 });
        gpu.kernel(&self.shader::<T>(wgsl, store, call))
            .entry_point(ENTRY_POINT)
            .bind_at(0, INPUT_BINDING, &gpu.input(&floats))
            .bind_at(0, INPUT_BINDING + 1, &gpu.input(&integers))
            .bind_at(0, INPUT_BINDING + 2, &float_results)
            .bind_at(0, INPUT_BINDING + 3, &integer_results)
            .dispatch([rows.len().div_ceil(64) as u32, 1, 1]);

        gpu.waive(Warning::NanInRead, "NaN is among the prescribed results");
        let found_integers = integer_results.read();
        let found_floats = float_results.read();
        let mut results = Vec::new();
        for (index, floats) in found_floats.chunks(store.floats).enumerate() {
            let mut found: Vec<f64> = floats.iter().map(|float| float.widen()).collect();
            if gives_integer {
                found.push(found_integers[index].into());
            }
            results.push(found);
        }
        results
    }

    fn shader<T: Float>(self, wgsl: &str, store: ResultStore, call: &str) -> String {
        let load_float = |position: usize| format!("gputest_argument(gputest_row, {position}u)");
        let mut arguments = String::new();
        for (position, &name) in self.function.parameters().iter().enumerate() {
            let value = if self.function == StandardFunction::Normalize {
                format!("vec3({})", [0, 1, 2].map(load_float).join(", "))
            } else if name == "n" {
                "gputest_integers[gputest_row]".to_owned()
            } else {
                load_float(position)
            };
            arguments += &format!("let {name} = {value}; ");
        }
        let kernel = include_str!("edge.wgsl")
            .replace("{{arguments}}", &arguments)
            .replace("{{shape}}", store.name)
            .replace("{{call}}", call);
        // `wgsl` starts on the first line, so that errors in it keep their line numbers.
        T::alias("GputestFloat", &format!("{wgsl}\n{kernel}"))
    }
}

/// This says which function of `edge.wgsl` stores the results of a row.
#[derive(Clone, Copy)]
struct ResultStore {
    /// The function's name ends in this.
    name: &'static str,
    /// It stores this many floats.
    floats: usize,
}

impl ResultStore {
    fn of(function: StandardFunction) -> Self {
        if function.gives_integer() {
            Self {
                name: "with_integer",
                floats: 1,
            }
        } else if function.gives_two() {
            Self {
                name: "two",
                floats: 2,
            }
        } else if function == StandardFunction::Normalize {
            Self {
                name: "vector",
                floats: 3,
            }
        } else {
            Self {
                name: "one",
                floats: 1,
            }
        }
    }
}

/// Describes a wrong row, as in `pow(-0, 3.0) = +0, expected -0 [C99 F.9.4.4]`.
fn describe(row: &EdgeRow, float: Word, found: &[f64]) -> String {
    let mut shown = Vec::new();
    for (expected, &value) in row.results.iter().zip(found) {
        shown.push(expected.show(value));
    }
    let found = shown.join(", ");
    let name = row.function.name();
    let arguments = show_list(&row.arguments, float);
    let expected = show_list(&row.results, float);
    format!(
        "{name}({arguments}) = {found}, expected {expected} [{}]",
        row.source
    )
}

fn show_list(values: &[EdgeValue], float: Word) -> String {
    let shown: Vec<_> = values
        .iter()
        .map(|value| value.show(value.get(float)))
        .collect();
    shown.join(", ")
}
