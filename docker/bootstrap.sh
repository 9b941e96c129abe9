# shellcheck shell=bash
# Sourced by the scripts that make images from Debian's packages, without a registry.
# SUITE (bookworm or trixie) and MIRROR choose the release and the archive.

suite=${SUITE:-bookworm}

die() {
    echo "${0##*/}: $*" >&2
    exit 3
}

# Usage: bootstrap_image NAME [MMDEBSTRAP OPTION]... -- [DOCKERFILE INSTRUCTION]...
bootstrap_image() {
    local image=$1 options=() changes=() instruction
    shift
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    shift
    for instruction in "$@"; do
        changes+=(--change "$instruction")
    done
    command -v mmdebstrap >/dev/null || die "mmdebstrap is missing; install the package of that name"
    docker version >/dev/null || die "Docker does not answer; install it, or start its daemon"

    # A pipe would let a failed bootstrap be imported as an image.
    archive=$(mktemp --suffix=.tar)
    trap 'rm -f "$archive"' EXIT
    echo "Building $image from Debian $suite" >&2
    mmdebstrap --quiet --variant=apt --format=tar \
        --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/doc/*' \
        --dpkgopt='path-include=/usr/share/doc/*/copyright' \
        "${options[@]}" "$suite" "$archive" ${MIRROR:+"$MIRROR"} >&2
    docker import "${changes[@]}" - "$image" <"$archive" >/dev/null
}
