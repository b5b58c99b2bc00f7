#include "ir/raise.hpp"
#include "runtime/settings.hpp"
#include "runtime/state.hpp"

#include <algorithm>
#include <charconv>
#include <list>

namespace metakern {
namespace detail {
namespace {

template <cl_device_info Name>
auto query(const cl::Device& handle) {
    cl_int status = CL_SUCCESS;
    auto value = handle.getInfo<Name>(&status);
    check(status, "query a device");
    return value;
}

device_info read_info(const cl::Device& handle) {
    const cl::Platform platform(query<CL_DEVICE_PLATFORM>(handle));
    device_info info;
    info.name = query<CL_DEVICE_NAME>(handle);
    info.vendor = query<CL_DEVICE_VENDOR>(handle);
    info.version = query<CL_DEVICE_VERSION>(handle);
    info.driver_version = query<CL_DRIVER_VERSION>(handle);
    info.platform = platform.getInfo<CL_PLATFORM_NAME>();
    info.platform_version = platform.getInfo<CL_PLATFORM_VERSION>();
    info.extensions = query<CL_DEVICE_EXTENSIONS>(handle);
    const cl_device_type type = query<CL_DEVICE_TYPE>(handle);
    info.type = (type & CL_DEVICE_TYPE_GPU) != 0   ? device_type::gpu
                : (type & CL_DEVICE_TYPE_CPU) != 0 ? device_type::cpu
                                                   : device_type::accelerator;
    info.compute_units = query<CL_DEVICE_MAX_COMPUTE_UNITS>(handle);
    info.max_group_size = query<CL_DEVICE_MAX_WORK_GROUP_SIZE>(handle);
    info.global_memory = query<CL_DEVICE_GLOBAL_MEM_SIZE>(handle);
    info.local_memory = query<CL_DEVICE_LOCAL_MEM_SIZE>(handle);
    info.cache_size = query<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>(handle);
    info.max_allocation = query<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(handle);
    info.max_argument_bytes = query<CL_DEVICE_MAX_PARAMETER_SIZE>(handle);
    info.base_alignment = query<CL_DEVICE_MEM_BASE_ADDR_ALIGN>(handle) / 8;
    info.has_doubles = info.extensions.find("cl_khr_fp64") != std::string::npos ||
                       info.extensions.find("cl_amd_fp64") != std::string::npos;
    info.shares_host_memory = query<CL_DEVICE_HOST_UNIFIED_MEMORY>(handle) != 0;
    return info;
}

const std::vector<device>& all_devices() {
    static const auto& all = *[] {
        auto found = std::make_unique<std::vector<device>>();
        // A missing driver, or one with no device, answers with an error and lists nothing.
        std::vector<cl::Platform> platforms;
        cl::Platform::get(&platforms);
        for (const cl::Platform& platform : platforms) {
            std::vector<cl::Device> handles;
            platform.getDevices(CL_DEVICE_TYPE_ALL, &handles);
            for (const cl::Device& handle : handles)
                found->emplace_back(state_of(handle));
        }
        return found.release();
    }();
    return all;
}

std::string lowercase(std::string_view text) {
    std::string lower(text);
    std::transform(lower.begin(), lower.end(), lower.begin(),
                   [](char c) { return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c; });
    return lower;
}

[[noreturn]] void no_such_device(std::string_view wanted) {
    if (all_devices().empty())
        raise("no OpenCL device was found: install a driver, such as your GPU vendor's or, for the CPU, PoCL "
              "(the package pocl-opencl-icd). PoCL also needs a writable home or POCL_CACHE_DIR");
    std::string listed;
    for (std::size_t index = 0; index < all_devices().size(); ++index)
        listed += fmt::format("\n  {}: {} ({})", index, all_devices()[index].name(),
                              all_devices()[index].info().platform);
    raise("no OpenCL device matches {}. Choose gpu, cpu, an index or part of a name, among:{}", wanted,
          listed);
}

device choose(std::string_view choice, std::string_view label) {
    const std::vector<device>& all = all_devices();
    const std::string wanted = lowercase(choice);
    std::size_t index = 0;
    const bool is_index =
        !wanted.empty() && std::from_chars(wanted.data(), wanted.data() + wanted.size(), index).ptr ==
                               wanted.data() + wanted.size();
    if (is_index && index < all.size())
        return all[index];
    for (const device& d : all) {
        const bool by_type = wanted.empty() || wanted == "gpu" || wanted == "cpu";
        // A number past the list may be a model, such as 4090; a single digit is a wrong index.
        const bool by_name = !(is_index && wanted.size() < 3) &&
                             lowercase(d.name() + ' ' + d.info().platform).find(wanted) != std::string::npos;
        if (by_type ? d.type() == (wanted == "cpu" ? device_type::cpu : device_type::gpu) : by_name)
            return d;
    }
    if (!wanted.empty() || all.empty())
        no_such_device(fmt::format("{}\"{}\"", label, choice));
    return all.front();
}

} // namespace

const device_state& state_of(const cl::Device& handle) {
    static auto& mutex = *new std::mutex;
    static auto& states = *new std::list<device_state>;
    const std::lock_guard lock(mutex);
    for (const device_state& known : states) {
        if (known.handle() == handle())
            return known;
    }
    device_info info = read_info(handle);
    const auto extents = query<CL_DEVICE_MAX_WORK_ITEM_SIZES>(handle);
    device_state& state = states.emplace_back();
    state.handle = handle;
    std::copy_n(extents.begin(), 3, state.max_group_extents.begin());
    state.has_64_bit_sizes = query<CL_DEVICE_ADDRESS_BITS>(handle) == 64;
    state.is_nvidia = info.platform == "NVIDIA CUDA";
    if (state.is_nvidia)
        state.nvidia_generation = query<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>(handle);
    state.is_pocl_cpu = info.platform == "Portable Computing Language" && info.type == device_type::cpu;
    state.runs_kernels_singly =
        state.is_pocl_cpu && info.driver_version.find('.') == 1 && info.driver_version[0] < '6';
    state.info = std::move(info);
    return state;
}

} // namespace detail

const device_info& device::info() const {
    return state_->info;
}

bool device::has_extension(std::string_view extension) const {
    return fmt::format(" {} ", info().extensions).find(fmt::format(" {} ", extension)) != std::string::npos;
}

std::vector<device> devices(device_type type) {
    std::vector<device> found = detail::all_devices();
    std::erase_if(found, [&](const device& d) { return type != device_type::any && d.type() != type; });
    return found;
}

std::size_t gpu_count() {
    return devices(device_type::gpu).size();
}

device find_device(std::string_view choice) {
    return detail::choose(choice, "");
}

device default_device() {
    static const device chosen = detail::choose(detail::environment("METAKERN_DEVICE"), "METAKERN_DEVICE=");
    return chosen;
}

const queue& shared_queue(device_type type, std::size_t index) {
    const std::vector<device> found = devices(type);
    if (index >= found.size())
        detail::no_such_device(fmt::format(
            "{} number {}", std::array{"device", "cpu", "gpu", "accelerator"}[std::size_t(type)], index));
    return shared_queue(found[index]);
}

} // namespace metakern
