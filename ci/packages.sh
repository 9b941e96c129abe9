# shellcheck shell=bash
# Sourced by the other scripts here.

# What the sanitize preset needs besides the build packages, and what ci/lint does.
# shellcheck disable=SC2034
test_build_packages=(check libcurl4-openssl-dev)
# shellcheck disable=SC2034
lint_packages=(git clang-format clang-tidy shellcheck mypy python3-venv)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*" >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        echo "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
    echo "Installing ${missing[*]}" >&2
    # One unreachable source must not stop an install that the others can serve.
    as_root apt-get update -qq >&2 || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -o DPkg::Lock::Timeout=600 install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# What it takes to build walfault, and the packages named.
install_build_packages() {
    install_packages gcc libc6-dev cmake ninja-build pkg-config libevent-dev libglib2.0-dev \
        libpcap-dev libpq-dev libprotobuf-c-dev libseccomp-dev libssl-dev libyajl-dev \
        libyaml-dev protobuf-c-compiler zlib1g-dev "$@"
}

newest_major() {
    find /usr/lib/postgresql -path '*/bin/initdb' 2>/dev/null | cut -d/ -f5 | sort -n | tail -n 1
}

# A server that was there already may have come without it. Everything else works if this fails.
install_wal2json() {
    install_packages "postgresql-$1-wal2json" ||
        echo "wal2json could not be installed, so scenarios that need it will be skipped" >&2
}

# Prints the packages that the files named packages.txt under tests/ list, one a line. There, #
# starts a comment, and {major} stands for the version of the distribution's PostgreSQL.
test_packages() {
    local major
    major=$(newest_major)
    find tests -name packages.txt -exec awk 1 {} + |
        sed -E "s/#.*//; s/[{]major[}]/$major/; s/[[:space:]]+//g; /^$/d" | sort -u
}
