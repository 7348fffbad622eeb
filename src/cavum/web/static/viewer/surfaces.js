// The mask's surfaces in 3D.
import { h } from "../dom.js";
import { attach, rgbOf } from "./niivue.js";

const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer;
// On black, a surface needs more opacity than on the report's white.
const DENSER = 1.8;

export class Surfaces {
  #canvas = h("canvas", { "aria-label": "3D view" });
  #empty = h("span", { class: "empty muted", hidden: true }, "The shape appears here once there is a mask.");
  #sides = ["left", "right"].map((edge) => h("span", { class: `letter ${edge}` }));
  #view;

  constructor(enlargeButton) {
    this.element = h("div", { class: "pane solid", "data-plane": "3d" }, h("div", {}, this.#canvas),
      h("span", { class: "caption" }, "3D ", h("span", { class: "muted" }, "drag to turn")), enlargeButton, this.#sides, this.#empty);
  }

  async start(signal) {
    const options = {
      sliceType: niivue.SLICE_TYPE.RENDER, show3Dcrosshair: false,
      clipPlaneHotKey: "", cycleClipPlaneHotKey: "", viewModeHotKey: "",
    };
    this.#view = await attach(this.#canvas, options, signal, { smooth: true });
    this.#view.onAzimuthElevationChange = (azimuth) => {
      const letters = ["LR", "AP", "RL", "PA"].at(Math.round(azimuth / 90) % 4);
      this.#sides.forEach((side, n) => (side.textContent = letters[n]));
    };
    this.#view.setRenderAzimuthElevation(180, 0);
  }

  show(surfaces) {
    const view = this.#view, meshShaderIndex = view.meshShaderNameToNumber("Phong");
    view.meshes.splice(0).forEach((mesh) => mesh.unloadMesh(view.gl));
    // What is translucent must be drawn after what is solid.
    for (const { vertices, faces, colour, opacity } of surfaces.toSorted((a, b) => b.opacity - a.opacity)) {
      const mesh = new niivue.NVMesh(new Float32Array(bytesOf(vertices)), new Uint32Array(bytesOf(faces)), "",
        Uint8Array.of(...rgbOf(colour), 255), Math.min(1, opacity * DENSER), true, view.gl);
      view.meshes.push(Object.assign(mesh, { meshShaderIndex }));
    }
    this.#empty.hidden = surfaces.length > 0;
    this.#sides.forEach((side) => (side.hidden = !surfaces.length));
    view.drawScene();
  }
}
