about: Under protocol 1, in text and in binary, the decoded events of a random workload rebuild its tables exactly.
publisher: {settings: {timezone: America/St_Johns}}
steps:
  - {rebuild: pgoutput, seed: 1, within: 60s, options: {messages: true}}
  - {rebuild: pgoutput, seed: 2, within: 60s, options: {binary: true}}
