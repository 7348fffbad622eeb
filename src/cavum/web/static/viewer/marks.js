// What is drawn over a plane: the crosshair, points, lines and the brush. All take points in the patient.
import { h } from "../dom.js";

const CROSSHAIR = "rgba(120, 200, 255, .55)", GAP_PX = 14, PIN_PX = 8, BARS_MM = [100, 50, 20, 10, 5, 2, 1];

export class Marks {
  canvas = h("canvas");
  #pen = this.canvas.getContext("2d");

  constructor(pane) {
    this.pane = pane;
  }

  // Clears the canvas, and draws the scale bar.
  begin() {
    const [width, height] = this.pane.sizePx, pen = this.#pen, { pxPerMm } = this.pane.viewer;
    Object.assign(this.canvas, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { lineCap: "round", lineJoin: "round", font: "600 11px system-ui, sans-serif", textBaseline: "middle", fillStyle: "#fff" });
    const barMm = BARS_MM.find((mm) => mm * pxPerMm < width / 5) ?? 1;
    for (const [colour, lineWidth] of [["#000", 4], ["#fff", 2]]) this.#path([[10, height - 10], [10 + barMm * pxPerMm, height - 10]], colour, lineWidth);
    Object.assign(pen, { strokeStyle: "#000", lineWidth: 3 }).strokeText(`${barMm} mm`, 10, height - 21);
    pen.fillText(`${barMm} mm`, 10, height - 21);
  }

  crosshair(point) {
    const [x, y] = this.pane.toPixel(point), far = 10_000;
    for (const [dx, dy] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) this.#path([GAP_PX, far].map((r) => [x + r * dx, y + r * dy]), CROSSHAIR, 1);
  }

  // Strong where it passes through this slice, and faint where it is only projected.
  line(points, colour) {
    const pixels = points.map((point) => this.pane.toPixel(point));
    this.#path(pixels, colour, 1, 0.55);
    points.forEach((point, n) => n && this.pane.shows(point) && this.#path(pixels.slice(n - 1, n + 1), colour, 2.5));
  }

  pin(point, letter, colour) {
    const pen = this.#pen, [x, y] = this.pane.toPixel(point), isHere = this.pane.shows(point);
    // The letter stands beside the point, so that it hides none of the appendix.
    this.#path([[x, y], [x + 14, y - 14]], colour, 1, isHere ? 1 : 0.4);
    this.#path([[x, y]], colour, 5, isHere ? 1 : 0.4);
    this.#path([[x + 16, y - 16]], colour, 2 * PIN_PX, isHere ? 1 : 0.4);
    Object.assign(pen, { fillStyle: "#10151c", textAlign: "center" }).fillText(letter, x + 16, y - 15);
  }

  ring(point, radiusMm, colour) {
    const pen = Object.assign(this.#pen, { strokeStyle: colour, lineWidth: 1.5 });
    pen.beginPath();
    pen.arc(...this.pane.toPixel(point), radiusMm * this.pane.viewer.pxPerMm, 0, 2 * Math.PI);
    pen.stroke();
  }

  // Shown in the slice that it was drawn in.
  stroke({ points_mm: points, radius_mm: radiusMm }, colour) {
    if (points.some((point) => this.pane.depthMm(point) > 0.01)) return;
    this.#path(points.map((point) => this.pane.toPixel(point)), colour, 2 * radiusMm * this.pane.viewer.pxPerMm, 0.45);
  }

  #path(pixels, strokeStyle, lineWidth, globalAlpha = 1) {
    const pen = Object.assign(this.#pen, { strokeStyle, lineWidth, globalAlpha });
    pen.beginPath();
    // The small first step makes a lone point a dot.
    pen.moveTo(pixels[0][0] + 0.01, pixels[0][1]);
    pixels.forEach((pixel) => pen.lineTo(...pixel));
    pen.stroke();
    pen.globalAlpha = 1;
  }
}
