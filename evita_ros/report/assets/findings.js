// The findings from index.py, and what an address asks of them. They are unpacked at the first need.

class Findings {
  constructor({ groups, cells, commands }, stepSeconds) {
    Object.assign(this, { groups, cells, commands, stepSeconds });
    for (const group of groups) group.members = group.members.map((row) => this.memberOf(group, row));
    this.all = groups.flatMap((group) => group.members);
    this.leftOut = groups.reduce((sum, group) => sum + group.leftOut, 0);
  }

  secondsOf(step) {
    return (step * this.stepSeconds).toFixed(1);
  }

  /** Its anchor is made as in anchors.py. */
  memberOf(group, [run, step, vehicles, count, x, y, impact, detail, shrunkFrom, file, utc]) {
    const seconds = this.secondsOf(step);
    const anchor = `${group.anchor}/${run}/${seconds}s/${vehicles.join("+")}`;
    return { group, anchor, run, step, seconds, count, x, y, impact, detail, shrunkFrom, file, utc };
  }

  get found() {
    return this.all.filter((member) => !member.shrunkFrom);
  }

  /** An empty part of the class stands for any. */
  ofClass(parts) {
    return this.found.filter(({ impact }) => impact && parts.every((part, k) => !part || part === String(impact[k])));
  }

  near(x, y, radius) {
    return this.found.filter((member) => Math.hypot(member.x - x, member.y - y) <= radius);
  }

  ofRun(run) {
    return this.all.filter((member) => member.run === run).sort((a, b) => a.step - b.step);
  }

  /** Pairs of a purpose and a line. Those that need a value which is not given are left out. */
  commandsFor(sort, values) {
    const slots = /%(ID|SIGNATURE|SECONDS|FILE)/g;
    return Object.entries(this.commands[sort])
      .filter(([, line]) => [...line.matchAll(slots)].every(([, name]) => values[name] !== undefined))
      .map(([purpose, line]) => [purpose, line.replace(slots, (_, name) => values[name])]);
  }
}
