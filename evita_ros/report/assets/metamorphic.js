// Filters the cases of a metamorphic run, and enlarges their pictures.

const cards = [...document.querySelectorAll(".case")];

class CaseFilters {
  constructor(form) {
    this.form = form;
    form.addEventListener("change", () => this.apply());
    document.addEventListener("click", ({ target }) => this.follow(target.closest("a")));
    this.apply();
  }

  /** With a relation chosen, the verdict is that of its check. */
  matches(card, { verdict, transformation, relation }) {
    if (transformation && card.dataset.transformation !== transformation) return false;
    const checks = [...card.querySelectorAll("[data-check]")].filter(({ dataset }) => dataset.check === relation);
    const verdicts = relation ? checks.map(({ dataset }) => dataset.outcome) : [card.dataset.verdict];
    if (verdict === "turned") return verdicts.length > 0 && "turned" in card.dataset;
    return verdicts.some((one) => !verdict || one === verdict);
  }

  apply() {
    const wanted = Object.fromEntries(new FormData(this.form));
    for (const card of cards) card.hidden = !this.matches(card, wanted);
    const count = cards.filter((card) => !card.hidden).length;
    this.form.querySelector("output").textContent = `${count} of ${cards.length} shown`;
    document.getElementById("no-match").hidden = count > 0;
    const section = this.form.closest("section");
    if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
  }

  /** A link may carry filters, and one to a case that is filtered out clears them. */
  follow(link) {
    if (!link) return;
    const isToHidden = document.getElementById(link.hash.slice(1))?.hidden;
    if (!isToHidden && Object.keys(link.dataset).length === 0) return;
    for (const select of this.form.querySelectorAll("select")) select.value = link.dataset[select.name] ?? "";
    this.apply();
  }
}

/** One picture of a pair at a time and in one place, since flipping shows what changed. */
class Enlargement {
  constructor(dialog) {
    this.dialog = dialog;
    this.image = dialog.querySelector("img");
    this.tabs = [...dialog.querySelectorAll("[data-side]")];
    for (const card of cards) {
      [...card.querySelector(".pair").children].forEach((figure, side) => {
        figure.querySelector(".picture")?.addEventListener("click", () => {
          this.show(card, side);
          dialog.showModal();
          this.tabs[side].focus();
        });
      });
    }
    this.tabs.forEach((tab, side) => tab.addEventListener("click", () => this.show(this.card, side)));
    this.image.addEventListener("click", () => this.show(this.card, 1 - this.side));
    dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
    dialog.addEventListener("keydown", (event) => this.onKey(event));
    dialog.addEventListener("close", () => this.picture(this.card, this.side).parentElement.focus());
  }

  picture(card, side) {
    return card.querySelector(".pair").children[side].querySelector("img");
  }

  show(card, side) {
    const picture = card && this.picture(card, side);
    if (!picture) return;
    [this.card, this.side, this.image.src, this.image.alt] = [card, side, picture.src, picture.alt];
    const title = [".outcome", "h3"].map((part) => card.querySelector(part).textContent);
    this.dialog.querySelector("h3").textContent = title.join(" · ");
    this.tabs.forEach((tab, index) => tab.setAttribute("aria-pressed", index === side));
  }

  onKey(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) {
      const others = cards.filter((card) => !card.hidden && this.picture(card, this.side));
      this.show(others[others.indexOf(this.card) + step], this.side);
    } else if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
      this.show(this.card, 1 - this.side);
      this.tabs[this.side].focus();
    } else return;
    event.preventDefault();
  }
}

for (const form of document.querySelectorAll(".filters")) new CaseFilters(form);
for (const dialog of document.querySelectorAll(".enlarged")) new Enlargement(dialog);
