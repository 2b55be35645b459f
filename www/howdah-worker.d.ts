// What wasm-bindgen makes of visualizer/worker, so that worker.js can be checked without building it.

export default function start(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;

export function describe_settings(): string;

export function send_last_output(): void;

interface Listener {
  isStopped(): boolean;
  output(bytes: Uint8Array, isError: boolean): void;
  ended(): void;
  panicked(message: string): void;
}

interface Finished {
  status: number;
  limit?: "time" | "memory" | "stop";
  trace?: string;
}

export class Job {
  add_file(path: string, contents: Uint8Array): void;
  add_arg(arg: string): void;
  set(name: string, value: string): void;
  check(): void;
  run(path: string, source: Uint8Array, seconds: number, records: boolean, listener: Listener): Finished;
}
