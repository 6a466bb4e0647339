//! Holds a WGSL function to the table's rows.

use std::fmt::Write;

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use crate::math::expression;
use crate::math::judge::shader::{ENTRY_POINT, INPUT_BINDING};
use crate::math::scalar::{Float, Scalar};
use crate::math::standard::{Promise, Row, StandardFunction, Value};

/// The room for one row's float arguments in `edge.wgsl`.
const PLACES: usize = 3;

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
    /// Every row of `function`.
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

    /// What WGSL demands of its own builtin.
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
        let (name, float, call) = (self.function.name(), T::TYPE_NAME, self.expression(call));
        let rows: Vec<_> = self.rows().collect();
        assert!(
            !rows.is_empty(),
            "nothing was checked: no edge case of {name} is finite\n  help: drop `only_finite`"
        );

        let (scalar, mut wrong) = (Scalar::of::<T>(), Vec::new());
        for (row, got) in rows.iter().zip(self.run::<T>(gpu, &rows, wgsl, &call)) {
            let right = |(value, &got): (&Value, &f64)| self.matches(value.get(scalar), got);
            if !row.results.iter().zip(&got).all(right) {
                wrong.push(describe(row, scalar, &got));
            }
        }
        let (count, total, lines) = (wrong.len(), rows.len(), wrong.join("\n  "));
        gpu.check(
            wrong.is_empty(),
            format_args!(
                "`{call}` is wrong on {count} of {total} edge cases in {float}\n  {lines}"
            ),
        );
        gpu.note(format!("{total} edge cases of {name}"));
    }

    pub(super) fn rows(self) -> impl Iterator<Item = &'static Row> {
        self.function.rows().filter(move |row| {
            let mut values = row.arguments.iter().chain(&row.results);
            let finite = values.all(|value| value.get(Scalar::F32).is_finite());
            (finite || !self.only_finite) && (row.promise == Promise::Value || !self.only_promised)
        })
    }

    #[track_caller]
    fn expression(self, call: &str) -> String {
        let function = self.function;
        assert!(
            !function.gives_two() || call.contains(','),
            "{} has two results, but `{call}` gives one\n  \
             help: write two expressions, such as `f(x).fract, f(x).whole`",
            function.name(),
        );
        expression::from_user(call, function.parameters())
    }

    /// Widening is exact, so the bits of the `f64`s tell apart all that the results' own bits do.
    fn matches(self, expected: f64, got: f64) -> bool {
        expected.to_bits() == got.to_bits()
            || (expected.is_nan() && got.is_nan())
            || (self.no_signed_zeros && expected == got)
    }

    /// The results of each row.
    #[track_caller]
    fn run<T: Float>(self, gpu: &Gpu, rows: &[&Row], wgsl: &str, call: &str) -> Vec<Vec<f64>> {
        // A shorter vector ends in +0, which changes none of its other components' results.
        let mut floats = vec![T::default(); rows.len() * PLACES];
        let mut integers = vec![0; rows.len()];
        for (index, row) in rows.iter().enumerate() {
            for (place, &value) in row.arguments.iter().enumerate() {
                match value {
                    Value::Integer(integer) => integers[index] = integer,
                    Value::Float(..) => {
                        floats[index * PLACES + place] = T::nearest(value.get(Scalar::of::<T>()))
                    }
                }
            }
        }

        let gives_integer = self.function.gives_integer();
        let (shape, width) = match self.function {
            _ if gives_integer => ("with_integer", 1),
            function if function.gives_two() => ("two", 2),
            StandardFunction::Normalize => ("vector", 3),
            _ => ("one", 1),
        };
        let results = gpu.output::<T>(rows.len() * width);
        let integer_results = gpu.output::<i32>(if gives_integer { rows.len() } else { 0 });
        gpu.kernel(&self.shader::<T>(wgsl, shape, call))
            .entry_point(ENTRY_POINT)
            .bind_at(0, INPUT_BINDING, &gpu.input(&floats))
            .bind_at(0, INPUT_BINDING + 1, &gpu.input(&integers))
            .bind_at(0, INPUT_BINDING + 2, &results)
            .bind_at(0, INPUT_BINDING + 3, &integer_results)
            .dispatch([rows.len().div_ceil(64) as u32, 1, 1]);

        gpu.waive(Warning::NanInRead, "NaN is among the prescribed results");
        let mut integers = integer_results.read().into_iter().map(f64::from);
        let widen = |floats: &[T]| {
            floats
                .iter()
                .map(|x| x.widen())
                .chain(integers.next())
                .collect()
        };
        results.read().chunks(width).map(widen).collect()
    }

    /// `wgsl` starts on the first line, so that errors in it keep their line numbers.
    fn shader<T: Float>(self, wgsl: &str, shape: &str, call: &str) -> String {
        let mut arguments = String::new();
        for (place, &name) in self.function.parameters().iter().enumerate() {
            let argument = |place: usize| format!("gputest_argument(gputest_row, {place}u)");
            let value = match (self.function, name) {
                (StandardFunction::Normalize, _) => {
                    format!("vec3({})", [0, 1, 2].map(argument).join(", "))
                }
                (_, "n") => "gputest_integers[gputest_row]".to_owned(),
                _ => argument(place),
            };
            let _infallible = write!(arguments, "let {name} = {value}; ");
        }
        let kernel = include_str!("edge.wgsl")
            .replace("{{arguments}}", &arguments)
            .replace("{{shape}}", shape)
            .replace("{{call}}", call);
        T::alias("GputestFloat", &format!("{wgsl}\n{kernel}"))
    }
}

/// Such as `pow(-0, 3.0) = +0, expected -0 [C99 F.9.4.4]`.
fn describe(row: &Row, float: Scalar, got: &[f64]) -> String {
    let list = |places: &[Value], values: &[f64]| {
        let shown = places
            .iter()
            .zip(values)
            .map(|(place, &value)| place.show(value).to_string());
        shown.collect::<Vec<_>>().join(", ")
    };
    let own = |places: &[Value]| list(places, &Vec::from_iter(places.iter().map(|v| v.get(float))));
    let (name, got) = (row.function.name(), list(&row.results, got));
    let (arguments, expected) = (own(&row.arguments), own(&row.results));
    format!(
        "{name}({arguments}) = {got}, expected {expected} [{}]",
        row.source
    )
}
