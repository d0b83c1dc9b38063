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

  constructor({ lanes, crosswalks, decks, stops }) {
    this.origin = lanes.length ? unpack(lanes[0].left)[0] : [0, 0];
    this.tiles = new Map();
    for (const lane of lanes) this.addLane(unpack(lane.left), unpack(lane.right), lane.paint);
    this.crosswalks = crosswalks.map(({ ends, area }) => ({ ends: unpack(ends), area }));
    this.decks = decks.map(({ left, right, z }) => ({ bounds: [unpack(left), unpack(right)], z }));
    this.stops = stops.map((stop) => ({ ...stop, pose: unpack(stop.pose, 4)[0] }));
  }

  addLane(left, right, paint) {
    const key = left[0].map((value) => Math.floor(value / TILE)).join();
    if (!this.tiles.has(key)) {
      this.tiles.set(key, { surface: new Path2D(), s: new Path2D(), d: new Path2D(), corners: [] });
    }
    const tile = this.tiles.get(key);
    const ring = [...left, ...right.toReversed()];
    this.trace(tile.surface, ring).closePath();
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
    stroke("surface", "asphalt", 0.6);
    pen.fillStyle = colour("asphalt");
    for (const tile of tiles) pen.fill(tile.surface);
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

/** A stretch of lane above another road, which shows through a little. */
function drawDeck(pen, view, deck) {
  const [left, right] = deck.bounds.map((bound) => bound.map((point) => view.toScreen(point)));
  pen.save();
  Object.assign(pen, { fillStyle: colour("asphalt"), globalAlpha: 0.8 });
  pen.beginPath();
  for (const point of [...left, ...right.toReversed()]) pen.lineTo(...point);
  pen.fill();
  pen.restore();
  for (const bound of [left, right]) strokeLine(pen, bound, "kerb", 1.5);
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
