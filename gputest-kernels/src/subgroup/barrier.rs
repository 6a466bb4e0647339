//! `SUBGROUP_BARRIER`: lanes see each other's writes after a barrier.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use crate::param::listed;
use crate::rig::{Claim, Family, Lane, Lanes, Memory, Plan, Trial, Type, Variant, Want, variants};

/// A race shows only now and then.
const TRIALS: usize = 64;

listed! {
    /// Who waits at the barrier.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
    pub enum Scope {
        /// `subgroupBarrier`, which is wgpu's own.
        Subgroup,
        /// The same, in a branch that other subgroups of the workgroup skip.
        SomeSubgroups,
        /// `workgroupBarrier` or `storageBarrier`, which standard WGSL uses in its place.
        Workgroup,
    }
}

#[gputest(
    name("SUBGROUP_BARRIER"),
    scope = Scope::ALL,
    memory = Memory::ALL,
    cases(variants(&Barrier(scope, memory), vec![Type::I32], true)),
    requires(scope.features()),
    requires_with(|scope, memory, variant| variant.requirements(&Barrier(scope, memory))),
)]
fn barrier(gpu: &Gpu, scope: Scope, memory: Memory, variant: Variant) {
    if scope != Scope::Workgroup {
        gpu.note(
            "on Vulkan, naga 31 gives `subgroupBarrier` no fence for this memory, so a stale value \
             may be naga's fault and not the driver's",
        );
        // These cases ask whether the device orders memory all the same.
        match memory {
            Memory::Local => gpu.waive(Warning::NotSanitized, "the barrier itself is under test"),
            Memory::Global => gpu.allow(Hazard::StorageRace),
        }
    }
    variant.run(gpu, &Barrier(scope, memory));
}

impl Scope {
    fn features(self) -> wgpu::Features {
        match self {
            Self::Subgroup | Self::SomeSubgroups => wgpu::Features::SUBGROUP_BARRIER,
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
        let barrier = if self.0 == Scope::Workgroup {
            self.1.barrier()
        } else {
            "subgroupBarrier"
        };
        let (memory, may_skip) = (self.1.wgsl(barrier), self.0 == Scope::SomeSubgroups);
        format!(
            "{}{memory}const MAY_SKIP = {may_skip};\n",
            include_str!("barrier.wgsl")
        )
    }

    fn plan(&self, plan: &mut Plan) {
        for _ in 0..TRIALS {
            let own_args = plan.by_subgroup(|count, rng| {
                let waits = self.0 != Scope::SomeSubgroups || rng.below(2) == 0;
                vec![waits.into(); count]
            });
            let values = plan.distinct();
            plan.trials.push(Trial {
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
            1 => [
                mirrored[lane.id],
                *mirrored.get(lane.id + 1).unwrap_or(&mirrored[0]),
            ],
            _ => [lane.id; 2],
        };
        vec![
            Want::Input(first).claim(0, "first exchange"),
            Want::Input(second).claim(1, "second exchange"),
        ]
    }
}
