# The Debian and Ubuntu packages that each task needs. Sourced by ./run and .ci/run.

library_packages=(g++ cmake ninja-build ocl-icd-opencl-dev opencl-clhpp-headers libfmt-dev libxxhash-dev libboost-dev
    libcli11-dev pocl-opencl-icd)
test_packages=(doctest-dev libopenmpi-dev openmpi-bin libopencv-core-dev libviennacl-dev)
bench_packages=(libbenchmark-dev libtbb-dev libopencv-core-dev)

# Installs those of the named packages that are missing, and says so.
need() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not a Debian system. If the build fails, install your equivalents of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing missing system packages: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
