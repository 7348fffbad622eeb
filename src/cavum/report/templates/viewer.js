// Unpacks what viewer_data.py packed and shows it in two NiiVue canvases. Points are RAS mm unless named otherwise.
(() => {
  "use strict";
  const root = document.getElementById("viewer");
  const find = (selector) => root.querySelector(selector);
  const OVERLAY_OPACITY = 0.3, OUTLINE_OPACITY = 0.6, SEE_THROUGH = 0.25, TUBE_RADIUS_MM = 0.6;
  const NIFTI_UINT8 = 2, NIFTI_LABELS = 1002;
  // Lit from beside the viewer. A translucent surface is denser where it turns away, as glass is.
  const SURFACE_SHADER = `#version 300 es
    precision highp float;
    uniform float opacity;
    in vec4 vClr;
    in vec3 vN;
    out vec4 color;
    void main() {
      vec3 normal = normalize(vN);
      float light = max(dot(normal, normalize(vec3(0.3, 0.45, -0.85))), 0.0);
      float density = opacity < 1.0 ? opacity * (1.6 - 0.9 * abs(normal.z)) : 1.0;
      color = vec4(vClr.rgb * (0.4 + 0.65 * light) + 0.15 * pow(light, 30.0), min(density, 1.0));
    }`;
  const COMMON = {
    logLevel: "error", loadingText: "", dragAndDropEnabled: false, scrollRequiresFocus: true, dragMode: 0,
    clipPlaneHotKey: "", cycleClipPlaneHotKey: "", viewModeHotKey: "", fontColor: [1, 1, 1, 1],
    crosshairColor: [1, 1, 1, 0.7], crosshairWidthUnit: "mm",
  };

  const swapLpsRas = ([x, y, z]) => [-x, -y, z];
  const minus = (a, b) => a.map((value, i) => value - b[i]);
  const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
  const unit = (a) => a.map((value) => value / Math.hypot(...a));

  async function inflate(base64) {
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  }

  async function unpackTriples(base64) {
    const planes = await inflate(base64), n = planes.length / 4, values = new Int32Array(n);
    for (let i = 0; i < n; i++) {
      const zigzag = planes[i] | (planes[n + i] << 8) | (planes[2 * n + i] << 16) | (planes[3 * n + i] << 24);
      values[i] = ((zigzag >>> 1) ^ -(zigzag & 1)) + (i < 3 ? 0 : values[i - 3]);
    }
    return values;
  }

  // Level 0 is kept for padding.
  async function unpackGrey({ size, strips, padding }) {
    const grey = new Uint8Array(size[0] * size[1] * size[2]);
    let at = 0;
    for (const strip of strips) {
      const picture = Object.assign(new Image(), { src: `data:image/jpeg;base64,${strip}` });
      await new Promise((onload, onerror) => Object.assign(picture, { onload, onerror }));
      const { width, height } = picture;
      const canvas = Object.assign(document.createElement("canvas"), { width, height });
      const context = canvas.getContext("2d", { willReadFrequently: true });
      context.drawImage(picture, 0, 0);
      const rgba = context.getImageData(0, 0, width, height).data;
      for (let i = 0; i < rgba.length; i += 4) grey[at++] = rgba[i] || 1;
    }
    for (const voxel of await unpackMask(padding, size)) grey[voxel] = 0;
    return grey;
  }

  // The flat indices of a mask's voxels in the scan.
  async function unpackMask(mask, [columns, rows]) {
    if (!mask) return [];
    const { start, size } = mask, bits = await inflate(mask.bits), voxels = [];
    for (let z = 0, i = 0; z < size[2]; z++) {
      for (let y = 0; y < size[1]; y++) {
        const first = ((start[2] + z) * rows + start[1] + y) * columns + start[0];
        for (let x = 0; x < size[0]; x++, i++) if ((bits[i >> 3] >> (i & 7)) & 1) voxels.push(first + x);
      }
    }
    return voxels;
  }

  // The flat indices of the voxels that a path's tube touches.
  function voxelsAlong(points, volume, size) {
    const voxels = new Set();
    const mark = (point) => {
      // NiiVue counts voxels towards the right and the front; the array runs the other way.
      const [right, front, z] = volume.mm2vox(point), x = size[0] - 1 - right, y = size[1] - 1 - front;
      if ([x, y, z].every((index, i) => index >= 0 && index < size[i])) voxels.add((z * size[1] + y) * size[0] + x);
    };
    points.forEach((end, n) => {
      const back = minus(points[Math.max(n - 1, 0)], end), steps = Math.ceil(Math.hypot(...back) / 0.2) + 1;
      for (let step = 0; step < steps; step++) {
        const centre = end.map((value, i) => value + (back[i] * step) / steps);
        mark(centre);
        for (const axis of [0, 1, 2]) {
          for (const sign of [-1, 1]) mark(centre.map((value, i) => value + (i === axis) * sign * TUBE_RADIUS_MM));
        }
      }
    });
    return voxels;
  }

  // A closed cylinder around each step of a path.
  function tube(points) {
    const sides = 8, vertices = [], faces = [];
    for (let n = 1; n < points.length; n++) {
      const along = unit(minus(points[n], points[n - 1])), first = vertices.length / 3;
      if (Number.isNaN(along[0])) continue;
      const u = unit(cross(along, Math.abs(along[0]) < 0.9 ? [1, 0, 0] : [0, 1, 0])), v = cross(along, u);
      const add = (point, offset) => vertices.push(...point.map((value, i) => value + TUBE_RADIUS_MM * offset(i)));
      add(points[n - 1], (i) => -along[i]);
      add(points[n], (i) => along[i]);
      for (let side = 0; side < sides; side++) {
        const angle = (2 * Math.PI * side) / sides;
        for (const end of [n - 1, n]) add(points[end], (i) => u[i] * Math.cos(angle) + v[i] * Math.sin(angle));
        const a = first + 2 + 2 * side, b = first + 2 + 2 * ((side + 1) % sides);
        faces.push(first, b, a, a, b, b + 1, a, b + 1, a + 1, first + 1, a + 1, b + 1);
      }
    }
    return [Float32Array.from(vertices), Uint32Array.from(faces)];
  }

  const channels = (colours) => Object.fromEntries([..."RGB"].map((name, n) => [name, colours.map((rgb) => rgb[n])]));
  const isOn = (part) => find(`[data-group="${part.group}"]`).checked;

  async function showSlices({ scan, parts, traces, paddingRgb }) {
    const view = new niivue.Niivue({
      ...COMMON, isRadiologicalConvention: true, sagittalNoseLeft: true, crosshairWidth: 0.4, crosshairGap: 4,
      multiplanarLayout: niivue.MULTIPLANAR_TYPE.ROW, multiplanarShowRender: niivue.SHOW_RENDER.NEVER,
      multiplanarPadPixels: 4, atlasOutline: OUTLINE_OPACITY,
    });
    await view.attachToCanvas(find(".slices canvas"), false);
    const load = (array) => niivue.NVImage.loadFromUrl({
      url: niivue.NVImage.createNiftiArray(scan.size, scan.spacing, scan.affine, NIFTI_UINT8, array), name: "volume.nii",
    });
    const grey = await load(await unpackGrey(scan)), overlay = await load(new Uint8Array(grey.img.length));
    view.addColormap("scan", { ...channels([paddingRgb, [0, 0, 0], [255, 255, 255]]), A: [255, 255, 255], I: [0, 1, 255] });
    grey.setColormap("scan");
    Object.assign(grey, { cal_min: 0, cal_max: 255 });
    overlay.setColormapLabel(channels([[0, 0, 0], ...[...parts, ...traces].map(({ rgb }) => rgb)]));
    overlay.hdr.intent_code = NIFTI_LABELS;
    overlay.opacity = OVERLAY_OPACITY;

    const marked = [
      ...(await Promise.all(parts.map(({ mask }) => unpackMask(mask, scan.size)))),
      ...traces.map(({ points }) => voxelsAlong(points, grey, scan.size)),
    ];
    const paint = () => {
      const labels = overlay.img.fill(0);
      if (!find('[name="overlay"]').checked) return;
      marked.forEach((voxels, n) => {
        if (n >= parts.length || isOn(parts[n])) for (const voxel of voxels) labels[voxel] = n + 1;
      });
    };
    paint();
    view.addVolume(grey);
    view.addVolume(overlay);
    root.addEventListener("change", ({ target }) => {
      if (target.name === "see-through") return;
      paint();
      view.updateGLVolume();
    });
    return view;
  }

  async function showSurfaces({ parts, traces }) {
    const view = new niivue.Niivue({
      ...COMMON, sliceType: niivue.SLICE_TYPE.RENDER, show3Dcrosshair: true, crosshairWidth: 0.3, isOrientCube: true,
    });
    await view.attachToCanvas(find(".surfaces canvas"), true);
    const meshShaderIndex = view.setCustomMeshShader(SURFACE_SHADER);
    const build = (vertices, faces, rgb) => Object.assign(
      new niivue.NVMesh(vertices, faces, "", Uint8Array.of(...rgb, 255), 1, true, view.gl), { meshShaderIndex },
    );
    const tubes = traces.map(({ points, rgb }) => [...tube(points), rgb]).filter(([vertices]) => vertices.length);
    const fixed = tubes.map((arrays) => build(...arrays)), meshes = new Map();
    // What is translucent must be drawn after what is solid.
    for (const part of parts.filter(({ mesh }) => mesh).sort((a, b) => b.opacity - a.opacity)) {
      const vertices = Float32Array.from(await unpackTriples(part.mesh.vertices), (value) => value * part.mesh.step);
      meshes.set(part, build(vertices, Uint32Array.from(await unpackTriples(part.mesh.faces)), part.rgb));
    }
    const restyle = () => {
      const limit = find('[name="see-through"]').checked ? SEE_THROUGH : 1;
      meshes.forEach((mesh, part) => Object.assign(mesh, { visible: isOn(part), opacity: Math.min(part.opacity, limit) }));
    };
    restyle();
    view.meshes.push(...fixed, ...meshes.values());
    find(".surfaces").hidden = !view.meshes.length;

    view.onAzimuthElevationChange = (azimuth) => {
      const quarter = ((Math.round(azimuth / 90) % 4) + 4) % 4;
      root.querySelectorAll(".side").forEach((side, n) => (side.textContent = ["LR", "AP", "RL", "PA"][quarter][n]));
    };
    view.scene.volScaleMultiplier = 1.15;
    view.setRenderAzimuthElevation(180, 0);
    root.addEventListener("change", () => {
      restyle();
      view.drawScene();
    });
    root.addEventListener("click", ({ target }) => {
      if (target.dataset.turn) view.setRenderAzimuthElevation(...target.dataset.turn.split(",").map(Number));
    });
    return view;
  }

  function link(slices, surfaces, start) {
    const follow = () => {
      const point = Array.from(slices.frac2mm(slices.scene.crosshairPos, 0, true)).slice(0, 3);
      find("output").textContent = swapLpsRas(point).map((value) => value.toFixed(1)).join(", ");
      surfaces.scene.crosshairPos = surfaces.mm2frac(point);
      surfaces.drawScene();
    };
    const moveTo = (point) => {
      slices.scene.crosshairPos = slices.mm2frac(point, 0, true).map((share) => Math.min(Math.max(share, 0), 1));
      slices.drawScene();
      follow();
    };
    slices.onLocationChange = follow;
    moveTo(start);
    document.addEventListener("click", ({ target }) => {
      const point = target.closest("[data-point]")?.dataset.point.split(",").map(parseFloat);
      if (point?.length !== 3 || !point.every(Number.isFinite)) return;
      moveTo(swapLpsRas(point));
      find(".slices").scrollIntoView({ block: "nearest" });
    });
    document.querySelectorAll("[data-point]").forEach((element) => element.classList.add("jumps"));
  }

  function fail(reason) {
    find(".status").textContent = `The interactive view cannot be shown: ${reason}. The rest of the report is complete.`;
    root.dataset.state = "failed";
  }

  document.addEventListener("DOMContentLoaded", async () => {
    if (!document.createElement("canvas").getContext("webgl2")) {
      return fail("this browser has no WebGL2, or it is switched off");
    }
    try {
      const data = JSON.parse(find('script[type="application/json"]').textContent);
      link(await showSlices(data), await showSurfaces(data), data.start);
      root.dataset.state = "ready";
    } catch (error) {
      fail(error.message ?? "its pictures could not be read");
      throw error;
    }
  });
})();
