# Build from the top of the repository:
#   docker build -f docker/Dockerfile -t walfault .
#   docker build -f docker/Dockerfile --target with-postgres -t walfault:with-postgres .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY ci/packages.sh ci/
RUN bash -c 'source ci/packages.sh && install_build_packages dpkg-dev file'
COPY . .
RUN ci/package

FROM ${BASE} AS runtime
COPY --from=build /source/build/packages/*.deb /tmp/
RUN apt-get update -qq \
 && apt-get install -qq -y --no-install-recommends /tmp/*.deb >/dev/null \
 && apt-get clean \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --create-home walfault \
 && install -d -o walfault -g walfault /project
WORKDIR /project
ENTRYPOINT ["walfault"]
CMD ["--help"]

# Has all that `run` and `verify` need.
FROM runtime AS with-postgres
RUN mkdir -p /etc/postgresql-common \
 && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf \
 && apt-get update -qq \
 && export DEBIAN_FRONTEND=noninteractive \
 && apt-get install -qq -y --no-install-recommends postgresql >/dev/null \
 && major=$(ls /usr/lib/postgresql) \
 && apt-get install -qq -y --no-install-recommends \
        "postgresql-$major-wal2json" "postgresql-$major-decoderbufs" >/dev/null \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* /etc/ssl/private/ssl-cert-snakeoil.key
USER walfault

# For `proxy`, `decode` and given servers.
FROM runtime AS slim
USER walfault
