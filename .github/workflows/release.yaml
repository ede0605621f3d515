# A tag such as v0.2.0 publishes the image and the chart to this repository's packages, and the
# binaries and install.yaml as a release.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  binaries:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, os: linux, arch: amd64}
          - {runner: ubuntu-24.04-arm, os: linux, arch: arm64}
          - {runner: macos-15, os: darwin, arch: arm64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      OS: ${{ matrix.os }}
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable && rustup default stable
      - name: Build
        run: |
          if [ "$OS" = linux ]; then
            hack/build-static.sh "$ARCH" dist/bin
          else
            cargo install --locked --path . --root dist
          fi
          test "$(dist/bin/rollout-guard --version)" = "rollout-guard ${GITHUB_REF_NAME#v}"
          tar -czf "rollout-guard-$OS-$ARCH.tar.gz" LICENSE -C dist/bin rollout-guard
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.os }}-${{ matrix.arch }}
          path: rollout-guard-*.tar.gz

  publish:
    needs: [ci, binaries]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: binary-*
          path: dist
          merge-multiple: true
      - name: Push the image
        run: |
          echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx create --use
          docker buildx build --push --platform linux/amd64,linux/arm64 \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}" .
      - name: Point the chart at the image, and push it
        run: |
          helm=$(hack/tools.sh helm)
          sed -i -e '/No image is published/d' -e "s|^  repository: .*|  repository: $IMAGE|" charts/rollout-guard/values.yaml
          hack/render-install.sh
          cp install.yaml dist/
          "$helm" package charts/rollout-guard --destination dist
          "$helm" push "dist/rollout-guard-${GITHUB_REF_NAME#v}.tgz" "oci://${IMAGE%/*}/charts"
      - name: Create the release
        run: |
          sums=$(cd dist && sha256sum -- *)
          echo "$sums" >dist/SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
