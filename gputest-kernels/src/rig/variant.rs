//! A type and a workgroup shape: what makes one shader of a family, and running it.

use gputest_runtime::prelude::*;

use super::judge::{Outcome, judge};
use super::reports::{Layout, RawReport, Report, UNWRITTEN};
use super::{Family, Plan, Trial, Type, Value, explain};
use crate::group_library;

/// The size of a workgroup in x, y and z.
pub type Shape = [u32; 3];

/// Has a full subgroup and a partial one at every width.
pub const USUAL: Shape = [135, 1, 1];

/// The first two are in the extended tier. OpenCL's suite uses 42 and 200.
pub const OTHER_SHAPES: [Shape; 6] = [
    [256, 1, 1],
    [6, 5, 3],
    [42, 1, 1],
    [200, 1, 1],
    [16, 16, 1],
    [7, 5, 1],
];

/// The keys that most families have after `op`.
#[derive(Clone, Copy, Debug, Params)]
pub struct Variant {
    /// Of the values.
    pub r#type: Type,
    /// The workgroup's size.
    pub wg: Shape,
}

/// The cases of one operation: each of `types` that it accepts. A `leading` operation also has its
/// first type in the smoke tier, and in the other shapes.
pub fn variants(family: &dyn Family, mut types: Vec<Type>, leading: bool) -> Vec<Case<Variant>> {
    types.retain(|&of| family.accepts(of));
    let usual = types.iter().enumerate().map(|(index, &r#type)| {
        let variant = Variant { r#type, wg: USUAL };
        match r#type.components == 1 && r#type.scalar.is_standard() {
            _ if leading && index == 0 => variant.category("smoke"),
            true => variant.category("extended"),
            false => variant.into(),
        }
    });
    let shaped = OTHER_SHAPES.into_iter().enumerate().map(|(index, wg)| {
        let variant = Variant {
            r#type: types[0],
            wg,
        };
        if index < 2 {
            variant.category("extended")
        } else {
            variant.into()
        }
    });
    usual.chain(shaped.filter(|_| leading)).collect()
}

/// What a dispatch is for.
#[derive(Clone, Copy)]
enum Purpose {
    /// Only to learn how the lanes are laid out. No lane enters the branch, so none has results.
    Survey,
    Results,
}

impl Variant {
    fn invocations(&self) -> usize {
        self.wg
            .iter()
            .fold(1, |all, &extent| all.saturating_mul(extent as usize))
    }

    pub(crate) fn is_linear(&self) -> bool {
        self.wg[1..] == [1, 1]
    }

    pub(crate) fn requirements(&self, family: &dyn Family) -> Requirements {
        assert!(
            family.accepts(self.r#type),
            "the operation does not take this type"
        );
        assert!(
            (1..=1024).contains(&self.invocations()),
            "wg must have 1 to 1024 invocations"
        );
        let [x, y, z] = self.wg;
        let limits = wgpu::Limits {
            max_compute_invocations_per_workgroup: x * y * z,
            max_compute_workgroup_size_x: x,
            max_compute_workgroup_size_y: y,
            max_compute_workgroup_size_z: z,
            ..wgpu::Limits::default()
        };
        let features = wgpu::Features::SUBGROUP | self.r#type.scalar.features();
        Requirements::new().requires(features).limits(limits)
    }

    /// The whole shader.
    pub fn wgsl(&self, family: &dyn Family) -> String {
        let [x, y, z] = self.wg;
        let constants = format!(
            "const WORKGROUP = vec3({x}u, {y}u, {z}u);\nconst SLOTS = {}u;\n",
            family.slots()
        );
        let frame = include_str!("frame.wgsl");
        let parts = [
            frame,
            &constants,
            &family.wgsl(self.r#type),
            group_library::WGSL,
        ];
        self.r#type.with_aliases(&parts.concat())
    }

    #[track_caller]
    pub(crate) fn run(&self, gpu: &Gpu, family: &dyn Family) {
        self.check(gpu, family, &self.wgsl(family));
    }

    /// Runs `wgsl` in the shader's place, and judges its reports and results.
    #[track_caller]
    pub fn check(&self, gpu: &Gpu, family: &dyn Family, wgsl: &str) {
        let kernel =
            gpu.kernel(wgsl)
                .entry_point(if self.is_linear() { "linear" } else { "shaped" });
        let dispatch = |trials: &[Trial], purpose| {
            self.dispatch(gpu, kernel.clone(), trials, family.slots(), purpose)
        };

        // The compiler chooses the width, so only this very pipeline can tell it.
        let idle = Trial {
            values: vec![Value::default(); self.invocations()],
            ..Trial::default()
        };
        let survey = dispatch(&[idle], Purpose::Survey).reports;
        let layout = Layout::of(&survey, survey[0].width);
        let verdict = layout
            .map_err(|found| explain::contradiction(0, &survey, &found))
            .and_then(|layout| {
                let mut plan = Plan::new(self.r#type, layout, gpu.rng());
                family.plan(&mut plan);
                judge(
                    family,
                    self.r#type,
                    &plan.trials,
                    &dispatch(&plan.trials, Purpose::Results),
                )
            });
        match verdict {
            Ok(checked) => {
                gpu.check(true, "");
                gpu.note(checked);
            }
            Err(report) => gpu.check(false, format_args!("{report}{}", family.remark())),
        }
    }

    fn dispatch(
        &self,
        gpu: &Gpu,
        kernel: Kernel,
        trials: &[Trial],
        slots: usize,
        purpose: Purpose,
    ) -> Outcome {
        let (of, invocations) = (self.r#type, self.invocations());
        let (mut headers, mut values, mut own_args) = (Vec::new(), Vec::new(), Vec::new());
        // Never empty, as a binding must hold an element.
        let mut uniforms = vec![Value::default()];
        for trial in trials {
            let [a, b, c] = trial.args.map(|arg| arg as u32);
            headers.push([
                trial.enter.words(),
                trial.operand.words(),
                [a, b, c, uniforms.len() as u32],
            ]);
            uniforms.extend(&trial.uniforms);
            values.extend(&trial.values);
            own_args.extend(trial.own_args.iter().map(|&arg| arg as u32));
            own_args.resize(headers.len() * invocations, 0);
        }
        let reports = gpu.output::<RawReport>(trials.len() * invocations);
        // Not an output, since the lanes that skip the branch write nothing.
        let unwritten = vec![UNWRITTEN; of.words(reports.len() * slots)];
        let results = match purpose {
            Purpose::Survey => gpu.scratch_from(&unwritten),
            Purpose::Results => gpu.in_out(&unwritten),
        };
        kernel
            .bind(&gpu.input(&headers))
            .bind(&gpu.input(&of.pack(&values)))
            .bind(&gpu.input(&own_args))
            .bind(&gpu.input(&of.pack(&uniforms)))
            .bind(&reports)
            .bind(&results)
            .dispatch([trials.len() as u32, 1, 1]);
        Outcome {
            reports: reports.read().into_iter().map(Report::from).collect(),
            results: results.read(),
        }
    }
}
