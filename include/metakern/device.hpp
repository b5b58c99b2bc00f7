#pragma once

#include <metakern/detail/shared.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace metakern {

/// A kind of device. `any` is for filters only, and whatever is no CPU or GPU is an `accelerator`.
enum class device_type { any, cpu, gpu, accelerator };

/// What a driver reports of a device. Sizes are in bytes.
struct device_info {
    /// @{ The driver's own text. Spaces separate the extensions.
    std::string name, vendor, version, driver_version, platform, platform_version, extensions;
    /// @}

    device_type type = device_type::any; ///< never `any` for a real device
    std::size_t compute_units = 0;       ///< cores or multiprocessors
    std::size_t max_group_size = 0;      ///< work-items in one group
    std::size_t global_memory = 0;       ///< in all, used or free
    std::size_t local_memory = 0;        ///< for one group
    std::size_t cache_size = 0;          ///< of the cache of global memory
    std::size_t max_allocation = 0;      ///< of one buffer
    std::size_t max_argument_bytes = 0;  ///< of all the arguments of a kernel
    std::size_t base_alignment = 0;      ///< a sub-buffer must start at a multiple of this
    bool has_doubles = false;            ///< it has cl_khr_fp64 or cl_amd_fp64
    bool shares_host_memory = false;     ///< algorithms use host data in place
};

namespace detail {
struct device_state;
}

/// An OpenCL device. Copies refer to the same device.
class device {
public:
    /// @private
    explicit device(const detail::device_state& state) : state_(&state) {}

    /// Read from the driver once, and valid until the process ends.
    [[nodiscard]] const device_info& info() const;
    /// As the driver gives it. Two devices may have the same.
    [[nodiscard]] const std::string& name() const { return info().name; }
    /// Never `any`.
    [[nodiscard]] device_type type() const { return info().type; }
    /// A sub-buffer must start at a multiple of this many bytes.
    [[nodiscard]] std::size_t base_alignment() const { return info().base_alignment; }
    /// Whether the driver lists exactly this name, such as "cl_khr_fp64".
    [[nodiscard]] bool has_extension(std::string_view extension) const;
    /// @private
    [[nodiscard]] const detail::device_state& state() const { return *state_; }

    /// Whether both are the same OpenCL device.
    friend bool operator==(const device&, const device&) = default;

private:
    const detail::device_state* state_;
};

/// The devices of every driver, in the drivers' order. Empty where there is none.
std::vector<device> devices(device_type type = device_type::any);

/// The number of GPUs.
std::size_t gpu_count();

/// The device that `choice` names: "gpu", "cpu", an index into devices(), or part of a name. An empty choice
/// is the first GPU, else the first device. Throws, listing the devices, if none matches.
device find_device(std::string_view choice);

/// The find_device() of METAKERN_DEVICE, chosen once.
device default_device();

} // namespace metakern
