// The worker's side of howdah.js. It serves one request, and is then ended.

import start, { describe_settings, Job, send_last_output } from "./howdah-worker.js";

/**
 * @typedef {object} Request
 * @property {string} path
 * @property {Uint8Array} source
 * @property {[string, Uint8Array][]} files
 * @property {string[]} args
 * @property {[string, string][]} settings
 * @property {number} timeLimit
 * @property {boolean} trace
 * @property {string} [leash] A blob's address, which the page revokes to stop the run.
 */

/** @typedef {import("./howdah.js").Result} Result */

/**
 * A script has `ended` some time before its trace is ready and it is `finished`.
 * @typedef {{kind: "started", isLeashed: boolean}
 *   | {kind: "ended"}
 *   | {kind: "output", bytes: Uint8Array, isError: boolean}
 *   | {kind: "finished", ending: Pick<Result, "endedBy"> & Partial<Result>}
 *   | {kind: "described", json: string}
 *   | {kind: "refused", message: string}} Reply
 */

/** @param {Reply} message */
function reply(message) {
  self.postMessage(message);
}

/**
 * @param {unknown} error
 * @param {string | null} panic
 */
function describeCrash(error, panic) {
  if (error instanceof RangeError || /too much recursion/.test(`${error}`)) {
    return "The script nests or recurses deeper than the browser's stack allows.";
  }
  // Rust ends without a panic when the browser gives it no more memory.
  return panic === null && /unreachable/i.test(`${error}`)
    ? "The browser has no more memory to give the script."
    : `The engine crashed: ${panic ?? error}`;
}

/**
 * A worker that is running PHP gets no messages, and a page has no shared memory without special headers. But the
 * worker can still try to read a blob.
 * @param {string} address
 */
function isReadable(address) {
  try {
    const request = new XMLHttpRequest();
    request.open("GET", address, false);
    request.send();
    return request.status === 200;
  } catch {
    return false;
  }
}

/** @param {Request} request */
function run({ path, source, files, args, settings, timeLimit, trace, leash }) {
  const job = new Job();
  files.forEach(([path, contents]) => job.add_file(path, contents));
  args.forEach((arg) => job.add_arg(arg));
  settings.forEach(([name, value]) => job.set(name, value));
  job.check();

  /** @type {string | null} */
  let panic = null;
  // A page's security policy may forbid reading blobs.
  const isLeashed = leash !== undefined && isReadable(leash);
  reply({ kind: "started", isLeashed });
  try {
    const finished = job.run(path, source, timeLimit, trace, {
      // These bytes are a view of all of the engine's memory, which a message would copy.
      output: (bytes, isError) => reply({ kind: "output", bytes: bytes.slice(), isError }),
      isStopped: () => isLeashed && !isReadable(leash),
      ended: () => reply({ kind: "ended" }),
      panicked: (message) => (panic = message),
    });
    const { limit, status } = finished;
    reply({ kind: "finished", ending: { endedBy: limit ?? "exit", status, trace: finished.trace ?? null } });
  } catch (error) {
    try {
      send_last_output();
    } catch {
      // The crash has left too little of the engine for that.
    }
    reply({ kind: "finished", ending: { endedBy: "crash", message: describeCrash(error, panic) } });
  }
}

self.onmessage = async ({ data: { module, request } }) => {
  try {
    await start({ module_or_path: module });
    if (request) {
      run(request);
    } else {
      reply({ kind: "described", json: describe_settings() });
    }
  } catch (error) {
    reply({ kind: "refused", message: error instanceof Error ? error.message : `${error}` });
  }
};
