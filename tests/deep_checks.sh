# The checks that ./run offers beyond the tests. Sourced by it.

# build_in FOLDER TARGET [CMAKE OPTION...]
build_in() {
    configure "$1" "${@:3}"
    cmake --build "$1" --target "$2"
    export METAKERN_CACHE_DIR=$PWD/$1/cache
}

# Runs each argument as a command, several at a time, and fails if any does.
in_parallel() {
    printf '%s\n' "$@" | xargs -d '\n' -P "$(nproc)" -n 1 bash -c
}

check_races() {
    need oclgrind
    build_in build metakern_tests
    local oclgrind="METAKERN_DEVICE=oclgrind METAKERN_CACHE=off oclgrind --data-races --num-threads 1 --log build/oclgrind"
    # Oclgrind interprets kernels, so the cases with very large inputs stay out.
    local large='outputs beyond*,float sums*,integer sums widen*,a sum has*,a whole reduction*,variance is*,the sums agree*'
    in_parallel "$oclgrind-1.log build/tests/metakern_tests -sf='*/scan_*,*/select_*,*/search_*,*/sort_*,*/property_*'" \
        "$oclgrind-2.log build/tests/metakern_tests -sf='*/elementwise_*,*/struct_*,*/reduce_*,*/matrix_*' -tce='$large'" \
        "$oclgrind-3.log build/metakern selftest"
    if grep . build/oclgrind-?.log; then
        return 1
    fi
}

check_sanitize() {
    # The drivers are not instrumented, and keep their compilers' memory until the process ends.
    export LSAN_OPTIONS=suppressions=$PWD/tests/process/drivers.leaks:print_suppressions=0
    # LLVM replaces the signal stack with one that the sanitizer cannot free, and g++ 12's misreads a plug-in's thread_locals.
    export ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0
    export TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1:suppressions=$PWD/tests/process/drivers.races
    local flags='-O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all' tests
    build_in build-asan metakern_tests -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$flags -fsanitize=address,undefined"
    tests="build-asan/tests/metakern_tests -tce='a million*'"
    in_parallel "METAKERN_SCHEDULE="{gpu,cpu}" $tests -sf='*/"{elementwise,struct,widened_kernel,reduce,matrix,scan,select,search,sort,property}"_*'" \
        "$tests -ts="{language,process}
    build_in build metakern_tests
    in_parallel "METAKERN_CHECK=1 METAKERN_SCHEDULE="{gpu,cpu}" build/tests/metakern_tests -ts=algorithms"

    build_in build-tsan scenario -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$flags -fsanitize=thread"
    rm -rf "$METAKERN_CACHE_DIR"
    for scenario in many_threads many_threads two_builds lifetimes; do
        BEFORE_MAIN=1 build-tsan/tests/scenario $scenario
    done
}

check_drivers() {
    build_in build metakern_tests
    local prefix=$PWD/build-drivers tests="build/tests/metakern_tests -ts=language,algorithms"
    [[ -d $prefix/pocl ]] || micromamba create -y -q -p "$prefix/pocl" -c conda-forge 'pocl-cpu>=7'
    [[ -d $prefix/intel ]] || micromamba create -y -q -p "$prefix/intel" -c conda-forge intel-opencl-rt
    local pocl="OCL_ICD_VENDORS=$prefix/pocl/etc/OpenCL/vendors/ METAKERN_DEVICE=cpu"
    local intel="OCL_ICD_VENDORS=$prefix/intel/etc/OpenCL/vendors/ LD_LIBRARY_PATH=$prefix/intel/lib:$prefix/intel/lib/intel-ocl-cpu"
    in_parallel {"$pocl","$intel"}" METAKERN_SCHEDULE="{cpu,gpu}" $tests" \
        "POCL_MAX_WORK_GROUP_SIZE="{1,64}" METAKERN_DEVICE=cpu METAKERN_SCHEDULE=gpu $tests"
}

check_stress() {
    need clang libclang-rt-dev
    build_in build stress
    local scratch runs=() seed
    scratch=$(mktemp -d)
    # shellcheck disable=SC2064
    trap "rm -rf '$scratch'" EXIT
    for ((seed = 1000; seed < 2000; seed += 20)); do
        runs+=("METAKERN_CACHE=off POCL_KERNEL_CACHE=0 METAKERN_SCHEDULE=$( ((seed % 40)) && echo cpu || echo gpu) build/tests/stress expressions $seed 20")
    done
    in_parallel "${runs[@]}"
    build/tests/stress beyond_32_bits
    build/tests/stress look_back
    METAKERN_CACHE_DIR=$scratch/cache build/tests/stress damaged_entries
    build_in build-fuzz fuzz -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None \
        -DCMAKE_CXX_FLAGS='-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
    mkdir "$scratch/empty"
    env -C "$scratch/empty" "$PWD/build-fuzz/tests/fuzz" -dict="$PWD/tests/stress/fuzz.dict" \
        -artifact_prefix="$PWD/build-fuzz/" -max_len=512 -max_total_time=120
}
