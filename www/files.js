// Listing the files that are dropped on the explorer, with those in any folders.

/** Folders that hold no PHP worth running, and may hold very many files. */
const SKIPPED = /^(\..+|node_modules)$/;

/**
 * @param {FileSystemEntry} entry
 * @param {string} path
 * @param {[string, File][]} found
 * @param {number} limit
 */
async function gather(entry, path, found, limit) {
  if (entry.isFile) {
    const file = /** @type {FileSystemFileEntry} */ (entry);
    found.push([path, await new Promise((resolve, reject) => file.file(resolve, reject))]);
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {() => Promise<FileSystemEntry[]>} */
  const readSome = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let entries = await readSome(); entries.length > 0; entries = await readSome()) {
    for (const inner of entries.filter(({ name }) => !SKIPPED.test(name))) {
      if (found.length > limit) {
        return;
      }
      await gather(inner, `${path}/${inner.name}`, found, limit);
    }
  }
}

/**
 * Each file with its path. A lone folder's own name is left out. It stops once it has more than `limit`.
 * @param {DataTransfer} transfer
 * @param {number} limit
 * @returns {Promise<[string, File][]>}
 */
export async function listDropped(transfer, limit) {
  // The items are gone once the event has been handled.
  const items = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  /** @type {[string, File][]} */
  const found = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) {
      await gather(entry, items.length === 1 ? "" : entry.name, found, limit);
    } else if (file) {
      found.push([file.name, file]);
    }
  }
  return found;
}
