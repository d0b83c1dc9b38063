// The map of where things happen. A mark leads to the findings under it, and a pin to its group.

const MARK_SIDES = { fatal: 4, violation: 3, discomfort: 16 };
const PIN_SPACING = 28; // pixels

/** Its link in the list of groups, and its title there. */
function listed(number) {
  const item = document.querySelector(`#failures [data-number="${number}"]`);
  return { href: item.querySelector("a").hash, title: item.querySelector(".title").textContent };
}

class PlacesMap {
  constructor(section) {
    const { groups, pins, road } = readJson(section.querySelector("script"));
    this.road = Road.numbered(road);
    this.marks = groups
      .toSorted((a, b) => b.number - a.number) // the gravest on top
      .flatMap((group) => group.spots.map((spot) => ({ group, spot })));
    this.largest = this.marks.reduce((most, { spot }) => Math.max(most, spot[2]), 4);
    this.bounds = boundsOf(this.marks.map(({ spot }) => spot));
    const pinned = groups.slice(0, pins).sort((a, b) => a.number - b.number);
    this.pins = pinned.map((group) => ({ group, link: this.linkTo(group) }));
    section.querySelector(".pins").append(...this.pins.map(({ link }) => link));
    this.view = new Viewport(section.querySelector(".viewport"), () => this.draw());
    this.listen(this.view.canvas);
  }

  linkTo({ number, gravity }) {
    const facts = { ...listed(number), className: gravity, textContent: number };
    return Object.assign(document.createElement("a"), facts);
  }

  listen(canvas) {
    canvas.addEventListener("pointermove", (event) => {
      const mark = this.markAt(event);
      canvas.title = mark ? listed(mark.group.number).title : "";
      canvas.style.cursor = mark ? "pointer" : "";
    });
    canvas.addEventListener("click", (event) => {
      const spot = this.markAt(event)?.spot;
      if (!spot || this.view.wasDragged) return;
      location.hash = `place=${spot[0]},${spot[1]},${Math.floor(this.radiusOf(spot) / this.view.scale)}`;
    });
    new ResizeObserver(() => this.draw()).observe(canvas);
    addEventListener("themechange", () => this.draw());
    this.draw();
  }

  /** The topmost under the pointer, or else one that a finger would have covered. */
  markAt({ offsetX, offsetY }) {
    const within = (slack) => {
      return this.marks.findLast(({ spot }) => {
        const [x, y] = this.view.toScreen(spot);
        return Math.hypot(x - offsetX, y - offsetY) < this.radiusOf(spot) + slack;
      });
    };
    return within(1) ?? within(10);
  }

  radiusOf(spot) {
    return 3 + 8 * Math.sqrt(spot[2] / this.largest);
  }

  draw() {
    const [west, south, east, north] = this.bounds;
    const pen = this.view.begin(this.bounds, 30 + 0.08 * Math.max(east - west, north - south));
    if (this.road) this.road.draw(pen, this.view);
    else drawGrid(pen, this.view);
    for (const { group, spot } of this.marks) this.drawMark(pen, spot, group.gravity);
    this.placePins(pen);
    this.view.drawScale(pen);
  }

  drawMark(pen, spot, gravity) {
    const [x, y] = this.view.toScreen(spot);
    const sides = MARK_SIDES[gravity];
    const radius = this.radiusOf(spot) * (sides > 4 ? 0.8 : 1.1);
    Object.assign(pen, { fillStyle: colour(gravity), strokeStyle: colour("panel"), lineWidth: 0.75, globalAlpha: 0.85 });
    pen.beginPath();
    for (let k = 0; k < sides; k++) {
      const angle = (2 * Math.PI * k) / sides;
      pen.lineTo(x + radius * Math.sin(angle), y - radius * Math.cos(angle));
    }
    pen.closePath();
    pen.fill();
    pen.stroke();
    pen.globalAlpha = 1;
  }

  /** Each goes to the first free place on a spiral round its spot, with a line back to that. */
  placePins(pen) {
    const spots = this.pins.map(({ group }) => this.view.toScreen(group.spots[0]));
    const taken = [...spots];
    const isUnderButtons = (x, y) => x > this.view.width - 60 && y < 132;
    const isFree = ([x, y]) =>
      this.view.shows([x, y], -14) &&
      !isUnderButtons(x, y) &&
      taken.every(([tx, ty]) => Math.hypot(x - tx, y - ty) > PIN_SPACING);
    this.pins.forEach(({ group, link }, index) => {
      const [x, y] = spots[index];
      const spiral = Array.from({ length: 150 }, (_, k) => {
        return [x + (32 + k) * Math.cos(2.4 * k - 0.9), y + (32 + k) * Math.sin(2.4 * k - 0.9)];
      });
      const place = this.view.shows([x, y]) && spiral.find(isFree);
      link.hidden = !place;
      if (!place) return;
      taken.push(place);
      strokeLine(pen, [[x, y], place], group.gravity, 1, { alpha: 0.7 });
      link.style.left = `${(100 * place[0]) / this.view.width}%`;
      link.style.top = `${(100 * place[1]) / this.view.height}%`;
    });
  }
}

for (const section of document.querySelectorAll("#places")) new PlacesMap(section);
