about: The lines of test_decoding rebuild the tables exactly, with and without two-phase decoding.
requires: {plugins: test_decoding}
publisher: {settings: {max_prepared_transactions: 10}}
steps:
  - {rebuild: test_decoding, seed: 9, within: 60s, options: {include-xids: false}}
  - {rebuild: test_decoding, seed: 10, within: 60s, two_phase: true, options: {include-timestamp: true}}
