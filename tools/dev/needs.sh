# shellcheck shell=bash
# For ./dev: installs what a command lacks, and runs Bazel.

readonly LIBRARIES=(
  clang-19 g++ libabsl-dev libcli11-dev libcpp-httplib-dev libcpp-jwt-dev libcurl4-openssl-dev
  libgmock-dev libgrpc++-dev libgtest-dev libhiredis-dev libisal-dev libjemalloc-dev
  libprotobuf-dev libpugixml-dev librocksdb-dev libzstd-dev nlohmann-json3-dev prometheus-cpp-dev
  protobuf-compiler
)
readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/gcs

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

point_to_container() {
  cat >&2 <<EOF
dev: $1
dev: building needs Debian 12 or 13. On any other system, a container makes the packages:
dev:   docker build --file Containerfile --output dist .
EOF
  exit 1
}

need() {
  local package system missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  # shellcheck source=/dev/null
  system=$(. /etc/os-release 2>/dev/null && echo "${ID:-} ${VERSION_ID:-}") || system=$(uname -s)
  case $system in
    "debian 12" | "debian 13") ;;
    "ubuntu 24.04") echo "dev: trying Ubuntu's packages, which are untested" >&2 ;;
    *) point_to_container "this is $system, and it lacks ${missing[*]}" ;;
  esac
  echo "dev: installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null ||
    point_to_container "apt-get could not install them"
}

# Unpacks packages in the cache, under the name of the first. Installing one would start a service.
need_program() {
  [[ ! -d $CACHE/$1 ]] || return 0
  local draft=$CACHE/$1.new
  echo "dev: unpacking $1" >&2
  rm -rf "$draft"
  mkdir -p "$draft"
  as_root apt-get update -qq
  (cd "$draft" && apt-get download -qq "$@" 2>/dev/null)
  find "$draft" -maxdepth 1 -name '*.deb' -exec dpkg-deb --extract {} "$draft" \; -delete
  mv "$draft" "$CACHE/$1"
}

# Makes the Python environment $1 hold the packages that follow.
need_python() {
  need ca-certificates python3-venv
  [[ $(cat "$1/packages" 2>/dev/null) != "${*:2}" ]] || return 0
  echo "dev: installing ${*:2}" >&2
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet "${@:2}"
  echo "${*:2}" >"$1/packages"
}

# Makes $1 a conda environment of the conda-forge packages that follow.
need_conda() {
  [[ $(cat "$1/packages" 2>/dev/null) != "${*:2}" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "dev: this needs micromamba, to install ${*:2} from conda-forge" >&2
    return 1
  fi
  echo "dev: installing ${*:2}" >&2
  micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge \
    "${@:2}" >&2 && echo "${*:2}" >"$1/packages"
}

# Bazel does not track system headers, so their versions go into every cache key.
library_versions() { dpkg-query -W "${LIBRARIES[@]}" "$@" | sha256sum | cut -c1-16; }

need_libraries() { need bazel-bootstrap libpq-dev libssl-dev mold zlib1g-dev "${LIBRARIES[@]}"; }

run_bazel() {
  need_libraries
  bazel "${bazel_startup[@]}" "$1" --disk_cache="$CACHE/bazel" \
    --action_env=GCS_LIBRARIES="$(library_versions)" "${@:2}"
}
bazel_startup=()

build() { run_bazel build --show_result=0 "$@"; }
