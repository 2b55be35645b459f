// Driving the explorer's page, as a person would.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { IN_FIREFOX, launch, SCRATCH, serve } from "./support.js";

const browser = await launch();
export const { address } = await serve();
export const TABS = "findings time region guards profile inlining passes wasm timeline compare".split(" ");
// Firefox has no permissions for the clipboard.
const PROFILE = IN_FIREFOX ? {} : { permissions: ["clipboard-read", "clipboard-write"] };
const complaints = [];

after(() => browser.close());

// No test may end with a panic, an uncaught error, or a request to anywhere else.
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(complaints.splice(0), []);
});

/** Opens an address in a new profile, which shares nothing with any other. `prepare` gets that first. */
export async function visit(url = address, prepare = undefined) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...PROFILE });
  await prepare?.(context);
  context.on("request", (request) => {
    const isOwn = /^(data|blob):/.test(request.url()) || request.url().startsWith(url.split("#")[0]);
    complaints.push(...(isOwn ? [] : [`It asked for ${request.url()}`]));
  });
  return newTab(context, url);
}

export async function newTab(context, url = address) {
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => complaints.push(`${error}`));
  // A worker learns that it has been stopped from failing to read a blob.
  const isComplaint = (message) => message.type() === "error" && !message.location().url.startsWith("blob:");
  page.on("console", (message) => isComplaint(message) && complaints.push(message.text()));
  await page.goto(url);
  return page;
}

/** Opens the explorer, and waits for whatever it starts with. */
export async function open(url) {
  const page = await visit(url);
  await settled(page);
  return page;
}

export function settled(page) {
  return page.waitForSelector("#status:not([data-state=running], :text('Loading'))", { state: "attached" });
}

export async function run(page, source) {
  await page.fill("#source", source);
  await page.click("#run");
  await settled(page);
}

export async function setting(page, name, value) {
  await page.click("#settings summary");
  const control = page.locator(`#set-${name}`);
  if (await control.evaluate((element) => element.tagName === "SELECT")) {
    await control.selectOption(value);
  } else {
    await control.fill(value);
    await control.press("Enter");
  }
  await page.click("#settings summary");
  await settled(page);
}

export async function clickLine(page, line) {
  await page.click("#source", { position: { x: 40, y: (line - 0.5) * 19 } });
}

export function texts(page, selector) {
  return page.locator(selector).allTextContents();
}

export function openFile(page, name, contents, selector = "#open") {
  return page.setInputFiles(selector, { name, mimeType: "application/json", buffer: Buffer.from(contents) });
}

export async function openTrace(page, json, selector) {
  await openFile(page, "trace.json", json, selector);
  await page.waitForSelector("#status:has-text('A recorded trace')");
}

/** Drops texts on the page, by their names, and waits for it to say what it did with them. */
export async function drop(page, files) {
  await page.evaluate((files) => {
    const dataTransfer = new DataTransfer();
    Object.entries(files).forEach(([name, text]) => dataTransfer.items.add(new File([text], name)));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, files);
  await page.waitForSelector("#notice");
}

export function hasSource(page, source) {
  return page.waitForFunction((source) => document.querySelector("#source")?.value === source, source);
}

/** Clicks something that saves a file, and gives the file's path and text. */
export async function save(page, selector) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.click(selector)]);
  const path = join(SCRATCH, download.suggestedFilename());
  await download.saveAs(path);
  return { path, text: readFileSync(path, "utf8") };
}

export async function share(page) {
  await page.click("#share");
  await page.waitForSelector("#notice:has-text('The link is in')");
  return page.evaluate(() => document.URL);
}
