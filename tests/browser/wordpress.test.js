// WordPress on MariaDB, as its owner uses it. It needs `tests/databases/with-servers` around it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { explore, freePort, HOWDAH, launch, LIFETIME_MS, ROOT, SCRATCH } from "./support.js";

const SITE = join(SCRATCH, "wordpress");
const PICTURE = join(ROOT, "docs/explorer.png");
const PASSWORD = "a password, only for this test";

/** WordPress is kept from reaching any host, or sending mail. */
function setUp() {
  execFileSync(join(ROOT, "examples/wordpress"), [SITE]);
  const settings = {
    DB_HOST: `127.0.0.1:${process.env.MYSQL_PORT}`,
    DB_NAME: "test",
    DB_USER: "howdah",
    DB_PASSWORD: "secret",
    DB_CHARSET: "utf8mb4",
    DISABLE_WP_CRON: true,
  };
  const lines = Object.entries(settings).map(([name, value]) => `define('${name}', ${JSON.stringify(value)});`);
  const rest = "$table_prefix = 'wp_'; require_once ABSPATH . 'wp-settings.php';";
  writeFileSync(join(SITE, "wp-config.php"), `<?php\n${lines.join("\n")}\n${rest}\n`);
  mkdirSync(join(SITE, "wp-content/mu-plugins"));
  writeFileSync(
    join(SITE, "wp-content/mu-plugins/offline.php"),
    `<?php
    add_filter('pre_http_request', fn () => new WP_Error('offline'));
    add_filter('pre_wp_mail', '__return_true');`,
  );
}

async function startServer(port) {
  const args = ["-d", "display_errors=0", "-S", `127.0.0.1:${port}`, "-t", SITE];
  const server = spawn(HOWDAH, args, { stdio: "ignore", timeout: LIFETIME_MS });
  const isUp = () => fetch(`http://127.0.0.1:${port}/readme.html`).then(Boolean, () => false);
  while (server.exitCode === null && !(await isUp())) {
    await setTimeout(50);
  }
  return server;
}

async function install(page) {
  await page.goto("/wp-admin/install.php?step=1");
  await page.fill("#weblog_title", "Elephants");
  await page.fill("#user_login", "owner");
  await page.fill("#pass1", PASSWORD);
  await page.fill("#admin_email", "owner@example.org");
  await page.click("#submit");
  await page.waitForSelector("h1:has-text('Success')");
}

async function logIn(page) {
  await page.goto("/wp-login.php");
  // The page moves the focus by itself, once.
  await page.waitForSelector("#user_login:focus");
  await page.fill("#user_login", "owner");
  await page.fill("#user_pass", PASSWORD);
  await page.click("#wp-submit");
  await page.waitForSelector("h1:has-text('Dashboard')");
}

async function publish(page, title) {
  await page.goto("/wp-admin/post-new.php");
  await page.getByRole("dialog").getByRole("button", { name: "Close" }).click();
  await page.getByRole("textbox", { name: "Add title" }).fill(title);
  await page.click(".editor-post-publish-panel__toggle");
  await page.click(".editor-post-publish-panel .editor-post-publish-button");
  await page.waitForSelector(".post-publish-panel__postpublish");
}

async function upload(page) {
  await page.goto("/wp-admin/media-new.php?browser-uploader");
  await page.setInputFiles("#async-upload", PICTURE);
  await page.click("#html-upload");
  await page.waitForURL("**/upload.php");
}

/** Goes from the slowest URL to its flame graph, to a function's region and guards, and to a link that opens. */
async function lookInto(port, browser, context) {
  const served = await explore("-d", "display_errors=0", "-d", "jit.sync=1", "-S", `127.0.0.1:${port}`, "-t", SITE);
  context.after(served.stop);
  for (let round = 0; round < 8; round++) {
    assert.match(await (await fetch(`http://127.0.0.1:${port}/`)).text(), /Elephants/);
  }
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(served.address);
  await page.click("#urls tbody tr:has-text('GET /')");
  await page.waitForSelector(".flame:has-text('{main:wp-settings.php}')");
  assert.match(await page.textContent("#kinds"), /database/);

  await page.fill("#search", "apply_filters");
  await page.click("#functions .function:has(:text-is('apply_filters')):not(:has-text('::'))");
  await page.click("#tab-region");
  await page.waitForSelector(".node.block");
  await page.click("#tab-guards");
  const rows = await page.locator("tr.guard").allTextContents();
  assert.ok(rows.length > 0);
  await page.click("#share");
  await page.waitForSelector("#notice:has-text('The link is in')");

  const receiver = await browser.newPage();
  await receiver.goto(page.url());
  await receiver.waitForSelector("tr.guard");
  assert.deepEqual(await receiver.locator("tr.guard").allTextContents(), rows);
  assert.match(await receiver.inputValue("#source"), /^function apply_filters/);
}

test("a post and an upload survive a restart, and can be explored", { timeout: LIFETIME_MS }, async (context) => {
  setUp();
  const port = await freePort();
  const baseURL = `http://127.0.0.1:${port}`;
  let server = await startServer(port);
  const browser = await launch();
  context.after(() => Promise.all([browser.close(), server.kill()]));
  const page = await browser.newPage({ baseURL });
  page.setDefaultTimeout(120_000);
  await page.route((url) => url.origin !== baseURL && url.protocol !== "blob:", (route) => route.abort());

  await install(page);
  await logIn(page);
  await publish(page, "Größer than a trunk");
  await upload(page);

  server.kill();
  await once(server, "exit");
  server = await startServer(port);

  await page.goto("/");
  assert.match(await page.textContent("main"), /Größer than a trunk/);
  const [picture] = await (await page.request.get("/?rest_route=/wp/v2/media")).json();
  assert.equal(picture.mime_type, "image/png");
  assert.deepEqual(await (await page.request.get(picture.source_url)).body(), readFileSync(PICTURE));

  server.kill();
  await once(server, "exit");
  await lookInto(port, browser, context);
});
