// Starts the explorer. It runs PHP through the same module as any other page.

import * as howdah from "./howdah.js";

try {
  const { default: load, explore } = await import("./howdah-explorer.js");
  await load();
  explore(howdah);
} catch (error) {
  document.body.textContent = `The region explorer could not start: ${error}`;
}
