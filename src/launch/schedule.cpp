// The numbers that shape kernels for a device.

#include "launch/schedule.hpp"

#include "runtime/settings.hpp"

#include <bit>

namespace metakern::detail {

skeleton::schedule schedule_for(const device_state& on) {
    const device_info& info = on.info;
    const bool is_cpu = info.type == device_type::cpu;
    skeleton::schedule plan{};
    plan.gpu = settings::get().gpu_schedule.value_or(!is_cpu);
    plan.units = info.compute_units;
    plan.local_bytes = info.local_memory;
    // A GPU sets private memory aside for every work-item that it could run.
    plan.private_bytes = is_cpu ? 256U << 10U : 16U << 10U;
    plan.doubles = info.has_doubles;
    if (plan.gpu) {
        plan.group_size =
            std::bit_floor(std::min<std::size_t>({256, info.max_group_size, on.max_group_extents[0]}));
        plan.resident = plan.units * plan.group_size * 8;
        plan.packet_bytes = 16;
        // OpenCL does not tell the cache's size. Hopper has 50 MiB, in two halves that copy from each other.
        plan.kept_bytes = on.nvidia_generation == 9 ? std::size_t{25} << 20U : 0;
        plan.warps = plan.device_fence = plan.chains_groups = on.is_nvidia;
    } else {
        plan.group_size = 1;
        plan.resident =
            plan.units * 8; // several chunks for each core, so that a delayed one is not waited for
        plan.packet_bytes = is_cpu ? 128 : 16;
        // Streaming stores lose where the data would have stayed in the cache.
        plan.stream_bytes =
            on.is_pocl_cpu ? std::clamp<std::size_t>(info.cache_size, 8U << 20U, 64U << 20U) : 0;
        plan.device_fence = plan.chains_groups = on.is_pocl_cpu || on.is_nvidia;
    }
    return plan;
}

} // namespace metakern::detail
