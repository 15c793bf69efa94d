# shellcheck shell=bash
# The image for pipelines: a minimal Debian 12 with git, davit and the programs that davit runs.

# add_tool ROOT PROGRAM PACKAGE: a program from conda-forge, with the licences that its package has.
add_tool() {
  local root=$1 program=$2 package=$3 path record licenses
  install_tool "$program" "$package"
  path=$(command -v "$program")
  install -m 755 "$path" "$root/usr/bin/$program"
  record=$(echo "$(dirname "$path")/../conda-meta/${package%=*}"-[0-9]*.json)
  licenses=$(python3 -c 'import json, sys; print(json.load(open(sys.argv[1]))["link"]["source"])' "$record")/info/licenses
  cp -r "$licenses" "$root/usr/share/doc/$program"
}

# build_image BUILD FOLDER ARCHIVE: BUILD is that of the static davit, and FOLDER is for the work.
build_image() {
  local build=$1 folder=$2 archive=$3 root=$2/root version created
  # GitHub's runner has this number too, so a job can write to its workspace.
  local user=1001
  version=$("$build/bin/davit" version | grep -oE '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1)
  created=$(date -u -d "@$SOURCE_DATE_EPOCH" +%Y-%m-%dT%H:%M:%SZ)
  rm -rf "$folder" "$archive"
  mkdir -p "$folder"
  # GitHub's actions run Node inside the image, which needs libstdc++. SOPS runs gpg, and git runs ssh.
  debian_sources deb | mmdebstrap --quiet --variant=essential --include=ca-certificates,git,gpg,gpg-agent,libstdc++6,openssh-client \
    --dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/*/copyright' bookworm "$root" -
  # These describe the machine that builds it.
  rm -rf "$root"/etc/{apt,hostname,resolv.conf}
  find "$root/dev" -mindepth 1 -delete
  cmake --install "$build" --prefix "$root/usr" >/dev/null
  # helmfile brings a Helm of its own, which the next comes before.
  add_tool "$root" helmfile helmfile=1
  add_tool "$root" helm kubernetes-helm=4
  add_tool "$root" kustomize kustomize=5
  add_tool "$root" sops go-sops=3
  # helmfile decrypts an environment's secrets with `helm secrets decrypt`, which for SOPS is `sops decrypt`.
  install -D -m 644 /dev/stdin "$root/usr/share/helm/plugins/secrets/plugin.yaml" <<<'{name: secrets, version: 4.6.0, command: sops}'
  echo "davit:x:$user:$user::/home/davit:/bin/bash" >>"$root/etc/passwd"
  echo "davit:x:$user:" >>"$root/etc/group"
  install -d -o "$user" -g "$user" "$root/home/davit"

  umoci init --layout "$folder/layout"
  umoci new --image "$folder/layout:$version"
  umoci insert --image "$folder/layout:$version" --history.created "$created" --history.created_by cli/packaging/build "$root" /
  umoci config --image "$folder/layout:$version" --no-history --created "$created" --os linux --architecture amd64 \
    --config.user "$user:$user" --config.workingdir /home/davit --config.env HOME=/home/davit \
    --config.env HELM_PLUGINS=/home/davit/.local/share/helm/plugins:/usr/share/helm/plugins \
    --config.env PATH=/usr/local/bin:/usr/bin:/bin --config.cmd /bin/bash \
    --config.label "org.opencontainers.image.version=$version" --config.label org.opencontainers.image.title=davit
  skopeo copy --quiet "oci:$folder/layout:$version" "oci-archive:$archive:$version"
}
