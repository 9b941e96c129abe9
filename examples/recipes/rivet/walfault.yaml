# Run ./prepare first.
consumer: [../../../build/recipes/rivet/bin/rivet, cdc, --source-env, WALFAULT_DSN, --slot, "{slot}",
  --checkpoint, "{state_dir}/checkpoint"]
plugin: test_decoding
batch: true
# It refuses these with an error that says so.
without: [toast, truncate, values-non-finite, values-times-far]
