//! `SUBGROUP_BARRIER`: lanes see each other's writes after a barrier.

use gputest_runtime::Warning;
use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::subgroup_runner::{
    Claim, Family, Lane, LaneType, Lanes, Memory, Trial, TrialPlan, Variant, Want, variants,
};

/// The number of trials, which is large because a race shows only now and then.
const TRIALS: usize = 64;

/// Who waits at the barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param, EnumIter)]
pub enum BarrierScope {
    /// `subgroupBarrier`, which is wgpu's own.
    Subgroup,
    /// `subgroupBarrier`, in a branch that other subgroups of the workgroup skip.
    SomeSubgroups,
    /// `workgroupBarrier` or `storageBarrier`, which standard WGSL uses in its place.
    Workgroup,
}

#[gputest(
    name("SUBGROUP_BARRIER"),
    scope = BarrierScope::iter(),
    memory = Memory::iter(),
    cases(variants(&Barrier(scope, memory), vec![LaneType::I32], true)),
    requires(scope.features()),
    requires_with(|scope, memory, variant| variant.requirements(&Barrier(scope, memory))),
)]
fn barrier(gpu: &Gpu, scope: BarrierScope, memory: Memory, variant: Variant) {
    if scope != BarrierScope::Workgroup {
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

impl BarrierScope {
    fn features(self) -> wgpu::Features {
        match self {
            Self::Subgroup | Self::SomeSubgroups => wgpu::Features::SUBGROUP_BARRIER,
            Self::Workgroup => wgpu::Features::empty(),
        }
    }
}

/// Lanes exchange values through memory.
pub struct Barrier(pub BarrierScope, pub Memory);

impl Family for Barrier {
    fn accepts(&self, value_type: LaneType) -> bool {
        value_type == LaneType::I32
    }

    fn slots(&self) -> usize {
        3
    }

    fn wgsl(&self, _: LaneType) -> String {
        let Self(scope, memory) = *self;
        let barrier = if scope == BarrierScope::Workgroup {
            memory.barrier()
        } else {
            "subgroupBarrier"
        };
        let may_skip = scope == BarrierScope::SomeSubgroups;
        let kernel = include_str!("barrier.wgsl");
        let memory_functions = memory.wgsl(barrier);
        format!("{kernel}{memory_functions}const MAY_SKIP = {may_skip};\n")
    }

    fn plan(&self, plan: &mut TrialPlan) {
        let may_skip = self.0 == BarrierScope::SomeSubgroups;
        for _ in 0..TRIALS {
            // All lanes of a subgroup get one argument, since they must reach its barrier together.
            let own_args = plan.by_subgroup(|count, rng| {
                let waits = !may_skip || rng.below(2) == 0;
                vec![usize::from(waits); count]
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
        // A subgroup that skips the barrier keeps its own values.
        let mut first = lane.id;
        let mut second = lane.id;
        let waited = lane.neighbour(0).own_arg() == 1;
        if waited {
            // A lane reads its mirror image, and then what the next lane has read.
            let lanes = lane.present().count();
            let next = (lane.id + 1) % lanes;
            first = lanes - 1 - lane.id;
            second = lanes - 1 - next;
        }
        vec![
            Want::Input(first).claim(0, "first exchange"),
            Want::Input(second).claim(1, "second exchange"),
        ]
    }
}
