// What wasm-bindgen makes of visualizer/worker, so that worker.js can be checked without building it.

export default function start(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;

export function describe_settings(): string;

interface Listener {
  output(bytes: Uint8Array, isError: boolean): void;
  ended(): void;
  panicked(message: string): void;
}

interface Finished {
  status: number;
  limit?: "time" | "memory";
  trace?: string;
}

export class Job {
  add_file(path: string, contents: Uint8Array): void;
  add_arg(arg: string): void;
  set(name: string, value: string): void;
  check(): void;
  run(source: Uint8Array, seconds: number, records: boolean, listener: Listener): Finished;
}
