about: The messages of decoderbufs rebuild the tables.
requires: {plugins: decoderbufs}
steps:
  - {rebuild: decoderbufs, seed: 15, within: 60s}
