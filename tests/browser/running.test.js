// Scripts that misbehave, and howdah.js without the explorer.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { address, open, run, setting, settled, visit } from "./page.js";
import { howdah, ROOT, runInPage } from "./support.js";

async function runsAgain(page) {
  await run(page, "<?php echo 'alive';");
  assert.equal(await page.textContent("#output"), "alive");
}

test("output streams while a script runs, and Stop ends it with a trace [Firefox too]", async () => {
  const page = await open();
  await page.selectOption("#time-limit", "120 s limit");
  await page.fill("#source", "<?php for ($i = 0; $i < 40; $i++) echo $i, ' '; while (true) {}");
  await page.click("#run");
  await page.waitForSelector("#output:has-text('38 39')");
  assert.equal(await page.getAttribute("#status", "data-state"), "running");
  await page.click("#stop");
  await settled(page);
  assert.equal(await page.textContent("#status"), "Stopped");
  assert.doesNotMatch(await page.textContent("#output"), /error/);
  assert.match(await page.textContent("#functions"), /^\{main\}.*T1/);
  assert.equal(await page.locator("#error").count(), 0);
  await runsAgain(page);
});

test("an endless loop or recursion reaches the time limit in compiled code, and leaves a trace", async () => {
  const page = await open();
  await page.selectOption("#time-limit", "3 s limit");
  for (const source of [
    "<?php function spin() { for ($i = 0; ; $i++) {} } spin();",
    "<?php function spin($n) { return $n < 2 ? 1 : spin($n - 1) + spin($n - 2); } spin(90);",
  ]) {
    await run(page, source);
    assert.equal(await page.textContent("#status"), "Reached the time limit");
    assert.match(await page.textContent(".heading h2"), /spin/);
  }
  await runsAgain(page);
});

