#include "cache/programs.hpp"

#include "cache/build_report.hpp"
#include "cache/ptx_repair.hpp"
#include "ir/raise.hpp"
#include "runtime/settings.hpp"
#include "runtime/timeline.hpp"

#include <fstream>

namespace metakern::detail {
namespace {

cache_key key_for(const device_info& on, const program_source& source) {
    return {on.platform,
            on.platform_version,
            on.name,
            on.version,
            on.driver_version,
            std::string(source.options),
            std::string(source.text)};
}

void dump(const program_source& source) {
    const std::filesystem::path folder = settings::get().dump_folder;
    if (folder.empty())
        return;
    std::error_code ignored; // the write reports it
    std::filesystem::create_directories(folder, ignored);
    const std::filesystem::path file =
        folder / fmt::format("{}-{}.cl", source.name.substr(0, 100), digest(source.text).substr(0, 8));
    if (!(std::ofstream(file, std::ios::binary) << source.text << std::flush))
        raise("METAKERN_DUMP names \"{}\", where {} cannot be written: choose a writable folder",
              folder.string(), file.filename().string());
}

cl_int build_binary(const context_state& context, std::string_view binary, built_program& program) {
    const cl::Program::Binaries binaries{{binary.begin(), binary.end()}};
    cl_int status = CL_SUCCESS;
    program.handle = cl::Program(context.handle, {context.device.handle}, binaries, nullptr, &status);
    return status != CL_SUCCESS
               ? status
               : program.handle.build({context.device.handle}, program.entry.key.options.c_str());
}

bool load(const context_state& context, const std::filesystem::path& folder, built_program& program) {
    std::optional<cache_entry> entry = disk_store(folder).load(program.entry.key);
    if (!entry || build_binary(context, entry->binary, program) != CL_SUCCESS)
        return false;
    entry->binary = {};
    program.entry = std::move(*entry);
    return true;
}

/// A line for each kernel: its name, then for each parameter its address space, constness, type and name, all
/// separated by tabs.
std::string read_signatures(cl::Program& program) {
    std::vector<cl::Kernel> kernels;
    check(program.createKernels(&kernels), "list a program's kernels");
    std::string lines;
    for (const cl::Kernel& k : kernels) {
        lines += k.getInfo<CL_KERNEL_FUNCTION_NAME>();
        for (cl_uint index = 0; index < k.getInfo<CL_KERNEL_NUM_ARGS>(); ++index) {
            cl_int status = CL_SUCCESS;
            const auto space = k.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index, &status);
            check(status, "read a kernel's parameters");
            const bool is_const =
                space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                (k.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(index) & CL_KERNEL_ARG_TYPE_CONST) != 0;
            const char* space_name = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? ""
                                     : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? "local"
                                                                            : "global";
            lines += fmt::format("\t{}\t{}\t{}\t{}", space_name, is_const ? "const" : "",
                                 k.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index),
                                 k.getArgInfo<CL_KERNEL_ARG_NAME>(index));
        }
        lines += '\n';
    }
    return lines;
}

void compile(const context_state& context, const program_source& source, built_program& program) {
    cl_int status = CL_SUCCESS;
    program.handle = cl::Program(context.handle, program.entry.key.source, false, &status);
    check(status, "create a program");
    status = program.handle.build({context.device.handle}, program.entry.key.options.c_str());
    program.entry.log = program.handle.getBuildInfo<CL_PROGRAM_BUILD_LOG>(context.device.handle);
    if (status != CL_SUCCESS)
        throw build_error(build_report(source, context.device.info.name, status, program.entry.log), status);
    if (source.wants_signatures)
        program.entry.signatures = read_signatures(program.handle);
    if (!context.device.is_nvidia)
        return;
    const std::string ptx = program.binary();
    if (const std::string repaired = repair_ptx(ptx); repaired != ptx)
        check(build_binary(context, repaired, program), "assemble the PTX of " + program.entry.name);
}

std::shared_ptr<built_program> build(const context_state& context, const program_source& source) {
    dump(source);
    const auto start = timeline::clock::now();
    auto program = std::make_shared<built_program>();
    program->destination = cache_settings::from_environment();
    program->entry.key = key_for(context.device.info, source);
    program->entry.name = source.name;
    if (load(context, program->destination.read_only, *program) ||
        load(context, program->destination.folder, *program)) {
        ++process_counters().disk_hits;
        timeline::host_span("load", source.name, start);
        return program;
    }
    compile(context, source, *program);
    program->unsaved = !program->destination.folder.empty();
    ++process_counters().builds;
    timeline::host_span("build", source.name, start);
    return program;
}

} // namespace

std::string built_program::binary() const {
    // The program belongs to every device of its context, and was built for one.
    for (const std::vector<unsigned char>& bytes : handle.getInfo<CL_PROGRAM_BINARIES>()) {
        if (!bytes.empty())
            return {bytes.begin(), bytes.end()};
    }
    return {};
}

std::shared_ptr<built_program> program_table::get(const context_state& context,
                                                  const program_source& source) {
    const std::string key = fmt::format("{}:{}{}", source.options.size(), source.options, source.text);
    std::unique_lock lock(mutex_);
    if (const auto* known = programs_.find(key)) {
        const auto coming = *known;
        lock.unlock();
        return coming.get();
    }
    std::promise<std::shared_ptr<built_program>> promise;
    const auto evicted = programs_.insert(key, promise.get_future().share());
    lock.unlock();
    try {
        std::shared_ptr<built_program> program = build(context, source);
        promise.set_value(program);
        return program;
    } catch (...) {
        promise.set_exception(std::current_exception());
        lock.lock();
        programs_.erase(key);
        throw;
    }
}

} // namespace metakern::detail
