// The editor: it never loses or changes what was typed, and it takes real programs.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { drop, hasSource, newTab, open, run, settled, share, texts } from "./page.js";
import { SCRATCH } from "./support.js";

const PRECIOUS = "<?php echo 'precious';";

test("the script is there after a quick reload, and after the tab is closed [Firefox too]", async () => {
  const page = await open();
  await page.fill("#source", "<?php echo 'first';");
  await page.fill("#source", PRECIOUS);
  await page.reload();
  await hasSource(page, PRECIOUS);

  await page.fill("#source", `${PRECIOUS} // more`);
  const next = await newTab(page.context(), "about:blank");
  await page.close();
  await hasSource(await newTab(next.context()), `${PRECIOUS} // more`);
});

test("Back between views undoes no typing, so a click then loses nothing [Firefox too]", async () => {
  const page = await open();
  await page.click("#tab-guards");
  await page.fill("#source", PRECIOUS);
  await page.evaluate(() => history.back());
  await page.waitForSelector("#tab-region[aria-selected=true]");
  await page.click("#tab-wasm");
  assert.equal(await page.inputValue("#source"), PRECIOUS);
  assert.match(await page.textContent(".console h2"), /^Output before your edits/);
});

test("Back shows an earlier run with its own source, and the later script is kept [Firefox too]", async () => {
  const page = await open();
  await run(page, "<?php echo 'one';");
  await run(page, PRECIOUS);
  await page.evaluate(() => history.back());
  await hasSource(page, "<?php echo 'one';");
  assert.equal(await page.textContent("#output"), "one");
  await page.waitForSelector("#restore");

  await page.click("#tab-wasm");
  await page.fill("#source", "<?php echo 'another';");
  assert.deepEqual(await texts(page, "#drafts option:enabled"), ["echo 'another';", "echo 'precious';"]);
  await page.selectOption("#drafts", "echo 'precious';");
  await page.waitForSelector("#output:text('precious')");
});

test("a setting that is being typed outlasts the end of a run, and a bad one is explained in sight", async () => {
  const page = await open();
  await page.selectOption("#time-limit", "120 s limit");
  await page.fill("#source", "<?php while (true);");
  await page.click("#run");
  await page.click("#settings summary");
  await page.fill("#set-window", "");
  await page.keyboard.type("1");
  await page.evaluate(() => document.querySelector("#stop").click());
  await settled(page);
  await page.keyboard.type("000");
  assert.equal(await page.inputValue("#set-window"), "1000");

  await page.keyboard.type("x");
  await page.keyboard.press("Enter");
  await page.locator("#setting-problem:has-text(\"can't be '1000x'\")").click();
});

test("Enter keeps the indentation, Tab changes it, and both can be undone [Firefox too]", async () => {
  const page = await open();
  await page.fill("#source", "<?php // é🐘\n    one();");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await hasSource(page, "<?php // é🐘\n    one();\n        ");
  await page.keyboard.type("two();");
  await page.keyboard.press("Shift+Tab");
  await hasSource(page, "<?php // é🐘\n    one();\n    two();");
  await page.keyboard.press("Control+z");
  await hasSource(page, "<?php // é🐘\n    one();\n        two();");

  await page.keyboard.press("Escape");
  await page.keyboard.press("Tab");
  assert.notEqual(await page.evaluate(() => document.activeElement.id), "source");
});

test("the editor takes several files, runs them, and shares them [Firefox too]", async () => {
  const page = await open();
  await drop(page, {
    "index.php": "\ufeff<?php require 'lib.php';\r\necho greet();\r\n",
    "lib.php": "<?php function greet() { return 'hello'; }",
    "logo.png": "\0",
  });
  assert.match(await page.textContent("#notice"), /took 2 files. Run starts index.php.*1 file, such as logo.png/);
  await page.click(".files :text-is('lib.php')");
  await run(page, "<?php function greet() { return 'edited'; }");
  assert.equal(await page.textContent("#output"), "edited");

  const receiver = await open(await share(page));
  assert.equal(await receiver.textContent("#output"), "edited");
  assert.equal(await receiver.textContent(".files [aria-pressed=true]"), "lib.php");
});

test("files are added beside what was typed, made, started from and removed", async () => {
  const page = await open();
  await page.fill("#source", PRECIOUS);
  await drop(page, { "other.php": "<?php echo basename(__FILE__);" });
  await page.click("#start-here");
  await page.click("#run");
  await page.waitForSelector("#output:text('other.php')");
  page.once("dialog", (dialog) => dialog.accept("lib/new.php"));
  await page.click("#add-file");
  await hasSource(page, "<?php\n");
  await page.click("#remove-file");
  assert.deepEqual(await texts(page, ".files [aria-pressed]"), ["other.php", "main.php"]);
  await page.click(".files :text-is('main.php')");
  await hasSource(page, PRECIOUS);
});

test("a dropped folder keeps its paths, and one that is too large is refused", async () => {
  const folder = join(SCRATCH, "shop");
  ["src", ".git"].forEach((inner) => mkdirSync(join(folder, inner), { recursive: true }));
  writeFileSync(join(folder, "index.php"), "<?php require __DIR__ . '/src/cart.php';");
  writeFileSync(join(folder, "src/cart.php"), "<?php echo __FILE__;");
  writeFileSync(join(folder, ".git/config"), "private");
  const page = await open();
  const session = await page.context().newCDPSession(page);
  const dropFolder = async () => {
    const data = { items: [], files: [folder], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await session.send("Input.dispatchDragEvent", { type, x: 900, y: 500, data });
    }
  };
  await dropFolder();
  await page.waitForSelector("#notice:has-text('took 2 files')");
  await page.click("#run");
  await page.waitForSelector("#output:text('/src/cart.php')");

  writeFileSync(join(folder, "dump.sql"), Buffer.alloc(9 << 20, " "));
  await dropFolder();
  await page.waitForSelector("#notice.error:has-text('8 MiB in all')");
  assert.deepEqual(await texts(page, ".files [aria-pressed]"), ["index.php", "src/cart.php"]);
});
