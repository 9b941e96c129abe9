// Sends a push notification over HTTP for each changed row. Any error ends the process, for
// Compose to start it again. With IDEMPOTENCY_KEY=off, a crash makes it notify twice.
"use strict";
const { Client } = require("pg");

const { WALFAULT_DSN, WALFAULT_SLOT, WALFAULT_PUBLICATION, WALFAULT_SINK } = process.env;
const OPS = { I: "insert", U: "update", D: "delete" };

const client = new Client({ connectionString: WALFAULT_DSN, replication: "database" });
let commitLsn = 0n;
let count = 0;
let acknowledged = 0n;

function fail(error) {
  console.error(error);
  process.exit(1);
}

function acknowledge(lsn) {
  acknowledged = lsn > acknowledged ? lsn : acknowledged;
  const status = Buffer.alloc(34, 0);
  status.write("r");
  for (const offset of [1, 9, 17]) status.writeBigUInt64BE(acknowledged, offset);
  client.connection.sendCopyFromChunk(status);
}

// The text values of a row message: the old key's, if it has one, and then the new row's.
function readValues(message) {
  const values = [];
  for (let at = 5; at < message.length; ) {
    let columns = message.readUInt16BE(at + 1);
    for (at += 3; columns > 0; columns--) {
      if (message.toString("latin1", at, ++at) !== "t") continue;
      const end = at + 4 + message.readUInt32BE(at);
      values.push(message.toString("utf8", at + 4, end));
      at = end;
    }
  }
  return values;
}

async function notify(op, values) {
  const headers = { "Content-Type": "application/json" };
  if (process.env.IDEMPOTENCY_KEY !== "off") headers["Idempotency-Key"] = `${commitLsn}-${++count}`;
  const body = JSON.stringify({ title: op, values });
  const signal = AbortSignal.timeout(10000);
  const response = await fetch(WALFAULT_SINK, { method: "POST", headers, body, signal });
  await response.arrayBuffer();
  if (!response.ok) throw new Error(`the receiver answered ${response.status}`);
}

// Messages are handled one at a time, so whatever came before a keepalive has been delivered.
async function handle(data) {
  if (data.toString("latin1", 0, 1) === "k") {
    const lsn = data.readBigUInt64BE(1);
    if (lsn > acknowledged || data[17]) acknowledge(lsn);
    return;
  }
  const message = data.subarray(25);
  const tag = message.toString("latin1", 0, 1);
  if (tag === "B") [commitLsn, count] = [message.readBigUInt64BE(1), 0];
  else if (tag === "C") acknowledge(message.readBigUInt64BE(10));
  else if (tag in OPS) await notify(OPS[tag], readValues(message));
}

async function main() {
  await client.connect();
  let queue = Promise.resolve();
  client.connection.on("copyData", ({ chunk }) => {
    const data = Buffer.from(chunk); // The driver reuses its buffer.
    queue = queue.then(() => handle(data)).catch(fail);
  });
  await client.query(
    `START_REPLICATION SLOT ${client.escapeIdentifier(WALFAULT_SLOT)} LOGICAL 0/0 ` +
      `(proto_version '1', publication_names ${client.escapeLiteral(WALFAULT_PUBLICATION)})`,
  );
  throw new Error("the stream ended");
}

client.on("error", fail);
main().catch(fail);
