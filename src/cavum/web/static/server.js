// Requests. Their paths are relative, because the page's own address holds the token.
import { h } from "./dom.js";

export async function request(method, path, { json, body, signal } = {}) {
  const content = json ? { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(`api/${path}`, { method, signal, ...content }).catch((error) => {
    throw signal?.aborted ? error : new Error("Cavum does not answer. Check that `cavum serve` is still running.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (path, signal) => (await request("GET", path, { signal })).json();
export const getBytes = async (path, signal) => (await request("GET", path, { signal })).arrayBuffer();
export const send = async (method, path, json, signal) => (await request(method, path, { json, signal })).json();

export async function download(path) {
  const response = await request("GET", path), href = URL.createObjectURL(await response.blob());
  h("a", { href, download: response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1] }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
