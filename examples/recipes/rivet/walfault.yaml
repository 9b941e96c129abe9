# Run ./prepare first.
consumer: [../../../build/recipes/rivet/bin/rivet, cdc, --source-env, WALFAULT_DSN, --slot, "{slot}",
  --checkpoint, "{state_dir}/checkpoint"]
plugin: test_decoding
batch: true
# It stops on purpose, with an error that says why, at an unchanged large value, a truncate, and a
# date that is infinite or BC.
without: [toast, truncate, values-non-finite, values-times-far]
