// Line drawings on a square of 24.
const PATHS = {
  upload: "M12 16V4M7 9l5-5 5 5M4 15v4a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-4",
  download: "M12 4v12M7 11l5 5 5-5M4 20h16",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  report: "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
  crosshair: "M12 3v6M12 15v6M3 12h6M15 12h6",
  pin: "M12 21s-6-6-6-11a6 6 0 0 1 12 0c0 5-6 11-6 11zM12 10h.01",
  brush: "M20 4l-9 8 2 2zM9 13c-3 0-3 4-5 6 4 1 8 0 8-3",
  eraser: "M9 20l-5-5L14 5l6 6-9 9zM9 10l6 6M11 20h9",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  enlarge: "M14 4h6v6M10 20H4v-6M20 4l-6 6M4 20l6-6",
  close: "M6 6l12 12M18 6L6 18",
  up: "M6 14l6-6 6 6",
  pencil: "M4 20l1-4L16 5l3 3L8 19z",
};
const SVG = "http://www.w3.org/2000/svg";

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
