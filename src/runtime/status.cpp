#include "runtime/opencl.hpp"

#include <metakern/error.hpp>

#include <fmt/core.h>

namespace metakern {

std::string status_name(int status) {
    // Indexed by the negated code. The headers for OpenCL 1.2 lack the later ones.
    constexpr std::array<std::string_view, 73> names{"SUCCESS",
                                                     "DEVICE_NOT_FOUND",
                                                     "DEVICE_NOT_AVAILABLE",
                                                     "COMPILER_NOT_AVAILABLE",
                                                     "MEM_OBJECT_ALLOCATION_FAILURE",
                                                     "OUT_OF_RESOURCES",
                                                     "OUT_OF_HOST_MEMORY",
                                                     "PROFILING_INFO_NOT_AVAILABLE",
                                                     "MEM_COPY_OVERLAP",
                                                     "IMAGE_FORMAT_MISMATCH",
                                                     "IMAGE_FORMAT_NOT_SUPPORTED",
                                                     "BUILD_PROGRAM_FAILURE",
                                                     "MAP_FAILURE",
                                                     "MISALIGNED_SUB_BUFFER_OFFSET",
                                                     "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
                                                     "COMPILE_PROGRAM_FAILURE",
                                                     "LINKER_NOT_AVAILABLE",
                                                     "LINK_PROGRAM_FAILURE",
                                                     "DEVICE_PARTITION_FAILED",
                                                     "KERNEL_ARG_INFO_NOT_AVAILABLE",
                                                     "",
                                                     "",
                                                     "",
                                                     "",
                                                     "",
                                                     "",
                                                     "",
                                                     "",
                                                     "",
                                                     "",
                                                     "INVALID_VALUE",
                                                     "INVALID_DEVICE_TYPE",
                                                     "INVALID_PLATFORM",
                                                     "INVALID_DEVICE",
                                                     "INVALID_CONTEXT",
                                                     "INVALID_QUEUE_PROPERTIES",
                                                     "INVALID_COMMAND_QUEUE",
                                                     "INVALID_HOST_PTR",
                                                     "INVALID_MEM_OBJECT",
                                                     "INVALID_IMAGE_FORMAT_DESCRIPTOR",
                                                     "INVALID_IMAGE_SIZE",
                                                     "INVALID_SAMPLER",
                                                     "INVALID_BINARY",
                                                     "INVALID_BUILD_OPTIONS",
                                                     "INVALID_PROGRAM",
                                                     "INVALID_PROGRAM_EXECUTABLE",
                                                     "INVALID_KERNEL_NAME",
                                                     "INVALID_KERNEL_DEFINITION",
                                                     "INVALID_KERNEL",
                                                     "INVALID_ARG_INDEX",
                                                     "INVALID_ARG_VALUE",
                                                     "INVALID_ARG_SIZE",
                                                     "INVALID_KERNEL_ARGS",
                                                     "INVALID_WORK_DIMENSION",
                                                     "INVALID_WORK_GROUP_SIZE",
                                                     "INVALID_WORK_ITEM_SIZE",
                                                     "INVALID_GLOBAL_OFFSET",
                                                     "INVALID_EVENT_WAIT_LIST",
                                                     "INVALID_EVENT",
                                                     "INVALID_OPERATION",
                                                     "INVALID_GL_OBJECT",
                                                     "INVALID_BUFFER_SIZE",
                                                     "INVALID_MIP_LEVEL",
                                                     "INVALID_GLOBAL_WORK_SIZE",
                                                     "INVALID_PROPERTY",
                                                     "INVALID_IMAGE_DESCRIPTOR",
                                                     "INVALID_COMPILER_OPTIONS",
                                                     "INVALID_LINKER_OPTIONS",
                                                     "INVALID_DEVICE_PARTITION_COUNT",
                                                     "INVALID_PIPE_SIZE",
                                                     "INVALID_DEVICE_QUEUE",
                                                     "INVALID_SPEC_ID",
                                                     "MAX_SIZE_RESTRICTION_EXCEEDED"};
    constexpr std::array<std::string_view, 2> khronos_names{"INVALID_GL_SHAREGROUP_REFERENCE_KHR",
                                                            "PLATFORM_NOT_FOUND_KHR"};
    const auto index = std::size_t(-std::int64_t{status});
    if (index < names.size() && !names[index].empty())
        return fmt::format("CL_{}", names[index]);
    if (index - 1000 < khronos_names.size())
        return fmt::format("CL_{}", khronos_names[index - 1000]);
    return fmt::format("unknown OpenCL status {}", status);
}

void detail::throw_status(cl_int status, std::string_view doing) {
    const bool out_of_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
    const bool may_be_fault =
        status == CL_OUT_OF_RESOURCES || status == CL_INVALID_COMMAND_QUEUE || status == -9999;
    const std::string_view advice = out_of_memory ? ". Free some vectors, or work in smaller pieces"
                                    : may_be_fault
                                        ? ". If a kernel may index out of range, run with METAKERN_CHECK=1"
                                        : "";
    throw opencl_error(fmt::format("failed to {}: {}{}", doing, status_name(status), advice), status);
}

} // namespace metakern
