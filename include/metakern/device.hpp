#pragma once

#include <metakern/detail/shared.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace metakern {

enum class device_type { any, cpu, gpu, accelerator };

/// What a driver reports of a device. Sizes are in bytes.
struct device_info {
    std::string name, vendor, version, driver_version, platform, platform_version, extensions;
    device_type type = device_type::any;
    std::size_t compute_units = 0;
    std::size_t max_group_size = 0;
    std::size_t global_memory = 0;
    std::size_t local_memory = 0;
    std::size_t cache_size = 0;
    std::size_t max_allocation = 0;
    std::size_t max_argument_bytes = 0;
    /// A sub-buffer must start at a multiple of this.
    std::size_t base_alignment = 0;
    bool has_doubles = false;
    bool shares_host_memory = false;
};

namespace detail {
struct device_state;
}

/// An OpenCL device. Copies refer to the same device.
class device {
public:
    explicit device(const detail::device_state& state) : state_(&state) {}

    [[nodiscard]] const device_info& info() const;
    [[nodiscard]] const std::string& name() const { return info().name; }
    [[nodiscard]] device_type type() const { return info().type; }
    /// A sub-buffer must start at a multiple of this many bytes.
    [[nodiscard]] std::size_t base_alignment() const { return info().base_alignment; }
    [[nodiscard]] bool has_extension(std::string_view extension) const;
    [[nodiscard]] const detail::device_state& state() const { return *state_; }

    friend bool operator==(const device&, const device&) = default;

private:
    const detail::device_state* state_;
};

/// The devices of every driver, in the drivers' order. Empty where there is none.
std::vector<device> devices(device_type type = device_type::any);

/// The number of GPUs.
std::size_t gpu_count();

/// The device that `choice` names: "gpu", "cpu", an index into devices(), or part of a name. An empty choice
/// is the first GPU, else the first device.
device find_device(std::string_view choice);

/// The device that METAKERN_DEVICE chooses.
device default_device();

} // namespace metakern
