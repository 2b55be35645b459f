// Links, traces and exports, good and bad.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { deflateSync, inflateSync } from "node:zlib";
import { address, clickLine, open, openFile, openTrace, run, save, setting, share, TABS, texts } from "./page.js";
import { explore, howdah, record, ROOT, SCRATCH } from "./support.js";

const stored = (name) => readFileSync(join(ROOT, "tests/samples", name), "utf8");
const SCRIPT = join(ROOT, "tests/samples/sample.php");

test("a link restores the source, the settings, the view and the selection in a new profile", async () => {
  const sender = await open();
  const source = `${stored("sample.php")}// héllo ✓ \u{1f418}`;
  await run(sender, source);
  await setting(sender, "pgo_selector", "wholecfg");
  await sender.click("#tab-passes");
  await sender.click("#stages button:has-text('loads')");
  await clickLine(sender, 9);
  const link = await share(sender);
  assert.ok(link.startsWith(`${address}#v1.`));
  assert.equal(await sender.evaluate(() => navigator.clipboard.readText()), link);

  const receiver = await open(link);
  assert.equal(await receiver.inputValue("#source"), source);
  assert.equal(await receiver.textContent("#output"), "sum 78.5\n");
  assert.match(await receiver.textContent(".heading h2"), /by wholecfg/);
  assert.match(await receiver.textContent("#stages [aria-current=true]"), /^loads/);
  assert.equal(await receiver.getAttribute(".bands .lit", "data-line"), "9");
  assert.deepEqual(await texts(receiver, "#ir .lit"), await texts(sender, "#ir .lit"));

  await receiver.fill("#source", "<?php");
  await receiver.waitForURL(address);
  await receiver.goBack();
  await receiver.waitForFunction((source) => document.querySelector("#source").value === source, source);
});

test("the stored links and trace of version 1 open", async () => {
  const script = await open(`${address}#${stored("link-v1.txt").trim()}`);
  assert.equal(await script.textContent("#output"), "sum 78.5\n");
  assert.match(await script.textContent(".heading h2"), /by hottrace/);

  const excerpt = await open(`${address}#${stored("link-v1-excerpt.txt").trim()}`);
  assert.match(await excerpt.inputValue("#source"), /^function total/);
  assert.ok((await excerpt.locator("tr.guard").count()) > 0);

  const indented = JSON.stringify(JSON.parse(stored("trace-v1.json")), null, 1);
  await openTrace(script, `\ufeff${indented.replaceAll("\n", "\r\n")}`);
  assert.equal(await script.inputValue("#source"), stored("sample.php"));
});

test("a native trace opens by drop, and compares with another", async () => {
  const page = await open();
  const dataTransfer = await page.evaluateHandle((json) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([json], "trace.json"));
    return transfer;
  }, record(SCRIPT));
  await page.dispatchEvent("#source", "drop", { dataTransfer });
  await page.waitForSelector(".files :text('sample.php')");
  assert.ok((await page.locator(".arc.chain").count()) > 0);

  await page.click("#tab-compare");
  await openFile(page, "b.json", record("-d", "jit.inline=0", SCRIPT), "#open-rival");
  await page.waitForSelector(".half :text('B inline=0')");
});

test("the page's own trace has what the command's has, and the command explains it", async () => {
  const page = await open();
  await run(page, stored("sample.php"));
  const { path, text } = await save(page, "#save");
  const shape = (json) => JSON.parse(json).translations[0].regions.map((region) => region.graph.arcs);
  assert.deepEqual(shape(text), shape(record(SCRIPT)));
  assert.match(howdah("--explain", path).stdout, /line 9: \$total is sometimes float and sometimes int/);
});

test("a link to a recorded trace carries the selected function, and nothing else of the sender's", async () => {
  writeFileSync(join(SCRATCH, "library.php"), `${stored("sample.php")}\n$password = 'hunter2';`);
  writeFileSync(join(SCRATCH, "app.php"), "<?php require __DIR__ . '/library.php';");
  const sender = await open();
  await openTrace(sender, record(join(SCRATCH, "app.php")));
  await sender.click("#functions .function:has-text('total')");
  assert.equal(await sender.isEditable("#source"), false);
  const link = await share(sender);
  assert.match(await sender.textContent("#notice"), /includes .* of total, with the functions that it inlines/);
  const carried = inflateSync(Buffer.from(link.split("#v1.")[1], "base64url")).toString();
  assert.ok(!carried.includes("hunter2") && !carried.includes(SCRATCH));

  const receiver = await open(link);
  assert.match(await receiver.inputValue("#source"), /^function total.*\n}\n$/s);
  assert.match(await receiver.textContent(".gutter pre"), /^6\n7\n/);
  assert.deepEqual(await texts(receiver, ".node text"), await texts(sender, ".node text"));
});

