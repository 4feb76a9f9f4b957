# shellcheck shell=bash
# For ./dev: runs each kind of test, and counts the results.

# The last patch of each minor in proto/ray_release.cc, oldest first.
readonly RAY_RELEASES=(
  2.50.1 2.51.2 2.52.1 2.53.0 2.54.1 2.55.1 2.56.1 2.57.1 2.58.2 2.59.0 2.60.1 2.61.0
)
# Serve fails with protobuf 7 in the older releases, and without Jinja in 2.57 and 2.58.
readonly TEST_PACKAGES=(pytest==9.2.0 "protobuf<7" jinja2==3.1.6 playwright==1.66.1)
readonly CLOUD_PACKAGES=(
  pytest==9.2.0 "moto[s3]==5.2.7" flask==3.1.3 flask-cors==6.0.5 gcp-storage-emulator==2026.7.19
  google-auth==2.63.7
)
readonly OPERATING_PACKAGES=(pytest==9.2.0 grpcio-tools==1.86.0 playwright==1.66.1)
readonly PYTHON_PACKAGES=(pytest==9.2.0 grpcio==1.86.0 protobuf==7.37.1)
readonly OLDEST_PYTHON_PACKAGES=(pytest==9.2.0 grpcio==1.49.1 protobuf==3.20.3)
# The first is from Debian 11, and the others are from conda-forge.
readonly REDIS_RELEASES=(redis-server={6.0,6.2,7.0,7.2.4,8} valkey-server=9)
readonly KUBERAY=v1.8.0

passed=0
failed=0

# Adds up the JUnit reports that follow $1, which is the exit code of the run that wrote them.
count_results() {
  local good bad
  read -r good bad < <(cat /dev/null "${@:2}" | awk -v RS='<testcase ' '
    NR > 1 { if (/<(failure|error)[ >]/) bad++; else if (!/<skipped[ >]/) good++ }
    END { print good + 0, bad + 0 }')
  # A broken build, or a leak found at exit, fails no single case.
  (($1 == 0 || bad > 0)) || bad=1
  passed=$((passed + good))
  failed=$((failed + bad))
}

report_results() {
  echo "$passed passed, $failed failed"
  ((failed == 0))
}

test_cpp() {
  local arguments=() targets=(//...) argument events reports status=0
  need openssl pgbouncer postgresql python3 redis-server
  for argument in "$@"; do
    case $argument in
      --asan | --tsan)
        need libclang-rt-19-dev llvm-19
        arguments+=(--config="${argument#--}")
        ;;
      //*) targets=() arguments+=("$argument") ;;
      *) arguments+=("$argument") ;;
    esac
  done
  events=$(mktemp)
  run_bazel test --keep_going --build_event_json_file="$events" \
    "${arguments[@]}" "${targets[@]}" || status=$?
  mapfile -t reports < <(grep -oP '(?<="file://)[^"]*/test\.xml' "$events" | sort -u)
  count_results "$status" "${reports[@]}"
  rm -f "$events"
}

# Runs the tests in $2 with the Python environment $1. The arguments that follow go to pytest.
run_pytest() {
  local report status=0
  need hostname iproute2
  report=$(mktemp)
  GCSCTL=$(realpath bazel-bin/cli/gcsctl) GCSD=$(realpath bazel-bin/server/gcsd) \
    tools/isolated "$1/bin/python" -m pytest --junitxml="$report" "${@:2}" || status=$?
  count_results "$status" "$report"
  rm -f "$report"
}

test_cloud() {
  need openssl time
  need_python "$CACHE/cloud" "${CLOUD_PACKAGES[@]}"
  build //server:gcsd //cli:gcsctl //tests/storage/blob:contract_test
  GCS_BLOB_CONTRACT=$(realpath bazel-bin/tests/storage/blob/contract_test) \
    run_pytest "$CACHE/cloud" tests/cloud "$@"
}

