// Shows the group that the address names. Only that one has a live player.

const MOST_PRINTED_PLAYERS = 20;

class GroupList {
  constructor(element) {
    this.list = element.querySelector("ol");
    this.links = [...this.list.querySelectorAll("a")];
    this.list.addEventListener("click", (event) => this.onClick(event));
    this.list.addEventListener("keydown", (event) => this.onKey(event));
    element.querySelector("input")?.addEventListener("input", ({ target }) => this.filter(target.value));
    addEventListener("hashchange", () => this.followAddress());
    addEventListener("themechange", () => this.player?.draw());
    addEventListener("beforeprint", () => this.preparePrint());
    this.followAddress();
    if (!this.card) this.show(document.querySelector(".group.current"));
  }

  followAddress() {
    const target = document.getElementById(location.hash.slice(1));
    if (!target?.id.startsWith("group-")) return;
    if (target.matches(".group")) this.show(target);
    else target.closest("details")?.setAttribute("open", "");
    target.scrollIntoView();
  }

  show(card) {
    if (card === this.card) return;
    this.player?.remove();
    document.querySelector(".group.current").classList.remove("current");
    card.classList.add("current");
    const slot = card.querySelector(".player-slot");
    [this.card, this.player] = [card, slot && new Player(slot)];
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

  filter(query) {
    const terms = query.toLowerCase().split(/\s+/);
    for (const link of this.links) {
      link.parentElement.hidden = !terms.every((term) => link.textContent.toLowerCase().includes(term));
    }
  }

  /** Paper gets a still of each of the first failures. */
  preparePrint() {
    const slots = [...document.querySelectorAll(".group:not(.current) .player-slot")].slice(0, MOST_PRINTED_PLAYERS);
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

for (const element of document.querySelectorAll(".group-list")) new GroupList(element);
