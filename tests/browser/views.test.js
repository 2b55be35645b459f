// Running a script, and each view of what the JIT did with it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { clickLine, open, run, save, setting, settled, texts } from "./page.js";
import { ROOT } from "./support.js";

const SAMPLE = readFileSync(join(ROOT, "tests/samples/sample.php"), "utf8");

async function sample(tab) {
  const page = await open();
  await run(page, SAMPLE);
  await page.click("#functions .function:has-text('total')");
  await page.click(`#tab-${tab}`);
  return page;
}

test("the page opens on an example that has run, and each other example runs [Firefox too]", async () => {
  const page = await open();
  assert.equal(await page.textContent("#output"), "The total is 24849.5\n");
  assert.ok((await page.locator(".node.block").count()) > 3);
  const count = (await page.locator("#examples option").count()) - 1;
  assert.ok(count >= 8);
  for (let index = 2; index <= count; index++) {
    await page.selectOption("#examples", { index });
    await settled(page);
    assert.match(await page.textContent("#status"), /^Finished/);
    assert.notEqual(await page.textContent("#output"), "");
    await page.waitForSelector("#view :is(.finding, .guard, .node, .call, .line, .lane)");
  }
});

test("an edit runs by Ctrl+Enter, with colours, line numbers and errors in place", async () => {
  const page = await open();
  await page.fill("#source", "<?php\n$n = 6 * 7;\necho $n;");
  assert.match(await page.textContent(".files"), /edited/);
  await page.keyboard.press("Control+Enter");
  await settled(page);
  assert.equal(await page.textContent("#output"), "42");
  assert.deepEqual(await texts(page, ".sheet .variable"), ["$n", "$n"]);
  assert.equal(await page.textContent(".gutter pre"), "1\n2\n3\n");

  await run(page, "<?php\necho 1;\necho (;\n");
  assert.equal(await page.getAttribute("#error", "data-line"), "3");
  assert.match(await page.textContent("#error"), /syntax error/);
  await run(page, "<?php\nfunction f() {\n  throw new Exception('boom');\n}\nf();");
  assert.equal(await page.getAttribute("#error", "data-line"), "3");
  assert.equal(await page.textContent("#status"), "Ended with status 255");
});

