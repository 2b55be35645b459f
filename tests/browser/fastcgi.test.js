// The explorer beside a pool of FastCGI workers.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { texts, visit } from "./page.js";
import { explore, freePort, SCRATCH } from "./support.js";

const [BEGIN_REQUEST, PARAMS, STDIN] = [1, 4, 5];
const RESPONDER = [0, 1, 0, 0, 0, 0, 0, 0];

const record = (kind, content) => [1, kind, 0, 1, content.length >> 8, content.length & 255, 0, 0, ...content];
const pair = ([name, value]) => [name.length, value.length, ...Buffer.from(name + value)];

/** Gives all that the server sends back, records' headers included. */
function ask(port, script, query) {
  const params = { REQUEST_METHOD: "GET", SCRIPT_FILENAME: script, REQUEST_URI: `/?${query}`, QUERY_STRING: query };
  const streams = [record(PARAMS, Object.entries(params).flatMap(pair)), record(PARAMS, []), record(STDIN, [])];
  const connection = connect(port, "127.0.0.1");
  connection.write(Buffer.from([record(BEGIN_REQUEST, RESPONDER), ...streams].flat()));
  return text(connection);
}

test("--fastcgi --explore shows the requests and the time of all workers", async (context) => {
  const script = join(SCRATCH, "pool.php");
  writeFileSync(
    script,
    `<?php function nap() { usleep(200000); }
    function spin() { for ($i = 0; $i < 50000; $i++); usleep(5000); }
    if (isset($_GET['die'])) posix_kill(getmypid(), 9);
    isset($_GET['nap']) ? nap() : spin(); echo 'worker ' . getmypid() . '.';`,
  );
  const port = await freePort();
  const served = await explore("--fastcgi", `127.0.0.1:${port}`, "--workers", "2");
  context.after(served.stop);
  const fetched = async (path) => (await fetch(served.address + path)).json();

  // The second worker starts a moment after the first.
  const workers = new Set();
  let naps = 0;
  for (; workers.size < 2 && naps < 100; naps += 2) {
    const answers = await Promise.all([ask(port, script, "nap"), ask(port, script, "nap")]);
    answers.forEach((answer) => workers.add(answer.match(/worker (\d+)\./)[1]));
  }
  assert.equal(workers.size, 2);
  await ask(port, script, "spin");

  const page = await visit(served.address);
  const row = page.locator("#urls tbody tr", { hasText: "GET /?nap" });
  assert.equal(await row.locator("td").nth(1).textContent(), String(naps));
  await row.click();
  await page.waitForSelector(".flame:has-text('usleep')");
  assert.ok(!(await texts(page, ".flame")).some((flame) => flame.startsWith("spin")));
  await page.click("#tab-findings");
  assert.ok((await page.textContent(".heading p")).startsWith(`${naps} requests for GET /?nap`));

  // A lost worker's request is listed as failed, and the explorer goes on without it.
  assert.match(await ask(port, script, "die"), /Status: 502/);
  await ask(port, script, "spin");
  assert.deepEqual((await fetched("requests.json")).recent.slice(0, 2).map((visit) => visit.status), [200, 502]);
  assert.equal((await fetch(`${served.address}trace.json`)).status, 200);
});
