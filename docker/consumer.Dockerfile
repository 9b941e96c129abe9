# Adds a runtime and a consumer to the image that has PostgreSQL. Copy it and change the middle.
ARG WALFAULT=walfault:with-postgres
FROM ${WALFAULT}

USER root
RUN apt-get update -qq \
 && apt-get install -qq -y --no-install-recommends python3-psycopg2 >/dev/null \
 && rm -rf /var/lib/apt/lists/*
COPY examples/python /consumer
USER walfault

CMD ["verify", "--", "python3", "/consumer/to_stdout.py"]
