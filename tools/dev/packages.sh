# shellcheck shell=bash
# For ./dev: builds the packages and the portable programs.

build_to_install() { build //server:gcsd //cli:gcsctl //packaging:client_kit; }

install_to() {
  local prefix=${1#--prefix=}
  if [[ -z $prefix || $prefix == "$1" ]]; then
    echo "dev: name a folder, as in: ./dev install --prefix=\$HOME/.local" >&2
    exit 2
  fi
  prefix=$(cd "$caller_dir" && realpath -ms "${prefix/#\~\//$HOME/}")
  build_to_install
  packaging/install programs "$prefix"
  packaging/install library "$prefix"
  echo "dev: gcsd and gcsctl are in $prefix/bin" >&2
}

# So that what a script has made is made again when the script changes.
recipe() { sha256sum <"packaging/$1" | cut -c1-8; }

# Sets `static_libraries` to a folder that packaging/build_static_libraries has filled for the
# architecture $1 with the compiler $2.
need_static_libraries() {
  need_libraries
  need bison cmake dpkg-dev flex libbrotli-dev make nasm python3
  static_libraries=$CACHE/static/$1-$(library_versions)-$(recipe build_static_libraries)
  [[ ! -d $static_libraries ]] || return 0
  echo "dev: building static libraries from Debian's sources" >&2
  as_root apt-get update -qq
  packaging/build_static_libraries "$1" "$2" "$static_libraries"
}

# Links the portable programs into $scratch/portable.
build_portable() {
  [[ ! -d $scratch/portable ]] || return 0
  need_static_libraries "$(uname -m)" clang-19
  build //server:gcsd //cli:gcsctl //packaging:gcsd //packaging:gcsctl
  packaging/link_static clang-19 bazel-bin/packaging "$static_libraries" "$scratch/portable"
}

# Writes the archive and the wheel to the folder $1.
make_portable_packages() {
  need python3-wheel
  build_portable
  packaging/make_portable "$(uname -m)" "$scratch/portable" "$1"
}

package() {
  need dpkg-dev
  build_to_install
  packaging/make_debs dist
  make_portable_packages dist
}

package_aarch64() {
  local sysroot
  need_libraries
  need binutils-aarch64-linux-gnu python3-wheel qemu-user-static
  sysroot=$CACHE/sysroot/aarch64-$(library_versions libc6-dev libssl-dev)-$(recipe make_sysroot)
  if [[ ! -d $sysroot ]]; then
    echo "dev: unpacking Debian's libraries for aarch64" >&2
    as_root apt-get update -qq
    packaging/make_sysroot "$sysroot" libssl-dev libbrotli-dev libpq-dev "${LIBRARIES[@]}"
  fi
  need_static_libraries aarch64 "$sysroot/cc"
  # This machine's own programs write the completions.
  build //server:gcsd //cli:gcsctl
  local bazel_startup=(--output_base="$CACHE/aarch64" --max_idle_secs=60)
  local flags=(--repo_env=CC="$sysroot/cc" --experimental_convenience_symlinks=ignore)
  build "${flags[@]}" //packaging:gcsd //packaging:gcsctl
  packaging/link_static "$sysroot/cc" "$(run_bazel info "${flags[@]}" bazel-bin)/packaging" \
    "$static_libraries" "$scratch/aarch64"
  tests/portable/smoke qemu-aarch64-static "$scratch/aarch64/bin"
  packaging/make_portable aarch64 "$scratch/aarch64" dist/aarch64
}
