// Starting and ending NiiVue, which the page loads as a classic script.
const COMMON = { logLevel: "error", loadingText: "", dragAndDropEnabled: false, backColor: [0, 0, 0, 1] };

export const rgbOf = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

export async function attach(canvas, options, signal, { smooth }) {
  const view = new niivue.Niivue({ ...COMMON, ...options });
  await view.attachToCanvas(canvas, smooth);
  // A browser allows few graphics contexts, and each holds a scan.
  const end = () => {
    view.cleanup();
    view.initialized = false;
    view.gl.getExtension("WEBGL_lose_context").loseContext();
  };
  if (signal.aborted) end();
  signal.throwIfAborted();
  signal.addEventListener("abort", end);
  return view;
}
