// The dialog in which a group, a cell, a class or a place lists its scenarios, and each its commands.

const PAGE_ROWS = 50;

function made(tag, facts, ...children) {
  const element = Object.assign(document.createElement(tag), facts);
  element.append(...children.filter(Boolean));
  return element;
}

const aside = (...children) => made("p", { className: "aside" }, ...children);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const numberOf = (run) => run.split(".").at(-1);

class Finder {
  constructor(dialog) {
    this.dialog = dialog;
    this.noun = dialog.dataset.noun;
    this.labels = readJson(dialog.querySelector("[type='application/json']"));
    dialog.querySelector("header button").addEventListener("click", () => dialog.close());
    dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  }

  async open(address) {
    const { dialog } = this;
    this.loading ??= readCompressed(dialog.querySelector("[type='application/gzip']"));
    const data = await this.loading;
    this.findings ??= new Findings(data, Number(dialog.dataset.stepSeconds));
    if (address !== location.hash.slice(1)) return;
    const [title, ...parts] = this.answer(address) ?? this.missing(address);
    dialog.querySelector("h3").textContent = title;
    dialog.querySelector(".found").replaceChildren(...parts.filter(Boolean));
    if (!dialog.open) dialog.showModal();
    dialog.querySelector("h3").focus();
    dialog.scrollTop = 0;
  }

  /** A title and what follows it, or nothing if the address names nothing here. */
  answer(address) {
    const [, question, values] = address.match(/^(cell|class|place|scenario)=([\w.,-]+)$/) ?? [];
    if (question) return this[question](...values.split(","));
    const [anchor, run] = address.split("/");
    const group = this.findings.groups.find((one) => one.anchor === anchor);
    if (group && (!run || run === "all")) return this.group(group);
    const member = group?.members.find((one) => one.anchor === address);
    return member && this.member(member);
  }

  missing(address) {
    const [anchor, run] = address.split("/");
    const group = this.findings.groups.find((one) => one.anchor === anchor);
    const why = "The link may be from another folder's report, or a cause may have been examined and named anew.";
    return [
      "Not in this report",
      made("p", {}, made("code", {}, address)),
      group ? aside("Its group is: ", this.groupLink(group)) : aside(why),
      group?.leftOut && /^[\d.]+$/.test(run) && this.commands("found", { ID: numberOf(run), SIGNATURE: group.signature }),
    ];
  }

  group(group) {
    const signature = aside("Signature: ", made("code", {}, group.signature));
    const lead = aside(`${counted(group.members.length + group.leftOut, "member")}, the simplest first.`);
    return [group.title, signature, lead, this.listOf(group.members, false), this.leftOut(group.leftOut)];
  }

  member(member) {
    const { group, run, seconds, file, utc, shrunkFrom } = member;
    const values = { ID: numberOf(run), SIGNATURE: group.signature, SECONDS: seconds, FILE: file?.[1] };
    return [
      `${this.nameOf(run)}, at ${seconds} s`,
      made("p", {}, member.detail),
      aside("In the group ", this.groupLink(group), ". This report has no player for this finding."),
      file && this.command(`${seconds} s into the drive${utc ? `, at ${utc}` : ""}`, file[0]),
      this.commands(shrunkFrom ? "shrunk" : "found", values),
      aside(made("a", { href: `#scenario=${run}` }, `All findings of this ${this.noun}`)),
    ];
  }

  /** A cell's link also tells when its interaction was. */
  scenario(run, step) {
    const members = this.findings.ofRun(run);
    const visits = Object.values(this.findings.cells).flatMap((cell) => cell.visits);
    const visit = visits.find((one) => one[0] === run && String(one[1]) === step);
    const seconds = visit ? this.findings.secondsOf(visit[1]) : members[0]?.seconds;
    const file = visit?.[3] ?? members[0]?.file;
    const exists = /^[\d.]+$/.test(run) && Number(numberOf(run)) <= Number(this.dialog.dataset.lastScenario);
    if (!exists && !members.length) return null;
    return [
      this.nameOf(run),
      visit && made("p", {}, `Vehicle ${visit[2]} replans at ${seconds} s.`),
      members.length ? this.listOf(members, true) : aside(`This report lists no finding of this ${this.noun}.`),
      file && this.command(`${seconds} s into the drive`, file[0]),
      this.commands("scenario", { ID: numberOf(run), SECONDS: seconds, FILE: file?.[1] }),
    ];
  }

