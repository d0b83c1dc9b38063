// The list of groups, its filter, and the one that is shown. Only that one has a live player.

const MOST_PRINTED_PLAYERS = 20;

class GroupList {
  constructor(element) {
    this.list = element.querySelector("ol");
    this.links = [...this.list.querySelectorAll("a")];
    this.list.addEventListener("click", (event) => this.onClick(event));
    this.list.addEventListener("keydown", (event) => this.onKey(event));
    this.input = element.querySelector("input");
    this.matches = element.querySelector(".matches");
    this.input?.addEventListener("input", () => this.filter(this.input.value));
    addEventListener("themechange", () => this.player?.draw());
    addEventListener("beforeprint", () => this.preparePrint());
  }

  /** `chosen` is the link of one of its runs; for anything else, the first is shown. */
  show(card, chosen) {
    const runs = [...card.querySelectorAll(".runs a[id]")];
    const run = Math.max(runs.indexOf(chosen), 0);
    if (card === this.card && run === this.run) return;
    this.player?.remove();
    document.querySelector(".group.current").classList.remove("current");
    card.classList.add("current");
    for (const part of card.querySelectorAll("[data-run]")) part.hidden = Number(part.dataset.run) !== run;
    runs.forEach((link, k) => link.setAttribute("aria-current", k === run));
    const slot = card.querySelector(".player-slot:not([hidden])");
    [this.card, this.run, this.player] = [card, run, slot && new Player(slot)];
    for (const link of this.links) link.removeAttribute("aria-current");
    const link = this.links.find(({ hash }) => hash === `#${card.id}`);
    link.setAttribute("aria-current", "true");
    const lowest = link.offsetTop + link.offsetHeight - this.list.clientHeight;
    this.list.scrollTop = clamp(this.list.scrollTop, lowest, link.offsetTop);
  }

  /** The page stays where it is, if the group's start can be seen there. */
  choose(link) {
    history.replaceState(null, "", link.hash);
    this.show(document.getElementById(link.hash.slice(1)));
    if (this.card.getBoundingClientRect().top < 0) this.card.scrollIntoView();
  }

  onClick(event) {
    const link = event.target.closest("a");
    const isBeside = this.card.getBoundingClientRect().left > this.list.getBoundingClientRect().right;
    const isByMouse = event.detail > 0; // Enter moves the focus on, into the group
    if (link && isBeside && isByMouse && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      this.choose(link);
    }
  }

  onKey(event) {
    const links = this.links.filter((link) => !link.parentElement.hidden);
    const next = links[links.indexOf(event.target) + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (next) {
      event.preventDefault();
      next.focus();
      this.choose(next);
    }
  }

  filterBy(query) {
    if (this.input) this.filter((this.input.value = query));
  }

  /** A group must have every word, and one of the signatures or causes if any is given. */
  filter(query) {
    const terms = query.replace(/\s#\s.*/, "").toLowerCase().split(/[\s,]+/).filter(Boolean);
    const isName = (term) => /@|:.|^cause=/.test(term);
    const [names, words] = [terms.filter(isName), terms.filter((term) => !isName(term))];
    const items = [...document.querySelectorAll("#failures [data-signature]")];
    const whole = new Set(items.map((item) => item.dataset.signature.toLowerCase()));
    for (const item of items) {
      const [signature, causes] = [item.dataset.signature, item.dataset.causes].map((text) => text.toLowerCase());
      const text = `${item.textContent.toLowerCase()} ${signature}`;
      const isNamed = (name) => (whole.has(name) ? signature === name : text.includes(name) || causes.split(" ").includes(name));
      item.hidden = !words.every((word) => text.includes(word)) || (names.length > 0 && !names.some(isNamed));
    }
    this.tellMatches(query, terms.length ? items.filter((item) => !item.hidden) : null, items.length);
  }

  tellMatches(query, found, total) {
    const brief = found?.filter((item) => item.matches("tr")).length ?? 0;
    const link = Object.assign(document.createElement("a"), { href: "#more-groups", textContent: `${brief} of them in brief, below` });
    const told = found?.length ? `${found.length} of ${total} groups. ` : `No group matches “${query.trim()}”.`;
    this.matches.replaceChildren(...(found ? [told] : []), ...(brief ? [link] : []));
    this.list.hidden = found?.length === brief;
    const rest = document.getElementById("more-groups");
    if (rest) rest.hidden = Boolean(found) && !brief;
    const first = found?.[0]?.closest("li")?.querySelector("a");
    if (first && !found.some((item) => item.querySelector("[aria-current]"))) this.show(document.getElementById(first.hash.slice(1)));
  }

  /** Paper gets a still of each of the first failures. */
  preparePrint() {
    const slots = [...document.querySelectorAll(".group:not(.current) .player-slot:not([hidden])")].slice(0, MOST_PRINTED_PLAYERS);
    for (const slot of slots) {
      slot.parentElement.classList.add("printed");
      const player = new Player(slot);
      const restore = () => {
        player.remove();
        slot.parentElement.classList.remove("printed");
      };
      addEventListener("afterprint", restore, { once: true });
    }
  }
}
