source: {type: postgres, url_env: WALFAULT_DSN}
exports:
  - name: changes
    mode: cdc
    tables: [wf_items, wf_lines]
    format: csv
    cdc: {slot: "{slot}", checkpoint: "{state_dir}/checkpoint"}
    destination:
      type: s3
      endpoint: "http://{sink_address}"
      region: us-east-1
      bucket: changes
      prefix: "{sink}/"
      access_key_env: MINIO_USER
      secret_key_env: MINIO_PASSWORD
