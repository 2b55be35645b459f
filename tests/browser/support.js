// What the browser's tests and its benchmark share: the browser, a static server and the command.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium, firefox } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const DIST = join(ROOT, "dist");
export const HOWDAH = process.env.HOWDAH ?? join(process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"), "debug/howdah");
export const SCRATCH = mkdtempSync(join(tmpdir(), "howdah-browser-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

/** A server that a test starts is ended after this long, whatever becomes of the test. */
export const LIFETIME_MS = 600_000;
const BASE_PATH = "/some/base/path/";
const MEDIA_TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** Whether the tests are to run in Firefox, as it is installed, rather than in Chromium. */
export const IN_FIREFOX = process.env.TEST_IN === "firefox";

function onPath(...programs) {
  const folders = process.env.PATH.split(delimiter);
  return programs.flatMap((program) => folders.map((folder) => join(folder, program))).find(existsSync);
}

export function launch() {
  if (IN_FIREFOX) {
    const executablePath = process.env.FIREFOX ?? onPath("firefox-esr", "firefox");
    return firefox.launch({ channel: "moz-firefox", executablePath });
  }
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath("chromium"),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}

/** Serves the explorer as any static host would, away from the root. `served` gathers the files that it gave. */
export async function serve() {
  const served = new Set();
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const file = join(DIST, pathname.slice(BASE_PATH.length) || "index.html");
    if (pathname.startsWith(BASE_PATH) && statSync(file, { throwIfNoEntry: false })?.isFile()) {
      served.add(file);
      response.writeHead(200, { "Content-Type": MEDIA_TYPES[extname(file)] ?? "text/plain" }).end(readFileSync(file));
    } else {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { address: `http://127.0.0.1:${server.address().port}${BASE_PATH}`, served };
}

export function howdah(...args) {
  const { status, stdout, stderr, error } = spawnSync(HOWDAH, args, { encoding: "utf8", maxBuffer: 1 << 28 });
  if (error) {
    throw error;
  }
  return { status, stdout, stderr };
}

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Records a script's trace, and gives its JSON. */
export function record(...args) {
  const file = join(SCRATCH, "recorded.json");
  const { status, stdout } = howdah("-d", "jit.sync=1", "--trace", file, ...args);
  if (status !== 0) {
    throw new Error(`The script ended with status ${status}: ${stdout}`);
  }
  return readFileSync(file, "utf8");
}

/** Starts `howdah --explore`, and waits for it to print its address. */
export async function explore(...args) {
  const env = { ...process.env, BROWSER: "" };
  const stdio = ["ignore", "pipe", args.includes("-S") || args.includes("--fastcgi") ? "ignore" : "inherit"];
  const child = spawn(HOWDAH, ["--explore", ...args], { env, stdio, timeout: LIFETIME_MS });
  let printed = "";
  for await (const chunk of child.stdout.iterator({ destroyOnReturn: false })) {
    printed += chunk;
    const [address] = printed.match(/http:\S+(?= )/) ?? [];
    if (address) {
      return { address, printed, stop: () => child.kill() };
    }
  }
  throw new Error(`howdah --explore ended, having printed: ${printed}`);
}

/** Runs PHP by howdah.js, in a page of the explorer's. */
export function runInPage(page, source, options = {}) {
  return page.evaluate(
    async ([source, options]) => {
      const { run } = await import("./howdah.js");
      const started = performance.now();
      return { ...(await run(source, options)), ms: performance.now() - started };
    },
    [source, options],
  );
}