test("the region graph tells its arcs apart, and pans, zooms, fits and exports", async () => {
  const page = await sample("region");
  for (const kind of [".arc.forward", ".arc.back", ".arc.chain", ".arc.inline", ".arc.exit", ".node.inlined"]) {
    assert.ok((await page.locator(kind).count()) > 0, kind);
  }
  assert.ok((await texts(page, ".row.failing text")).some((row) => /^pre \$total: (int|float) +failed \d/.test(row)));
  assert.ok((await texts(page, ".row.post text")).includes("post $total: float"));
  assert.match(await page.textContent(".heading p"), /Why it stops: .*never saw/);

  const svg = page.locator(".graph > svg");
  const bounds = () => page.locator(".graph > svg > g").evaluate((scene) => scene.getBoundingClientRect().toJSON());
  const first = await bounds();
  await svg.press("ArrowDown");
  assert.ok((await bounds()).y < first.y);
  await svg.press("+");
  assert.ok((await bounds()).width > first.width);
  await svg.press("f");
  const [fitted, frame] = [await bounds(), await svg.boundingBox()];
  assert.ok(fitted.y >= frame.y && fitted.bottom <= frame.y + frame.height);
  await page.mouse.move(fitted.x + fitted.width / 2, fitted.y + 30);
  await page.mouse.down();
  await page.mouse.move(fitted.x + fitted.width / 2 + 50, fitted.y + 30, { steps: 2 });
  await page.mouse.up();
  assert.equal(Math.round((await bounds()).x - fitted.x), 50);
  assert.equal(await page.locator(".node.lit").count(), 0);
  await svg.press("n");
  assert.equal(await page.locator(".node.lit").count(), 1);

  const { text } = await save(page, "[aria-label='Save as SVG']");
  assert.match(text, /^<svg xmlns="http:\/\/www.w3.org\/2000\/svg".*viewBox=/);
  assert.match(text, /fill="rgb\(.*ModifyLocal \$total/s);
});

test("a large graph has its text wherever the window is, and all of it when it is saved", async () => {
  const page = await open();
  await setting(page, "window", "20000");
  const body = "if ($i & 1) { $s++; }\n".repeat(50);
  await run(page, `<?php function f($i) { $s = 0;\n${body}return $s; } for ($i = 0; $i < 12000; $i++) f($i);`);
  await page.click("#functions .function:has(:text-is('f'))");
  const returns = page.locator(".row.code text", { hasText: "Return $s" });
  assert.equal(await returns.count(), 0);
  await page.locator(".graph > svg").press("p");
  await returns.first().waitFor();
  const { text } = await save(page, "[aria-label='Save as SVG']");
  assert.equal(new Set(text.match(/\d+ StepLocal \$s/g)).size, 50);
});

test("a selection shows in the source, the bytecode, the blocks, the IR and the Wasm", async () => {
  const page = await sample("region");
  await clickLine(page, 9);
  assert.ok((await texts(page, "#bytecode .lit .text")).includes("ModifyLocal $total + pop"));
  assert.ok((await texts(page, ".node.lit .title")).every((title) => title.endsWith("line 9")));
  assert.ok((await page.locator(".node.lit").count()) > 1);
  await page.click("#tab-passes");
  await page.click("#stages button:has-text('generated')");
  await page.click("#ir .lit:has-text('Checked<add>')");
  assert.deepEqual(await texts(page, "#bytecode .lit .text"), ["ModifyLocal $total + pop"]);
  await page.click("#tab-wasm");
  await page.waitForSelector("#wasm .lit:has-text('i64.add')");

  await page.click("#tab-region");
  await page.click("[aria-label=Fit]");
  await page.click(".node.inlined .header");
  assert.equal(await page.getAttribute(".bands .lit", "data-line"), "3");
  assert.equal(await page.textContent(".bytecode h2 span"), "price");
  await page.click("#tab-wasm");
  await page.click("#wasm .lit:not(.comment) >> nth=0");
  assert.equal(await page.getAttribute(".bands .lit", "data-line"), "3");
});

test("the findings, the guard map, the profile, the inlining tree and the timeline", async () => {
  const page = await sample("findings");
  const finding = page.locator(".finding:has-text('$total is')").first();
  assert.match(await finding.textContent(), /^line 9: \$total is sometimes float and sometimes int; [\d,]+ failed/);
  await finding.click();
  assert.equal(await page.getAttribute(".bands .lit", "data-line"), "9");

  await page.click("#tab-guards");
  const cells = await page.locator("tr.guard:has(.bad):has-text('$total')").first().locator("td").allTextContents();
  assert.match(cells.join(" / "), /^\$total \/ (int|float) \/ tag \/ \d+ ModifyLocal \/ (int|float) \/ kept \/ [1-9]/);

  await page.click("#tab-inlining");
  assert.match((await texts(page, "tr.call td")).join(" "), /^price 9 inlined [1-9]/);
  await setting(page, "inline", "0");
  assert.match(await page.textContent("tr.call"), /called inlining is off/);

  await page.click("#tab-profile");
  const chosen = () => page.locator(".node.block:not(.unchosen)").count();
  const byHotcfg = await chosen();
  await setting(page, "pgo_selector", "hotblock");
  assert.ok((await chosen()) > 0 && (await chosen()) < byHotcfg);

  await page.click("#tab-timeline");
  assert.equal(await page.locator(".lane[aria-current=true] .compiled").count(), 1);
  assert.match(await page.textContent("#events"), /Profiling starts.*Profiling ends.*by hotblock.*is installed/s);
  await page.fill("#search", "PRI");
  assert.deepEqual(await texts(page, "#functions .function .name"), ["price"]);
});

test("each pass is a diff or a graph, and can be turned off", async () => {
  const page = await sample("passes");
  await page.click("#stages button:has-text('loads')");
  assert.ok((await texts(page, "#ir .removed")).some((line) => line.includes("LoadSlot")));
  assert.ok((await page.locator("#ir .added").count()) > 0);
  await page.click("#stages .idle >> nth=0");
  assert.equal(await page.locator("#ir :is(.added, .removed)").count(), 0);
  await page.click("#as-graph");
  assert.ok((await page.locator(".arc.back").count()) > 0);

  await page.click("#settings summary");
  await page.click("#settings label:text-is('loads')");
  await settled(page);
  assert.ok(!(await texts(page, "#stages button")).some((stage) => stage.startsWith("loads")));
});

test("a comparison runs the script under other settings", async () => {
  const page = await sample("compare");
  await page.waitForSelector(".halves");
  assert.deepEqual(await texts(page, ".half h3 > span"), ["A pgo_selector=hotcfg", "B pgo_selector=hottrace"]);
  const exits = await texts(page, "#run-measures tr:has-text('Exits taken') td");
  const [, ours, theirs] = exits.map((cell) => Number(cell.replaceAll(",", "")));
  assert.ok(theirs > 10_000 && theirs > 10 * ours, `${exits}`);
  assert.ok((await page.locator(".half:last-child .node.block").count()) > 0);

  await page.fill("#rival", "inline=maybe");
  await page.press("#rival", "Enter");
  await page.waitForSelector("#view :text(\"jit.inline can't be 'maybe'\")");
});

test("Back and Forward move between views, runs and examples", async () => {
  const page = await sample("guards");
  await page.click("#tab-wasm");
  await page.goBack();
  await page.waitForSelector("#guards");
  await page.goForward();
  await page.waitForSelector("#wasm");

  await page.fill("#source", "<?php echo 'unsaved';");
  await page.selectOption("#examples", { index: 2 });
  await settled(page);
  await page.goBack();
  await page.waitForSelector("#wasm");
  assert.equal(await page.inputValue("#source"), "<?php echo 'unsaved';");
  assert.equal(await page.textContent("#output"), "sum 78.5\n");
  await page.reload();
  await page.waitForSelector("#output:text('unsaved')");
});
