#!/usr/bin/env bash
# Starts PostgreSQL the way that the official image is documented to. On an empty data folder it
# first runs initdb, then a server that takes no TCP connections, for the files in
# /docker-entrypoint-initdb.d, and then stops that one.
set -euo pipefail

refuse() {
    echo "Error: $*" >&2
    exit 1
}

# Each of these variables may instead be in the file that NAME_FILE names.
read_secrets() {
    local name file
    for name in POSTGRES_{PASSWORD,USER,DB,INITDB_ARGS}; do
        file=${name}_FILE
        [[ ${!file:-} ]] || continue
        [[ -z ${!name:-} ]] || refuse "both $name and $file are set"
        export "$name=$(<"${!file}")"
        unset "$file"
    done
    export POSTGRES_USER=${POSTGRES_USER:-postgres}
    export POSTGRES_DB=${POSTGRES_DB:-$POSTGRES_USER}
}

create_cluster() {
    [[ ${POSTGRES_PASSWORD:-} || ${POSTGRES_HOST_AUTH_METHOD:-} == trust ]] ||
        refuse "there is no database yet and no superuser password; set POSTGRES_PASSWORD"
    local options=(--username="$POSTGRES_USER")
    [[ -z ${POSTGRES_INITDB_WALDIR:-} ]] || options+=(--waldir="$POSTGRES_INITDB_WALDIR")
    # The variable is a piece of a command line, quotes included.
    eval "options+=(${POSTGRES_INITDB_ARGS:-})"
    if [[ ${POSTGRES_PASSWORD:-} ]]; then
        initdb "${options[@]}" --pwfile=<(printf '%s\n' "$POSTGRES_PASSWORD")
    else
        initdb "${options[@]}"
    fi
    echo "host all all all ${POSTGRES_HOST_AUTH_METHOD:-scram-sha-256}" >>"$PGDATA/pg_hba.conf"
}

run_sql() {
    PGHOST='' PGHOSTADDR='' psql --no-psqlrc --no-password --set=ON_ERROR_STOP=1 \
        --username="$POSTGRES_USER" --dbname="$POSTGRES_DB" "$@"
}

run_init_file() {
    echo "Running $1"
    case $1 in
    *.sql) run_sql --file="$1" ;;
    *.sql.gz) gzip -dc "$1" | run_sql ;;
    *.sh)
        # shellcheck source=/dev/null
        if [[ -x $1 ]]; then "$1"; else source "$1"; fi
        ;;
    *) echo "Ignored, since it is no .sql, .sql.gz or .sh file" ;;
    esac
}

# Takes the server's options.
fill_cluster() {
    local file
    local -x PGPASSWORD=${PGPASSWORD:-${POSTGRES_PASSWORD:-}}
    PGUSER=$POSTGRES_USER pg_ctl --wait start -o "$(printf '%q ' "$@" -c listen_addresses=)"
    run_sql --dbname=postgres --set=name="$POSTGRES_DB" <<'SQL'
select format('create database %I', :'name')
where not exists (select from pg_database where datname = :'name') \gexec
SQL
    for file in /docker-entrypoint-initdb.d/*; do
        [[ ! -e $file ]] || run_init_file "$file"
    done
    pg_ctl --wait --mode=fast stop
    echo "PostgreSQL init process complete; ready for start up."
}

[[ ${1:-} != -* ]] || set -- postgres "$@"
if [[ ${1:-} != postgres || " $* " =~ \ (--help|--version|-V|--describe-config)\  ]]; then
    exec "$@"
fi

read_secrets
folders=("$PGDATA" ${POSTGRES_INITDB_WALDIR:+"$POSTGRES_INITDB_WALDIR"})
mkdir -p "${folders[@]}"
chmod 700 "${folders[@]}" 2>/dev/null || true
if ((EUID == 0)); then
    chown -R postgres: "${folders[@]}"
    HOME=/var/lib/postgresql exec setpriv --reuid=postgres --regid=postgres --init-groups "$0" "$@"
fi
if [[ ! -s $PGDATA/PG_VERSION ]]; then
    create_cluster
    fill_cluster "${@:2}"
fi
exec "$@"
