// Runs PHP in a Web Worker. This module is public: docs/explorer.md describes it.

/**
 * @typedef {object} Options
 * @property {Record<string, string | Uint8Array>} [files] What the script can read, by path.
 * @property {string} [path] Where the script is among them.
 * @property {string[]} [args] `$argv`, after the script's name.
 * @property {Record<string, string | number | boolean>} [settings] What `-d` takes, and `jit` for `--jit`.
 * @property {number} [timeLimit] In seconds. 0 is none.
 * @property {boolean} [trace] Whether to record a trace.
 * @property {(text: string, stream: "stdout" | "stderr") => void} [onOutput] Gets output as it comes.
 */

/**
 * @typedef {object} Result
 * @property {"exit" | "time" | "memory" | "stop" | "crash"} endedBy
 * @property {number | null} status The exit status, if the script got to give one.
 * @property {string} output
 * @property {string} errorOutput
 * @property {string | null} message What went wrong, if the worker had to be ended.
 * @property {string | null} trace JSON.
 */

/**
 * @typedef {object} Setting
 * @property {string} name
 * @property {string} default
 * @property {string} eager Its value in eager mode.
 * @property {string} help
 * @property {string[]} choices
 */

const DEFAULT_TIME_LIMIT = 30;
// The engine ends a script itself, and so keeps its trace. This is for one that is stuck where it can't.
const GRACE_SECONDS = 3;
// A timer takes anything longer as no wait at all.
const LONGEST_TIMER = 2 ** 31 - 1;
const OPTIONS = ["files", "path", "args", "settings", "timeLimit", "trace", "onOutput"];

// The smallest modules that use each feature of WebAssembly that the engine or its generated code needs.
const HEADER = [0, 97, 115, 109, 1, 0, 0, 0];
const ONE_FUNCTION = [1, 4, 1, 96, 0, 0, 3, 2, 1, 0];
const FEATURES = {
  "tail calls": [...ONE_FUNCTION, 10, 6, 1, 4, 0, 18, 0, 11],
  "multiple results": [1, 6, 1, 96, 0, 2, 127, 127],
  "reference types": [...ONE_FUNCTION, 10, 7, 1, 5, 0, 208, 112, 26, 11],
  "bulk memory": [...ONE_FUNCTION, 5, 3, 1, 0, 1, 10, 14, 1, 12, 0, 65, 0, 65, 0, 65, 0, 252, 10, 0, 0, 11],
};

/**
 * Says what this browser lacks for running PHP, if anything.
 * @returns {string | null}
 */
export function missingSupport() {
  if (typeof WebAssembly !== "object") {
    return "This browser has no WebAssembly, or has it turned off.";
  }
  const missing = Object.entries(FEATURES)
    .filter(([, sections]) => !WebAssembly.validate(new Uint8Array([...HEADER, ...sections])))
    .map(([name]) => name);
  return missing.length === 0
    ? null
    : `This browser's WebAssembly lacks ${missing.join(" and ")}, which Howdah needs to run PHP. A newer one has that.`;
}

/** @type {Promise<WebAssembly.Module> | undefined} */
let engine;

/** Compiles the engine once, for all workers. A download that fails is tried again by the next run. */
function compileEngine() {
  engine ??= (async () => {
    const missing = missingSupport();
    if (missing) {
      throw new Error(missing);
    }
    const response = await fetch(new URL("howdah-worker_bg.wasm", import.meta.url));
    if (!response.ok) {
      throw new Error(`The engine could not be loaded: ${response.url} gave status ${response.status}.`);
    }
    return WebAssembly.compile(await response.arrayBuffer());
  })();
  engine.catch(() => (engine = undefined));
  return engine;
}

/**
 * Gives a request a worker of its own.
 * @param {import("./worker.js").Request | null} request
 * @param {(reply: import("./worker.js").Reply) => void} listener
 */
function startWorker(request, listener) {
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  /** @param {unknown} problem */
  const refuse = (problem) =>
    listener({ kind: "refused", message: problem instanceof Error ? problem.message : `${problem}` });
  worker.onmessage = (event) => listener(event.data);
  worker.onerror = (event) => refuse(event.message ?? "The engine's worker could not be loaded.");
  compileEngine()
    .then((module) => worker.postMessage({ module, request }))
    .catch(refuse);
  return worker;
}

/**
 * @param {unknown} contents
 * @param {string} what
 */
function toBytes(contents, what) {
  if (typeof contents !== "string" && !(contents instanceof Uint8Array)) {
    throw new TypeError(`${what} must be a string or a Uint8Array.`);
  }
  return typeof contents === "string" ? new TextEncoder().encode(contents) : contents;
}

/**
 * @param {string | Uint8Array} source
 * @param {Options} options
 * @returns {import("./worker.js").Request}
 */