  cell(forward, left) {
    const cell = this.findings.cells[`${forward},${left}`];
    if (!cell) return null;
    const failed = new Set(this.findings.all.map(({ run }) => run));
    const rows = this.paged(cell.visits, ([run, step, vehicle, file]) => {
      const told = `Vehicle ${vehicle} replans at ${this.findings.secondsOf(step)} s${file ? `, in ${file[0]}` : ""}`;
      return this.row(`scenario=${run},${step}`, [this.nameOf(run), failed.has(run) && this.badge("failed")], told);
    });
    const { length } = cell.visits;
    const more = length < cell.count && aside(`These are the first ${length}. `, made("code", {}, "evita interactions ."), " lists all.");
    return [`${counted(cell.count, this.noun)} with an interaction in this cell`, more, rows];
  }

  class(point, speed, angle) {
    const members = this.findings.ofClass([point, speed, angle]);
    const { points, speeds, angles } = this.labels;
    const name = [points[point], speeds[speed], angles[angle]].filter(Boolean).join(", ");
    return this.some(`${counted(members.length, "collision")}: ${name}`, members);
  }

  place(x, y, radius) {
    const members = this.findings.near(...[x, y, radius].map(Number));
    return this.some(`${counted(members.length, "finding")} at about x = ${x}, y = ${y}`, members);
  }

  some(title, members) {
    const { leftOut } = this.findings;
    return members.length || leftOut ? [title, this.listOf(members, true), this.leftOut(leftOut)] : null;
  }

  leftOut(count) {
    const command = made("code", {}, "evita findings .");
    return count && aside(`To stay small, this report leaves out ${counted(count, "finding")}. `, command, " lists all.");
  }

  listOf(members, hasTitles) {
    return this.paged(members, (member) => {
      const { anchor, group, run, seconds, count, shrunkFrom, file } = member;
      const head = [
        `${this.nameOf(run)}, at ${seconds} s`,
        made("span", { className: "meta" }, ` · ${file?.[0] ?? counted(count, "vehicle")} `),
        shrunkFrom && this.badge(`shrunk from scenario ${shrunkFrom}`),
        document.getElementById(anchor) && this.badge("▶ watch", "emergent"),
      ];
      const title = hasTitles && made("span", {}, made("i", { className: `mark ${group.gravity}` }), group.title);
      return this.row(anchor, head, title, member.detail);
    });
  }

  row(anchor, head, ...lines) {
    const more = lines.filter(Boolean).map((line) => made("span", { className: "line" }, line));
    return made("li", {}, made("a", { href: `#${anchor}` }, made("b", {}, ...head), ...more));
  }

  paged(items, rowOf) {
    const [list, button] = [made("ol", {}), made("button", { type: "button" })];
    const extend = () => {
      const done = list.children.length;
      list.append(...items.slice(done, Math.max(PAGE_ROWS, 3 * done)).map(rowOf));
      const rest = items.length - list.children.length;
      Object.assign(button, { hidden: !rest, textContent: `Show more: ${rest.toLocaleString("en")} left` });
      if (done) list.children[done].querySelector("a").focus();
    };
    button.addEventListener("click", extend);
    extend();
    return made("div", {}, list, button);
  }

  commands(sort, values) {
    const lines = this.findings.commandsFor(sort, values).map((pair) => this.command(...pair));
    return lines.length && made("div", {}, aside("Run in this report's folder:"), ...lines);
  }

  command(purpose, line) {
    const element = this.dialog.querySelector("template").content.firstElementChild.cloneNode(true);
    element.querySelector(".purpose").textContent = purpose;
    element.querySelector("code").textContent = line;
    element.querySelector("button").setAttribute("aria-label", `Copy: ${purpose}`);
    return element;
  }

  nameOf(run) {
    return `${this.noun[0].toUpperCase()}${this.noun.slice(1)} ${numberOf(run)}`;
  }

  groupLink(group) {
    return made("a", { href: `#${group.anchor}` }, group.title);
  }

  badge(text, look = "") {
    return made("span", { className: `badge ${look}` }, text);
  }
}
