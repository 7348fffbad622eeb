// From dropped or chosen files to a case or a study. An entry is a file with its path within what was dropped.
import { request, send } from "./server.js";

const AT_ONCE = 4, TABLE = /\.(csv|tsv|xlsx)$/i;
const isVisible = ({ path }) => !path.split("/").some((part) => part.startsWith("."));

export const chosenEntries = (files) => files.map((file) => ({ file, path: file.webkitRelativePath || file.name }));

export async function droppedEntries({ items, files }, most) {
  const roots = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean), entries = [];
  if (!roots.some((root) => root.isDirectory)) return chosenEntries([...files]);
  const walk = async (entry) => {
    if (entries.length > most) throw new Error(`This is more than ${most.toLocaleString("en")} files. Drop the folder of one scan.`);
    if (entry.isFile) return entries.push({ file: await new Promise(entry.file.bind(entry)), path: entry.fullPath.slice(1) });
    // A folder is read in batches, until one comes back empty.
    const reader = entry.createReader();
    for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) {
      for (const child of batch) await walk(child);
    }
  };
  for (const root of roots) await walk(root);
  return entries;
}

// Resolves to the address of the new page. `report` gets the bytes sent and the total.
export async function upload(all, report, signal) {
  const entries = all.filter(isVisible), size = entries.reduce((sum, { file }) => sum + file.size, 0);
  if (!entries.length) throw new Error("There is no file in what you dropped.");
  const { id } = await send("POST", "uploads", { files: entries.length, size });
  const waiting = [...entries], failures = [];
  let sent = 0;
  const sendRest = async () => {
    for (let entry; !failures.length && (entry = waiting.pop());) {
      await request("PUT", `uploads/${id}?${new URLSearchParams({ name: entry.path })}`, { body: entry.file, signal });
      report((sent += entry.file.size), size);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, () => sendRest().catch((error) => failures.push(error))));
  if (failures.length) {
    await send("DELETE", `uploads/${id}`);
    throw failures[0];
  }
  const isStudy = entries.every(({ path }) => TABLE.test(path)), title = entries[0].path.split("/")[0].slice(0, 300);
  const made = await send("POST", isStudy ? "studies" : "cases", { upload: id, title });
  return `#/${isStudy ? "study" : "series"}/${made.id}`;
}
