// What the browser's tests and its benchmark share: Chromium, a static server and the command.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const DIST = join(ROOT, "dist");
export const HOWDAH = process.env.HOWDAH ?? join(process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"), "debug/howdah");
export const SCRATCH = mkdtempSync(join(tmpdir(), "howdah-browser-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

const BASE_PATH = "/some/base/path/";
const MEDIA_TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export function launch() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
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

/** Starts `howdah --explore`, and waits for it to print its address. */
export async function explore(...args) {
  const env = { ...process.env, BROWSER: "" };
  const child = spawn(HOWDAH, ["--explore", ...args], { env, stdio: ["ignore", "pipe", "inherit"] });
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
