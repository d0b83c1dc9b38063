// A run from clip.py, which can be asked about any moment. Time is in steps, and may lie between two.

const PARTY_COLOURS = 4;
const MOST_CAPTIONS = 3;
const CAPTION_LIFE = 10; // steps
const PLAN_LIFE = 10; // steps for which a plan is shown when no other follows

class RoadUser {
  constructor(data, index) {
    Object.assign(this, data);
    [this.length, this.width] = unpack(data.size)[0];
    this.name = `${data.kind} ${data.id}`;
    this.colour = data.isParty ? `party-${index % PARTY_COLOURS}` : "bystander";
    this.states = unpack(data.states, 6).map(([step, x, y, heading, speed, z]) => {
      return { step: Math.round(step * 100), x, y, heading, speed, z };
    });
    this.byStep = new Map(this.states.map((state) => [state.step, state]));
    this.unseen = new Set(data.unseen);
    this.seenAt = new Map(unpack(data.seenAt, 3).map(([step, x, y]) => [Math.round(step * 100), [x, y]]));
  }

  /** Undefined while it is not in the scene. */
  at(time) {
    const before = this.byStep.get(Math.floor(time));
    const after = this.byStep.get(Math.ceil(time));
    if (!before || !after) return before;
    const between = (key) => [key, before[key] + (time % 1) * (after[key] - before[key])];
    return Object.fromEntries(Object.keys(before).map(between));
  }

  /** Where it is, or else was last or will first be. */
  placeNear(time) {
    const { x, y } = this.at(time) ?? this.states.findLast(({ step }) => step <= time) ?? this.states[0];
    return [x, y];
  }

  trailUntil(time) {
    const past = this.states.filter(({ step }) => step <= time).map(({ x, y }) => [x, y]);
    return [...past, this.placeNear(time)];
  }

  planAt(time) {
    const plan = this.plans.findLast(([step]) => step <= time);
    return plan && time - plan[0] <= PLAN_LIFE ? unpack(plan[1]) : [];
  }
}

class Clip {
  constructor(data) {
    Object.assign(this, data);
    this.road = Road.numbered(data.road);
    this.failure.at = unpack(data.failure.at)[0];
    this.failure.tone ??= "fatal";
    this.users = data.users.map((user, index) => new RoadUser(user, index));
    this.parties = this.users.filter((user) => user.isParty);
    this.lights = data.lights.map(([step, byColour]) => {
      const pairs = Object.entries(byColour).flatMap(([name, ids]) => ids.map((id) => [id, name]));
      return [step, new Map(pairs)];
    });
  }

  lightsAt(time) {
    return this.lights.findLast(([step]) => step <= time)?.[1];
  }

  /** A line for each party that has replanned in the last second, and for those that are missed. */
  captionAt(time) {
    const lines = this.parties.slice(0, MOST_CAPTIONS).flatMap((user) => {
      const found = user.interactions.findLast(([step]) => step <= time && time - step < CAPTION_LIFE);
      return found ? [`Vehicle ${user.id} ${found[1]}`] : [];
    });
    const missed = this.parties.filter((user) => user.unseen.has(Math.floor(time))).map((user) => user.name);
    if (missed.length) lines.push(`Vehicle ${this.viewer} does not see ${missed.join(" or ")}`);
    return lines.join("\n");
  }
}
