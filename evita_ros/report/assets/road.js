// Draws a map from roads.py: its surface, paint, crosswalks, signs and lights.

const TILE = 150; // m; only the tiles in view are drawn, so that a city plays smoothly
const LIGHT_BARS = {
  red: { width: 0.8, dash: [] },
  yellow: { width: 0.7, dash: [0.5, 0.35] },
  green: { width: 0.3, dash: [] },
};

class Road {
  static known = new Map();

  static numbered(index) {
    if (index === null) return null;
    if (!Road.known.has(index)) {
      Road.known.set(index, new Road(readJson(document.getElementById(`road-${index}`))));
    }
    return Road.known.get(index);
  }

  constructor({ lanes, crosswalks, bridges, stops }) {
    this.origin = lanes.length ? unpack(lanes[0].left)[0] : [0, 0];
    this.tiles = new Map();
    for (const lane of lanes) this.addLane(unpack(lane.left), unpack(lane.right), lane);
    this.crosswalks = crosswalks.map(({ ends, area }) => ({ ends: unpack(ends), area }));
    this.bridges = bridges.map((bridge) => new Bridge(bridge));
    this.stops = stops.map((stop) => ({ ...stop, pose: unpack(stop.pose, 4)[0] }));
  }

  addLane(left, right, { paint, isShoulder }) {
    const key = left[0].map((value) => Math.floor(value / TILE)).join();
    if (!this.tiles.has(key)) {
      this.tiles.set(key, { surface: new Path2D(), lanes: new Path2D(), s: new Path2D(), d: new Path2D(), corners: [] });
    }
    const tile = this.tiles.get(key);
    const ring = [...left, ...right.toReversed()];
    this.trace(tile.surface, ring).closePath();
    if (!isShoulder) this.trace(tile.lanes, ring).closePath();
    [left, right].forEach((bound, side) => paint[side] !== "-" && this.trace(tile[paint[side]], bound));
    const [west, south, east, north] = boundsOf([...tile.corners, ...ring]);
    tile.corners = [[west, north], [east, south]];
  }

  trace(path, points) {
    points.forEach(([x, y], k) => path[k ? "lineTo" : "moveTo"](x - this.origin[0], y - this.origin[1]));
    return path;
  }

  draw(pen, view) {
    this.drawLanes(pen, view);
    if (view.scale < 1) return;
    for (const { ends, area } of this.crosswalks) {
      const length = Math.hypot(ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]) || 1;
      const dash = [0.55 * view.scale, 0.55 * view.scale];
      const line = ends.map((end) => view.toScreen(end));
      if (view.shows(line[0], length * view.scale)) {
        strokeLine(pen, line, "paint", ((0.8 * area) / length) * view.scale, { dash, alpha: 0.8 });
      }
    }
  }

  drawLanes(pen, view) {
    const tiles = [...this.tiles.values()].filter(({ corners }) => {
      const [[left, top], [right, bottom]] = corners.map((corner) => view.toScreen(corner));
      return right > -20 && bottom > -20 && left < view.width + 20 && top < view.height + 20;
    });
    const pixel = 1 / view.scale;
    const stroke = (layer, colourName, width) => {
      Object.assign(pen, { strokeStyle: colour(colourName), lineWidth: width });
      for (const tile of tiles) pen.stroke(tile[layer]);
    };
    pen.save();
    pen.translate(...view.toScreen(this.origin));
    pen.scale(view.scale, -view.scale);
    // A wide outline under a narrower one leaves a kerb round all lanes, and closes their gaps.
    stroke("surface", "kerb", 0.6 + 2 * pixel);
    for (const [layer, colourName] of [["surface", "shoulder"], ["lanes", "asphalt"]]) {
      stroke(layer, colourName, 0.6);
      pen.fillStyle = colour(colourName);
      for (const tile of tiles) pen.fill(tile[layer]);
    }
    if (view.scale > 1.2) {
      stroke("s", "paint", Math.max(0.14, 0.8 * pixel));
      pen.setLineDash([3, 4.5]);
      stroke("d", "paint", Math.max(0.14, 0.8 * pixel));
    }
    pen.restore();
  }

  /** `lights` maps a light's id to its colour. */
  drawStops(pen, view, lights) {
    if (view.scale < 1) return;
    const rows = new Map(); // the looks that a lane has shown, as its lights may differ in colour
    for (const { kind, id, lane, pose } of this.stops) {
      const place = view.toScreen(pose);
      const look = kind === "light" ? (lights.get(id) ?? "unknown") : kind;
      const shown = rows.get(lane) ?? [];
      if (!view.shows(place, 60) || shown.includes(look)) continue;
      rows.set(lane, [...shown, look]);
      pen.save();
      pen.translate(...place);
      pen.scale(view.scale, view.scale);
      pen.rotate(-pose[2]);
      pen.translate(-shown.length, 0);
      const bar = LIGHT_BARS[look];
      const across = [[0, -pose[3] / 2 + 0.15], [0, pose[3] / 2 - 0.15]];
      strokeLine(pen, across, bar ? look : "paint", bar?.width ?? 0.5, { dash: bar?.dash });
      if (kind !== "light") drawSign(pen, kind);
      pen.restore();
    }
  }
}

/** A deck above another road, from bridges.py. It covers what is lower than `z`. */
class Bridge {
  constructor({ z, outlines, lines }) {
    this.z = z;
    this.outlines = outlines.map((ring) => unpack(ring));
    this.lines = lines.map(([paint, line]) => [paint, unpack(line)]);
  }

  covers({ x, y, z }) {
    const crosses = ([x0, y0], [x1, y1]) => y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
    const holds = (ring) => ring.slice(1).filter((point, k) => crosses(ring[k], point)).length % 2;
    return z < this.z && this.outlines.some(holds);
  }

  draw(pen, view, opacity) {
    const onScreen = (points) => points.map((point) => view.toScreen(point));
    const deck = new Path2D();
    for (const ring of this.outlines) onScreen(ring).forEach((point, k) => deck[k ? "lineTo" : "moveTo"](...point));
    pen.save();
    Object.assign(pen, { fillStyle: colour("asphalt"), globalAlpha: opacity });
    pen.fill(deck);
    Object.assign(pen, { strokeStyle: colour("bystander"), lineWidth: 1.5, globalAlpha: 0.8 });
    pen.stroke(deck);
    pen.restore();
    for (const [paint, line] of view.scale > 1.2 ? this.lines : []) {
      const dash = paint === "d" ? [3 * view.scale, 4.5 * view.scale] : [];
      strokeLine(pen, onScreen(line), "paint", Math.max(0.14 * view.scale, 0.8), { dash, alpha: opacity });
    }
  }
}

/** Painted on the lane before its line: an octagon to stop, a triangle to yield. */
function drawSign(pen, kind) {
  const [sides, turn] = kind === "stop_sign" ? [8, Math.PI / 8] : [3, Math.PI];
  pen.beginPath();
  for (let k = 0; k < sides; k++) {
    const angle = turn + (2 * Math.PI * k) / sides;
    pen.lineTo(-2 + Math.cos(angle), Math.sin(angle));
  }
  pen.closePath();
  const [fill, edge] = kind === "stop_sign" ? ["red", "paint"] : ["paint", "red"];
  Object.assign(pen, { fillStyle: colour(fill), strokeStyle: colour(edge), lineWidth: 0.22 });
  pen.fill();
  pen.stroke();
}
