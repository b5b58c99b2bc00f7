// An OpenCL driver that wraps the real one named by REAL_DRIVER, and misbehaves as DRIVER_FAULT says.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

namespace {

cl_icd_dispatch real;

bool has_fault(std::string_view name) {
    const char* fault = std::getenv("DRIVER_FAULT");
    return fault != nullptr && fault == name;
}

/// Gives up after a minute, so that a broken library fails its test and does not hang it.
template <class Condition>
bool wait_until(const Condition& holds) {
    for (int tries = 0; tries < 6000 && !holds(); ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return holds();
}

cl_int platform_info(cl_platform_id platform, cl_platform_info what, size_t size, void* value,
                     size_t* written) {
    const cl_int status = real.clGetPlatformInfo(platform, what, size, value, written);
    if (value != nullptr && what == CL_PLATFORM_VERSION && has_fault("platform_version"))
        static_cast<char*>(value)[12] ^= 1;
    return status;
}

cl_int device_info(cl_device_id device, cl_device_info what, size_t size, void* value, size_t* written) {
    const cl_int status = real.clGetDeviceInfo(device, what, size, value, written);
    auto* text = static_cast<char*>(value);
    if (text != nullptr && ((what == CL_DRIVER_VERSION && has_fault("driver_version")) ||
                            (what == CL_DEVICE_NAME && has_fault("device_name"))))
        text[2] ^= 1;
    if (text != nullptr && what == CL_DEVICE_EXTENSIONS && has_fault("no_extensions"))
        std::memset(text, ' ', std::strlen(text));
    return status;
}

cl_program from_binary(cl_context context, cl_uint count, const cl_device_id* devices, const size_t* sizes,
                       const unsigned char** binaries, cl_int* each, cl_int* status) {
    if (!has_fault("refuses_binaries"))
        return real.clCreateProgramWithBinary(context, count, devices, sizes, binaries, each, status);
    *status = CL_INVALID_BINARY;
    return nullptr;
}

cl_int program_info(cl_program program, cl_program_info what, size_t size, void* value, size_t* written) {
    if (what == CL_PROGRAM_BINARY_SIZES && has_fault("slow_binaries") &&
        !wait_until([] { return access(std::getenv("RELEASE_FILE"), F_OK) == 0; }))
        std::abort();
    return real.clGetProgramInfo(program, what, size, value, written);
}

cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
             void (*notify)(cl_program, void*), void* data) {
    static std::atomic<int> begun = 0;
    ++begun;
    if (has_fault("builds_in_pairs") && !wait_until([] { return begun >= 2; }))
        std::abort();
    return real.clBuildProgram(program, count, devices, options, notify, data);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
    static std::atomic<size_t> in_use = 0;
    if (!has_fault("small_memory"))
        return real.clCreateBuffer(context, flags, size, host, status);
    if (in_use + size > (size_t{16} << 20U)) {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return nullptr;
    }
    in_use += size;
    cl_mem made = real.clCreateBuffer(context, flags, size, host, status);
    real.clSetMemObjectDestructorCallback(
        made, [](cl_mem, void* bytes) { in_use -= reinterpret_cast<size_t>(bytes); },
        reinterpret_cast<void*>(size));
    return made;
}

cl_int list_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    static auto* const platform = [] {
        void* library = dlopen(std::getenv("REAL_DRIVER"), RTLD_NOW);
        const auto find =
            reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
        cl_platform_id found = nullptr;
        reinterpret_cast<decltype(&list_platforms)>(find("clIcdGetPlatformIDsKHR"))(1, &found, nullptr);
        // Every object of a driver starts with a pointer to its one table of functions.
        cl_icd_dispatch* table = *reinterpret_cast<cl_icd_dispatch**>(found);
        constexpr size_t used = offsetof(cl_icd_dispatch, clCreateEventFromGLsyncKHR);
        std::memcpy(&real, table, used);
        table->clGetPlatformInfo = platform_info;
        table->clGetDeviceInfo = device_info;
        table->clCreateProgramWithBinary = from_binary;
        table->clGetProgramInfo = program_info;
        table->clBuildProgram = build;
        table->clCreateBuffer = create_buffer;
        return found;
    }();
    if (room != 0)
        platforms[0] = platform;
    if (count != nullptr)
        *count = 1;
    return CL_SUCCESS;
}

} // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
    if (std::string_view(name) == "clGetPlatformInfo")
        return reinterpret_cast<void*>(platform_info);
    return std::string_view(name) == "clIcdGetPlatformIDsKHR" ? reinterpret_cast<void*>(list_platforms)
                                                              : nullptr;
}
