#!/bin/sh
# Runs inside the stand-in's root folder, once its packages are installed.
set -eu

localedef --inputfile=en_US --charmap=UTF-8 en_US.UTF-8
install -d -m 755 /docker-entrypoint-initdb.d
# Open to all, so that the image also works under docker run --user.
install -d -m 1777 -o postgres -g postgres /var/lib/postgresql /var/lib/postgresql/data
install -d -m 3777 -o postgres -g postgres /var/run/postgresql
sed -i "s/^#listen_addresses.*/listen_addresses = '*'/" /usr/share/postgresql/*/postgresql.conf.sample
cp /usr/share/postgresql/*/postgresql.conf.sample /usr/share/postgresql/
# Each container would otherwise share this key.
rm -f /etc/ssl/private/ssl-cert-snakeoil.key /etc/ssl/certs/ssl-cert-snakeoil.pem
