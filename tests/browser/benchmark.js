// Measures the explorer that is in dist/, beside the command that $HOWDAH names. See docs/performance.md.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { howdah, launch, ROOT, runInPage, SCRATCH, serve } from "./support.js";

const ROUNDS = 3;
const BLOCKS = 300;

const browser = await launch();
const { address, served } = await serve();
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });

function report(name, figure, unit, target) {
  console.log(`${name}: ${figure.toFixed(2)} ${unit} (${figure <= target ? "within" : "OVER"} ${target})`);
  process.exitCode ||= Number(figure > target);
}

async function freshPage() {
  await page.goto("about:blank");
  await page.goto(address);
  await page.waitForSelector("#status[data-state=done]");
}

/** The median time from an event on an element until the page has drawn what `selector` matches. */
async function timeToDraw(prepare, trigger, type, selector) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    await freshPage();
    const act = await prepare();
    await page.evaluate(
      ([trigger, type, selector]) => {
        const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
        globalThis.drawn = new Promise((resolve) => {
          document.querySelector(trigger).addEventListener(type, async () => {
            const started = performance.now();
            do {
              await frame();
            } while (!document.querySelector(selector));
            resolve(performance.now() - started);
          });
        });
      },
      [trigger, type, selector],
    );
    await act();
    times.push(await page.evaluate(() => globalThis.drawn));
  }
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

async function download() {
  await freshPage();
  const bytes = [...served].reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
  report(`The page's ${served.size} files, gzipped`, bytes / 1e6, "MB", 3.5);
}

async function parsedown() {
  const file = join(SCRATCH, "parsedown.json");
  assert.equal(howdah("--trace", file, join(ROOT, "tests/php/apps/parsedown.php")).status, 0);
  const opening = () => () => page.setInputFiles("#open", file);
  const ms = await timeToDraw(opening, "#open", "change", "#functions [title^='Parsedown::']");
  report(`Opening Parsedown's trace of ${(readFileSync(file).length / 1e6).toFixed(1)} MB`, ms, "ms", 2000);
}

/** A function with loops and branches in turn, all of them warm. */
async function layout() {
  const step = (n) =>
    n % 5 === 4
      ? "for ($j = 0; $j < 2; $j++) { $s += $j; }"
      : `if (($i >> ${n % 3}) & 1) { $s += ${n}; } else { $s -= 1; }`;
  const body = Array.from({ length: BLOCKS / 3 }, (_, n) => step(n)).join("\n");
  const [script, file] = [join(SCRATCH, "blocks.php"), join(SCRATCH, "blocks.json")];
  writeFileSync(script, `<?php function f($i) { $s = 0;\n${body}\nreturn $s; } for ($i = 0; $i < 9000; $i++) f($i);`);
  assert.equal(howdah("-d", "jit.sync=1", "-d", "jit.window=50000", "--trace", file, script).status, 0);
  const showing = async () => {
    await page.click("#tab-findings");
    await page.setInputFiles("#open", file);
    await page.waitForSelector(".files :text('blocks.php')");
    return () => page.click("#tab-region");
  };
  const ms = await timeToDraw(showing, "#tab-region", "click", ".node");
  const blocks = await page.locator(".node.block").count();
  assert.ok(blocks >= BLOCKS, `the region has only ${blocks} blocks`);
  report(`Laying out and drawing ${blocks} blocks`, ms, "ms", 200);
}

/** Each time is that of a whole process, or of a whole worker. The two take turns. */
async function kernels() {
  const folder = join(ROOT, "tests/php/kernels");
  const names = readdirSync(folder).filter((name) => name.endsWith(".php"));
  let logs = 0;
  await freshPage();
  for (const name of names) {
    let [native, inBrowser] = [Infinity, Infinity];
    for (let round = 0; round < ROUNDS; round++) {
      const started = performance.now();
      const { stdout } = howdah(join(folder, name));
      native = Math.min(native, performance.now() - started);
      const { output, ms } = await runInPage(page, readFileSync(join(folder, name), "utf8"), { timeLimit: 0 });
      assert.equal(output, stdout, name);
      inBrowser = Math.min(inBrowser, ms);
    }
    console.log(`  ${name}: ${inBrowser.toFixed(0)} ms, and ${native.toFixed(0)} ms natively`);
    logs += Math.log(inBrowser / native);
  }
  report("Kernels, as a geometric mean", Math.exp(logs / names.length), "times the native time", 2);
}

const PRINTS_TIME = "<?php fwrite(STDERR, microtime(true) - $_SERVER['REQUEST_TIME_FLOAT']);";

/** What recording adds to each kernel. They run at three times their size, so that compiling counts for less. */
async function recording(where, seconds) {
  const folder = join(ROOT, "tests/php/kernels");
  const names = readdirSync(folder).filter((name) => name.endsWith(".php"));
  let logs = 0;
  for (const name of names) {
    const best = [Infinity, Infinity];
    for (let round = 0; round < 2 * ROUNDS; round++) {
      best[round % 2] = Math.min(best[round % 2], parseFloat(await seconds(join(folder, name), round % 2 === 1)));
    }
    console.log(`  ${name}: ${best[0].toFixed(2)} s, and ${best[1].toFixed(2)} s recorded`);
    logs += Math.log(best[1] / best[0]);
  }
  report(`Recording ${where}, as a geometric mean`, Math.exp(logs / names.length), "times the plain time", 1.05);
}

function recordingNatively() {
  const clock = join(SCRATCH, "clock.php");
  writeFileSync(clock, PRINTS_TIME);
  return recording("natively", (script, trace) => {
    const options = ["-d", `auto_append_file=${clock}`, ...(trace ? ["--trace", "/dev/null"] : [])];
    return howdah(...options, script, "3").stderr;
  });
}

async function recordingInWorker() {
  await freshPage();
  const options = { args: ["3"], files: { clock: PRINTS_TIME }, settings: { auto_append_file: "/clock" } };
  await recording("in a worker", async (script, trace) => {
    return (await runInPage(page, readFileSync(script, "utf8"), { ...options, timeLimit: 0, trace })).errorOutput;
  });
}

try {
  const all = { download, parsedown, layout, kernels, recordingNatively, recordingInWorker };
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(all)) {
    await all[name]();
  }
} finally {
  await browser.close();
}
