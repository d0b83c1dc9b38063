// Draws one moment of a clip from above.

const SCENE_MARGIN = 17; // m round the parties to the failure
const LABEL_ANGLES = [-2, 2, 0, 4, -1, -3, 1, 3].map((k) => (k * Math.PI) / 4); // above first
const CORNERS = {
  vehicle: [0.14, 0.34, 0.34, 0.14],
  truck: [0.03, 0.16, 0.16, 0.03],
  bus: [0.1, 0.16, 0.16, 0.1],
  obstacle: [0, 0, 0, 0],
  bicycle: [0.5, 0.5, 0.5, 0.5],
  motorcycle: [0.5, 0.5, 0.5, 0.5],
}; // radii, in widths

function drawScene(view, clip, time) {
  const places = clip.parties.map((user) => user.placeNear(time));
  const pen = view.begin(boundsOf(places.length ? places : [clip.failure.at]), SCENE_MARGIN);
  if (clip.road) clip.road.draw(pen, view);
  else drawGrid(pen, view);
  clip.road?.drawStops(pen, view, clip.lightsAt(time));

  const present = clip.users.filter((user) => user.at(time)).reverse();
  // A bridge is all but clear while a party is on the level below it.
  const bridges = clip.road?.bridges ?? [];
  const opaque = bridges.filter(({ z }) => !present.some((user) => user.isParty && user.at(time).z < z));
  const layers = [
    ...bridges.map((bridge) => [bridge.z, () => bridge.draw(pen, view, opaque.includes(bridge) ? 0.85 : 0.25)]),
    ...present.map((user) => [user.at(time).z - 1, () => drawWay(pen, view, user, time)]),
    ...present.map((user) => [user.at(time).z, () => drawBody(pen, view, user, time)]),
  ];
  for (const [, draw] of layers.sort(([lower], [upper]) => lower - upper)) draw();
  drawRing(pen, view, clip.failure, time);
  const inSight = present.reverse().filter((user) => !opaque.some((bridge) => bridge.covers(user.at(time))));
  drawLabels(pen, view, inSight, clip.failure, time);
  view.drawScale(pen);
}

/** With no map, it shows that things move. */
function drawGrid(pen, view) {
  const spacing = 10 ** Math.ceil(Math.log10(24 / view.scale));
  const [x, y] = view.toScreen(view.centre.map((value) => Math.round(value / spacing) * spacing));
  const gap = spacing * view.scale;
  for (let at = x % gap; at < view.width; at += gap) strokeLine(pen, [[at, 0], [at, view.height]], "asphalt", 1);
  for (let at = y % gap; at < view.height; at += gap) strokeLine(pen, [[0, at], [view.width, at]], "asphalt", 1);
}

function drawWay(pen, view, user, time) {
  const onScreen = (points) => points.map((point) => view.toScreen(point));
  const width = Math.max(3, (user.isParty ? 0.7 : 0.4) * user.width * view.scale);
  strokeLine(pen, onScreen(user.planAt(time)), user.colour, width, { alpha: 0.25, cap: "round" });
  if (user.isParty) strokeLine(pen, onScreen(user.trailUntil(time)), user.colour, 1.5, { alpha: 0.9 });
}

/** In pixels, and never too small to be seen. */
function sizeOf(user, view) {
  const least = user.kind === "pedestrian" ? 9 : 6;
  return [user.length, user.width].map((side) => Math.max(side * view.scale, least));
}

function traceOutline(pen, user, length, width) {
  pen.beginPath();
  if (user.kind === "pedestrian") return pen.arc(0, 0, width / 2, 0, 2 * Math.PI);
  pen.roundRect(-length / 2, -width / 2, length, width, (CORNERS[user.kind] ?? CORNERS.vehicle).map((k) => k * width));
}

function drawBody(pen, view, user, time) {
  const state = user.at(time);
  const [length, width] = sizeOf(user, view);
  const isUnseen = user.unseen.has(Math.floor(time));
  pen.save();
  pen.translate(...view.toScreen([state.x, state.y]));
  pen.rotate(-state.heading);
  Object.assign(pen, { fillStyle: colour(user.colour), strokeStyle: colour(isUnseen ? user.colour : "panel"), lineWidth: 1 });
  traceOutline(pen, user, length, width);
  pen.stroke();
  if (isUnseen) pen.globalAlpha = 0.25;
  pen.fill();
  if (length > 14) drawFront(pen, user.kind, length, width, view.scale);
  pen.restore();
  const seenAt = user.seenAt.get(Math.floor(time));
  if (!seenAt) return;
  const now = user.at(Math.floor(time)); // the body moves on between two steps, and so must this
  pen.save();
  pen.translate(...view.toScreen([seenAt[0] + state.x - now.x, seenAt[1] + state.y - now.y]));
  pen.rotate(-state.heading);
  Object.assign(pen, { strokeStyle: colour("ink"), lineWidth: 1, globalAlpha: user.isParty ? 0.9 : 0.5 });
  pen.setLineDash([2, 2.5]);
  traceOutline(pen, user, length, width);
  pen.stroke();
  pen.restore();
}

