# A tag builds the release, tries each of its files, and publishes them and the image.
name: release
on:
  push:
    tags: ["v*"]
jobs:
  build:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      options: --privileged # To make the image's root, and to enter it.
    permissions:
      contents: write
      packages: write
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates gh git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run --all
      - run: cli/packaging/build dist
      - name: The tag names the version
        run: test -e "dist/davit_${GITHUB_REF_NAME#v}_amd64.deb"
      - run: cli/packaging/check dist
      - name: Publish
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          skopeo login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
          skopeo copy oci-archive:dist/davit-oci.tar "docker://ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          awk '/^## /{n++; next} n == 1' CHANGELOG.md >notes.md
          gh release create "$GITHUB_REF_NAME" --notes-file notes.md dist/*
