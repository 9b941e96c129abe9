about: PostgreSQL 14 can decode at PREPARE, but its subscriptions cannot ask for that.
requires: {postgres: 14}
steps:
  - subscribe: sub
    publication: p
    with: {two_phase: true}
    fails: '42601 unrecognized subscription parameter: "two_phase"'
