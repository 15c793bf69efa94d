# shellcheck shell=bash
# The archives that a static davit is linked with. All come from Debian, through the mirror that apt is set to.

declare -A triplets=([amd64]=x86_64-linux-gnu [arm64]=aarch64-linux-gnu)
# libcrypt1 and libre2-9 have the licences of libcrypt-dev and libre2-dev.
archive_packages=(libcrypt1 libcrypt-dev libnghttp2-dev libre2-9 libre2-dev libssl-dev libyaml-cpp-dev libyaml-dev zlib1g-dev)
source_packages=(cpp-httplib curl)

# cmake_for ARCHITECTURE ARGUMENT...: configures a build whose output does not depend on its folder.
cmake_for() {
  local triplet=${triplets[$1]} flags="-O2 -DNDEBUG -ffunction-sections -fdata-sections -ffile-prefix-map=$PWD=." cross=()
  [[ $1 == amd64 ]] ||
    cross=(-DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_SYSTEM_PROCESSOR=${triplet%%-*}" "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-${triplet%%-*}")
  CC=$triplet-gcc CXX=$triplet-g++ cmake -G Ninja --log-level WARNING --no-warn-unused-cli -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_{C,CXX}_FLAGS_RELEASE="$flags" -DCMAKE_{C,CXX}_COMPILER_LAUNCHER=ccache "${cross[@]}" "${@:2}" >/dev/null
}

# The lines of a sources.list for Debian's own repositories. $1 is deb or deb-src.
debian_sources() {
  # shellcheck disable=SC2016  # These are apt's placeholders.
  apt-get indextargets --format "$1"' $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' | sort -u
}

# private_apt ARCHITECTURE FOLDER ARGUMENT...: an apt-get with lists of its own, which changes nothing of the system.
private_apt() {
  apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::Etc::SourceList=$2/sources.list" \
    -o Dir::Etc::SourceParts=/nonexistent -o "Dir::State::Lists=$2/lists" -o Dir::State::Status=/dev/null \
    -o "Dir::Cache=$2/cache" -o "APT::Sandbox::User=$(id -un)" "${@:3}"
}

# Debian's libcurl.a needs Kerberos and LDAP. This one has only HTTP, OpenSSL, nghttp2 and zlib, and Debian's fixes.
build_curl() {
  local architecture=$1 folder=$2 prefix=$2/prefix name
  dpkg-source --extract --skip-patches --no-check "$folder"/downloads/curl_*.dsc "$folder/curl" >/dev/null
  # The last two patches turn the library into its variants for GnuTLS and NSS.
  grep -vE '^(#|$)|gnutls.patch|nss.patch' "$folder/curl/debian/patches/series" | while read -r name; do
    patch --quiet -p1 -d "$folder/curl" -i "debian/patches/$name"
  done
  # Without ccache, which would change the paths that curl's messages hold.
  cmake_for "$architecture" -S "$folder/curl" -B "$folder/curl-build" -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_C_COMPILER_LAUNCHER= \
    -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_{SHARED_LIBS,CURL_EXE,TESTING}=OFF -DHTTP_ONLY=ON -DUSE_NGHTTP2=ON \
    -DCURL_USE_OPENSSL=ON -DCURL_USE_{LIBSSH2,LIBPSL}=OFF -DUSE_LIBIDN2=OFF -DCURL_CA_{BUNDLE,PATH}=none \
    -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON -D{OPENSSL,NGHTTP2,ZLIB}_INCLUDE_DIR="$prefix/include" \
    -DOPENSSL_SSL_LIBRARY="$prefix/lib/libssl.a" -DOPENSSL_CRYPTO_LIBRARY="$prefix/lib/libcrypto.a" \
    -DNGHTTP2_LIBRARY="$prefix/lib/libnghttp2.a" -DZLIB_LIBRARY="$prefix/lib/libz.a"
  cmake --build "$folder/curl-build" --parallel "$(nproc)" --target install >/dev/null
}

# Debian has cpp-httplib only as a shared library. Its source is one header, here with Debian's fixes.
install_httplib() {
  local folder=$1
  dpkg-source --extract --no-check "$folder"/downloads/cpp-httplib_*.dsc "$folder/cpp-httplib" >/dev/null
  cp "$folder/cpp-httplib/httplib.h" "$folder/prefix/include"
}

# The licence of each library that the binary contains, and the full texts to which those refer.
print_licenses() {
  local folder=$1 file package
  echo "davit's static binary contains the libraries below, unchanged from Debian 12. Their sources are Debian's"
  echo "source packages of the same names, and cli/packaging/build links davit with them again."
  for package in libc6 gcc-12-base libfmt-dev libcli11-dev nlohmann-json3-dev; do
    printf '\n======== %s %s\n\n' "$package" "$(dpkg-query -W -f '${Version}' "$package:amd64" 2>/dev/null || dpkg-query -W -f '${Version}' "$package")"
    cat "/usr/share/doc/$package/copyright"
  done
  for file in "$folder"/downloads/*.deb; do
    package=$(dpkg-deb --field "$file" Package)
    [[ ! -L $folder/root/usr/share/doc/$package ]] || continue
    printf '\n======== %s %s\n\n' "$package" "$(dpkg-deb --field "$file" Version)"
    cat "$folder/root/usr/share/doc/$package/copyright"
  done
  printf '\n======== %s\n\n' "$(basename "$folder"/downloads/curl_*.dsc .dsc)"
  cat "$folder/curl/COPYING"
  printf '\n======== %s\n\n' "$(basename "$folder"/downloads/cpp-httplib_*.dsc .dsc)"
  cat "$folder/cpp-httplib/LICENSE"
  for file in Apache-2.0 GPL-3 LGPL-2.1; do
    printf '\n======== %s\n\n' "$file"
    cat "/usr/share/common-licenses/$file"
  done
}

# build_libraries ARCHITECTURE FOLDER: fills FOLDER/prefix, unless it has what the mirror has.
build_libraries() {
  local architecture=$1 folder=$2 triplet=${triplets[$1]} file wanted
  mkdir -p "$folder/apt/lists/partial"
  { debian_sources deb && debian_sources deb-src; } >"$folder/apt/sources.list"
  private_apt "$architecture" "$folder/apt" update
  wanted=$(
    private_apt "$architecture" "$folder/apt" download --print-uris "${archive_packages[@]}"
    private_apt "$architecture" "$folder/apt" source --print-uris "${source_packages[@]}"
    cat "${BASH_SOURCE[0]}"
  )
  [[ $wanted != "$(cat "$folder/prefix/made-from" 2>/dev/null)" ]] || return 0

  rm -rf "$folder"/{downloads,root,prefix,cpp-httplib,curl,curl-build,davit}
  mkdir -p "$folder"/{downloads,prefix/lib}
  (
    cd "$folder/downloads" || exit
    private_apt "$architecture" "$folder/apt" download "${archive_packages[@]}"
    private_apt "$architecture" "$folder/apt" source --download-only "${source_packages[@]}" >/dev/null
  )
  for file in "$folder"/downloads/*.deb; do dpkg-deb --extract "$file" "$folder/root"; done
  cp "$folder/root/usr/lib/$triplet"/*.a "$folder/prefix/lib"
  cp -r "$folder/root/usr/include" "$folder/prefix"
  cp -r "$folder/root/usr/include/$triplet"/* "$folder/prefix/include"
  build_curl "$architecture" "$folder"
  install_httplib "$folder"
  print_licenses "$folder" >"$folder/prefix/LICENSES.txt"
  echo "$wanted" >"$folder/prefix/made-from"
}