test("deep recursion, exhausted memory and endless output end with a message", async () => {
  const page = await open();
  await page.selectOption("#time-limit", "120 s limit");
  for (const [source, status] of [
    ["<?php function down($n) { return down($n + 1) + 1; } down(0);", /out of memory/],
    ["<?php for ($all = []; ; $all[] = str_repeat('x', 1 << 20));", /out of memory/],
    ["<?php class A { function __toString() { return $this . '!'; } } echo new A;", /status 255|browser's stack/],
    ["<?php while (true) echo str_repeat('spam ', 1000), \"\\n\";", /status 255/],
  ]) {
    await run(page, source);
    assert.match(await page.textContent("#status"), status);
  }
  assert.match(await page.textContent("#output"), /its output passed 32 MiB/);
  await runsAgain(page);
  await setting(page, "warm", "soon");
  assert.match(await page.textContent("#status"), /jit.warm can't be 'soon'/);
});

test("a large compiled function recurses without overflowing the browser's stack", async () => {
  const page = await open();
  await page.selectOption("#time-limit", "120 s limit");
  const statements = "$s += $a[3] ^ ($n + 7); ".repeat(100);
  await run(
    page,
    `<?php function heavy($n, $a) { $s = 0; ${statements} return $n === 0 ? $s : $s + heavy($n - 1, $a); }
    for ($i = 0; $i < 300; $i++) $sum = heavy(150, [1, 2, 3, 4]);
    echo $sum, ' ', heavy(5000, [1, 2, 3, 4]);`,
  );
  assert.equal(await page.textContent("#output"), "1238600 1253750300");
});

test("the example page runs PHP through howdah.js", async () => {
  const page = await visit(address);
  await page.goto(`${address}embed.html`);
  await page.click("#run");
  await page.waitForSelector("#status:text('Ended by exit')");
  assert.equal(await page.textContent("#output"), "A\nHOWDAH\nIS\nA\nSEAT\n");
});

test("run takes files, arguments and settings, and refuses what is wrong", async () => {
  const page = await open();
  const source = `<?php require 'lib/greet.php'; echo greet($argv[1]), ini_get('precision'), implode(scandir('/lib'));
    fwrite(STDERR, 'aside'); var_dump(@file_put_contents('new', '')); exit(3);`;
  const files = { "lib/greet.php": "<?php function greet($name) { return \"Hello, $name \"; }" };
  const result = await runInPage(page, source, { files, args: ["Zoë"], settings: { precision: 5, jit: false } });
  assert.deepEqual(
    { ...result, ms: 0 },
    {
      endedBy: "exit",
      status: 3,
      output: "Hello, Zoë 5...greet.phpbool(false)\n",
      errorOutput: "aside",
      message: null,
      trace: null,
      ms: 0,
    },
  );
  await assert.rejects(runInPage(page, "", { settings: { "jit.nonsense": 1 } }), /no setting jit.nonsense/);
  await assert.rejects(runInPage(page, 42), /must be a string/);
  await assert.rejects(runInPage(page, "", { timeLimit: -1 }), /timeLimit/);

  const stopped = await page.evaluate(async () => {
    const { run } = await import("./howdah.js");
    const running = run("<?php echo 'started'; while (true);", { timeLimit: 0, onOutput: () => running.stop() });
    return running;
  });
  assert.deepEqual([stopped.endedBy, stopped.output], ["stop", "started"]);
});

test("regular expressions give what they give natively", async () => {
  const code = String.raw`
    echo json_encode([
      preg_match('/\((?:[^()]++|(?R))*\)/', 'f(a(b)c)d', $nested), $nested,
      preg_match('/end$/', "end\n"), preg_split('//u', 'añ✓', -1, PREG_SPLIT_NO_EMPTY),
      preg_replace_callback('/(?<=\d)(?<unit>\p{L}+)/iu', fn($m) => mb_strtoupper($m['unit']), '5µs 7km'),
      preg_match('/\xff/', "a\xff"), @preg_match('/(/', ''), error_get_last()['message'],
    ]);`;
  const { output } = await runInPage(await open(), `<?php ${code}`);
  assert.match(output, /^\[1,\["\(a\(b\)c\)"\],1,/);
  assert.equal(output, howdah("-r", code).stdout);
});

test("howdah.js keeps the order of the two streams, and all that was printed before a crash", async () => {
  const page = await open();
  const warnings = [];
  page.on("console", (message) => message.type() === "warning" && warnings.push(message.text()));
  const [pieces, crashed] = await page.evaluate(async () => {
    const { run } = await import("./howdah.js");
    const pieces = [];
    const onOutput = (text, stream) => pieces.push(`${stream} ${text}`);
    await run("<?php for ($i = 0; $i < 50; $i++) { echo $i; fwrite(STDERR, $i); }", { onOutput, timelimit: 1 });
    const nested = "eval(str_repeat('[', 9000) . str_repeat(']', 9000) . ';');";
    const recursion = "class A { function __toString() { return $this . '!'; } } echo new A;";
    const printing = "for ($i = 0; $i < 50; $i++) echo $i, ' ';";
    return [pieces, await Promise.all([nested, recursion].map((crash) => run(`<?php ${printing} ${crash}`)))];
  });
  assert.deepEqual(pieces, [...Array(50).keys()].flatMap((i) => [`stdout ${i}`, `stderr ${i}`]));
  assert.match(warnings.join(), /no option "timelimit"/);
  assert.ok(crashed.some((result) => result.endedBy === "crash"));
  crashed.forEach((result) => assert.match(result.output, / 48 49 /));
});

test("a browser that lacks a feature of WebAssembly is told which", async () => {
  const withoutTailCalls = () => {
    const { validate } = WebAssembly;
    WebAssembly.validate = (bytes) => !bytes.includes(18) && validate(bytes);
  };
  const page = await visit(address, (context) => context.addInitScript(withoutTailCalls));
  await settled(page);
  assert.match(await page.textContent("#status"), /WebAssembly lacks tail calls, which/);
});

test("each kernel prints its output", async () => {
  const [page, folder] = [await open(), join(ROOT, "tests/php/kernels")];
  const args = readFileSync(join(folder, "args"), "utf8").trim().split(" ");
  for (const name of readdirSync(folder).filter((name) => name.endsWith(".php"))) {
    const result = await runInPage(page, readFileSync(join(folder, name), "utf8"), { args, timeLimit: 0 });
    assert.equal(result.output, readFileSync(join(folder, name.replace(".php", ".out")), "utf8"), name);
  }
});