test("what is too long for a link is offered as an export, which needs no other file", async () => {
  const page = await open();
  await run(page, `${stored("sample.php")}// ${randomBytes(60_000).toString("base64")}`);
  await page.click("#share");
  assert.match(await page.textContent("#notice"), /at most 32,000 characters/);
  assert.equal(await page.evaluate(() => document.URL), address);
  const { path } = await save(page, "#export-instead");

  const exported = await open(pathToFileURL(path).href);
  assert.equal(await exported.inputValue("#source"), await page.inputValue("#source"));
  assert.deepEqual(await texts(exported, ".node text"), await texts(page, ".node text"));
  await exported.click("#tab-wasm");
  await exported.waitForSelector("#wasm .line");
});

test("--explore serves a script's trace, or a file's, to loopback's own names only", async (context) => {
  for (const given of [SCRIPT, join(ROOT, "tests/samples/trace-v1.json")]) {
    const served = await explore("-d", "jit.sync=1", given);
    context.after(served.stop);
    const page = await open(served.address);
    assert.equal(await page.inputValue("#source"), stored("sample.php"));
    assert.ok((await page.locator(".node.block").count()) > 3);
    await page.click("#run");
    await page.waitForSelector("#output:text('sum 78.5')");

    const status = (path, headers) =>
      new Promise((resolve) => get(served.address + path, { headers }, (it) => resolve(it.resume().statusCode)));
    assert.equal(await status("trace.json", {}), 200);
    assert.equal(await status("trace.json", { host: "elsewhere.example" }), 403);
    assert.equal(await status("Cargo.toml", {}), 404);
  }
});

test("a bad link or file gets a clear message, and the editor keeps its text", async () => {
  const page = await open();
  await page.fill("#source", "<?php // precious");
  const refuses = async (message) => {
    await page.waitForSelector(`#notice.error:has-text("${message}")`);
    assert.equal(await page.inputValue("#source"), "<?php // precious");
    await page.click("#notice .close");
  };
  const good = stored("link-v1.txt").trim();
  for (const [fragment, message] of [
    [good.slice(0, -20), "cut short or damaged"],
    [good.replace("v1.", "v2."), "from a newer explorer"],
    ["introduction", "not something that Share made"],
    [`v1.${deflateSync(Buffer.alloc(9 << 20, " ")).toString("base64url")}`, "past the limit of 8 MiB"],
  ]) {
    await page.evaluate((fragment) => (location.hash = fragment), fragment);
    await refuses(message);
  }
  for (const [contents, message] of [
    [stored("trace-v1.json").slice(0, 5000), "cut short"],
    [stored("trace-v1.json").replace('"version":1', '"version":2'), "from a newer Howdah"],
    [stored("trace-v1.json").replace('"functions":[', '"functions":[7,'), "damaged"],
    [stored("sample.php"), "not a Howdah trace"],
    ["", "not a Howdah trace"],
  ]) {
    await openFile(page, "bad.json", contents);
    await refuses(message);
  }

  const fresh = await open(`${address}#${good.slice(0, 40)}`);
  assert.match(await fresh.textContent("#notice.error"), /cut short or damaged/);
  assert.notEqual(await fresh.textContent("#output"), "");
});

test("names, source and output stay text, in exports too", async () => {
  const markup = "</script></title><img id=injected src=x>";
  const page = await open();
  await run(page, `<?php echo '${markup}';`);
  assert.equal(await page.textContent("#output"), markup);

  const trace = JSON.parse(stored("trace-v1.json"), (key, value) =>
    typeof value === "string" && !["format", "fate", "tier", "kind"].includes(key) ? value + markup : value,
  );
  await openTrace(page, JSON.stringify(trace));
  const svg = (await save(page, "[aria-label='Save as SVG']")).text;
  assert.ok(svg.includes("&lt;img") && !svg.includes("<img"));
  const { path, text } = await save(page, "#export");
  assert.ok(!text.includes("<img"));
  for (const shown of [page, await open(pathToFileURL(path).href)]) {
    assert.ok((await shown.textContent("#functions")).includes(markup));
    for (const tab of TABS) {
      await shown.click(`#tab-${tab}`);
      assert.equal(await shown.locator("#injected").count(), 0);
    }
  }
});

test("a trace whose numbers make no sense opens in every view", async () => {
  const page = await open();
  for (const period of [3, 7, 19]) {
    let nth = 0;
    const spoil = (key, value) =>
      Number.isInteger(value) && key !== "version" && ++nth % period === 0 ? [0, 2 ** 32 - 1, 2][nth % 3] : value;
    const trace = JSON.parse(stored("trace-v1.json"), spoil);
    await openFile(page, "spoilt.json", JSON.stringify({ ...trace, left_out: [`Spoilt by ${period}.`] }));
    await page.click("#tab-findings");
    await page.waitForSelector(`.left-out:text('Spoilt by ${period}.')`);
    for (const tab of TABS) {
      await page.click(`#tab-${tab}`);
      await page.waitForSelector(`#tab-${tab}[aria-selected=true]`);
    }
  }
});