function toRequest(source, options) {
  const { files = {}, path = "/main.php", args = [], settings = {} } = options;
  const { timeLimit = DEFAULT_TIME_LIMIT, trace = false } = options;
  if (typeof path !== "string" || path === "") {
    throw new TypeError("path must be a file's name.");
  }
  if (typeof timeLimit !== "number" || !(timeLimit >= 0)) {
    throw new TypeError("timeLimit must be a number of seconds, or 0 for none.");
  }
  if (!Array.isArray(args)) {
    throw new TypeError("args must be an array.");
  }
  /** @param {string} name @param {unknown} value */
  const spell = (name, value) =>
    typeof value === "boolean" ? (name === "jit" ? ["off", "on"] : ["0", "1"])[Number(value)] : `${value}`;
  return {
    path,
    source: toBytes(source, "The source"),
    files: Object.entries(files).map(([path, contents]) => [path, toBytes(contents, `The file ${path}`)]),
    args: args.map(String),
    settings: Object.entries(settings).map(([name, value]) => [name, spell(name, value)]),
    timeLimit,
    trace,
  };
}

/**
 * Runs a script. The promise is rejected only if it can't start: whatever the script does gives a result.
 * @param {string | Uint8Array} source
 * @param {Options} [options]
 * @returns {Promise<Result> & {stop(): void}}
 */
export function run(source, options = {}) {
  let stop = () => {};
  /** @type {Promise<Result>} */
  const result = new Promise((resolve, reject) => {
    for (const name of Object.keys(options).filter((name) => !OPTIONS.includes(name))) {
      console.warn(`howdah.js has no option "${name}". It has ${OPTIONS.join(", ")}.`);
    }
    const request = toRequest(source, options);
    request.leash = request.trace ? URL.createObjectURL(new Blob(["run"], { type: "text/plain" })) : undefined;
    const [stdout, stderr] = [0, 1].map(() => ({ text: "", decoder: new TextDecoder("utf-8", { ignoreBOM: true }) }));
    let isOver = false;
    let isLeashed = false;
    let isStopped = false;
    let watchdog = 0;

    /** @param {boolean} isError @param {Uint8Array} [bytes] Without any, what is left of a character is given up. */
    const print = (isError, bytes) => {
      const stream = isError ? stderr : stdout;
      const text = stream.decoder.decode(bytes, { stream: bytes !== undefined });
      stream.text += text;
      if (text) {
        options.onOutput?.(text, isError ? "stderr" : "stdout");
      }
    };
    const close = () => {
      isOver = true;
      worker.terminate();
      clearTimeout(watchdog);
      URL.revokeObjectURL(request.leash ?? "");
    };
    /** @param {Pick<Result, "endedBy"> & Partial<Result>} ending */
    const finish = (ending) => {
      if (!isOver) {
        close();
        try {
          [false, true].forEach((isError) => print(isError));
        } finally {
          const printed = { output: stdout.text, errorOutput: stderr.text };
          const stopped = isStopped ? /** @type {const} */ ({ endedBy: "stop", status: null, message: null }) : {};
          resolve({ status: null, message: null, trace: null, ...printed, ...ending, ...stopped });
        }
      }
    };
    const worker = startWorker(request, (reply) => {
      if (isOver) {
        return;
      } else if (reply.kind === "started") {
        isLeashed = reply.isLeashed;
        if (request.timeLimit > 0) {
          const message = `The script was still running ${GRACE_SECONDS} seconds past its time limit.`;
          const wait = Math.min((request.timeLimit + GRACE_SECONDS) * 1000, LONGEST_TIMER);
          watchdog = setTimeout(() => finish({ endedBy: "time", message }), wait);
        }
      } else if (reply.kind === "output" && !isStopped) {
        print(reply.isError, reply.bytes);
      } else if (reply.kind === "ended") {
        clearTimeout(watchdog);
      } else if (reply.kind === "finished") {
        finish(reply.ending);
      } else if (reply.kind === "refused") {
        close();
        reject(new Error(reply.message));
      }
    });
    // A run with a trace is asked to end by itself, and prints no more meanwhile. A second call doesn't wait for that.
    stop = () => {
      if (!isLeashed || isStopped) {
        finish({ endedBy: "stop" });
      } else if (!isOver) {
        isStopped = true;
        URL.revokeObjectURL(request.leash ?? "");
        clearTimeout(watchdog);
        watchdog = setTimeout(() => finish({ endedBy: "stop" }), GRACE_SECONDS * 1000);
      }
    };
  });
  return Object.assign(result, { stop });
}

/**
 * The JIT's settings.
 * @returns {Promise<Setting[]>}
 */
export function describeSettings() {
  return new Promise((resolve, reject) => {
    const worker = startWorker(null, (reply) => {
      worker.terminate();
      if (reply.kind === "described") {
        resolve(JSON.parse(reply.json));
      } else {
        reject(new Error(reply.kind === "refused" ? reply.message : "The engine gave no settings."));
      }
    });
  });
}
