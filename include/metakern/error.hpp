#pragma once

#include <stdexcept>
#include <string>

namespace metakern {

/// The base of everything that the library throws.
class error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A failed OpenCL call.
class opencl_error : public error {
public:
    /// `message` becomes `what()` as it is.
    opencl_error(const std::string& message, int status) : error(message), status_(status) {}
    /// The OpenCL status code; see status_name().
    [[nodiscard]] int status() const noexcept { return status_; }

private:
    int status_;
};

/// A kernel that the driver's compiler refused. The message holds the offending lines and the log.
class build_error : public opencl_error {
public:
    using opencl_error::opencl_error;
};

/// The name of an OpenCL status code, such as "CL_OUT_OF_RESOURCES".
std::string status_name(int status);

} // namespace metakern
