//! A type and a workgroup shape: what makes one shader of a family, and running it.

use gputest_runtime::prelude::*;

use super::judge::{Outcome, judge};
use super::reports::{RawReport, Report, SubgroupLayout, UNWRITTEN};
use super::{Family, LaneType, Trial, TrialPlan, Value, explain};
use crate::group_library;

/// The size of a workgroup in x, y and z.
pub type WorkgroupSize = [u32; 3];

/// The size of most cases, which has a full subgroup and a partial one at every width.
pub const USUAL: WorkgroupSize = [135, 1, 1];

/// Further sizes, of which the first two are in the extended tier. OpenCL's suite uses 42 and 200.
pub const OTHER_SHAPES: [WorkgroupSize; 6] = [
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
    /// The type of the values.
    pub r#type: LaneType,
    /// The workgroup's size.
    pub wg: WorkgroupSize,
}

/// The cases of one operation: each of `types` that it accepts. A `leading` operation also has its
/// first type in the smoke tier, and in the other shapes.
pub fn variants(
    family: &dyn Family,
    mut types: Vec<LaneType>,
    leading: bool,
) -> Vec<Case<Variant>> {
    types.retain(|&value_type| family.accepts(value_type));
    let mut cases = Vec::new();
    for (index, &r#type) in types.iter().enumerate() {
        let variant = Variant { r#type, wg: USUAL };
        if leading && index == 0 {
            cases.push(variant.category("smoke"));
        } else if r#type.components == 1 && r#type.scalar.is_standard() {
            cases.push(variant.category("extended"));
        } else {
            cases.push(variant.into());
        }
    }
    if !leading {
        return cases;
    }
    for (index, wg) in OTHER_SHAPES.into_iter().enumerate() {
        let variant = Variant {
            r#type: types[0],
            wg,
        };
        if index < 2 {
            cases.push(variant.category("extended"));
        } else {
            cases.push(variant.into());
        }
    }
    cases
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
        let [x, y, z] = self.wg.map(|extent| extent as usize);
        // Sizes come from the command line, so their product may overflow.
        x.saturating_mul(y).saturating_mul(z)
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
        match self.run_and_judge(gpu, family, wgsl) {
            Ok(checked) => {
                // The results are judged here, so the runtime must be told that they were.
                gpu.check(true, "");
                gpu.note(checked);
            }
            Err(report) => match family.remark() {
                Some(remark) => gpu.check(false, format_args!("{report}\n  {remark}")),
                None => gpu.check(false, report),
            },
        }
    }

    /// Gives a note of what was checked, or else the report of the failure.
    #[track_caller]
    fn run_and_judge(&self, gpu: &Gpu, family: &dyn Family, wgsl: &str) -> Result<String, String> {
        // naga refuses the builtins for a lane's place in a workgroup of several dimensions.
        let entry_point = if self.is_linear() { "linear" } else { "shaped" };
        let kernel = gpu.kernel(wgsl).entry_point(entry_point);
        let slots = family.slots();

        // The compiler chooses the width, so only this very pipeline can tell it.
        let idle = Trial {
            values: vec![Value::default(); self.invocations()],
            ..Trial::default()
        };
        let survey = self
            .dispatch(gpu, kernel.clone(), &[idle], slots, Purpose::Survey)
            .reports;
        let layout = SubgroupLayout::of(&survey, survey[0].width)
            .map_err(|found| explain::contradiction(0, &survey, &found))?;

        let mut plan = TrialPlan::new(self.r#type, layout, gpu.rng());
        family.plan(&mut plan);
        let outcome = self.dispatch(gpu, kernel, &plan.trials, slots, Purpose::Results);
        judge(family, self.r#type, &plan.trials, &outcome)
    }

    fn dispatch(
        &self,
        gpu: &Gpu,
        kernel: Kernel,
        trials: &[Trial],
        slots: usize,
        purpose: Purpose,
    ) -> Outcome {
        let value_type = self.r#type;
        let invocations = self.invocations();
        let mut headers = Vec::new();
        let mut values = Vec::new();
        let mut own_args = Vec::new();
        // Never empty, as a binding must hold an element.
        let mut uniforms = vec![Value::default()];
        for trial in trials {
            let [first, second, third] = trial.args.map(|arg| arg as u32);
            headers.push([
                trial.enter.words(),
                trial.operand.words(),
                [first, second, third, uniforms.len() as u32],
            ]);
            uniforms.extend(&trial.uniforms);
            values.extend(&trial.values);
            own_args.extend(trial.own_args.iter().map(|&arg| arg as u32));
            // A trial that has none still takes its room.
            own_args.resize(headers.len() * invocations, 0);
        }
        let reports = gpu.output::<RawReport>(trials.len() * invocations);
        // Not an output, since the lanes that skip the branch write nothing.
        let unwritten = vec![UNWRITTEN; value_type.words(reports.len() * slots)];
        let results = match purpose {
            Purpose::Survey => gpu.scratch_from(&unwritten),
            Purpose::Results => gpu.in_out(&unwritten),
        };
        kernel
            .bind(&gpu.input(&headers))
            .bind(&gpu.input(&value_type.pack(&values)))
            .bind(&gpu.input(&own_args))
            .bind(&gpu.input(&value_type.pack(&uniforms)))
            .bind(&reports)
            .bind(&results)
            .dispatch([trials.len() as u32, 1, 1]);
        Outcome {
            reports: reports.read().into_iter().map(Report::from).collect(),
            results: results.read(),
        }
    }
}
