// Under a player: the speeds, and a row of interactions for each vehicle, with a cursor.

const MARGINS = { left: 34, right: 64, top: 22, bottom: 20 };
const SPEED_HEIGHT = 78;
const ROW_HEIGHT = 17;
const MOST_TIMELINE_ROWS = 8;

/** A round distance between at most `count` ticks. */
function tickSpacing(span, count) {
  return [1, 2, 5, 10, 20, 50, 100].find((spacing) => span / spacing <= count) ?? span;
}

class Timeline {
  constructor(canvas, clip, stepSeconds) {
    Object.assign(this, { canvas, clip, stepSeconds });
    this.rows = clip.users.filter((user) => user.isParty || user.isJudged).slice(0, MOST_TIMELINE_ROWS);
    const speeds = this.rows.flatMap((user) => user.states.map(({ speed }) => Math.abs(speed)));
    const fastest = speeds.reduce((a, b) => Math.max(a, b), 2);
    this.speedSpacing = tickSpacing(fastest, 3);
    this.topSpeed = Math.ceil(fastest / this.speedSpacing) * this.speedSpacing;
    this.rowsTop = MARGINS.top + SPEED_HEIGHT + 26;
    this.bottom = this.rowsTop + this.rows.length * ROW_HEIGHT;
    canvas.style.height = `${this.bottom + MARGINS.bottom}px`;
  }

  get pixelsPerStep() {
    const width = this.canvas.clientWidth - MARGINS.left - MARGINS.right;
    return width / Math.max(this.clip.last - this.clip.first, 1);
  }

  timeAt(x) {
    return this.clip.first + (x - MARGINS.left) / this.pixelsPerStep;
  }

  draw(time) {
    const pen = freshContext(this.canvas);
    const { pixelsPerStep, clip } = this;
    const x = (step) => MARGINS.left + (step - clip.first) * pixelsPerStep;
    this.drawTimes(pen, x);
    this.drawSpeeds(pen, x, time);
    this.drawRows(pen, x, time);
    strokeLine(pen, [[x(time), 0], [x(time), this.bottom]], "ink", 1.2);
  }

  drawTimes(pen, x) {
    const { first, last, failure, dangerousFrom } = this.clip;
    const count = (x(last) - x(first)) / 64;
    const spacing = Math.round(tickSpacing((last - first) * this.stepSeconds, count) / this.stepSeconds) || 1;
    for (let step = Math.ceil(first / spacing) * spacing; step <= last; step += spacing) {
      write(pen, `${Math.round(step * this.stepSeconds)} s`, x(step), this.bottom + 12, "soft");
    }
    const end = x(failure.step);
    const start = x(clamp(dangerousFrom ?? failure.step, first, failure.step));
    const upright = (at) => [[at, MARGINS.top - 16], [at, this.bottom]];
    if (start < end) strokeLine(pen, upright((start + end) / 2), "fatal", end - start, { alpha: 0.09 });
    strokeLine(pen, upright(end), failure.tone, 1.5, { dash: [3, 3] });
    setFont(pen, 11, 700);
    const fitsAfter = end + 5 + pen.measureText(failure.label).width < this.canvas.clientWidth;
    write(pen, failure.label, end + (fitsAfter ? 5 : -5), MARGINS.top - 8, failure.tone, fitsAfter ? "left" : "right");
    setFont(pen, 11);
    if (fitsAfter && end - start > 64) write(pen, "dangerous", end - 5, MARGINS.top - 8, "fatal", "right");
  }

  drawSpeeds(pen, x, time) {
    const y = (speed) => MARGINS.top + SPEED_HEIGHT * (1 - speed / this.topSpeed);
    for (let speed = 0; speed <= this.topSpeed; speed += this.speedSpacing) {
      strokeLine(pen, [[x(this.clip.first), y(speed)], [x(this.clip.last), y(speed)]], "line", 1);
      write(pen, speed, MARGINS.left - 8, y(speed), "soft", "right");
    }
    write(pen, "m/s", MARGINS.left - 8, 6, "soft", "right");
    const point = ({ step, speed }) => [x(step), y(Math.abs(speed))];
    for (const user of this.rows.toReversed()) {
      strokeLine(pen, user.states.map(point), user.colour, user.isParty ? 2 : 1, { alpha: user.isParty ? 1 : 0.5 });
      const now = user.isParty && user.at(time);
      if (now) strokeLine(pen, [point(now), point({ ...now, step: now.step + 0.01 })], user.colour, 8, { cap: "round" });
    }
  }

  drawRows(pen, x, time) {
    write(pen, "Interactions, by vehicle", MARGINS.left, this.rowsTop - 8, "soft", "left");
    this.rows.forEach((user, row) => {
      const y = this.rowsTop + (row + 0.5) * ROW_HEIGHT;
      const life = [user.states[0], user.states.at(-1)].map(({ step }) => [x(step), y]);
      strokeLine(pen, life, user.colour, 11, { alpha: 0.13 });
      for (const [step] of user.interactions) strokeLine(pen, [[x(step), y - 5.5], [x(step), y + 5.5]], user.colour, 2.5);
      setFont(pen, 11, user.isParty ? 700 : 400);
      const [ink, now] = [user.isParty ? "ink" : "soft", user.at(time)];
      write(pen, user.id, MARGINS.left - 8, y, ink, "right");
      if (now) write(pen, `${Math.abs(now.speed).toFixed(1)} m/s`, this.canvas.clientWidth, y, ink, "right");
    });
  }
}
