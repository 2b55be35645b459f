// What the views say of guards, calls and functions that weren't compiled, and what a selection lights.

import assert from "node:assert/strict";
import { test } from "node:test";
import { clickLine, open, run, setting, settled, share, TABS, texts } from "./page.js";

async function show(source, name, tab) {
  const page = await open();
  await run(page, `<?php ${source}`);
  await page.click(`#functions .function:has(:text-is('${name}'))`);
  await page.click(`#tab-${tab}`);
  return page;
}

test("a hoisted guard has its failures, first in the map and in Compare's total [Firefox too]", async () => {
  const page = await show(
    `function repeat($k) { $s = 0; for ($i = 0; $i < 100; $i++) $s += $k; return $s; }
    for ($n = 0; $n < 3000; $n++) repeat(2);
    for ($n = 0; $n < 7; $n++) repeat(2.5);`,
    "repeat",
    "guards",
  );
  const cells = await page.locator("tr.guard").first().locator("td").allTextContents();
  assert.deepEqual([cells[0], cells[5], cells[6]], ["$k", "hoisted", "7"]);

  let failures = 0;
  for (const translation of await page.locator("#functions .translation").all()) {
    await translation.click();
    failures += (await texts(page, "tr.guard .bad")).reduce((sum, cell) => sum + Number(cell.replace(",", "")), 0);
  }
  await page.click("#tab-compare");
  const total = await page.textContent("#function-measures tr:has-text('Guard failures') td:nth-child(2)");
  assert.equal(Number(total.replace(",", "")), failures);
});

test("Inlining lists unpacked and magic calls, and gives each refusal its figures", async () => {
  const page = await show(
    `function add($a, $b) { return $a + $b; }
    function mix($x) { ${"$x = ($x * 3 + 1) % 1001;".repeat(30)} return $x; }
    class Bag { function __get($name) { return 1; } function __toString() { return 'bag'; } }
    function f($args, $bag) { for ($i = 0; $i < 60000; $i++) {
      add(...$args);
      $size = $bag->size;
      $text = "a $bag";
      mix($i);
    } } f([1, 2], new Bag);`,
    "f",
    "inlining",
  );
  const rows = (await texts(page, "tr.call")).join("\n");
  assert.match(rows, /called its arguments are unpacked/);
  assert.match(rows, /Bag::__get.*inlined.*\d\d,\d{3}/);
  assert.match(rows, /Bag::__toString.*the runtime makes this call/);
  assert.match(rows, /mix.*too expensive: its cost is 1\d\d, and jit.inline_cost is 90/);
});

test("a function without a translation says the true reason, in a link too", async () => {
  const page = await show("function hot($a, $b) { for ($i = 0; $i < 90000; $i++); } hot(1, 2);", "hot", "region");
  const reason = async () => {
    await page.click("#functions .function:has(:text-is('hot'))");
    return page.textContent("#view .empty");
  };
  await setting(page, "max_live_locations", "2");
  assert.match(await reason(), /^hot is too large to compile: it has 3 variables/);
  await setting(page, "selector", "none");
  assert.match(await reason(), /as jit.selector is none/);

  const source = "function f($g) { for ($i = 0; $i < 90000; $i++) $g($i); } f(fn ($x) => 2 * $x);";
  const receiver = await open(await share(await show(source, "{closure:1}", "region")));
  assert.match(await receiver.textContent("#view .empty"), /It is inlined in T1, of f/);
  await receiver.click("#show-inliner");
  await receiver.waitForSelector(".node.inlined");
});

test("eager mode shows the thresholds that are in force", async () => {
  const page = await open();
  await page.waitForSelector("#set-warm", { state: "attached" });
  assert.equal(await page.inputValue("#set-warm"), "5000");
  await setting(page, "jit", "eager");
  assert.ok(Number(await page.inputValue("#set-warm")) < 50);
  await setting(page, "warm", "5000");
  assert.equal(await page.textContent("#settings .count"), "2");
});

