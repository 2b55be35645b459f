// A link or an export sends what the sender sees, and says what it leaves out.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { inflateSync } from "node:zlib";
import { address, clickLine, open, openFile, openTrace, run, save, share, texts } from "./page.js";
import { record, ROOT, SCRATCH } from "./support.js";

const SCRIPT = join(ROOT, "tests/samples/sample.php");
const SAMPLE = readFileSync(SCRIPT, "utf8");

/** A page with the trace of a program whose hot function is in its third file. */
async function severalFiles() {
  writeFileSync(join(SCRATCH, "first.php"), "<?php for ($i = 0; $i < 9000; $i++); // first");
  writeFileSync(join(SCRATCH, "library.php"), SAMPLE);
  writeFileSync(
    join(SCRATCH, "app.php"),
    `<?php require __DIR__ . '/first.php'; require __DIR__ . '/library.php';
    function password() {
      return 'hunter2';
    }
    for ($i = 0; $i < 90000; $i++);`,
  );
  const page = await open();
  await openTrace(page, record(join(SCRATCH, "app.php")));
  return page;
}

/** The text of the line that is lit. */
async function litLine(page) {
  const first = parseInt(await page.textContent(".gutter pre"));
  const line = Number(await page.getAttribute(".bands .lit", "data-line"));
  return (await page.inputValue("#source")).split("\n")[line - first].trim();
}

test("the receiver sees the line of another file that was selected, after a reload too [Firefox too]", async () => {
  const sender = await severalFiles();
  await sender.click("#tab-findings");
  await sender.click(".finding:has-text('$total is')");
  const receiver = await open(await share(sender));
  assert.equal(await litLine(receiver), "$total += price($item);");

  await clickLine(sender, 3);
  assert.equal(await litLine(await open(await share(sender))), "return $item['cents'];");

  await receiver.click("#tab-guards");
  assert.equal(await receiver.evaluate(() => location.hash), "");
  await receiver.reload();
  await receiver.waitForSelector("tr.guard");
  assert.equal(await litLine(receiver), "$total += price($item);");
});

test("a link to {main} holds no path and no other function, and shows what it holds", async () => {
  const sender = await severalFiles();
  await sender.click("#functions .function:has(:text-is('{main}'))");
  const link = await share(sender);
  const carried = inflateSync(Buffer.from(link.split("#v1.")[1], "base64url")).toString();
  assert.ok(!carried.includes("hunter2") && !carried.includes(SCRATCH));
  await sender.click("#sent summary");
  const shown = (await sender.innerText("#sent pre")).trim().split("\n");
  const held = JSON.parse(JSON.parse(carried).trace).sources.flatMap((source) => source.text.split("\n"));
  assert.deepEqual(
    shown.map((line) => line.replace(/^ *\d+/, "").trim()),
    held.map((line) => line.trim()).filter(Boolean),
  );
});

test("an export holds edits that haven't run and the second trace, and a link says that it doesn't", async () => {
  const page = await open();
  await openTrace(page, record(SCRIPT));
  await page.click("#tab-compare");
  await openFile(page, "b.json", record("-d", "jit.inline=0", SCRIPT), "#open-rival");
  await page.waitForSelector(".half :text('B inline=0')");
  await page.fill("#source", `${SAMPLE}// an edit`);
  await share(page);
  assert.match(await page.textContent("#notice"), /leaves out what you typed.*leaves out Compare's second trace/);

  const { path } = await save(page, "#export");
  await page.waitForSelector("#notice:has-text('your edits that haven\\'t run')");
  const exported = await open(pathToFileURL(path).href);
  assert.equal(await exported.inputValue("#source"), `${SAMPLE}// an edit`);
  assert.match(await exported.textContent(".files"), /edited since the last run/);
  assert.deepEqual(await texts(exported, ".half h3 > span"), ["A inline=1", "B inline=0"]);
});

test("a link opens after mail has wrapped it or put a mark at its end [Firefox too]", async () => {
  const sender = await open();
  await run(sender, SAMPLE);
  const fragment = (await share(sender)).split("#")[1];
  for (const changed of [`${fragment}>!`, `${fragment.match(/.{1,70}/g).join(" > ")}”`]) {
    assert.equal(await (await open(`${address}#${changed}`)).inputValue("#source"), SAMPLE);
  }
});
