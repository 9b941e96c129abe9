"""Adds a connection from all tables to SQLite, as holypipe's dashboard would."""

from os import environ

from holypipe import connectors, db, models
from holypipe.connectors.dsn import parse_dsn

config = parse_dsn("postgres", environ["WALFAULT_DSN"])
source = models.Source(name="source", type="postgres", config=config)
path = environ["WALFAULT_STATE_DIR"] + "/store.db"
store = models.Destination(name="store", type="sqlite", config={"path": path})
streams = [{"schema": s.as_dict()} for s in connectors.build_source("postgres", config).discover()]
db.init_db()
with db.session_scope() as session:
    session.add(
        models.Connection(name="all", mode="cdc", source=source, destination=store, streams=streams)
    )
