// Follows the address after the #: to a part of the page if it has that id, and else to the finder.

class Addresses {
  constructor() {
    const list = document.querySelector(".group-list");
    this.groups = list && new GroupList(list);
    this.finder = new Finder(document.getElementById("finder"));
    this.finder.dialog.addEventListener("close", () => this.forget());
    addEventListener("hashchange", () => this.follow());
    // A link to the present address changes nothing, though the page may have moved on since.
    document.addEventListener("click", ({ target, defaultPrevented }) => {
      if (!defaultPrevented && target.closest("a")?.hash === location.hash) this.follow();
    });
    this.follow();
    if (this.groups && !this.groups.card) this.groups.show(document.querySelector(".group.current"));
  }

  /** A chat or a mail may have encoded the signs that anchors.py leaves plain. */
  get address() {
    const plain = location.hash.slice(1).replace(/%(40|3A|2B|3D|2C)/gi, decodeURIComponent);
    if (plain !== location.hash.slice(1)) history.replaceState(null, "", `#${plain}`);
    return plain;
  }

  follow() {
    const { address, groups, finder } = this;
    const target = document.getElementById(address);
    const isFilter = groups && address.startsWith("filter=");
    this.asked = address && !target && !isFilter ? address : null;
    if (this.asked) return finder.open(address);
    finder.dialog.close();
    const card = target?.closest(".group");
    if (card) groups.show(card, target);
    else if (isFilter) groups.filterBy(address.slice("filter=".length));
    else if (target?.matches("details")) target.open = true;
    (isFilter ? document.getElementById("failures") : (card ?? target))?.scrollIntoView();
  }

  /** Or the same link could not open the finder again. */
  forget() {
    if (this.asked && !this.finder.dialog.open) history.replaceState(null, "", location.href.split("#")[0]);
  }
}

new Addresses();