/** What tells its front from its back, and one kind from another. */
function drawFront(pen, kind, length, width, metre) {
  const across = (x, half, bow = 0) => [[x, -half * width], [x + bow, 0], [x, half * width]];
  if (kind === "vehicle") strokeLine(pen, across(0.24 * length, 0.34, 0.04 * length), "panel", 0.08 * length, { alpha: 0.7 });
  if (kind === "truck" || kind === "bus") strokeLine(pen, across(length / 2 - 0.6 * metre, 0.4), "panel", 0.4 * metre, { alpha: 0.7 });
  if (kind === "truck") strokeLine(pen, across(length / 2 - 2.2 * metre, 0.5), "panel", 0.2 * metre);
  if (kind === "bicycle" || kind === "motorcycle") {
    strokeLine(pen, across(0.25 * length, 0.9), "ink", 1.5, { cap: "round" });
    strokeLine(pen, [[-0.08 * length, 0], [-0.07 * length, 0]], "panel", 0.6 * width, { cap: "round" });
  }
}

function ringRadius(view) {
  return Math.max(12, 3.2 * view.scale);
}

/** Round the failure; dashed until it has happened. */
function drawRing(pen, view, failure, time) {
  const hasHappened = time >= failure.step;
  pen.save();
  Object.assign(pen, { strokeStyle: colour(failure.tone), fillStyle: colour(failure.tone), lineWidth: hasHappened ? 2 : 1.2 });
  pen.setLineDash(hasHappened ? [] : [4, 4]);
  pen.beginPath();
  pen.arc(...view.toScreen(failure.at), ringRadius(view), 0, 2 * Math.PI);
  pen.stroke();
  pen.globalAlpha = hasHappened ? 0.1 : 0;
  pen.fill();
  pen.restore();
}

/** A number sits on its own body. If that is too small or covered, a line ties its plate to it. */
function drawLabels(pen, view, users, failure, time) {
  const bodies = users.map((user) => {
    const { x, y, heading } = user.at(time);
    return { user, heading, centre: view.toScreen([x, y]), size: sizeOf(user, view) };
  });
  const plates = [];
  const halfOf = (text) => Math.max(9, pen.measureText(text).width / 2 + 6);
  const isClear = ([x, y], half) => plates.every((box) => Math.abs(box.x - x) > box.half + half || Math.abs(box.y - y) > box.height + 9);
  const freePlace = ([x, y], text, nearest) => {
    const half = halfOf(text);
    const places = [0, 14, 30].flatMap((further) => {
      return LABEL_ANGLES.map((angle) => [x + (nearest + further + half - 9) * Math.cos(angle), y + (nearest + further) * Math.sin(angle)]);
    });
    const isOff = ([px, py]) => bodies.every((body) => [9 - half, 0, half - 9].every((dx) => !covers(body, [px + dx, py], 10)));
    return [places.find((place) => view.shows(place, -9) && isClear(place, half) && isOff(place)), places[0]];
  };
  setFont(pen, 11, 700);
  const beside = [];
  for (const body of bodies.filter(({ centre }) => view.shows(centre))) {
    const { user, centre, size, heading } = body;
    const half = pen.measureText(user.id).width / 2;
    const [along, across] = [Math.abs(Math.cos(heading)), Math.abs(Math.sin(heading))];
    const fits = half * across + 4 * along < size[1] / 2 + 0.5 && half * along + 4 * across < 0.3 * size[0];
    const isShared = bodies.some((other) => other !== body && covers(other, centre, 0));
    if (!fits || isShared) {
      beside.push(body);
      continue;
    }
    const back = 0.1 * size[0]; // clear of the windscreen
    const [x, y] = [centre[0] - back * Math.cos(heading), centre[1] + back * Math.sin(heading)];
    write(pen, user.id, x, y + 0.5, user.unseen.has(Math.floor(time)) ? "ink" : "panel");
    plates.push({ x, y, half, height: 5 });
  }
  for (const { user, centre, size } of beside) {
    const [free, any] = freePlace(centre, user.id, size[1] / 2 + 17);
    const place = user.isParty ? (free ?? any) : view.scale > 3 && free;
    if (!place) continue;
    strokeLine(pen, [centre, place], user.colour, 1.2);
    plates.push(drawPlate(pen, user.id, place, halfOf(user.id), user.colour));
  }
  if (time < failure.step) return;
  const [free, any] = freePlace(view.toScreen(failure.at), failure.label, ringRadius(view) + 13);
  drawPlate(pen, failure.label, free ?? any, halfOf(failure.label), failure.tone);
}

function covers({ centre, heading, size }, [x, y], margin) {
  const [right, up] = [x - centre[0], centre[1] - y];
  const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
  return Math.abs(right * cos + up * sin) < size[0] / 2 + margin && Math.abs(up * cos - right * sin) < size[1] / 2 + margin;
}

/** With text, centred on a point. Returns its box. */
function drawPlate(pen, text, [x, y], half, fill) {
  pen.fillStyle = colour(fill);
  pen.beginPath();
  pen.roundRect(x - half, y - 9, 2 * half, 18, 9);
  pen.fill();
  write(pen, text, x, y + 0.5, "panel");
  return { x, y, half, height: 9 };
}
