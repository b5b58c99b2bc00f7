#pragma once

// The library's own copy of OpenCL-CLHPP. Its inline functions change with the CL_HPP_ macros, so it lives in
// a private namespace, where it cannot be merged with a user's copy at link time.

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define cl metakern_cl
#include <CL/opencl.hpp>
#undef cl

#include <string_view>

namespace metakern::detail {

namespace cl = ::metakern_cl;

[[noreturn]] void throw_status(cl_int status, std::string_view doing);

/// Throws opencl_error unless `status` is CL_SUCCESS. `doing` completes "failed to ...".
inline void check(cl_int status, std::string_view doing) {
    if (status != CL_SUCCESS)
        throw_status(status, doing);
}

} // namespace metakern::detail