test_operating() {
  need chromium cmake curl dpkg-dev fonts-dejavu-core git jq make openssl pkg-config \
    protoc-gen-go redis-server shellcheck zstd
  # Debian 13 has promtool in a package of its own.
  # shellcheck disable=SC2046
  need_program prometheus $(apt-cache search --names-only '^promtool$' | cut -d' ' -f1)
  need_program systemd libsystemd-shared
  need_python "$CACHE/operating" "${OPERATING_PACKAGES[@]}"
  build_to_install
  build //examples:actor_node
  GCS_BAZEL_CACHE=$CACHE/bazel-outside/$(library_versions) GCS_SYSTEMD=$CACHE/systemd \
    PATH=$CACHE/prometheus/usr/bin:$PATH run_pytest "$CACHE/operating" tests/operating "$@"
}

test_python() {
  local environment=$CACHE/python packages=("${PYTHON_PACKAGES[@]}")
  if [[ ${1:-} == --oldest ]]; then
    environment+=-oldest packages=("${OLDEST_PYTHON_PACKAGES[@]}")
    shift
  fi
  need openssl redis-server
  need_python "$environment" "${packages[@]}"
  build //server:gcsd //cli:gcsctl //examples:runtime //tests/faults:check_history
  packaging/make_python "$scratch/python"
  GCS_BUILT=$(realpath bazel-bin) PYTHONPATH=$scratch/python \
    run_pytest "$environment" tests/python "$@"
}

# The root that tests/portable runs in is $1. Without one, it is an empty folder.
test_portable() {
  need openssl postgresql redis-server
  need_python "$CACHE/portable" "${TEST_PACKAGES[0]}"
  make_portable_packages "$scratch/dist" >/dev/null
  GCS_DIST=$scratch/dist GCS_FOREIGN_ROOT=$1 run_pytest "$CACHE/portable" tests/portable "${@:2}"
}

# A bare Debian 11, with conda's Python in /opt/python and Ray's wheels in /opt/wheels.
test_foreign() {
  local root=$CACHE/debian-11
  need debootstrap
  if [[ ! -e $root/opt/wheels ]]; then
    as_root rm -rf "$root"
    as_root debootstrap --variant=minbase bullseye "$root" >/dev/null
    as_root chown "$EUID" "$root/opt"
    need_conda "$root/opt/python" python=3.13 pip
    # This machine's pip would choose wheels for a newer glibc.
    "$root/opt/python/bin/python" -m pip download --quiet --dest "$root/opt/wheels.new" \
      --only-binary=:all: --platform={manylinux2014,manylinux_2_28}_"$(uname -m)" \
      "ray[default]==${RAY_RELEASES[-1]}"
    mv "$root/opt/wheels.new" "$root/opt/wheels"
  fi
  test_portable "$root" "$@"
}

# Runs the demo with nodes that are built with conda-forge's compiler and libraries.
test_current_grpc() {
  local prefix=$CACHE/current-grpc tools
  tools=$prefix/bin/$(uname -m)-conda-linux-gnu
  need cmake ninja-build
  need_conda "$prefix" libgrpc libprotobuf libabseil openssl cxx-compiler
  cmake -S tests/current_grpc -B "$prefix-build" -G Ninja --log-level=WARNING \
    -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_C_COMPILER="$tools-gcc" -DCMAKE_CXX_COMPILER="$tools-g++"
  cmake --build "$prefix-build" --parallel "$(nproc)"
  find "$prefix/conda-meta" -regex '.*/lib\(grpc\|protobuf\|abseil\)-.*' \
    -printf 'dev: with %f\n' >&2
  build //examples:demo
  bazel-bin/examples/demo bazel-bin/server/gcsd "$prefix-build/task_node"
}

need_haproxy() {
  need_program haproxy
  # shellcheck disable=SC2046
  need $(apt-cache depends haproxy | awk '$1 == "Depends:" && $2 ~ /^lib/ { print $2 }')
}

need_ray() { need_python "$CACHE/ray/$1" "ray[default,serve]==$1" "${TEST_PACKAGES[@]}"; }