test("a selection lights one block of a chain, and one inlined copy [Firefox too]", async () => {
  const page = await show(
    `function twice($x) { return $x * 2; }
    function f($all) { foreach ($all as $x) { $a = twice($x); $b = twice($x); } }
    for ($n = 0; $n < 30000; $n++) f([1, 2.5]);`,
    "f",
    "guards",
  );
  const groups = await page.locator("#guards tbody").all();
  assert.ok(groups.length > 4);
  for (const group of groups) {
    await group.locator(".group button").click();
    await group.locator(".lit").first().waitFor();
    assert.equal(await page.locator("#guards .lit").count(), await group.locator(".guard").count());
  }
  await page.click("#tab-region");
  await page.click("[aria-label=Fit]");
  assert.ok((await page.locator(".node.inlined").count()) > 1);
  await page.click(".node.inlined .header");
  assert.equal(await page.locator(".node.lit").count(), 1);
  assert.equal(await page.locator(".node:not(.lit) .row.lit").count(), 0);
});

test("Compare's example opens on blocks that ran", async () => {
  const page = await open();
  await page.selectOption("#examples", "hotcfg beside hottrace");
  await page.waitForSelector(".half:last-child .node.block");
  for (const half of await page.locator(".half").all()) {
    assert.doesNotMatch(await half.locator(".node.block .header").first().textContent(), /×0$/);
  }
});

test("Guards fits its pane, and scrolls to the selection", async () => {
  const statements = [...Array(40).keys()].map((n) => `if ($i & 1) { $v${n} = $i + ${n}; }`).join("\n");
  const page = await open();
  await page.setViewportSize({ width: 1280, height: 900 });
  await setting(page, "window", "20000");
  await run(page, `<?php function f($i) {\n${statements}\n} for ($i = 0; $i < 12000; $i++) f($i);`);
  await page.click("#functions .function:has(:text-is('f'))");
  await page.click("#tab-guards");
  await clickLine(page, 25);
  const pane = await page.locator(".guards").boundingBox();
  const row = await page.locator("#guards .lit").first().boundingBox();
  assert.ok(row.y >= pane.y && row.y + row.height <= pane.y + pane.height);
  for (const width of [1280, 390]) {
    await page.setViewportSize({ width, height: 900 });
    assert.equal(await page.locator(".guards").evaluate((pane) => pane.scrollWidth - pane.clientWidth), 0);
  }
});

test("a long name keeps its method, and a phone has every tab in sight", async () => {
  const page = await open();
  await run(
    page,
    `<?php namespace Some\\Vendor\\With\\A\\Long\\Namespace_;
    class AnAbstractSingletonProxyFactoryBean { function render() { for ($i = 0; $i < 90000; $i++); } }
    (new AnAbstractSingletonProxyFactoryBean)->render();`,
  );
  const name = page.locator("#functions .function .name", { hasText: "render" });
  assert.doesNotMatch(await name.textContent(), /Vendor/);
  const [whole, method] = [await name.boundingBox(), await name.locator("i").last().boundingBox()];
  assert.ok(method.width > 30 && method.x + method.width <= whole.x + whole.width + 1);

  await page.setViewportSize({ width: 390, height: 800 });
  for (const tab of TABS) {
    const box = await page.locator(`#tab-${tab}`).boundingBox();
    assert.ok(box.x >= 0 && box.x + box.width <= 390, tab);
  }
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
});

test("a silenced warning isn't drawn, and another is no error", async () => {
  const page = await open();
  await run(page, "<?php\necho @$missing;");
  assert.equal(await page.locator("#error").count(), 0);
  await run(page, "<?php\necho $missing;");
  assert.equal(await page.getAttribute("#error", "class"), "warning");
});

test("a term opens the glossary, and Escape closes that and the settings", async () => {
  const page = await open();
  await settled(page);
  await page.click(".heading .term:text-is('blocks')");
  assert.equal(await page.textContent("#glossary .lit dt"), "Block");
  await page.keyboard.press("Escape");
  await page.waitForSelector("#glossary", { state: "detached" });
  await page.click("#settings summary");
  await page.click("#set-warm");
  await page.keyboard.press("Escape");
  await page.waitForSelector(".menu", { state: "hidden" });
});
