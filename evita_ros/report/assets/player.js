// A group's player. It opens on the failure, and playing from there shows what led to it.

const RUN_UP = 60; // steps

class Player {
  constructor(slot) {
    const template = document.getElementById("player");
    this.stepSeconds = Number(template.dataset.stepSeconds);
    this.clip = new Clip(readJson(slot.querySelector("script")));
    this.element = slot.appendChild(template.content.firstElementChild.cloneNode(true));
    this.view = new Viewport(this.part(".viewport"), () => this.draw());
    this.timeline = new Timeline(this.part(".timeline canvas"), this.clip, this.stepSeconds);
    Object.assign(this.part("input"), { min: this.clip.first, max: this.clip.last });
    const hasLights = this.clip.road && this.clip.lights.some(([, lights]) => lights.size);
    for (const key of this.element.querySelectorAll("[data-lights]")) key.hidden = !hasLights;
    this.explain("[data-unseen]", (user) => user.unseen.size, `not seen by ${this.clip.viewer}`);
    this.explain("[data-seen-at]", (user) => user.seenAt.size, `where ${this.clip.viewer} sees it`);
    this.time = this.clip.failure.step;
    this.animation = null;
    this.listen();
    this.draw();
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  /** The key has an entry only if some road user needs it. */
  explain(selector, isNeeded, text) {
    this.part(selector).hidden = !this.clip.users.some(isNeeded);
    this.part(selector).append(text);
  }

  listen() {
    this.part(".play").addEventListener("click", () => this.toggle());
    this.part("[data-failure]").addEventListener("click", () => this.seek(this.clip.failure.step));
    this.part("input").addEventListener("input", ({ target }) => this.seek(target.valueAsNumber));
    const strip = this.timeline.canvas;
    const scrub = ({ offsetX }) => this.seek(this.timeline.timeAt(offsetX));
    strip.addEventListener("pointerdown", (event) => {
      strip.setPointerCapture(event.pointerId);
      scrub(event);
    });
    strip.addEventListener("pointermove", (event) => strip.hasPointerCapture(event.pointerId) && scrub(event));
    this.element.addEventListener("keydown", (event) => this.onKey(event));
    this.resizes = new ResizeObserver(() => this.draw());
    this.resizes.observe(this.element);
  }

  onKey(event) {
    if (event.key === " " && event.target.matches("canvas, input")) this.toggle();
    else if (event.key === ",") this.seek(this.time - 1);
    else if (event.key === ".") this.seek(this.time + 1);
    else return;
    event.preventDefault();
  }

  seek(time) {
    this.pause();
    this.time = clamp(Math.round(time), this.clip.first, this.clip.last);
    this.draw();
  }

  toggle() {
    if (this.animation === null) this.play();
    else this.seek(this.time);
  }

  play() {
    const { first, last, failure } = this.clip;
    if (this.time === failure.step) this.time = Math.max(first, failure.step - RUN_UP);
    else if (this.time >= last) this.time = first;
    let before;
    const advance = (now) => {
      const seconds = Math.min((now - (before ?? now)) / 1000, 0.25) * Number(this.part("select").value);
      before = now;
      this.time += seconds / this.stepSeconds;
      if (this.time >= last) return this.seek(last);
      this.draw();
      this.animation = requestAnimationFrame(advance);
    };
    this.animation = requestAnimationFrame(advance);
    this.draw();  // or the old time would show as playing until the next frame
    this.showState();
  }

  pause() {
    cancelAnimationFrame(this.animation);
    this.animation = null;
    this.showState();
  }

  showState() {
    const isPlaying = this.element.classList.toggle("playing", this.animation !== null);
    this.part(".play").setAttribute("aria-label", isPlaying ? "Pause" : "Play");
  }

  draw() {
    if (!this.element.clientWidth) return;
    drawScene(this.view, this.clip, this.time);
    this.timeline.draw(this.time);
    const clock = `${(this.time * this.stepSeconds).toFixed(1)} s`;
    const caption = this.clip.captionAt(this.time);
    this.part(".clock").textContent = clock;
    this.part("input").value = this.time;
    this.part("input").setAttribute("aria-valuetext", clock);
    Object.assign(this.part(".caption"), { textContent: caption, hidden: !caption });
  }

  remove() {
    this.pause();
    this.resizes.disconnect();
    this.element.remove();
  }
}
