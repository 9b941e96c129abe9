about: From protocol 3 on, pgoutput can send a transaction at PREPARE, and later only how it ended.
steps:
  - sql: create table t (id int primary key, v text); create publication p for table t
  - slot: reader
  - read: reader
    publication: p
    options: {proto_version: 2, two_phase: "on"}
    fails: "XX000 unrecognized pgoutput option: two_phase"
    postgres: 14
  - read: reader
    publication: p
    options: {proto_version: 2, two_phase: "on"}
    fails: 22023 requested proto_version=2 does not support two-phase commit, need 3 or higher
    postgres: ">=15"

  - read: reader
    publication: p
    options: {proto_version: 3, two_phase: "on"}
    postgres: ">=15"
  - sql: begin; insert into t values (1, 'a'); prepare transaction 'first'
  - expect: [begin_prepare gid=first, relation, insert new.id=1, prepare gid=first]
    postgres: ">=15"
  - sql: begin; insert into t values (2, 'b'); prepare transaction 'second'
  - expect: [begin_prepare gid=second, insert new.id=2, prepare gid=second]
    postgres: ">=15"

  - sql: [commit prepared 'first', rollback prepared 'second']
  - expect: [commit_prepared gid=first, rollback_prepared gid=second, nothing]
    postgres: ">=15"