# Ray gets the portable gcsd, as it does from the wheel.
test_ray() {
  local environment=$CACHE/ray/$1 server=gcsd switch=enable
  need chromium fonts-dejavu-core openssl postgresql procps redis-server
  need_haproxy
  need_ray "$1"
  shift
  if [[ ${1:-} == --stock ]]; then
    server=stock switch=disable
    shift
  fi
  build_portable
  build //proto:ray_descriptors
  "$scratch/portable/bin/gcsctl" ray "$switch" --python "$environment/bin/python" >/dev/null
  GCS_RAY_DESCRIPTORS=$(realpath bazel-bin/proto/ray_descriptors.binpb) \
    PATH=$CACHE/haproxy/usr/sbin:$PATH \
    run_pytest "$environment" tests/ray --server="$server" "$@"
}

# Against a real API server, with KubeRay's operator built from its module.
test_kubernetes() {
  local prefix=$CACHE/kubernetes module=github.com/ray-project/kuberay/ray-operator@$KUBERAY
  need_conda "$prefix" kubernetes-server=1.34 kubernetes-client=1.34 etcd
  GOBIN=$prefix/bin go install "$module"
  KUBERAY_SOURCE=$(go env GOMODCACHE)/$module PATH=$PATH:$prefix/bin \
    test_ray "${RAY_RELEASES[-1]}" -m kubernetes "$@"
}

# Builds the gcsd of the commit $1, and upgrades a running cluster from that.
test_upgrade() {
  local folder=$CACHE/released/$1
  if [[ ! -x $folder/gcsd ]]; then
    mkdir -p "$scratch/released"
    git archive "$1" | tar -x -C "$scratch/released"
    # Its own script knows which packages it needs.
    (cd "$scratch/released" && ./dev bazel build //server:gcsd &&
      install -D bazel-bin/server/gcsd "$folder/gcsd" && bazel clean --expunge)
  fi
  GCS_RELEASED=$folder/gcsd test_ray "${RAY_RELEASES[-1]}" -m upgrade "${@:2}"
}

# Puts Debian 11's two programs in $1/bin. They take only the libraries that this system lacks.
need_old_redis() {
  [[ ! -d $1/bin ]] || return 0
  need debootstrap
  mkdir -p "$1"
  as_root debootstrap --variant=minbase --include=redis-server --download-only bullseye "$1/root" >/dev/null
  local package program
  for package in "$1"/root/var/cache/apt/archives/{redis-,lua-,liblua,liblzf,libssl}*.deb; do
    dpkg-deb --extract "$package" "$1"
  done
  for program in server cli; do
    install -D /dev/stdin "$1/bin/redis-$program" <<EOF
#!/bin/sh
LD_LIBRARY_PATH='$1/usr/lib/$(uname -m)-linux-gnu' exec '$1/usr/bin/redis-$program' "\$@"
EOF
  done
}

test_every_redis() {
  local release prefix program releases=("$@")
  (($#)) || releases=("${REDIS_RELEASES[@]}")
  for release in "${releases[@]}"; do
    prefix=$CACHE/redis/${release/=/-}
    if [[ $release == *=6.0 ]]; then need_old_redis "$prefix"; else need_conda "$prefix" "$release"; fi
    # Only these two of its programs are to be found, under Redis's names.
    mkdir -p "$prefix/path"
    for program in server cli; do
      ln -sf "$prefix/bin/${release%%-*}-$program" "$prefix/path/redis-$program"
    done
    "$prefix/path/redis-server" --version
    test_cpp --test_env=PATH="$prefix/path:/usr/bin:/bin" --test_filter='-*ostgres*:*pgbouncer' \
      //tests/storage/redis:all //tests/storage:contract_test \
      //tests/storage/replication:shared_store_test //tests/faults:failover_test
  done
}

test_every_ray() {
  local release
  for release in "${RAY_RELEASES[@]}"; do test_ray "$release" "$@" -m core; done
}

run_tests() {
  local release
  if (($# == 0)); then
    test_cpp
    test_cloud
    test_operating
    test_python
    test_portable ""
    test_ray "${RAY_RELEASES[-1]}" -m core
    test_ray "${RAY_RELEASES[0]}" -m smoke
  elif [[ $1 == --all ]]; then
    test_cpp "${@:2}"
    test_cloud
    test_operating
    test_python
    test_portable ""
    for release in "${RAY_RELEASES[0]}" 2.56.1 "${RAY_RELEASES[-1]}"; do test_ray "$release"; done
  else
    test_cpp "$@"
  fi
}
