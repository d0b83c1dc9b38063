// A canvas that shows the world from above, north up, and can be zoomed and panned.

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** The canvas's context, cleared and scaled so that a unit is a CSS pixel. */
function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixels = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineJoin = "round";
  pen.textBaseline = "middle";
  setFont(pen, 11);
  return pen;
}

function setFont(pen, size, weight = 400) {
  setFont.family ??= getComputedStyle(document.body).fontFamily;
  pen.font = `${weight} ${size}px ${setFont.family}`;
}

function strokeLine(pen, points, colourName, width, { alpha = 1, dash = [], cap = "butt" } = {}) {
  pen.save();
  Object.assign(pen, { strokeStyle: colour(colourName), lineWidth: width, globalAlpha: alpha, lineCap: cap });
  pen.setLineDash(dash);
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
  pen.restore();
}

function write(pen, text, x, y, colourName, align = "center") {
  pen.fillStyle = colour(colourName);
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

function boundsOf(points) {
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const point of points) {
    for (const k of [0, 1]) {
      bounds[k] = Math.min(bounds[k], point[k]);
      bounds[k + 2] = Math.max(bounds[k + 2], point[k]);
    }
  }
  return bounds;
}

class Viewport {
  /** It frames what `draw` asks for, until the user pans. `draw` is called when the view changes. */
  constructor(element, draw) {
    this.canvas = element.querySelector("canvas");
    this.draw = draw;
    this.zoom = 1;
    this.isPanned = false;
    for (const button of element.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => this.zoomBy(Number(button.dataset.zoom)));
    }
    element.querySelector("[data-reset]").addEventListener("click", () => this.reset());
    this.canvas.addEventListener("keydown", (event) => this.onKey(event));
    this.canvas.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.followPointers();
  }

  /** Starts a picture that holds `bounds`, with `margin` metres round them. */
  begin([left, bottom, right, top], margin) {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    if (!this.isPanned) {
      this.centre = [(left + right) / 2, (bottom + top) / 2];
      this.fit = Math.min(this.width / (right - left + 2 * margin), this.height / (top - bottom + 2 * margin));
    }
    return freshContext(this.canvas);
  }

  /** Pixels for each metre. */
  get scale() {
    return this.fit * this.zoom;
  }

  /** In doubles: a canvas's own floats are too coarse for UTM coordinates. */
  toScreen([x, y]) {
    return [
      this.width / 2 + (x - this.centre[0]) * this.scale,
      this.height / 2 - (y - this.centre[1]) * this.scale,
    ];
  }

  shows([x, y], margin = 0) {
    return x > -margin && y > -margin && x < this.width + margin && y < this.height + margin;
  }

  drawScale(pen) {
    const decade = 10 ** Math.floor(Math.log10(100 / this.scale));
    const metres = [5, 2, 1].map((k) => k * decade).find((m) => m * this.scale <= 100) ?? decade;
    const [end, y] = [14 + metres * this.scale, this.height - 14];
    strokeLine(pen, [[14, y - 4], [14, y], [end, y], [end, y - 4]], "soft", 1.2);
    setFont(pen, 11);
    write(pen, `${metres.toLocaleString("en")} m`, end + 6, y - 2, "soft", "left");
  }

  /** The point `about`, in pixels from the middle, stays where it is. */
  zoomBy(factor, about) {
    const before = this.scale;
    this.zoom = clamp(before * factor, Math.min(this.fit, 0.05), 120) / this.fit;
    const shift = 1 - this.scale / before;
    if (about) this.panBy(about[0] * shift, about[1] * shift);
    else this.draw();
  }

  panBy(right, down) {
    this.isPanned = true;
    this.centre = [this.centre[0] - right / this.scale, this.centre[1] + down / this.scale];
    this.draw();
  }

  reset() {
    [this.zoom, this.isPanned] = [1, false];
    this.draw();
  }

  onKey(event) {
    const action = {
      "+": () => this.zoomBy(1.5),
      "=": () => this.zoomBy(1.5),
      "-": () => this.zoomBy(1 / 1.5),
      0: () => this.reset(),
      ArrowLeft: () => this.panBy(40, 0),
      ArrowRight: () => this.panBy(-40, 0),
      ArrowUp: () => this.panBy(0, 40),
      ArrowDown: () => this.panBy(0, -40),
    }[event.key];
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  }

  /** The wheel scrolls the page, unless the canvas was clicked or Ctrl is held. */
  onWheel(event) {
    if (!event.ctrlKey && !event.metaKey && document.activeElement !== this.canvas) return;
    event.preventDefault();
    const about = [event.offsetX - this.width / 2, event.offsetY - this.height / 2];
    this.zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 160), about);
  }

  /** One pointer drags, and two pinch. */
  followPointers() {
    const pointers = new Map();
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, [event.clientX, event.clientY]);
      this.dragged = 0;
    });
    this.canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
    this.canvas.addEventListener("pointermove", ({ pointerId, clientX: x, clientY: y }) => {
      const before = pointers.get(pointerId);
      if (!before) return;
      pointers.set(pointerId, [x, y]);
      this.dragged += Math.hypot(x - before[0], y - before[1]);
      const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
      const gap = (from) => Math.hypot(from[0] - other[0], from[1] - other[1]) || 1;
      if (other) this.zoomBy(gap([x, y]) / gap(before));
      else if (this.wasDragged) this.panBy(x - before[0], y - before[1]);
    });
  }

  get wasDragged() {
    return this.dragged > 3;
  }
}
