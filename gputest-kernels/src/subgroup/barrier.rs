//! `SUBGROUP_BARRIER`: lanes see each other's writes after a barrier.

use gputest_runtime::prelude::*;

use super::rig::{Claim, Family, Lane, Lanes, Memory, Plan, Trial, Type, Variant, Want, variants};

/// A race shows only now and then.
const TRIALS: usize = 64;

/// Who waits at the barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
pub enum Scope {
    /// `subgroupBarrier`, which is wgpu's own.
    Subgroup,
    /// `workgroupBarrier` or `storageBarrier`, which standard WGSL uses in its place.
    Workgroup,
}

#[gputest(
    name("SUBGROUP_BARRIER"),
    scope = [Scope::Subgroup, Scope::Workgroup],
    memory = Memory::ALL,
    cases(variants(&Barrier(scope, memory), vec![Type::I32], true)),
    requires(scope.features()),
    requires_with(|scope, memory, variant| variant.requirements(&Barrier(scope, memory))),
)]
fn barrier(gpu: &Gpu, scope: Scope, memory: Memory, variant: Variant) {
    variant.run(gpu, &Barrier(scope, memory));
}

impl Scope {
    fn features(self) -> wgpu::Features {
        match self {
            Self::Subgroup => wgpu::Features::SUBGROUP_BARRIER,
            Self::Workgroup => wgpu::Features::empty(),
        }
    }
}

/// Lanes exchange values through memory.
pub struct Barrier(pub Scope, pub Memory);

impl Family for Barrier {
    fn accepts(&self, of: Type) -> bool {
        of == Type::I32
    }

    fn slots(&self) -> usize {
        3
    }

    fn wgsl(&self, _: Type) -> String {
        let may_skip = self.0 == Scope::Subgroup;
        let memory = self.1.wgsl(if may_skip { "subgroupBarrier" } else { self.1.barrier() });
        format!("{}{memory}const MAY_SKIP = {may_skip};\n", include_str!("barrier.wgsl"))
    }

    fn plan(&self, plan: &mut Plan) {
        for trial in 0..TRIALS {
            let all_wait = self.0 == Scope::Workgroup || trial % 2 == 0;
            let own_args =
                plan.by_subgroup(|count, rng| vec![if all_wait { 1 } else { rng.below(2) }; count]);
            let label = if all_wait { "all subgroups wait" } else { "some subgroups wait" }.into();
            let values = plan.distinct();
            plan.trials.push(Trial {
                label,
                enter: Lanes::ALL,
                values,
                own_args,
                ..Trial::default()
            });
        }
    }

    fn claims(&self, lane: &Lane<'_>) -> Vec<Claim> {
        let mirrored = Vec::from_iter((0..lane.present().count()).rev());
        let [first, second] = match lane.neighbour(0).own_arg() {
            1 => [mirrored[lane.id], *mirrored.get(lane.id + 1).unwrap_or(&mirrored[0])],
            _ => [lane.id; 2],
        };
        vec![
            Want::Input(first).claim(0, "first exchange"),
            Want::Input(second).claim(1, "second exchange"),
        ]
    }
}
