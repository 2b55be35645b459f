// Starts the explorer. It runs PHP through the same module as any other page.

import { listDropped } from "./files.js";
import * as howdah from "./howdah.js";

try {
  const { default: load, explore } = await import("./howdah-explorer.js");
  await load();
  explore({ ...howdah, listDropped });
} catch (error) {
  document.body.textContent = `The region explorer could not start. ${howdah.missingSupport() ?? error}`;
}
