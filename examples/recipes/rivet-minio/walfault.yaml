# Run ./prepare first. Needs a MinIO server on port 9000, with its default login.
# ./prepare needs micromamba. sink-upstream lets walfault stall and cut the uploads.
consumer: MINIO_USER=minioadmin MINIO_PASSWORD=minioadmin AWS_EC2_METADATA_DISABLED=true
  exec ../../../build/recipes/rivet/bin/rivet run --config {config}
template: rivet.yaml
plugin: test_decoding
batch: true
sink: command
sink-upstream: 127.0.0.1:9000
setup: ./mc mb --ignore-existing minio/changes
sink-read: ./mc find minio/changes/{sink} --name '*.csv' | xargs -r ./mc cat
teardown: ./mc rm --recursive --force minio/changes/{sink}
# These use other tables.
without: [toast, keyless, truncate, column, values, enum, partitions]
