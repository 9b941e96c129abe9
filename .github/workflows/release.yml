name: release

on:
  push: {tags: ['v*']}

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  packages:
    needs: test
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.system }}
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        system: ['debian:bookworm', 'ubuntu:noble']
    steps:
      - uses: actions/checkout@v4
      - name: Build the package, named for its system
        id: build
        shell: bash
        env:
          SYSTEM: ${{ matrix.system }}
        run: |
          package=$(ci/package)
          test "$(build/walfault --version)" = "walfault ${GITHUB_REF_NAME#v}"
          name=walfault_${SYSTEM#*:}_$(dpkg --print-architecture).deb
          mv "$package" "$name"
          echo "name=$name" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ steps.build.outputs.name }}
          path: ${{ steps.build.outputs.name }}

  images:
    needs: packages
    runs-on: ubuntu-24.04
    permissions: {contents: read, packages: write}
    strategy:
      matrix:
        include:
          - {target: slim, moving: latest, suffix: ''}
          - {target: with-postgres, moving: with-postgres, suffix: -with-postgres}
    steps:
      - uses: actions/checkout@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ github.actor }}
          password: ${{ secrets.REGISTRY_TOKEN || github.token }}
      - env:
          REGISTRY: ${{ vars.REGISTRY }}
          TARGET: ${{ matrix.target }}
          MOVING: ${{ matrix.moving }}
          SUFFIX: ${{ matrix.suffix }}
        run: |
          image=${REGISTRY:?set the repository variable REGISTRY}/${GITHUB_REPOSITORY,,}
          docker buildx build --push --file docker/Dockerfile --target "$TARGET" \
            --platform linux/amd64,linux/arm64 \
            --tag "$image:${GITHUB_REF_NAME#v}$SUFFIX" --tag "$image:$MOVING" .

  publish:
    needs: images
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {pattern: '*.deb', merge-multiple: true}
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.deb
