// Where the time goes: in the page, and in a running server.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { drop, open, run, save, setting, settled, texts, visit } from "./page.js";
import { explore, freePort, ROOT, SCRATCH } from "./support.js";

const slow = (name) => readFileSync(join(ROOT, "tests/slow", name), "utf8");
/** On a busy machine, one run's figures may be off. */
const ATTEMPTS = 4;

/** Has the engine's worker fail to compile any module, as a browser that has run out of room does. */
function refuseGeneratedCode(context) {
  const refusal = `WebAssembly.Module = new Proxy(WebAssembly.Module, {
    construct() { throw new RangeError("no room for code"); },
  });`;
  const body = readFileSync(join(ROOT, "www/worker.js"), "utf8") + refusal;
  return context.route("**/worker.js", (route) => route.fulfill({ contentType: "text/javascript", body }));
}

const isRefused = (name) => slow(name).includes("// Run where: generated code is refused");

async function runSlow(name) {
  const page = await visit(undefined, isRefused(name) ? refuseGeneratedCode : undefined);
  await settled(page);
  const [, mode] = slow(name).match(/^\/\/ Run with: --jit (\w+)$/m) ?? [];
  if (mode) {
    await setting(page, "jit", mode);
  }
  await drop(page, { "main.php": slow(name), "timing.php": slow("timing.php") });
  await page.click("#run");
  await settled(page);
  return page;
}

// A browser has no database.
const names = readdirSync(join(ROOT, "tests/slow")).filter((name) => !["timing.php", "queries.php"].includes(name));
for (const name of names) {
  const where = isRefused(name) ? "" : " [Firefox too]";
  test(`the first finding for ${name} has the line and the share that it measures${where}`, async () => {
    const lines = slow(name).split("\n");
    const index = lines.findIndex((text) => text.includes("// slow: "));
    const words = lines[index].split("// slow: ")[1];
    const page = await runSlow(name);
    await page.click("#tab-findings");
    const seen = [];
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const own = Number(await page.textContent("#output"));
      const [what, cost] = await texts(page, "#findings li:first-child :is(.what, .cost)");
      if (what?.startsWith(`line ${index + 1}: `) && what.includes(words) && Math.abs(parseInt(cost) - own) <= 10) {
        return;
      }
      seen.push(`${own}%, ${what}, ${cost}`);
      await page.click("#run");
      await settled(page);
    }
    assert.fail(seen.join("\n"));
  });
}

test("time ranks the functions, stands beside the lines, and is a flame graph [Firefox too]", async () => {
  const page = await runSlow("search.php");
  assert.equal((await texts(page, "#functions .function .name"))[0], "{closure:5}");
  await page.click("#by-total");
  assert.match((await texts(page, "#functions .function .name"))[0], /^(\{main\}|time_beside_other_work)$/);
  assert.match(await page.getAttribute(".gutter .time[data-line='7']", "title"), /\nin_array\(\): /);

  await page.click("#tab-time");
  await page.click(".flame:has-text('other_work') >> nth=-1");
  assert.equal(await page.textContent(".files [aria-pressed=true]"), "timing.php");
  await page.click(".flame:has-text('in_array')");
  assert.equal(await page.textContent(".files [aria-pressed=true]"), "main.php");
  assert.equal(await page.getAttribute(".bands .lit", "data-line"), "7");
  assert.ok((await texts(page, "#bytecode .lit .text")).includes("InitCall in_array"));
  assert.match(await page.textContent("#lines .lit"), /in_array\(\) \d+%/);

  const callers = page.locator(".flame", { hasText: /^other_work/ });
  await page.click("#zoom-in");
  assert.equal(await callers.count(), 0);
  await page.click("#zoom-out");
  assert.equal(await callers.count(), 1);
});

test("the time is exported for speedscope", async () => {
  const page = await open();
  await run(page, "<?php function nap() { usleep(50000); } nap();");
  await page.click("#tab-time");
  const { shared, profiles } = JSON.parse((await save(page, "#speedscope")).text);
  const stacks = profiles[0].samples.map((stack) => stack.map((index) => shared.frames[index].name).join(" "));
  assert.ok(profiles[0].weights[stacks.indexOf("{main} nap usleep")] >= 49);
});

test("-S --explore shows requests, and the time of one URL or of all, behind a token", async (context) => {
  const site = join(SCRATCH, "site");
  mkdirSync(site);
  writeFileSync(
    join(site, "index.php"),
    `<?php function nap() { usleep(300000); }
    function spin() { for ($i = 0; $i < 50000; $i++); usleep(5000); }
    isset($_GET['nap']) ? nap() : spin(); echo 'done';`,
  );
  const port = await freePort();
  process.env.PHP_CLI_SERVER_WORKERS = "2";
  const served = await explore("-d", "jit.sync=1", "-S", `127.0.0.1:${port}`, "-t", site);
  context.after(served.stop);
  const ask = async (path) => assert.equal(await (await fetch(`http://127.0.0.1:${port}${path}`)).text(), "done");
  await Promise.all(["/?nap=<b>", "/?nap=<b>", "/"].map(ask));

  const { origin, pathname } = new URL(served.address);
  assert.match(pathname, /^\/[0-9a-f]{32}\/$/);
  for (const path of ["/", "/trace.json", "/requests.json", `/${"0".repeat(32)}/trace.json`]) {
    assert.equal((await fetch(origin + path)).status, 403);
  }
  assert.equal((await fetch(`${served.address}trace.json?topic=x`)).status, 400);

  const page = await visit(served.address);
  await page.waitForSelector("#recent tbody tr >> nth=2");
  const naps = page.locator("#urls tbody tr", { hasText: "GET /?nap=%3Cb%3E" });
  assert.equal(await naps.locator("td").nth(1).textContent(), "2");
  await naps.click();
  await page.waitForSelector(".flame:has-text('usleep')");
  assert.ok(!(await texts(page, ".flame")).some((flame) => flame.startsWith("spin")));
  await page.click("#tab-findings");
  assert.match(await page.textContent(".heading p"), /^2 requests for GET \/\?nap/);
  assert.match(await page.textContent(".finding .what"), /^index.php line 1: usleep\(\) waits/);
  await page.reload();
  await page.waitForSelector(".heading p:has-text('2 requests for')");

  await page.click("#tab-requests");
  await ask("/");
  await page.waitForSelector("#recent tbody tr >> nth=3");
  await page.click("#all-requests");
  await page.waitForSelector(".heading h2:has-text('all requests')");
  await page.click("#tab-requests");
  await page.click("#urls tbody tr:has(:text-is('GET /'))");
  await page.waitForSelector(".heading h2:has-text('GET /:')");
  await page.click("#functions .function:has(:text-is('spin'))");
  await page.click("#tab-region");
  const before = await page.textContent(".heading p");
  await Promise.all(["/", "/", "/", "/"].map(ask));
  await page.click("#refresh");
  await page.waitForFunction((before) => document.querySelector(".heading p").textContent !== before, before);
  assert.match(await page.textContent(".heading h2"), /spin/);
});
