// An example of howdah.js, for embed.html.

import { run } from "./howdah.js";

/** @param {string} id */
const element = (id) => /** @type {HTMLTextAreaElement} */ (document.getElementById(id));

/** @type {ReturnType<typeof run> | undefined} */
let running;

element("stop").onclick = () => running?.stop();

element("run").onclick = async () => {
  running?.stop();
  const mine = run(element("source").value, {
    files: { "notes.txt": "A howdah is a seat on the back of an elephant." },
    args: ["5"],
    settings: { memory_limit: "32M" },
    onOutput: (text) => element("output").append(text),
  });
  running = mine;
  element("output").textContent = "";
  element("status").textContent = "Running…";
  const status = await mine.then((result) => result.message ?? `Ended by ${result.endedBy}.`, String);
  if (running === mine) {
    element("status").textContent = status;
  }
};
