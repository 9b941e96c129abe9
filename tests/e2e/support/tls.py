"""Certificates made by the openssl program, and a real server that uses them."""

import contextlib
import shutil
import subprocess

import psycopg2

from support.postgres import Database, running_server, unprivileged, unprivileged_folder

PASSWORD = "s3cret"

# Each role is named after the only way in which it can log in.
HBA = """
hostssl   all tls       all trust
hostnossl all plaintext all trust
hostssl   all certified all cert
host      all scram     all scram-sha-256
host      all postgres  all trust
"""


def issue(folder, name, subject, root=None):
    """Writes NAME.crt and NAME.key."""
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += [
        "-nodes",
        "-subj",
        f"/CN={subject}",
        "-keyout",
        f"{name}.key",
        "-out",
        f"{name}.crt",
    ]
    if root:
        command += ["-CA", f"{root}.crt", "-CAkey", f"{root}.key"]
        command += ["-addext", f"subjectAltName=DNS:{subject}"]
        command += ["-addext", "basicConstraints=CA:FALSE"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@contextlib.contextmanager
def running_tls_server():
    """Yields its database. `certificates` is the folder of root, stranger, server and client."""
    with unprivileged_folder() as folder:
        issue(folder, "root", "root")
        issue(folder, "stranger", "stranger")
        issue(folder, "server", "localhost", root="root")
        issue(folder, "client", "certified", root="root")
        if account := unprivileged():
            shutil.chown(folder / "server.key", account["user"])
        (folder / "hba").write_text(HBA)
        files = {"ssl_cert": "server.crt", "ssl_key": "server.key", "ssl_ca": "root.crt"}
        settings = {
            f"{name}_file": folder / file for name, file in (files | {"hba": "hba"}).items()
        }
        with running_server(ssl="on", **settings) as server:
            database = Database(server, "postgres")
            database.certificates = folder
            for role in ("tls", "plaintext", "certified", "scram"):
                database.sql(f"create role {role} login superuser password '{PASSWORD}'")
            yield database


def log_in(port, user="postgres", host="localhost", **parameters):
    """Returns whether the client's leg and the server's are encrypted, or else the error."""
    parameters = {"dbname": "postgres", "password": PASSWORD} | parameters
    try:
        connection = psycopg2.connect(host=host, port=port, user=user, **parameters)
    except psycopg2.OperationalError as error:
        return str(error)
    with contextlib.closing(connection), connection.cursor() as cursor:
        cursor.execute("select ssl from pg_stat_ssl where pid = pg_backend_pid()")
        return connection.info.ssl_in_use, cursor.fetchone()[0]
