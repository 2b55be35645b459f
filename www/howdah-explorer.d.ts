// What wasm-bindgen makes of visualizer/app, so that start.js can be checked without building it.

export default function load(): Promise<unknown>;

export function explore(engine?: typeof import("./howdah.js") & typeof import("./files.js")): void;
